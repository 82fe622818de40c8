stackseg_add_program(LDNNBenchmark LDNNBenchmark.cxx)
target_link_libraries(LDNNBenchmark PRIVATE nlohmann_json::nlohmann_json)
if(NOT MSVC)
  target_compile_options(LDNNBenchmark PRIVATE -O1) # What it measures is in the library.
endif()
add_custom_target(benchmarks DEPENDS LDNNBenchmark)
