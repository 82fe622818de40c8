// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Resources_h
#define stackseg_Resources_h

#include "stackseg/Error.h"
#include "stackseg/Memory.h"

namespace stackseg
{
/** What an engine may use. */
struct Resources
{
  int   threads = 1;
  Index memory = 0; // Bytes.
};

/** An engine refused its work, before it started, for want of memory. */
class TooLittleMemory : public Error
{
public:
  explicit TooLittleMemory(Index leastBytes)
    : Error("this job needs at least ", DescribeBytes(leastBytes), " of working memory.")
    , least(leastBytes)
  {}

  Index least;
};
} // namespace stackseg

#endif
