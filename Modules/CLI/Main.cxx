#include "Program.h"

int
main(int argc, char ** argv)
{
  return stackseg::cli::RunProgram([=] { return stackseg::cli::RunCommand({ argv + 1, argv + argc }); });
}
