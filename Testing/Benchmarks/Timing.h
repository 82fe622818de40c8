// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Timing_h
#define stackseg_Timing_h

#include <algorithm>
#include <chrono>
#include <vector>

namespace stackseg
{
template <typename TJob>
double
Seconds(TJob && job)
{
  const auto start = std::chrono::steady_clock::now();
  job();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/** Of five runs, after one that warms the caches. */
template <typename TJob>
double
MedianSeconds(TJob && job)
{
  job();
  std::vector<double> seconds(5);
  std::generate(seconds.begin(), seconds.end(), [&] { return Seconds(job); });
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}
} // namespace stackseg

#endif
