find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
find_path(TORCH_INCLUDE_DIR c10/core/TensorImpl.h REQUIRED)
find_library(TORCH_LIBRARY torch_cpu REQUIRED)
find_library(C10_LIBRARY c10 REQUIRED)
add_library(torch_headers INTERFACE)
target_include_directories(torch_headers SYSTEM INTERFACE
  ${TORCH_INCLUDE_DIR} ${TORCH_INCLUDE_DIR}/torch/csrc/api/include)

if(TIDEMARK_GUI)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  add_executable(live_bench ../bench/live_bench.cpp)
  target_link_libraries(live_bench PRIVATE app_gui Qt6::Test)
  add_dependencies(window_bench live_bench)
endif()

# The agent cannot be preloaded ahead of a sanitizer's runtime, and these are not the code under test.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_executable(example_trainer ${PROJECT_SOURCE_DIR}/resources/examples/train.cpp)
target_include_directories(example_trainer PRIVATE ${PROJECT_SOURCE_DIR}/core/agent/include)
target_compile_options(example_trainer PRIVATE -g1)
target_link_libraries(example_trainer PRIVATE torch_headers ${TORCH_LIBRARY} ${C10_LIBRARY} ${CMAKE_DL_LIBS})

add_executable(timed_trainer EXCLUDE_FROM_ALL ../bench/timed_trainer.cpp)
target_compile_options(timed_trainer PRIVATE -g1)
target_link_libraries(timed_trainer PRIVATE torch_headers ${TORCH_LIBRARY} ${C10_LIBRARY})
if(TIDEMARK_GUI)
  add_dependencies(window_bench timed_trainer)
endif()

# These fail to compile if core/agent/api/layouts.h is wrong about the installed versions.
add_library(layout_checks OBJECT python_layout_check.cpp torch_layout_check.cpp)
target_include_directories(layout_checks PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(layout_checks SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
target_compile_options(layout_checks PRIVATE -fno-access-control -Wno-invalid-offsetof)
target_link_libraries(layout_checks PRIVATE torch_headers)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes)
include_directories(${PROJECT_SOURCE_DIR})

# gpu.py links the archive into a whole stand-in GPU. As it is, it is enough for the toy allocator, and is NVML.
file(GLOB standin_sources CONFIGURE_DEPENDS standin/*.cpp)
add_library(standin STATIC ${standin_sources})
add_library(standin_nvml SHARED $<TARGET_OBJECTS:standin>)
set_target_properties(standin_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)

add_library(toy_allocator SHARED fakes/toy_allocator.cpp)
target_link_libraries(toy_allocator PUBLIC torch_headers ${C10_LIBRARY} standin_nvml)
add_library(toy_client MODULE fakes/toy_client.cpp)
target_link_libraries(toy_client PRIVATE toy_allocator)
add_library(other_build MODULE fakes/other_build.cpp)
target_link_libraries(other_build PRIVATE ${CMAKE_DL_LIBS})
add_library(own_new MODULE fakes/own_new.cpp)
add_library(slow_library MODULE fakes/slow_library.cpp)
add_executable(heap_user fakes/heap_user.cpp)
set_target_properties(heap_user PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_include_directories(heap_user PRIVATE ${PROJECT_SOURCE_DIR}/core/agent/include)
target_compile_options(heap_user PRIVATE -g1 -fno-pie)
target_link_options(heap_user PRIVATE -no-pie)
target_link_libraries(heap_user PRIVATE torch_headers ${TORCH_LIBRARY} ${C10_LIBRARY} ${CMAKE_DL_LIBS})

# Those named full_* download other versions of PyTorch.
file(GLOB tests CONFIGURE_DEPENDS test_*.py full_*.py)
foreach(source IN LISTS tests)
  cmake_path(GET source STEM name)
  add_test(NAME live/${name} COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider ${source})
  set_tests_properties(live/${name} PROPERTIES
    ENVIRONMENT "TIDEMARK_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
  if(name MATCHES "^full_")
    set_tests_properties(live/${name} PROPERTIES LABELS full TIMEOUT 3600)
  endif()
endforeach()
