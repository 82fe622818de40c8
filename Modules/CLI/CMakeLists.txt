find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cxx)
list(FILTER sources EXCLUDE REGEX "/Main.cxx$")

# A library, since the 3D Slicer modules run the same commands, and the viewer takes the same options.
add_library(StackSegCommands STATIC ${sources})
stackseg_set_warnings(StackSegCommands)
target_include_directories(StackSegCommands PUBLIC .)
target_link_libraries(StackSegCommands PUBLIC StackSeg CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(StackSegCommands PUBLIC CLI11_COMPILE STACKSEG_VERSION="${StackSeg_VERSION}")
if(NOT MSVC)
  # No pixel loop lives here, and optimising CLI11 and JSON code would take longer than building the engine.
  target_compile_options(StackSegCommands PRIVATE -O0)
endif()

stackseg_add_program(stackseg Main.cxx)
target_link_libraries(stackseg PRIVATE StackSegCommands)
stackseg_install_program(stackseg)
