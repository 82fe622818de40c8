// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// The one file that includes CLI11, which is slow to compile.
#include "Arguments.h"

#include <CLI/CLI.hpp>

namespace stackseg::cli
{
namespace
{
/** What the help shows in the value's place: "N", "N|auto", "stack|images". */
std::string
PlaceholderOf(const OptionRow & row)
{
  static const std::map<OptionType, std::string> names{
    { OptionType::Word, "" },        { OptionType::Integer, "N" },      { OptionType::Integers, "N,N,..." },
    { OptionType::Real, "N" },       { OptionType::Text, "TEXT" },      { OptionType::Bytes, "SIZE" },
    { OptionType::Region, "X,Y,Z" }, { OptionType::VoxelSize, "SIZE" }, { OptionType::Size, "SIZE" }
  };
  std::string text = row.IsInput() ? "PATH" : row.IsOutput() ? "OUT" : names.at(row.type);
  for (const auto & word : row.words)
  {
    text += (text.empty() ? "" : "|") + word.first;
  }
  return row.positional ? "" : text;
}

void
AddRows(CLI::App & app, OptionTable & table)
{
  for (const OptionRow & row : table.Rows())
  {
    const std::string flag = row.positional ? row.name : SpellAsFlag({ row.name, "", false });
    const std::string help = row.Describe(SpellAsFlag);
    const auto        set = [&table, &row](const std::string & value) { table.Set(row.name, value); };
    const auto        setEach = [set](const std::vector<std::string> & values) {
      std::for_each(values.begin(), values.end(), set);
    };
    CLI::Option * option = nullptr;
    if (row.type == OptionType::Switch)
    {
      option = app.add_flag_callback(flag, [set] { set(""); }, help);
    }
    else
    {
      option = row.repeatable ? app.add_option_function<std::vector<std::string>>(flag, setEach, help)
                              : app.add_option_function<std::string>(flag, set, help);
      option->type_name(PlaceholderOf(row))->required(row.required);
    }
    if (!row.group.empty())
    {
      option->group(row.group);
    }
  }
}

bool
ParseOrAnswer(CLI::App & app, const std::vector<std::string> & arguments)
{
  app.set_version_flag("--version", STACKSEG_VERSION);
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
} // namespace

std::string
SpellAsFlag(const OptionMention & option)
{
  return Text(option.name.size() == 1 ? "-" : "--", option.name, option.value.empty() ? "" : " ", option.value);
}

bool
Parse(const Command & program, const std::vector<std::string> & arguments)
{
  CLI::App app(program.summary, program.name);
  AddRows(app, *program.options);
  if (!ParseOrAnswer(app, arguments))
  {
    return false;
  }
  program.options->Validate();
  return true;
}

std::optional<std::size_t>
ParseCommand(const Command & program, const std::vector<Command> & commands, const std::vector<std::string> & arguments)
{
  CLI::App app(program.summary, program.name);
  app.require_subcommand(0, 1);
  for (const Command & command : commands)
  {
    AddRows(*app.add_subcommand(command.name, command.summary)->footer(command.footer), *command.options);
  }
  if (!ParseOrAnswer(app, arguments))
  {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < commands.size(); ++i)
  {
    if (app.got_subcommand(commands[i].name))
    {
      return i;
    }
  }
  std::clog << app.help();
  throw UsageError("name one of these commands.");
}
} // namespace stackseg::cli
