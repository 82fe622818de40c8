# The libraries that StackSeg needs beside ITK. It may be static, so a project that links it runs this file too.
find_package(BZip2 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(hwy REQUIRED)
find_package(JPEG REQUIRED) # libtiff's. The copy in ITK 5.2 gives other colours than most programs do.
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF 4.5 REQUIRED)

if(NOT TARGET StackSeg::isal) # ISA-L has no CMake package.
  find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h REQUIRED)
  find_library(ISAL_LIBRARY NAMES isal isa-l REQUIRED)
  add_library(StackSeg::isal UNKNOWN IMPORTED)
  set_target_properties(
    StackSeg::isal PROPERTIES IMPORTED_LOCATION "${ISAL_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${ISAL_INCLUDE_DIR}"
  )
endif()
