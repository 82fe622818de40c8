// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// stackseg: a command for each job.
#include "Arguments.h"
#include "Console.h"
#include "Program.h"

#include <itksys/SystemTools.hxx>

#include <cstring>

namespace stackseg::cli
{
namespace
{
std::string
ExampleOf(const std::string & command)
{
  static const std::map<std::string, std::string> examples{
    { "train", "--image stack.tif --labels labels.tif --foreground 0 --model membranes.chm" },
    { "predict", "--model membranes.chm --image stack.tif --probability p.tif" },
    { "objects", "--probability p.tif --labels ids.tif --table objects.csv --report report.html" },
    { "measure", "--labels ids.tif --image stack.tif --table objects.csv --mesh objects.ply" }
  };
  return examples.count(command) == 0 ? "" : Text("Example: stackseg ", command, ' ', examples.at(command));
}

/** As a POSIX shell takes it. */
std::string
CommandLine(const std::vector<std::string> & arguments)
{
  const auto isPlain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("-_./:,=+", letter) != nullptr;
  };
  std::string line = "stackseg";
  for (std::string argument : arguments)
  {
    const char * quote = !argument.empty() && std::all_of(argument.begin(), argument.end(), isPlain) ? "" : "'";
    itksys::SystemTools::ReplaceString(argument, "'", R"('\'')");
    line += Text(' ', quote, argument, quote);
  }
  return line;
}

void
RunCommand(const std::vector<std::string> & arguments)
{
  Console                           console;
  std::vector<std::unique_ptr<Job>> jobs;
  std::vector<Command>              commands;
  for (const JobDescription & description : AllJobs())
  {
    OptionTable & options = jobs.emplace_back(MakeJob(description.name))->Options();
    console.AddOptions(options);
    commands.push_back({ description.name, description.summary, &options, ExampleOf(description.name) });
  }
  const Command program{ "stackseg", "Segments 2D and 3D scientific images of any size." };
  if (const auto chosen = ParseCommand(program, commands, arguments))
  {
    JobHost host = console.Host();
    host.command = CommandLine(arguments);
    console.Print(RunOnFiles(*jobs[*chosen], host));
  }
}
} // namespace
} // namespace stackseg::cli

int
main(int argc, char ** argv)
{
  using namespace stackseg::cli;
  return RunProgram([=] { RunCommand({ argv + 1, argv + argc }); }, SpellAsFlag);
}
