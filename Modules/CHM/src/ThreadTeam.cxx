// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ThreadTeam.h"

namespace stackseg
{
void
ThreadTeam::ForEach(const std::vector<Box> & blocks, const std::function<void(const Box &, Arena &)> & task) const
{
  ParallelFor(static_cast<Index>(blocks.size()), count, [&](Index i, int worker) {
    const Arena::Scope scope(scratch[worker]);
    task(blocks[i], scratch[worker]);
  });
}

void
ThreadTeam::Share(Index jobs, const std::function<void(Index, const ThreadTeam &, int)> & run) const
{
  const Index alone = 2 * (jobs % count) > count ? jobs : jobs - jobs % count;
  ParallelFor(alone, count, [&](Index job, int worker) { run(job, { scratch + worker, 1 }, worker); });
  for (Index job = alone; job < jobs; ++job)
  {
    run(job, *this, 0);
  }
}
} // namespace stackseg
