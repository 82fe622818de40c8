cmake_minimum_required(VERSION 3.20)
project(StackSeg VERSION 0.1.0 LANGUAGES C CXX) # ITK's HDF5 needs C.

option(StackSeg_BUILD_PROGRAMS "Build the stackseg command and the examples" ON)
option(StackSeg_BUILD_TESTS "Build the tests and benchmarks" ON)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(CMake/StackSegModule.cmake)
add_subdirectory(Modules)
if(StackSeg_BUILD_PROGRAMS)
  add_subdirectory(Examples)
endif()
if(StackSeg_BUILD_TESTS)
  enable_testing()
  add_subdirectory(Testing Tests) # CTest owns <build>/Testing.
endif()
