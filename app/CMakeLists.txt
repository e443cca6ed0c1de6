add_library(tidemark_arguments STATIC arguments.cpp)
target_link_libraries(tidemark_arguments PUBLIC tidemark_core tidemark_resources PRIVATE CLI11::CLI11)
target_compile_definitions(tidemark_arguments PRIVATE TIDEMARK_VERSION="${PROJECT_VERSION}")

add_executable(tidemark cli/main.cpp)
target_link_libraries(tidemark PRIVATE tidemark_arguments)
install(TARGETS tidemark)
target_compile_definitions(tidemark PRIVATE BOOST_DLL_USE_STD_FS)
