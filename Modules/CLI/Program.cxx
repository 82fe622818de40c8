#include "Program.h"

#include "Commands.h"

#include <iostream>

namespace stackseg::cli
{
namespace
{
constexpr int Failure = 1;
constexpr int WrongUsage = 2;

int
Fail(int exitCode, std::string message)
{
  // One line, whatever a library or a file's header put into it.
  std::replace_if(message.begin(), message.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  std::clog << "stackseg: " + message + '\n';
  return exitCode;
}
} // namespace

bool
Parse(CLI::App & app, const std::vector<std::string> & arguments)
{
  try
  {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
    return true;
  }
  catch (const CLI::Success & request)
  {
    app.exit(request);
    return false;
  }
  catch (const CLI::ParseError & error)
  {
    const std::string command = app.get_subcommands().empty() ? "" : " " + app.get_subcommands()[0]->get_name();
    throw UsageError(error.what(), ". See ", app.get_name(), command, " --help.");
  }
}

int
RunCommand(const std::vector<std::string> & arguments)
{
  CLI::App app("Segments 2D and 3D scientific images of any size.", "stackseg");
  app.set_version_flag("--version", STACKSEG_VERSION);
  app.require_subcommand(0, 1);

  AddTrainCommand(app);
  AddPredictCommand(app);
  AddEvaluateCommand(app);
  AddCellsCommand(app);
  AddClusterCommand(app);
  AddInfoCommand(app);
  AddConvertCommand(app);

  if (Parse(app, arguments) && app.get_subcommands().empty())
  {
    std::clog << app.help();
    return WrongUsage;
  }
  return 0;
}

int
RunProgram(const std::function<int()> & body)
{
  try
  {
    PrepareProcess();
    return body();
  }
  catch (const std::exception & error)
  {
    const bool usage = dynamic_cast<const UsageError *>(&error) != nullptr;
    return Fail(usage ? WrongUsage : Failure, MessageOf(error).Spelled(SpellAsFlag));
  }
}
} // namespace stackseg::cli
