# The module finds the programs in a folder above its own, in a build as in a package.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tidemark/python)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tidemark ${PROJECT_BINARY_DIR}/lib/tidemark/python/tidemark SYMBOLIC)

install(DIRECTORY tidemark DESTINATION lib/tidemark/python PATTERN __pycache__ EXCLUDE)

# pip and pytest find the package and its plugin by these.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/tidemark-${PROJECT_VERSION}.dist-info)
configure_file(METADATA.in ${metadata}/METADATA @ONLY)
configure_file(entry_points.txt ${metadata}/entry_points.txt COPYONLY)
install(DIRECTORY ${metadata} DESTINATION lib/tidemark/python)
