option(TIDEMARK_SYMBOLS "Name native frames, if libdw is found" ON)

find_package(simdjson REQUIRED)
# Debian's lz4 and elfutils have no CMake files.
find_path(LZ4_INCLUDE_DIR lz4frame.h REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_path(DW_INCLUDE_DIR elfutils/libdw.h)
find_library(DW_LIBRARY dw)
find_library(ELF_LIBRARY elf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/core/(agent|live|wire)/")
add_library(tidemark_core STATIC ${sources})
target_include_directories(tidemark_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tidemark_core SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})
target_link_libraries(tidemark_core
  PUBLIC fmt::fmt Threads::Threads ZLIB::ZLIB
  PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ${LZ4_LIBRARY})
target_include_directories(tidemark_core SYSTEM PRIVATE ${LZ4_INCLUDE_DIR})
target_precompile_headers(tidemark_core PRIVATE
  <algorithm> <map> <ranges> <string> <vector> <fmt/format.h> <boost/unordered/unordered_flat_map.hpp>
  <boost/unordered/unordered_flat_set.hpp>)

if(TIDEMARK_SYMBOLS AND DW_INCLUDE_DIR AND DW_LIBRARY AND ELF_LIBRARY)
  target_compile_definitions(tidemark_core PUBLIC TIDEMARK_HAS_LIBDW)
  target_include_directories(tidemark_core SYSTEM PRIVATE ${DW_INCLUDE_DIR})
  target_link_libraries(tidemark_core PRIVATE ${DW_LIBRARY} ${ELF_LIBRARY} ZLIB::ZLIB)
  # A static libelf leaves compressed sections to these, where it was built with them.
  if(ELF_LIBRARY MATCHES "\\.a$")
    foreach(name zstd lzma bz2)
      find_library(${name}_LIBRARY ${name})
      if(${name}_LIBRARY)
        target_link_libraries(tidemark_core PRIVATE ${${name}_LIBRARY})
      endif()
    endforeach()
  endif()
endif()
