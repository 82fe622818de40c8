find_package(BZip2 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(Threads REQUIRED)
find_path(libdeflate_INCLUDE_DIR libdeflate.h REQUIRED) # Before 1.15 it has no CMake package.
find_library(libdeflate_LIBRARY deflate REQUIRED)
target_include_directories(StackSeg SYSTEM PRIVATE ${libdeflate_INCLUDE_DIR})
target_link_libraries(StackSeg PRIVATE BZip2::BZip2 EXPAT::EXPAT TIFF::TIFF Threads::Threads ${libdeflate_LIBRARY})

find_package(zlib-ng CONFIG QUIET)
if(TARGET zlib-ng::zlib)
  target_link_libraries(StackSeg PRIVATE zlib-ng::zlib)
  set_property(SOURCE IO/src/Cursor.cxx IO/src/ArrayEncoder.cxx APPEND PROPERTY COMPILE_DEFINITIONS STACKSEG_ZLIB_NG)
endif()
