# Without libFuzzer it is only compiled, so that it is linted and can't fall behind.
if(StackSeg_FUZZ)
  stackseg_add_program(stackseg-fuzz Fuzz.cxx)
  target_link_options(stackseg-fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(stackseg-fuzz OBJECT Fuzz.cxx)
  target_link_libraries(stackseg-fuzz PRIVATE StackSeg)
endif()
