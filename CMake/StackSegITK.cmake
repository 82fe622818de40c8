# Joins the build to ITK, and sets StackSeg_ITK_LIBRARIES, StackSeg_ITK_INCLUDE_DIRS and StackSeg_INSTALL_*_DIR.
# Inside ITK's sources or against its build tree, StackSeg is one of ITK's modules: StackSeg_IS_ITK_MODULE.

# An installed ITK has no itk_module(), and ITK's own may not be replaced, so the list is read as text.
file(STRINGS itk-module.cmake StackSeg_ITK_DEPENDS REGEX "^ +ITK[A-Za-z0-9]+$")
list(TRANSFORM StackSeg_ITK_DEPENDS STRIP)

if(itk-module STREQUAL "StackSeg")
  set(StackSeg_INSIDE_ITK ON)
  set(StackSeg_IS_ITK_MODULE ON)
else()
  find_package(ITK 5.2 REQUIRED COMPONENTS ${StackSeg_ITK_DEPENDS})
  if(PROJECT_IS_TOP_LEVEL AND StackSeg_INSTALL AND EXISTS ${ITK_CMAKE_DIR}/ITKModuleExternal.cmake)
    set(StackSeg_IS_ITK_MODULE ON)
  endif()
endif()

if(StackSeg_IS_ITK_MODULE)
  # What find_package(ITK COMPONENTS StackSeg) gives.
  set(StackSeg_LIBRARIES StackSeg)
  file(READ CMake/StackSegDependencies.cmake StackSeg_EXPORT_CODE_BUILD)
  set(StackSeg_EXPORT_CODE_INSTALL "${StackSeg_EXPORT_CODE_BUILD}")
  if(StackSeg_INSIDE_ITK)
    itk_module_impl()
  else()
    list(APPEND CMAKE_MODULE_PATH ${ITK_CMAKE_DIR})
    include(ITKModuleExternal)
  endif()
else()
  include(GNUInstallDirs)
  set(StackSeg_INSTALL_RUNTIME_DIR ${CMAKE_INSTALL_BINDIR})
  set(StackSeg_INSTALL_ARCHIVE_DIR ${CMAKE_INSTALL_LIBDIR})
  set(StackSeg_INSTALL_LIBRARY_DIR ${CMAKE_INSTALL_LIBDIR})
  set(StackSeg_INSTALL_INCLUDE_DIR ${CMAKE_INSTALL_INCLUDEDIR}/StackSeg)
endif()

itk_module_config(StackSeg_ITK ${StackSeg_ITK_DEPENDS})
