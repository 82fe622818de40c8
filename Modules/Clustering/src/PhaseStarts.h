// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PhaseStarts_h
#define stackseg_PhaseStarts_h

#include "stackseg/CMeans.h"

/** k-means on one block of points that are all present. Clusters that end up empty are dropped. */
namespace stackseg
{
Partition
Settle(const PointSet & points, std::vector<float> centres, int iterations);

/** The tightest of several starts. Unlike FitCMeans it lets a few remote points make a
 *  cluster: a phase may well be that rare. */
Partition
TightestStart(const PointSet & points, int clusters, int starts, std::uint64_t seed, int threads);
} // namespace stackseg

#endif
