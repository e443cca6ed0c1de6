option(TIDEMARK_FUZZ "Link the fuzzers with libFuzzer, which needs Clang; see docs/formats.md" OFF)

file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(TIDEMARK_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})  # for clang-tidy
  endif()
  target_link_libraries(${name} PRIVATE tidemark_core)
endforeach()
