# 3D Slicer runs every program in a module folder, so these have a folder to themselves.
add_library(StackSegSlicer STATIC Panel.cxx Panels.cxx)
stackseg_set_warnings(StackSegSlicer)
target_include_directories(StackSegSlicer PUBLIC .)
target_link_libraries(StackSegSlicer PRIVATE StackSegCommands nlohmann_json::nlohmann_json)
if(NOT MSVC)
  target_compile_options(StackSegSlicer PRIVATE -O0 -U_FORTIFY_SOURCE) # As for the commands.
endif()

add_custom_target(slicer)
foreach(panel Train Predict Objects Cells Measure Cluster)
  set(module StackSeg${panel})
  file(READ ${module}.xml xml)
  string(CONFIGURE "${xml}" xml @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${module}.xml)
  configure_file(Main.cxx.in ${module}.cxx @ONLY)

  stackseg_add_program(${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}.cxx)
  target_link_libraries(${module} PRIVATE StackSegSlicer)
  set_target_properties(${module} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${StackSeg_BINARY_DIR}/slicer)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # A module inherits Slicer's LD_LIBRARY_PATH, with another ITK on it. An RPATH comes before that; a RUNPATH doesn't.
    target_link_options(${module} PRIVATE LINKER:--disable-new-dtags)
  endif()
  stackseg_install_program(${module} stackseg-slicer)
  add_dependencies(slicer ${module})
endforeach()
