// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Superpixels.h"

#include "stackseg/Convolution.h"
#include "stackseg/Parallel.h"
#include "stackseg/PlaneMath.h"

#include <cmath>
#include <limits>

namespace stackseg
{
namespace
{
constexpr int SlicRounds = 2;

/** A row of a lattice, seen as a plane. It has no room between rows, so kernels may not write to it. */
Plane
ViewOf(const Lattice & lattice, int component)
{
  const Box & box = lattice.Sites();
  return { const_cast<float *>(lattice.Row(component)), box, box.Size(0), box.Size(0) * box.Size(1) };
}

/** Turns weighted sums into points. */
Lattice
MeansOf(Lattice sums)
{
  const float * weights = sums.Weights();
  for (int k = sums.Components() - 1; k >= -1; --k) // The weights go last, and become 1.
  {
    std::transform(weights, weights + sums.Count(), sums.Row(k), sums.Row(k), [](float weight, float sum) {
      return weight > 0 ? sum / weight : 0;
    });
  }
  return sums;
}

/** A cell that a grain may join, along one axis, and the grain's place in cells from that cell's corner. Places are
 *  relative so that they round alike wherever a window starts. */
struct Choice
{
  Index cell;
  float place;
};

/** The two cells whose centres a grain lies between; the same one twice if it is on a centre or at the edge. */
std::array<Choice, 2>
ChoicesOf(Index grain, Index side, Index firstCell, Index endCell)
{
  const Index own = grain / side;
  const Index fromCentre = 2 * (grain % side) + 1 - side;
  const Index other = std::clamp<Index>(own + (fromCentre > 0) - (fromCentre < 0), firstCell, endCell - 1);
  const auto  place = [&](Index cell) { return static_cast<float>(grain - cell * side) / static_cast<float>(side); };
  return { { { own, place(own) }, { other, place(other) } } };
}
} // namespace

SuperpixelGrid
SuperpixelGrid::OfSize(int size, const FeatureGrid & grid)
{
  SuperpixelGrid result{ grid.dimensions };
  for (int axis = 0; axis < grid.dimensions; ++axis)
  {
    const double voxels = std::max(size / grid.step[axis], 1.0);
    result.grain[axis] = static_cast<Index>(std::sqrt(voxels));
    result.side[axis] = std::llround(voxels / static_cast<double>(result.grain[axis]));
  }
  return result;
}

NeighbourGraph
SuperpixelGrid::Graph(int window, const FeatureGrid & grid) const
{
  const Vec3 cell = Cell();
  return NeighbourGraph::Window(
    window, dimensions, { cell[0] * grid.step[0], cell[1] * grid.step[1], cell[2] * grid.step[2] });
}

Vec3
SuperpixelGrid::Reach() const
{
  Vec3 reach{};
  for (int axis = 0; axis < 3; ++axis)
  {
    reach[axis] = side[axis] > 1 ? 1 + SlicRounds + 1 : 0; // Smoothing, SLIC, and the step from grain to owner.
  }
  return reach;
}

Lattice
SmoothGrains(const Lattice & grains, const SuperpixelGrid & grid, int threads, double sigma)
{
  SeparableKernel kernel;
  for (int axis = 0; axis < 3; ++axis)
  {
    kernel[axis] = grid.side[axis] > 1 ? GaussianKernel(sigma * static_cast<double>(grid.side[axis])) : Kernel();
  }
  Lattice smooth(grains.Sites(), grains.Components());
  std::copy_n(grains.Weights(), grains.Count(), smooth.Weights());
  const std::vector<Box> tiles = Split(grains.Sites(), grid.dimensions == 3 ? Vec3{ 64, 24, 24 } : Vec3{ 256, 64, 1 });
  std::vector<Arena>     arenas(threads);
  ParallelFor(static_cast<Index>(tiles.size()), threads, [&](Index i, int worker) {
    Arena &            scratch = arenas[worker];
    const Arena::Scope scope(scratch);
    const Box &        tile = tiles[i];
    const Box          around = Grow(tile, RadiusOf(kernel));
    const Box          known = Intersect(around, grains.Sites());
    const Plane        weights = scratch.TakePlane(around);
    const Plane        weighted = scratch.TakePlane(around);
    const Plane        norm = scratch.TakePlane(tile);
    const Plane        mean = scratch.TakePlane(tile);
    Fill(weights, around, 0);
    Fill(weighted, around, 0);
    Copy(ViewOf(grains, -1), weights, known);
    Correlate(weights, kernel, tile, norm, scratch);
    for (int k = 0; k < grains.Components(); ++k)
    {
      Multiply(ViewOf(grains, k), weights, known, weighted); // What spills past the edge has weight 0.
      Correlate(weighted, kernel, tile, mean, scratch);
      Divide(mean, norm, 1e-20F, tile, mean);
      Copy(mean, ViewOf(smooth, k), tile);
    }
  });
  return smooth;
}

Superpixels::Superpixels(const Lattice & grains, const SuperpixelGrid & grid, const Vec3 & margin)
  : m_Grid(grid)
  , m_Grains(grains.Sites())
  , m_Cells(Coarsen(m_Grains, grid.side))
  , m_Sites(Grow(m_Cells, margin), 0)
{
  m_Owners.reserve(m_Grains.Count());
  ForEachRow(m_Grains, [&](Index y, Index z) {
    Index owner = m_Sites.IndexOf({ m_Cells.lo[0], y / grid.side[1], z / grid.side[2] });
    for (Index left = m_Grains.Size(0); left > 0; left -= grid.side[0])
    {
      m_Owners.insert(m_Owners.end(), std::min(left, grid.side[0]), static_cast<std::int32_t>(owner++));
    }
  });
}

template <typename TVisit>
void
Superpixels::ForEachRowNearCells(int threads, const TVisit & visit) const
{
  const Vec3 stray = m_Adapted ? Vec3{ 0, m_Grid.side[1] / 2, m_Grid.side[2] / 2 } : Vec3{};
  ParallelFor(m_Cells.Size(1) * m_Cells.Size(2), threads, [&](Index i, int) {
    const Index cellY = m_Cells.lo[1] + i % m_Cells.Size(1);
    const Index cellZ = m_Cells.lo[2] + i / m_Cells.Size(1);
    const Box   cells = m_Cells.With(1, cellY, cellY + 1).Section(cellZ);
    ForEachRow(Intersect(Grow(Refine(cells, m_Grid.side), stray), m_Grains),
               [&](Index y, Index z) { visit(y, z, cells); });
  });
}

Lattice
Superpixels::Sum(const Lattice & grains, int components, int threads) const
{
  Lattice     points(m_Sites.Sites(), components);
  const Index from = grains.Stride();
  const Index to = points.Stride();
  ForEachRowNearCells(threads, [&](Index y, Index z, const Box & cells) {
    const Index first = m_Sites.IndexOf(cells.lo);
    const Index end = first + cells.Size(0);
    const Index start = grains.IndexOf({ m_Grains.lo[0], y, z });
    for (Index i = start; i < start + m_Grains.Size(0); ++i)
    {
      if (m_Owners[i] >= first && m_Owners[i] < end)
      {
        const float * grain = grains.Weights() + i;
        float *       point = points.Weights() + m_Owners[i];
        const float   weight = *grain;
        *point += weight;
        for (int k = 1; k <= components; ++k)
        {
          point[k * to] += weight * grain[k * from];
        }
      }
    }
  });
  return points;
}

void
Superpixels::LeaveOutSlivers(const Lattice & grains)
{
  const Lattice      sums = Sum(grains, 0, 1);
  std::vector<float> sizes;
  std::copy_if(
    sums.Weights(), sums.Weights() + sums.Count(), std::back_inserter(sizes), [](float size) { return size > 0; });
  const auto middle = sizes.begin() + static_cast<Index>(sizes.size() / 2);
  std::nth_element(sizes.begin(), middle, sizes.end());
  const float least = sizes.empty() ? 0 : *middle / 3;
  std::transform(sums.Weights(), sums.Weights() + sums.Count(), m_Sites.Weights(), [=](float size) {
    return size < least ? 1.0F : 0.0F;
  });
}

Lattice
Superpixels::Average(const Lattice & grains, int threads) const
{
  Lattice sums = Sum(grains, grains.Components(), threads);
  std::transform(
    sums.Weights(), sums.Weights() + sums.Count(), m_Sites.Weights(), sums.Weights(), [](float weight, float leftOut) {
      return weight * (1 - leftOut);
    });
  return MeansOf(std::move(sums));
}

std::vector<std::array<float, 3>>
Superpixels::Centroids(const Lattice & grains, int threads) const
{
  std::vector<std::array<float, 3>> centroids(m_Sites.Count());
  std::vector<float>                masses(m_Sites.Count());
  ForEachRowNearCells(threads, [&](Index y, Index z, const Box & cells) {
    const Index first = m_Sites.IndexOf(cells.lo);
    const Vec3  corner = Refine(cells, m_Grid.side).lo;
    const Index start = grains.IndexOf({ m_Grains.lo[0], y, z });
    for (Index x = 0; x < m_Grains.Size(0); ++x)
    {
      const Index owner = m_Owners[start + x];
      if (owner >= first && owner < first + cells.Size(0))
      {
        const float weight = grains.Weights()[start + x];
        masses[owner] += weight;
        centroids[owner][0] += weight * static_cast<float>(x - (owner - first) * m_Grid.side[0]);
        centroids[owner][1] += weight * static_cast<float>(y - corner[1]);
        centroids[owner][2] += weight * static_cast<float>(z - corner[2]);
      }
    }
  });
  for (std::size_t i = 0; i < centroids.size(); ++i)
  {
    for (int axis = 0; axis < 3; ++axis)
    {
      centroids[i][axis] /= std::max(masses[i], 1e-20F) * static_cast<float>(m_Grid.side[axis]);
    }
  }
  return centroids;
}

void
Superpixels::Adapt(const Lattice & grains, float positionWeight, int threads)
{
  const auto choices = [&](int axis, Index grain) {
    return ChoicesOf(grain, m_Grid.side[axis], m_Cells.lo[axis], m_Cells.hi[axis]);
  };
  std::vector<std::array<Choice, 2>> alongX;
  for (Index x = m_Grains.lo[0]; x < m_Grains.hi[0]; ++x)
  {
    alongX.push_back(choices(0, x));
  }
  const int components = grains.Components();
  for (int round = 0; round < SlicRounds && m_Grid.side != Vec3{ 1, 1, 1 }; ++round)
  {
    const Lattice points = MeansOf(Sum(grains, components, threads));
    const auto    centroids = Centroids(grains, threads);
    const Index   grainStride = grains.Stride();
    const Index   pointStride = points.Stride();
    ParallelFor(m_Grains.Size(1) * m_Grains.Size(2), threads, [&](Index row, int) {
      const auto         alongY = choices(1, m_Grains.lo[1] + row % m_Grains.Size(1));
      const auto         alongZ = choices(2, m_Grains.lo[2] + row / m_Grains.Size(1));
      const Index        width = m_Grains.Size(0);
      const float *      values = grains.Row(0) + row * width;
      std::int32_t *     owners = &m_Owners[row * width];
      std::vector<float> least(width, std::numeric_limits<float>::max());
      for (int option = 0; option < (alongZ[0].cell == alongZ[1].cell ? 4 : 8); ++option)
      {
        const Choice & y = alongY[option >> 1 & 1];
        const Choice & z = alongZ[option >> 2];
        const Index    cellZero = m_Sites.IndexOf({ 0, y.cell, z.cell });
        for (Index i = 0; i < width; ++i)
        {
          const Choice & x = alongX[i][option & 1];
          const Index    site = cellZero + x.cell;
          const float *  point = points.Row(0) + site;
          const auto     square = [](float value) { return value * value; };
          float cost = positionWeight * (square(x.place - centroids[site][0]) + square(y.place - centroids[site][1]) +
                                         square(z.place - centroids[site][2]));
          for (int k = 0; k < components; ++k)
          {
            cost += square(values[k * grainStride + i] - point[k * pointStride]);
          }
          const bool better = cost < least[i] && points.Weights()[site] > 0;
          owners[i] = better ? static_cast<std::int32_t>(site) : owners[i];
          least[i] = better ? cost : least[i];
        }
      }
    });
    m_Adapted = true;
  }
}
} // namespace stackseg
