# Static, so that a program carries only the parts that it calls.
add_library(StackSeg STATIC)
add_library(StackSeg::StackSeg ALIAS StackSeg)
set_target_properties(StackSeg PROPERTIES POSITION_INDEPENDENT_CODE ON)
stackseg_set_warnings(StackSeg)
target_compile_features(StackSeg PUBLIC cxx_std_17)
target_include_directories(StackSeg PUBLIC "$<BUILD_INTERFACE:${StackSeg_INCLUDE_DIRS}>")
foreach(folder ${StackSeg_ITK_INCLUDE_DIRS})
  target_include_directories(StackSeg SYSTEM PUBLIC $<BUILD_INTERFACE:${folder}>)
endforeach()
target_link_libraries(
  StackSeg
  PUBLIC ${StackSeg_ITK_LIBRARIES}
  PRIVATE BZip2::BZip2 EXPAT::EXPAT hwy::hwy JPEG::JPEG nlohmann_json::nlohmann_json StackSeg::isal Threads::Threads TIFF::TIFF
)

# Kernels keep vectors in arrays, which sizeless vectors forbid; the x86 targets left out would add only build time.
target_compile_definitions(
  StackSeg
  PRIVATE "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_BASELINE_TARGETS|HWY_EMU128|HWY_SCALAR))"
)
if(NOT MSVC)
  # Only explicit fused multiply-adds, so that a pixel's value never depends on how a loop was unrolled.
  target_compile_options(StackSeg PRIVATE -ffp-contract=off -fno-math-errno)
  # A project that names no build type would otherwise get an engine too slow to use.
  target_compile_options(StackSeg PRIVATE "$<$<CONFIG:>:-O3;-DNDEBUG>")
endif()

foreach(part ${StackSeg_PARTS})
  file(GLOB sources CONFIGURE_DEPENDS ${part}/src/*.cxx)
  target_sources(StackSeg PRIVATE ${sources})
  target_include_directories(StackSeg PRIVATE ${part}/src)
endforeach()

if(StackSeg_BUILD_PROGRAMS)
  add_subdirectory(CLI)
endif()
