// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Parallel_h
#define stackseg_Parallel_h

#include "stackseg/Box.h"

#include <functional>

namespace stackseg
{
/** ITK's global default number of threads. */
int
DefaultThreads();

/** Calls task(i, worker) for each i below `count`, on up to `threads` of ITK's threads. `worker` is below `threads`,
 * and no two calls with the same one overlap. The first exception stops the rest and is rethrown. A ParallelFor inside
 * a task runs serially. */
void
ParallelFor(Index count, int threads, const std::function<void(Index i, int worker)> & task);

/** Calls task(round, i) for each i below `count`, round after round. No call starts before the previous round has
 *  ended. Threads wait awake between rounds, so a round may be far shorter than it takes to wake one. */
void
ParallelRounds(Index rounds, Index count, int threads, const std::function<void(Index round, Index i)> & task);

/** Hears what share of a job is done, from 0 to 1, on the thread that started the job. It throws to abort. */
using Progress = std::function<void(double done)>;

/** The progress of a step that makes up the share from `from` to `to` of a job. Safe to call if `whole` is empty. */
Progress
PartOf(const Progress & whole, double from, double to);
} // namespace stackseg

#endif
