// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Budget.h"

namespace stackseg
{
Resources
Budget::Left(Index leastBytes) const
{
  if (const Index needed = heldBytes + leastBytes; needed > allowed.memory)
  {
    throw Error(
      "this job needs ",
      Option("memory", DescribeBytes(needed)),
      Text(" at least, but has ", DescribeBytes(allowed.memory), "."),
      heldBytes > needed / 2 && heldBytes > 168 * MiB
        ? " Most of that is for a file that can't be read or written in small pieces; plain TIFF and NRRD can."
        : "");
  }
  return { allowed.threads, allowed.memory - heldBytes };
}
} // namespace stackseg
