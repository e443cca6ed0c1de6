set(CPACK_PACKAGE_NAME tidemark)
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "memory profiler for PyTorch and LibTorch")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Tidemark tells why a training job leaks or runs out of memory. It opens
snapshots and profiler traces, or records a running trainer, and shows a
timeline, stack trees, leaks and the cost of each module.")
# Debian requires an address. This one is reserved, and whoever publishes the package sets a real one.
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Tidemark maintainers <maintainers@tidemark.invalid>" CACHE STRING "Name <address>")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded at run time, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libunwind8, qt6-qpa-plugins")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS qt6-wayland)

install(FILES deb/copyright DESTINATION ${documents})
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(CONFIGURE OUTPUT changelog CONTENT [[
tidemark (@PROJECT_VERSION@) stable; urgency=medium

  * See CHANGELOG.md in this folder.

 -- @CPACK_DEBIAN_PACKAGE_MAINTAINER@  @date@
]])
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/changelog DESTINATION ${documents})
install(CODE [[
  execute_process(COMMAND gzip -9nf man/man1/tidemark.1 doc/tidemark/changelog
    WORKING_DIRECTORY $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share
    COMMAND_ERROR_IS_FATAL ANY)
]])
include(CPack)
