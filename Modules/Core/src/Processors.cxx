// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Processors.h"

#include "ControlGroups.h"
#include "stackseg/Memory.h"

#include <algorithm>
#include <climits>
#include <fstream>

#ifdef __linux__
#  include <sched.h>
#  include <sys/resource.h>
#endif

namespace stackseg
{
int
ControlGroupCores(const std::filesystem::path & root)
{
  Index cores = INT_MAX;
  for (const auto & folder : ControlGroupFolders("cpu", root))
  {
    // In microseconds. Without a quota, version 2 says "max" and version 1 says -1.
    Index quota = 0;
    Index period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period))
    {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    cores = quota > 0 && period > 0 ? std::min(cores, CeilDivide(quota, period)) : cores;
  }
  return static_cast<int>(cores);
}

int
AllottedCores()
{
  static const int quota = ControlGroupCores();
  long             cores = quota;
  if (const char * text = std::getenv("SLURM_CPUS_PER_TASK"))
  {
    const long asked = std::strtol(text, nullptr, 10);
    cores = asked > 0 ? std::min(cores, asked) : cores;
  }
#ifdef __linux__
  if (cpu_set_t bound; sched_getaffinity(0, sizeof(bound), &bound) == 0)
  {
    cores = std::min<long>(cores, CPU_COUNT(&bound));
  }
#endif
  return static_cast<int>(cores);
}

int
ThreadsThatFit()
{
#ifdef __linux__
  rlimit space{ RLIM_INFINITY, RLIM_INFINITY };
  rlimit stack = space;
  getrlimit(RLIMIT_AS, &space);
  getrlimit(RLIMIT_STACK, &stack);
  const rlim_t each = stack.rlim_cur == RLIM_INFINITY ? 8 * MiB : std::max<rlim_t>(stack.rlim_cur, MiB);
  return static_cast<int>(std::clamp<rlim_t>(space.rlim_cur / 8 / each, 1, INT_MAX));
#else
  return INT_MAX;
#endif
}
} // namespace stackseg
