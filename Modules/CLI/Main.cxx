#include "Commands.h"

#include <iostream>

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

int
Run(int argc, char ** argv)
{
  using namespace stackseg::cli;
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

  try
  {
    app.parse(argc, argv);
  }
  catch (const CLI::Success & request)
  {
    return app.exit(request);
  }
  catch (const CLI::ParseError & error)
  {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    return Fail(WrongUsage, stackseg::Text(error.what(), ". See stackseg ", command, "--help."));
  }
  if (app.get_subcommands().empty())
  {
    std::clog << app.help();
    return WrongUsage;
  }
  return 0;
}
} // namespace

int
main(int argc, char ** argv)
{
  try
  {
    stackseg::cli::PrepareProcess();
    return Run(argc, argv);
  }
  catch (const stackseg::UsageError & error)
  {
    return Fail(WrongUsage, error.what());
  }
  catch (const itk::ExceptionObject & error)
  {
    return Fail(Failure, error.GetDescription());
  }
  catch (const std::bad_alloc &)
  {
    return Fail(Failure, "out of memory. Set --memory to less than what is free.");
  }
  catch (const std::exception & error)
  {
    return Fail(Failure, error.what());
  }
}
