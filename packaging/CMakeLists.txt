option(TIDEMARK_DEB "Lay the files out for Debian, and let cpack make a .deb" OFF)

set(documents ${CMAKE_INSTALL_DATADIR}/doc/tidemark)
install(FILES ../LICENSE ../CHANGELOG.md NOTICES.md DESTINATION ${documents})
install(DIRECTORY ../resources/examples DESTINATION ${documents} FILES_MATCHING PATTERN "train.*")

# The program describes itself, so these cannot drift from its options.
function(install_output file folder)
  add_custom_command(OUTPUT ${file} COMMAND tidemark ${ARGN} > ${file} DEPENDS tidemark)
  target_sources(descriptions PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${folder})
endfunction()

add_custom_target(descriptions ALL)
install_output(tidemark.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
install_output(tidemark ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
install_output(tidemark.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
install_output(_tidemark
  ${CMAKE_INSTALL_DATADIR}/zsh/$<IF:$<BOOL:${TIDEMARK_DEB}>,vendor-completions,site-functions> completion zsh)

# find_package(Tidemark). The header does nothing without a recorder, so every build has it.
include(CMakePackageConfigHelpers)
add_library(tidemark_header INTERFACE)
set_target_properties(tidemark_header PROPERTIES EXPORT_NAME Tidemark)
target_compile_features(tidemark_header INTERFACE cxx_std_17)
target_link_libraries(tidemark_header INTERFACE ${CMAKE_DL_LIBS})
install(DIRECTORY ../core/agent/include/ TYPE INCLUDE)
install(TARGETS tidemark_header EXPORT TidemarkConfig INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT TidemarkConfig NAMESPACE Tidemark:: DESTINATION ${CMAKE_INSTALL_DATADIR}/cmake/Tidemark)
write_basic_package_version_file(TidemarkConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/TidemarkConfigVersion.cmake
  DESTINATION ${CMAKE_INSTALL_DATADIR}/cmake/Tidemark)

if(TIDEMARK_GUI AND NOT APPLE)
  install(FILES desktop/tidemark.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
  install(FILES desktop/tidemark.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
  install(FILES desktop/org.tidemark.Tidemark.metainfo.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/metainfo)
  install(FILES ../resources/icons/tidemark.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
  install(FILES ../resources/icons/tidemark.png DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/256x256/apps)
endif()

if(TIDEMARK_DEB)
  include(deb/package.cmake)
endif()
