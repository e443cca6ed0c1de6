# What the collector shares with the agent.
add_library(tidemark_channel STATIC channel.cpp elf_symbols.cpp)
target_include_directories(tidemark_channel PUBLIC ${PROJECT_SOURCE_DIR})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS hooks.py)
file(READ hooks.py hooks_source)
configure_file(hooks_source.h.in hooks_source.h @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(channel|elf_symbols).cpp$")
add_library(tidemark_agent MODULE ${sources} channel.cpp elf_symbols.cpp)
target_include_directories(tidemark_agent PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
target_include_directories(tidemark_agent SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(tidemark_agent PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# It runs inside other programs: it must not choose their C++ runtime for them, nor need a sanitizer's.
target_compile_options(tidemark_agent PRIVATE -fno-sanitize=all)
target_link_options(tidemark_agent PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic,--gc-sections,-z,now,-z,nodelete,-z,defs)
set_target_properties(tidemark_agent PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH "$ORIGIN"
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tidemark)
install(TARGETS tidemark_agent LIBRARY DESTINATION lib/tidemark)
