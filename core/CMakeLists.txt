file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tidemark_core STATIC ${sources})
target_include_directories(tidemark_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tidemark_core SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})
target_link_libraries(tidemark_core
  PUBLIC fmt::fmt Threads::Threads ZLIB::ZLIB
  PRIVATE nlohmann_json::nlohmann_json)
target_precompile_headers(tidemark_core PRIVATE
  <algorithm> <map> <ranges> <string> <vector> <fmt/format.h> <boost/unordered/unordered_flat_map.hpp>
  <boost/unordered/unordered_flat_set.hpp>)
