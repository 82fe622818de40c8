// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Processors_h
#define stackseg_Processors_h

#include <filesystem>

/** Limits on threads. Each is the largest int where there is none. */
namespace stackseg
{
/** The lowest CPU quota of this process's control groups, in cores and rounded up. `root` is the file system's. */
int
ControlGroupCores(const std::filesystem::path & root = "/");

/** The least of that, the cores that the process is bound to, and SLURM_CPUS_PER_TASK. */
int
AllottedCores();

/** How many threads' stacks fit into an eighth of the limit on address space, as `ulimit -v` sets it. */
int
ThreadsThatFit();
} // namespace stackseg

#endif
