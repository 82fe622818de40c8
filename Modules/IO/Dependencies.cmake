find_package(BZip2 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(Threads REQUIRED)
find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h REQUIRED) # It has no CMake package.
find_library(ISAL_LIBRARY isal REQUIRED)
target_include_directories(StackSeg SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
target_link_libraries(StackSeg PRIVATE BZip2::BZip2 EXPAT::EXPAT TIFF::TIFF Threads::Threads ${ISAL_LIBRARY})

find_package(zlib-ng CONFIG QUIET)
if(TARGET zlib-ng::zlib)
  target_link_libraries(StackSeg PRIVATE zlib-ng::zlib)
  set_property(SOURCE IO/src/Cursor.cxx APPEND PROPERTY COMPILE_DEFINITIONS STACKSEG_ZLIB_NG)
endif()
