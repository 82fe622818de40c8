find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cxx)
list(FILTER sources EXCLUDE REGEX "/Main.cxx$")

# A library, since the 3D Slicer modules and the viewer read their arguments alike.
add_library(StackSegCommands STATIC ${sources})
stackseg_set_warnings(StackSegCommands)
target_include_directories(StackSegCommands PUBLIC .)
target_link_libraries(StackSegCommands PUBLIC StackSeg PRIVATE CLI11::CLI11)
target_compile_definitions(StackSegCommands PUBLIC STACKSEG_VERSION="${StackSeg_VERSION}")
if(NOT MSVC)
  # No pixel loop lives here, and optimising CLI11 would take longer than building the engine.
  target_compile_options(StackSegCommands PRIVATE -O0 -U_FORTIFY_SOURCE) # That one needs optimisation.
endif()

stackseg_add_program(stackseg Main.cxx)
target_link_libraries(stackseg PRIVATE StackSegCommands)
stackseg_install_program(stackseg)
