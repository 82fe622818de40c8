// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_KMeans_h
#define stackseg_KMeans_h

#include "stackseg/Box.h"
#include "stackseg/Random.h"

namespace stackseg
{
/** The centres, row by row, of `clusters` clusters of `count` row-major points: a k-means++ start, then up to
 *  `iterations` of Lloyd's. With fewer distinct points than clusters, centres repeat. */
std::vector<float>
KMeans(const float * points, Index count, Index dimensions, int clusters, int iterations, Random & random);
} // namespace stackseg

#endif
