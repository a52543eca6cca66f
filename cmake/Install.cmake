# The folders are fixed, because the command and the plugin find the rest relative to themselves.
include(CMakePackageConfigHelpers)

set(SMEM_INSTALLED_TARGETS smem_headers)
if(SMEM_BUILDS_PLUGIN)
  list(APPEND SMEM_INSTALLED_TARGETS smem_api smem_plugin smem_command)
endif()
foreach(target IN LISTS SMEM_INSTALLED_TARGETS)
  string(REPLACE smem_ "" name ${target})
  string(REPLACE api core name ${name})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endforeach()

install(TARGETS ${SMEM_INSTALLED_TARGETS} EXPORT smemTargets
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(DIRECTORY include/smem DESTINATION include)
install(DIRECTORY docs DESTINATION share/doc/smem-cuda)
install(FILES README.md DESTINATION share/doc/smem-cuda OPTIONAL)

write_basic_package_version_file(smemConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(EXPORT smemTargets NAMESPACE smem:: DESTINATION lib/cmake/smem)
install(FILES cmake/smemConfig.cmake cmake/smemEnable.cmake
  ${PROJECT_BINARY_DIR}/smemConfigVersion.cmake DESTINATION lib/cmake/smem)

if(NOT SMEM_BUILDS_PLUGIN OR NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# The loader finds a bare -fplugin=libsmem.so in /usr/local/lib only through its cache.
install(CODE [[
  if(CMAKE_INSTALL_PREFIX MATCHES "^/usr/local/?$" AND "$ENV{DESTDIR}" STREQUAL "")
    execute_process(COMMAND /sbin/ldconfig)
  endif()
]])

# Debian's own package "smem" is a memory monitor, with a /usr/bin/smem of its own.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME smem-cuda)
set(CPACK_PACKAGE_CONTACT "The smem project")
set(CPACK_PACKAGE_DESCRIPTION
  "The plugin, the smem command that checks projects built with nvcc, and the device library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS smem)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${SMEM_CLANG_VERSION}, clang-tools-${SMEM_CLANG_VERSION}")
include(CPack)
