# The command line has no Qt resources, so files are compiled in as strings.
add_library(resources STATIC)
target_include_directories(resources PUBLIC ${PROJECT_SOURCE_DIR})
allow_includes(resources)

# Defines `function`, which `header` declares, to return the bytes of `file`.
function(embed header function file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  configure_file(embedded.cpp.in ${function}.cpp)
  target_sources(resources PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()

# A page of one file can import nothing, so its modules are bundled.
find_program(ESBUILD esbuild REQUIRED)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS report/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
execute_process(
  COMMAND ${ESBUILD} main.js --bundle --format=esm --log-level=warning --outfile=${CMAKE_CURRENT_BINARY_DIR}/report.js
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/report
  COMMAND_ERROR_IS_FATAL ANY)

embed(sample.h sampleRecording sample.pickle.gz)
embed(sample.h sampleSource sample_source.txt)
embed(icon.h applicationIcon icons/tidemark.png)
embed(report_page.h reportPage report/page.html)
embed(report_page.h reportStyle report/style.css)
embed(report_page.h reportScript ${CMAKE_CURRENT_BINARY_DIR}/report.js)
