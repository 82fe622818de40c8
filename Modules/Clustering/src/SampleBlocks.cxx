// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "SampleBlocks.h"

#include "stackseg/Memory.h"

namespace stackseg
{
namespace
{
/** Calls visit(image, grains) for each block that holds anything. */
template <typename TVisit>
void
ForEachOccupied(const std::vector<Candidates> & images, const TVisit & visit)
{
  for (std::size_t image = 0; image < images.size(); ++image)
  {
    auto occupied = images[image].occupied.begin();
    ForEachSite(images[image].Blocks(), [&](const Vec3 & site) {
      if (*occupied++)
      {
        visit(image, images[image].Block(site));
      }
    });
  }
}
} // namespace

Candidates
FindCandidates(const ClusterInput & input, const Vec3 & grain, const Vec3 & blockSize)
{
  const Box  image = Box::OfSize(input.Shape().size);
  Candidates found{ Coarsen(image, grain), blockSize, {} };
  const Vec3 blocks = found.Blocks().hi;
  const Vec3 voxels = Refine(Box::OfSize(found.blockSize), grain).hi;
  found.occupied.assign(found.Blocks().Count(), input.mask == nullptr);
  std::vector<float> row(image.hi[0]);
  for (const Box & band : SplitInStorageOrder(input.mask ? image : Box(), MiB / 4))
  {
    const PixelBuffer mask = input.mask->Fetch(band);
    ForEachRow(band, [&](Index y, Index z) {
      ReadRow(mask, { 0, y, z }, image.hi[0], 0, row.data());
      for (Index x = 0; x < blocks[0]; ++x)
      {
        if (std::any_of(row.begin() + x * voxels[0],
                        row.begin() + std::min((x + 1) * voxels[0], image.hi[0]),
                        [](float value) { return value != 0; }))
        {
          found.occupied[(z / voxels[2] * blocks[1] + y / voxels[1]) * blocks[0] + x] = true;
        }
      }
    });
  }
  return found;
}

std::vector<std::vector<Box>>
PickBlocks(const std::vector<Candidates> & images, Index grains)
{
  Index count = 0;
  Index available = 0;
  ForEachOccupied(images, [&](std::size_t, const Box & block) {
    ++count;
    available += block.Count();
  });
  const double share = std::min(static_cast<double>(grains) / static_cast<double>(std::max<Index>(available, 1)), 1.0);
  const Index  wanted = std::max<Index>(static_cast<Index>(share * static_cast<double>(count)), 1);
  Random       random(0);
  const auto   pickInRun = [&](Index run) {
    return run * count / wanted + random.Below((run + 1) * count / wanted - run * count / wanted);
  };

  std::vector<std::vector<Box>> picked(images.size());
  Index                         seen = 0;
  Index                         run = 0;
  Index                         next = pickInRun(run);
  ForEachOccupied(images, [&](std::size_t image, const Box & block) {
    if (seen++ == next)
    {
      picked[image].push_back(block);
      next = pickInRun(++run);
    }
  });
  return picked;
}
} // namespace stackseg
