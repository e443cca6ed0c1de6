# The command line has no Qt resources, so files are compiled in as strings.
add_library(tidemark_resources STATIC)
target_include_directories(tidemark_resources PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tidemark_core PRIVATE tidemark_resources)

# Defines `function`, which `header` declares, to return the bytes of `file`.
function(embed header function file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  configure_file(embedded.cpp.in ${function}.cpp)
  target_sources(tidemark_resources PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()

# A page of one file can import nothing, so its modules become one, each after those that it uses.
set(script "")
foreach(module format data dom trees history timeline sections overview main)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/${module}.js)
  file(READ report/${module}.js text)
  string(APPEND script "\n${text}")
endforeach()
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
file(CONFIGURE OUTPUT report.js CONTENT "@script@" @ONLY)

embed(sample.h sampleRecording sample.pickle.gz)
embed(sample.h sampleSource sample_source.txt)
embed(icon.h applicationIcon icons/tidemark.png)
embed(report_page.h reportPage report/page.html)
embed(report_page.h reportStyle report/style.css)
embed(report_page.h reportScript ${CMAKE_CURRENT_BINARY_DIR}/report.js)
