add_custom_target(benchmarks)
foreach(program FilterBenchmark KernelBenchmark LDNNBenchmark)
  stackseg_add_program(${program} ${program}.cxx)
  target_link_libraries(${program} PRIVATE nlohmann_json::nlohmann_json)
  add_dependencies(benchmarks ${program})
  if(NOT MSVC)
    target_compile_options(${program} PRIVATE -O1) # What they measure is in the library.
  endif()
endforeach()

# Its measure of the processor's peak is a kernel, for the library's instruction sets.
target_link_libraries(KernelBenchmark PRIVATE hwy::hwy)
target_include_directories(KernelBenchmark PRIVATE . ${StackSeg_SOURCE_DIR}/Modules/Core/src)
target_compile_definitions(KernelBenchmark PRIVATE $<TARGET_PROPERTY:StackSeg,COMPILE_DEFINITIONS>)
if(NOT MSVC)
  target_compile_options(KernelBenchmark PRIVATE -O3)
endif()
