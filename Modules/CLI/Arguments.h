// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Arguments_h
#define stackseg_Arguments_h

#include "stackseg/OptionTable.h"

namespace stackseg::cli
{
/** "--kind mask", "-a" */
std::string
SpellAsFlag(const OptionMention & option);

/** A program, or one of its commands. */
struct Command
{
  std::string   name;
  std::string   summary;
  OptionTable * options = nullptr;

  /** Ends the help. It may be empty. */
  std::string footer{};
};

/** Sets a program's options. Returns false if it has answered a request such as --help instead. Throws a UsageError for
 *  wrong arguments. */
bool
Parse(const Command & program, const std::vector<std::string> & arguments);

/** Likewise, for a program whose first argument is a command. Returns that command's position. */
std::optional<std::size_t>
ParseCommand(const Command &                  program,
             const std::vector<Command> &     commands,
             const std::vector<std::string> & arguments);
} // namespace stackseg::cli

#endif
