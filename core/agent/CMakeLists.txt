# It links no other layer, because it is built with options of its own. It uses their headers, and compiles
# the channel anew.
allow_includes(core/agent/include/tidemark)
allow_includes(core/agent/loader core/channel)
allow_includes(core/agent/api core/agent/loader)
allow_includes(core/agent/recorder core/agent/api core/model)
allow_includes(core/agent/python core/agent/recorder)
allow_includes(core/agent/heap core/agent/recorder)
allow_includes(core/agent/holders/walk core/agent/python)
allow_includes(core/agent/holders core/agent/holders/walk)
allow_includes(core/agent/cuda core/agent/heap core/agent/holders)
allow_includes(core/agent core/agent/cuda core/agent/include/tidemark)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../channel/*.cpp)
add_library(tidemark_agent MODULE ${sources})
target_include_directories(tidemark_agent PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(tidemark_agent SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_precompile_headers(tidemark_agent PRIVATE
  <algorithm> <filesystem> <functional> <mutex> <ranges> <thread> <boost/unordered/unordered_flat_map.hpp>
  <boost/unordered/unordered_flat_set.hpp>)
target_link_libraries(tidemark_agent PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# It runs inside other programs: it must not choose their C++ runtime for them, nor need a sanitizer's.
target_compile_options(tidemark_agent PRIVATE -fno-sanitize=all)
target_link_options(tidemark_agent PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic,--gc-sections,-z,now,-z,nodelete,-z,defs)
# Its hooks run between long stretches of PyTorch's code, so each line of the cache that they touch is a miss.
# With the attributes hot, flatten and cold, these options put what they run on a few pages.
target_compile_options(tidemark_agent PRIVATE -fno-plt -mprfchw)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_target_properties(tidemark_agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()
set_target_properties(tidemark_agent PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH "$ORIGIN"
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tidemark)
install(TARGETS tidemark_agent LIBRARY DESTINATION lib/tidemark)
