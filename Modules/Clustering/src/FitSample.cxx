// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "FitSample.h"

#include "GrainReader.h"
#include "SampleBlocks.h"
#include "stackseg/Memory.h"

namespace stackseg
{
namespace
{
constexpr Index SampleBytes = 48 * MiB;
constexpr Index MostSampleGrains = Index{ 1 } << 17;
constexpr Index FewSuperpixels = 200;

/** Blocks are wide enough for the spatial term, and small enough for dozens to spread over the image. They
 *  hold at least two sections, which shows how much sections differ. */
Vec3
BlockSize(const SuperpixelGrid & grid)
{
  Vec3 size{ 1, 1, 2 };
  for (int axis = 0; axis < grid.dimensions; ++axis)
  {
    size[axis] = grid.side[axis] * (grid.dimensions == 3 ? 6 : grid.side[axis] == 1 ? 24 : 16);
  }
  return size;
}

} // namespace

SuperpixelGrid
ChooseSuperpixels(const ClusterSettings & settings, const FeatureGrid & grid, const std::vector<Vec3> & sizes)
{
  if (settings.superpixelSize > 0)
  {
    return SuperpixelGrid::OfSize(settings.superpixelSize, grid);
  }
  for (int root = grid.dimensions == 3 ? 3 : 4;; --root)
  {
    const SuperpixelGrid superpixels = SuperpixelGrid::OfSize(root * root, grid);
    Index                count = 0;
    for (const Vec3 & size : sizes)
    {
      count += Coarsen(Box::OfSize(size), superpixels.Cell()).Count();
    }
    if (count >= FewSuperpixels || root == 1)
    {
      return superpixels;
    }
  }
}

FitSample
ReadSample(std::size_t              images,
           const OpenClusterInput & open,
           const ClusterSettings &  settings,
           const ClusterModel &     model,
           int                      axes,
           const ClusterResources & resources,
           const Progress &         progress)
{
  std::vector<Candidates> candidates;
  Index                   allGrains = 0;
  Index                   readerBytes = 0;
  int                     components = 0;
  for (std::size_t i = 0; i < images; ++i)
  {
    const ClusterInput input = open(i);
    const GrainReader  reader(model, input, resources);
    candidates.push_back(FindCandidates(input, model.superpixels.grain, BlockSize(model.superpixels)));
    allGrains += reader.Grains().Count();
    readerBytes = std::max(readerBytes, reader.LeastBytes());
    components = reader.Components();
  }

  // A grain has its features, their projection before and after smoothing, and an owner. A point has its features,
  // their differences or a selection, a partition, and what each thread works on.
  const Index clusters = settings.clusters > 0 ? settings.clusters : settings.mostClusters;
  const Index grainBytes = 4 * (components + 2 * axes + 5);
  const Index pointBytes = 4 * (2 * components + 2 * axes + 3 * clusters + 8);
  const Index threadBytes = 4 * CMeansRowsPerCluster * (clusters + 1);
  const Index side = Box::OfSize(model.superpixels.side).Count();
  const Index limit = settings.sampleSize > 0
                        ? settings.sampleSize * side
                        : std::min(SampleBytes / (grainBytes + (pointBytes + threadBytes) / side), MostSampleGrains);

  FitSample sample;
  sample.whole = allGrains <= limit;
  std::vector<std::vector<Box>> picked = PickBlocks(candidates, limit);
  Index                         grains = 0;
  Index                         points = 0;
  for (std::size_t i = 0; i < images; ++i)
  {
    picked[i] = sample.whole ? std::vector{ candidates[i].grains } : picked[i];
    for (const Box & block : picked[i])
    {
      grains += block.Count() + 2 * MaxLanes;
      points += Grow(Coarsen(block, model.superpixels.side), model.Graph().radius).Count() + 2 * MaxLanes;
    }
  }
  const Index heldBytes = grains * grainBytes + points * pointBytes + 32 * Index{ components } * components;
  resources.Require(heldBytes + std::max(points * threadBytes, readerBytes));
  sample.threads = static_cast<int>(
    std::clamp<Index>((resources.memory - heldBytes) / std::max<Index>(points * threadBytes, 1), 1, resources.threads));

  ClusterResources forReader = resources;
  forReader.memory = std::min(resources.memory, 4 * (resources.memory - grains * 4 * (components + 1)));
  Index done = 0;
  for (std::size_t i = 0; i < images; ++i)
  {
    if (picked[i].empty())
    {
      continue;
    }
    GrainReader reader(model, open(i), forReader);
    for (const Box & block : picked[i])
    {
      sample.blocks.emplace_back(block, components);
      const double from = static_cast<double>(done) / static_cast<double>(grains);
      done += block.Count();
      reader.Read(block,
                  nullptr,
                  sample.blocks.back(),
                  PartOf(progress, from, static_cast<double>(done) / static_cast<double>(grains)));
    }
  }
  return sample;
}
} // namespace stackseg
