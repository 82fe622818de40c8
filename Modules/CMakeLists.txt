find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)

# Static, so that a program carries only the parts that it calls.
add_library(StackSeg STATIC)
add_library(StackSeg::StackSeg ALIAS StackSeg)
set_target_properties(StackSeg PROPERTIES POSITION_INDEPENDENT_CODE ON)
stackseg_set_warnings(StackSeg)
target_compile_features(StackSeg PUBLIC cxx_std_17)
target_include_directories(StackSeg SYSTEM PUBLIC ${ITK_INCLUDE_DIRS})
target_link_libraries(StackSeg PUBLIC ${ITK_LIBRARIES} PRIVATE hwy::hwy nlohmann_json::nlohmann_json)

# Kernels keep vectors in arrays, which sizeless vectors forbid; the x86 targets left out would add only build time.
target_compile_definitions(
  StackSeg
  PRIVATE "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_BASELINE_TARGETS|HWY_EMU128|HWY_SCALAR))"
)
if(NOT MSVC)
  # Only explicit fused multiply-adds, so that a pixel's value never depends on how a loop was unrolled.
  target_compile_options(StackSeg PRIVATE -ffp-contract=off -fno-math-errno)
endif()

# Each part uses only those before it.
foreach(part Core Features LDNN CHM Clustering Evaluation IO)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/src/*.cxx)
  target_sources(StackSeg PRIVATE ${sources})
  target_include_directories(
    StackSeg
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${part}/include>
    PRIVATE ${part}/src
  )
  include(${part}/Dependencies.cmake OPTIONAL)
endforeach()

if(StackSeg_BUILD_PROGRAMS)
  add_subdirectory(CLI)
endif()
