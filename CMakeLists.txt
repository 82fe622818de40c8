cmake_minimum_required(VERSION 3.21)
project(StackSeg VERSION 0.1.0 LANGUAGES C CXX) # ITK's HDF5 needs C.

# As a part of ITK or of another project, only the library is built by default.
option(StackSeg_BUILD_PROGRAMS "Build the stackseg command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(StackSeg_BUILD_VIEWER "Among the programs, build stackseg-view, which needs VTK" OFF)
option(StackSeg_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(StackSeg_BUILD_PYTHON "Build the Python package, into <build>/python" OFF)
option(StackSeg_PRECOMPILE "Precompile the headers of other libraries, which shortens the build" OFF)
option(StackSeg_INSTALL "Install the library, its headers and the programs" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo, MinSizeRel or Debug" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

set(StackSeg_PARTS Core Features LDNN IO Objects CHM Clustering Evaluation Jobs) # Each uses only those before it.
list(TRANSFORM StackSeg_PARTS REPLACE .+ ${StackSeg_SOURCE_DIR}/Modules/\\0/include OUTPUT_VARIABLE StackSeg_INCLUDE_DIRS)

# pip names no prefix, and conda's compiler can't link the system's libraries.
string(FIND "${CMAKE_CXX_COMPILER}" "$ENV{CONDA_PREFIX}/" conda_position)
if(SKBUILD AND DEFINED ENV{CONDA_PREFIX} AND conda_position EQUAL 0)
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

include(CMake/StackSegITK.cmake)
include(CMake/StackSegDependencies.cmake)
include(CMake/StackSegModule.cmake)
add_subdirectory(Modules)
if(StackSeg_INSTALL)
  include(CMake/StackSegInstall.cmake)
endif()
if(StackSeg_BUILD_PROGRAMS)
  add_subdirectory(Examples)
  add_subdirectory(Wrapping/Slicer)
endif()
if(StackSeg_BUILD_TESTS)
  enable_testing()
  add_subdirectory(Testing Tests) # CTest owns <build>/Testing.
endif()
if(StackSeg_BUILD_PYTHON)
  add_subdirectory(Wrapping/Python)
endif()
