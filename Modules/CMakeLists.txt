add_library(StackSeg) # Static unless BUILD_SHARED_LIBS is on.
add_library(StackSeg::StackSeg ALIAS StackSeg)
# A shared library exports all of its symbols, since the filters' templates call most of the engine.
set_target_properties(
  StackSeg
  PROPERTIES POSITION_INDEPENDENT_CODE ON
             CXX_VISIBILITY_PRESET default
             WINDOWS_EXPORT_ALL_SYMBOLS ON
             RUNTIME_OUTPUT_DIRECTORY ${StackSeg_BINARY_DIR}/bin
             INSTALL_RPATH_USE_LINK_PATH ON
             VERSION ${StackSeg_VERSION}
             SOVERSION ${StackSeg_VERSION_MAJOR}.${StackSeg_VERSION_MINOR}
)
stackseg_set_warnings(StackSeg)
stackseg_precompile(StackSeg <nlohmann/json.hpp>)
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

if(StackSeg_CHECK_ODR) # With GCC.
  target_compile_options(StackSeg PRIVATE -flto)
  target_link_options(StackSeg PRIVATE -flto=auto -Werror=odr -Werror=lto-type-mismatch)
endif()

foreach(part ${StackSeg_PARTS})
  file(GLOB sources CONFIGURE_DEPENDS ${part}/src/*.cxx)
  target_sources(StackSeg PRIVATE ${sources})
  target_include_directories(StackSeg PRIVATE ${part}/src)
endforeach()

if(NOT MSVC)
  # No pixel loop lives in a job's own file, and optimising its JSON code would take longer than building a kernel.
  file(GLOB jobs CONFIGURE_DEPENDS Jobs/src/*Job.cxx Jobs/src/*Options.cxx Jobs/src/PredictionSet.cxx)
  set_property(SOURCE ${jobs} APPEND PROPERTY COMPILE_OPTIONS -O0 -U_FORTIFY_SOURCE) # That one needs optimisation.
  set_property(SOURCE ${jobs} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  # Without its sums in registers, a Debug build would train for hours.
  set_source_files_properties(CHM/src/WordProduct.cxx PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
endif()

if(StackSeg_BUILD_PROGRAMS)
  add_subdirectory(CLI)
endif()
