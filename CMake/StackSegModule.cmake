# Finds the ITK modules that itk-module.cmake names. An installed ITK has no itk_module(), so this stands in for it.
macro(itk_module name)
  cmake_parse_arguments(StackSeg_ITK "EXCLUDE_FROM_DEFAULT" "DESCRIPTION" "DEPENDS" ${ARGN})
endmacro()
include(${StackSeg_SOURCE_DIR}/itk-module.cmake)
find_package(ITK 5.2 REQUIRED COMPONENTS ${StackSeg_ITK_DEPENDS})

function(stackseg_set_warnings target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra)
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
