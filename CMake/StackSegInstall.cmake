# Installs the library and its headers, for find_package(StackSeg) and, as ITK's module, for find_package(ITK).
list(TRANSFORM StackSeg_INCLUDE_DIRS APPEND / OUTPUT_VARIABLE headers)
install(DIRECTORY ${headers} DESTINATION ${StackSeg_INSTALL_INCLUDE_DIR} COMPONENT Development)
target_include_directories(StackSeg INTERFACE $<INSTALL_INTERFACE:${StackSeg_INSTALL_INCLUDE_DIR}>)

# ITK does these steps itself only for a module with a src/ folder.
if(StackSeg_IS_ITK_MODULE)
  itk_module_target(StackSeg)
  if(StackSeg_INSIDE_ITK)
    set_property(GLOBAL APPEND PROPERTY ITKTargets_MODULES StackSeg)
    return()
  endif()
  install(EXPORT StackSegTargets DESTINATION ${ITK_INSTALL_PACKAGE_DIR}/Modules/Targets COMPONENT Development)
else()
  install(
    TARGETS StackSeg EXPORT StackSegTargets
    ARCHIVE DESTINATION ${StackSeg_INSTALL_ARCHIVE_DIR} COMPONENT Development
    LIBRARY DESTINATION ${StackSeg_INSTALL_LIBRARY_DIR} COMPONENT Runtime NAMELINK_COMPONENT Development
    RUNTIME DESTINATION ${StackSeg_INSTALL_RUNTIME_DIR} COMPONENT Runtime
  )
endif()

include(CMakePackageConfigHelpers)
set(package ${StackSeg_INSTALL_ARCHIVE_DIR}/cmake/StackSeg)
configure_file(CMake/StackSegConfig.cmake.in package/StackSegConfig.cmake @ONLY)
write_basic_package_version_file(package/StackSegConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT StackSegTargets NAMESPACE StackSeg:: DESTINATION ${package} COMPONENT Development)
install(
  FILES
    CMake/StackSegDependencies.cmake
    ${StackSeg_BINARY_DIR}/package/StackSegConfig.cmake
    ${StackSeg_BINARY_DIR}/package/StackSegConfigVersion.cmake
  DESTINATION ${package}
  COMPONENT Development
)
install(FILES LICENSE DESTINATION share/doc/StackSeg COMPONENT Runtime)
