// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_SampleBlocks_h
#define stackseg_SampleBlocks_h

#include "stackseg/ClusterModel.h"

namespace stackseg
{
/** An image, cut into the blocks that a sample picks from. */
struct Candidates
{
  Box               grains;
  Vec3              blockSize; // In grains.
  std::vector<bool> occupied;  // In storage order; all of them without a mask.

  Box
  Blocks() const
  {
    return Coarsen(grains, blockSize);
  }

  Box
  Block(const Vec3 & site) const
  {
    return Intersect(Refine({ site, { site[0] + 1, site[1] + 1, site[2] + 1 } }, blockSize), grains);
  }
};

Candidates
FindCandidates(const ClusterInput & input, const Vec3 & grain, const Vec3 & blockSize);

/** For each image, its share of about `grains` grains: one block at random from each of as many even runs of blocks. */
std::vector<std::vector<Box>>
PickBlocks(const std::vector<Candidates> & images, Index grains);
} // namespace stackseg

#endif
