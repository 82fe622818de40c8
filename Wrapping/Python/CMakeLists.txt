# Part of the main project, or a project of its own over an installed StackSeg, which saves compiling the engine again.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.20)
  project(StackSegPython LANGUAGES C CXX)
  find_package(StackSeg REQUIRED)
  find_program(StackSeg_PROGRAM stackseg REQUIRED)
else()
  set(StackSeg_PROGRAM $<TARGET_FILE:stackseg>)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cxx)
python_add_library(StackSegPython MODULE WITH_SOABI ${sources})
target_link_libraries(StackSegPython PRIVATE StackSeg::StackSeg pybind11::headers)
target_compile_definitions(StackSegPython PRIVATE STACKSEG_VERSION="${StackSeg_VERSION}")
set(package ${CMAKE_BINARY_DIR}/python/stackseg)
set_target_properties(
  StackSegPython
  PROPERTIES OUTPUT_NAME _core
             LIBRARY_OUTPUT_DIRECTORY $<1:${package}>
             CXX_VISIBILITY_PRESET hidden
             CXX_SCAN_FOR_MODULES OFF
)
if(NOT MSVC)
  target_compile_options(StackSegPython PRIVATE -O1 -Wall -Wextra) # No pixel loop lives here.
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(StackSegPython PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
endif()

if(NOT SKBUILD)
  stackseg_precompile(StackSegPython <pybind11/pybind11.h> <pybind11/stl.h>)
  # Makes <build>/python importable.
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/stackseg)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.py ${folder}/*.yaml)
  file(MAKE_DIRECTORY ${package}/napari)
  foreach(name ${names})
    file(CREATE_LINK ${folder}/${name} ${package}/${name} COPY_ON_ERROR SYMBOLIC)
  endforeach()
  return()
endif()

if(TARGET stackseg)
  add_dependencies(StackSegPython stackseg)
endif()
install(FILES _stackseg_command.py DESTINATION . COMPONENT Python)
install(PROGRAMS ${StackSeg_PROGRAM} DESTINATION stackseg/bin COMPONENT Python)
install(FILES $<TARGET_FILE:StackSegPython> DESTINATION stackseg COMPONENT Python)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  install(
    CODE "execute_process(
      COMMAND \"${Python_EXECUTABLE}\" \"${CMAKE_CURRENT_SOURCE_DIR}/bundle.py\" \"\${CMAKE_INSTALL_PREFIX}/stackseg\"
              \"$<TARGET_FILE:StackSegPython>\" \"${StackSeg_PROGRAM}\"
      COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT Python
  )
endif()
