find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cxx)
stackseg_add_program(stackseg ${sources})
stackseg_install_program(stackseg)
target_link_libraries(stackseg PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(stackseg PRIVATE CLI11_COMPILE STACKSEG_VERSION="${StackSeg_VERSION}")
if(NOT MSVC)
  # No pixel loop lives here, and optimising CLI11 and JSON code would take longer than building the engine.
  target_compile_options(stackseg PRIVATE -O0)
endif()
