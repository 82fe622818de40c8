// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ThreadTeam_h
#define stackseg_ThreadTeam_h

#include "stackseg/Parallel.h"
#include "stackseg/Plane.h"

namespace stackseg
{
/** Fills or reads planes over a block. It is called from several threads. */
using BlockVisitor = std::function<void(const Box & block, const Plane * planes, Arena & scratch)>;

/** The scratch of the threads that share a job: `count` arenas, one for each. */
struct ThreadTeam
{
  Arena * scratch;
  int     count;

  void
  ForEach(const std::vector<Box> & blocks, const std::function<void(const Box &, Arena &)> & task) const;

  /** Runs `jobs` jobs that can each use a team. Where there are enough, each gets one thread, which saves the waits
   *  between a job's steps and keeps its maps in one core's cache. `first` is the index of the job's first thread. */
  void
  Share(Index jobs, const std::function<void(Index job, const ThreadTeam & team, int first)> & run) const;
};
} // namespace stackseg

#endif
