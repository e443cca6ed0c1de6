find_package(GTest REQUIRED)
find_package(Python3 REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC core_output_html core_output_export GTest::gmock)
target_compile_definitions(test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_compile_options(test_support PUBLIC -fPIC)  # a shared precompiled header needs equal flags
target_precompile_headers(test_support PRIVATE
  <gmock/gmock.h> <fmt/format.h> <random> <boost/unordered/unordered_flat_map.hpp>)

# One program for each folder of core/.
file(GLOB core_folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/core core/*)
if(NOT TIDEMARK_LIVE)
  list(REMOVE_ITEM core_folders live)
endif()
foreach(folder IN LISTS core_folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support GTest::gtest_main)
  target_precompile_headers(${folder}_tests REUSE_FROM test_support)
  add_test(NAME core/${folder} COMMAND ${folder}_tests)
endforeach()
if(TIDEMARK_LIVE)
  target_link_libraries(live_tests PRIVATE core_live_store)
endif()

# One program for each file, since Qt Test runs one class.
if(TIDEMARK_GUI)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  file(GLOB window_tests CONFIGURE_DEPENDS window/*_test.cpp)
  foreach(source IN LISTS window_tests)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    target_link_libraries(${name} PRIVATE app_gui test_support Qt6::Test)
    add_test(NAME window/${name} COMMAND ${name})
    set_tests_properties(window/${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
  endforeach()

  add_executable(window_bench bench/window_bench.cpp)
  target_link_libraries(window_bench PRIVATE app_gui)
endif()

add_subdirectory(fuzz)

file(GLOB_RECURSE command_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(source IN LISTS command_tests)
  cmake_path(GET source STEM name)
  add_test(NAME cli/${name} COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider ${source})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT
    "TIDEMARK_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli")
endforeach()

add_test(NAME layout COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/layout)
set_tests_properties(layout PROPERTIES ENVIRONMENT TIDEMARK_LAYERS=${PROJECT_BINARY_DIR}/layers.txt)

# The package tests build this against the installed header; here it is for clang-tidy.
add_library(header_consumer OBJECT EXCLUDE_FROM_ALL packages/consumer/main.cpp)
target_include_directories(header_consumer PRIVATE ${PROJECT_SOURCE_DIR}/core/agent/include)
