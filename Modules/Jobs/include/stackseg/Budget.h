// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Budget_h
#define stackseg_Budget_h

#include "stackseg/Resources.h"

namespace stackseg
{
/** The threads and the memory that a user allows, and how much of that memory is taken already. */
struct Budget
{
  Resources allowed;
  Index     heldBytes = 0;

  /** With more taken, as by readers and writers. */
  Budget
  Holding(Index bytes) const
  {
    return { allowed, heldBytes + bytes };
  }

  /** What is left for an engine. Throws, naming the memory that would do, if that is under `leastBytes`. */
  Resources
  Left(Index leastBytes = 0) const;

  /** Returns work(resources), for an engine that alone knows what it needs, and says so with TooLittleMemory. */
  template <typename TWork>
  auto
  Spend(const TWork & work) const
  {
    try
    {
      return work(Resources{ allowed.threads, allowed.memory - heldBytes });
    }
    catch (const TooLittleMemory & shortage)
    {
      Left(shortage.least);
      throw;
    }
  }
};
} // namespace stackseg

#endif
