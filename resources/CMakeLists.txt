# The command line has no Qt resources, so the sample is compiled in as a string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sample.pickle.gz)
file(READ sample.pickle.gz sample_bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" sample_bytes "${sample_bytes}")
configure_file(sample.cpp.in sample.cpp)
add_library(tidemark_resources STATIC ${CMAKE_CURRENT_BINARY_DIR}/sample.cpp)
target_include_directories(tidemark_resources PUBLIC ${PROJECT_SOURCE_DIR})
