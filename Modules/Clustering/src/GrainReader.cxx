// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "GrainReader.h"

#include "LatticeKernels.h"
#include "stackseg/Memory.h"
#include "stackseg/PlaneMath.h"

namespace stackseg
{
namespace
{
/** Larger fetches gain nothing. */
constexpr Index MostFetchBytes = 64 * MiB;

/** Sets each grain to the sum of values · weights over its voxels. */
void
SumOverGrains(const Plane & values,
              const Plane & weights,
              const Vec3 &  grain,
              const Box &   grains,
              float *       columns,
              float *       sums)
{
  const Box & voxels = weights.box;
  const Index width = grain[0];
  const Index count = grains.Size(0);
  ForEachRow(grains, [&](Index y, Index z) {
    SumColumns(values, weights, Intersect(Refine(grains.With(1, y, y + 1).Section(z), grain), voxels), columns);
    std::fill(columns + voxels.Size(0), columns + count * width, 0.0F);
    const auto sumRow = [&](auto step) {
      for (Index x = 0; x < count; ++x)
      {
        float sum = 0;
        for (Index i = 0; i < step; ++i)
        {
          sum += columns[x * step + i];
        }
        sums[x] = sum;
      }
    };
    // The default widths are compiled in, so that their loops become vector code.
    width == 4   ? sumRow(std::integral_constant<Index, 4>())
    : width == 3 ? sumRow(std::integral_constant<Index, 3>())
                 : sumRow(width);
    sums += count;
  });
}
} // namespace

GrainReader::GrainReader(const ClusterModel & model, ClusterInput input, const ClusterResources & resources)
  : m_Input(std::move(input))
  , m_Stack(model.Stack())
  , m_Components(m_Stack.Components() + model.givenFeatures)
  , m_Image(Box::OfSize(m_Input.Shape().size))
  , m_Grain(model.superpixels.grain)
  , m_Reach(m_Stack.Reach(m_Input.mask != nullptr))
{
  for (int axis = 0; axis < 3; ++axis)
  {
    m_Tile[axis] = std::clamp<Index>(m_Stack.TileSize()[axis] / m_Grain[axis], 1, Grains().hi[axis]);
  }
  // Files are stored by rows, so flatter tiles are cheaper than fetching each row in several parts.
  const Index fetchBudget = std::min(resources.memory / 8, MostFetchBytes);
  for (int halving = 0;
       halving < 2 && FetchBytes({ Grains().hi[0], m_Tile[1], m_Tile[2] }) > fetchBudget && model.grid.dimensions == 2;
       ++halving)
  {
    m_Tile[1] = CeilDivide(m_Tile[1], 2);
  }
  const Box tile = Box::OfSize(m_Tile);
  m_ScratchBytes =
    m_Stack.ScratchBytes(Refine(tile, m_Grain).hi, m_Input.mask != nullptr) + 2 * Lattice::Bytes(tile, m_Components);
  m_Arenas.resize(std::clamp<Index>(resources.memory / 8 / m_ScratchBytes, 1, resources.threads));

  m_Batch = m_Tile;
  for (int axis = 0; axis < 3; ++axis)
  {
    for (Vec3 larger = m_Batch; m_Batch[axis] < Grains().hi[axis]; m_Batch = larger)
    {
      larger[axis] *= 2;
      if (FetchBytes(larger) > fetchBudget)
      {
        return;
      }
    }
  }
}

Index
GrainReader::FetchBytes(const Vec3 & grains) const
{
  Index pixelBytes = 0;
  for (const auto & source : { m_Input.image, m_Input.features, m_Input.mask })
  {
    pixelBytes += source ? source->Shape().channels * SizeOf(source->Shape().type) : 0;
  }
  return pixelBytes *
         Intersect(Box::OfSize(Grow(Refine(Box::OfSize(grains), m_Grain), m_Reach).Size()), m_Image).Count();
}

Lattice
GrainReader::ReadTile(const MaskedPixels & image, const MaskedPixels & features, const Box & box, Arena & scratch) const
{
  const Arena::Scope scope(scratch);
  const Box          voxels = Intersect(Refine(box, m_Grain), m_Image);
  const Plane        inside = scratch.TakePlane(voxels);
  const Plane        share = scratch.TakePlane(voxels); // Of a whole grain, so that no sum can overflow.
  float *            columns = scratch.Take(box.Size(0) * m_Grain[0]);
  Lattice            grains(box, m_Components);
  (image.shape ? image : features).ReadMask(voxels, inside);
  Fill(share, voxels, 1.0F / static_cast<float>(Box::OfSize(m_Grain).Count()));
  Multiply(share, inside, voxels, share);
  SumOverGrains(inside, share, m_Grain, box, columns, grains.Weights());
  const float * weights = grains.Weights();
  if (std::all_of(weights, weights + grains.Count(), [](float weight) { return weight == 0; }))
  {
    return grains;
  }

  const auto pool = [&](int component, const Plane & values) {
    float * means = grains.Row(component);
    SumOverGrains(values, share, m_Grain, box, columns, means);
    for (Index i = 0, count = grains.Count(); i < count; ++i)
    {
      means[i] = std::min(std::max(means[i] / std::max(weights[i], 1e-20F), -1e30F), 1e30F);
    }
  };
  if (image.shape)
  {
    m_Stack.Compute(image, voxels, scratch, pool);
  }
  const Plane values = scratch.TakePlane(voxels);
  for (int component = m_Stack.Components(); component < m_Components; ++component)
  {
    features.ReadChannel(component - m_Stack.Components(), voxels, inside, values);
    pool(component, values);
  }
  return grains;
}

void
GrainReader::Read(const Box & box, const Projection * projection, Lattice & grains, const Progress & progress)
{
  Index done = 0;
  for (const Box & batch : Split(box, m_Batch))
  {
    const Box    voxels = Refine(batch, m_Grain);
    MaskedPixels features;
    MaskedPixels image;
    if (m_Components > m_Stack.Components())
    {
      features = MaskedPixels::Fetch(*m_Input.features, m_Input.mask.get(), voxels);
    }
    if (m_Stack.Components() > 0)
    {
      image = MaskedPixels::Fetch(*m_Input.image, m_Input.mask.get(), Grow(voxels, m_Reach));
      features.mask = image.mask; // Only the last fetch is sure to be valid.
    }
    const std::vector<Box> tiles = Split(batch, m_Tile);
    ParallelFor(static_cast<Index>(tiles.size()), static_cast<int>(m_Arenas.size()), [&](Index i, int worker) {
      const Lattice tile = ReadTile(image, features, tiles[i], m_Arenas[worker]);
      projection ? grains.Paste((*projection)(tile)) : grains.Paste(tile);
    });
    done += batch.Count();
    PartOf(progress, 0, 1)(static_cast<double>(done) / static_cast<double>(box.Count()));
  }
}
} // namespace stackseg
