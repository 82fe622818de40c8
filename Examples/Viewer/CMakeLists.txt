set(components CommonCore CommonDataModel FiltersCore FiltersSources RenderingCore RenderingFreeType RenderingOpenGL2
               RenderingUI utf8)
# A prefix for this folder alone, so that the rest of the project can't pick up the libraries that come with VTK.
set(StackSeg_VTK_PREFIX "" CACHE PATH "Where VTK and its dependencies are installed, if CMake can't find them")
list(APPEND CMAKE_PREFIX_PATH ${StackSeg_VTK_PREFIX})
find_package(VTK 9 REQUIRED COMPONENTS ${components})
list(TRANSFORM components PREPEND VTK::)

file(GLOB sources CONFIGURE_DEPENDS *.cxx)
stackseg_add_program(stackseg-view ${sources})
stackseg_install_program(stackseg-view)
target_link_libraries(stackseg-view PRIVATE StackSegCommands ${components})
vtk_module_autoinit(TARGETS stackseg-view MODULES ${components})
if(StackSeg_VTK_PREFIX AND UNIX)
  # Where both prefixes have a library, the one that ITK was installed with comes first.
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE folders)
  if(BUILD_SHARED_LIBS)
    list(APPEND folders $<TARGET_FILE_DIR:StackSeg>)
  endif()
  set_property(TARGET stackseg-view APPEND PROPERTY INSTALL_RPATH ${folders})
  set_target_properties(stackseg-view PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH OFF)
endif()
