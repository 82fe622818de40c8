function(stackseg_set_warnings target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra)
  endif()
endfunction()

# Further arguments are more headers.
function(stackseg_precompile target)
  if(StackSeg_PRECOMPILE)
    target_precompile_headers(
      ${target} PRIVATE <algorithm> <cmath> <filesystem> <functional> <map> <mutex> <numeric> <optional> <set> <sstream>
      <variant> <itkMacro.h> ${ARGN}
    )
  endif()
endfunction()

function(stackseg_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE StackSeg)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${StackSeg_BINARY_DIR}/bin)
  stackseg_set_warnings(${name})
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${name} PRIVATE LINKER:--as-needed) # Each ITK library loaded adds to start-up.
  endif()
endfunction()

# The installed program finds its libraries where they were linked, without LD_LIBRARY_PATH. A second argument
# names a subfolder of the programs' folder.
function(stackseg_install_program name)
  if(NOT StackSeg_INSTALL)
    return()
  endif()
  set_property(TARGET ${name} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  if(BUILD_SHARED_LIBS) # The library then moves with the prefix, as ITK's do if StackSeg is its module.
    cmake_path(RELATIVE_PATH StackSeg_INSTALL_LIBRARY_DIR BASE_DIRECTORY ${StackSeg_INSTALL_RUNTIME_DIR}/${ARGN}
               OUTPUT_VARIABLE lib)
    set_property(TARGET ${name} APPEND PROPERTY INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${lib})
  endif()
  install(TARGETS ${name} RUNTIME DESTINATION ${StackSeg_INSTALL_RUNTIME_DIR}/${ARGN} COMPONENT Runtime)
endfunction()
