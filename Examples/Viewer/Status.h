// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Status_h
#define stackseg_view_Status_h

#include "Arguments.h"

#include <iostream>

namespace stackseg::view
{
/** What the window tells the user. Say() and Complain() write to the terminal too. */
struct Status
{
  std::string message; // In the status line, until the next.
  std::string problem; // Over the picture, until the next key or click.

  void
  Say(const std::string & text)
  {
    std::cout << text << '\n' << std::flush;
    message = text;
  }

  void
  Complain(const std::string & text)
  {
    std::clog << "stackseg: " + text + '\n';
    problem = text;
  }

  /** Only a warning takes room in the window. */
  void
  Show(const Note & note)
  {
    const std::string text = note.message.Spelled(cli::SpellAsFlag);
    if (note.isWarning)
    {
      Complain("Warning: " + text);
    }
    else
    {
      std::cout << text << '\n' << std::flush;
    }
  }
};
} // namespace stackseg::view

#endif
