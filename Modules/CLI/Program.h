#ifndef stackseg_Program_h
#define stackseg_Program_h

#include <functional>
#include <string>
#include <vector>

namespace stackseg::cli
{
/** Does what `stackseg ARGUMENTS` does, but throws where that would fail. Returns the exit code. */
int
RunCommand(const std::vector<std::string> & arguments);

/** The frame of every main(): prepares the process, and turns what `body` throws into one line and an exit code. */
int
RunProgram(const std::function<int()> & body);
} // namespace stackseg::cli

#endif
