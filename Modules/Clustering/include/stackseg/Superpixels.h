// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Superpixels_h
#define stackseg_Superpixels_h

#include "stackseg/CMeans.h"
#include "stackseg/Feature.h"

namespace stackseg
{
constexpr int MaxSuperpixelSize = 256;

/** Superpixels start as the cells of a grid that is anchored at the image's first voxel. They are made of grains, small
 *  blocks over which features are averaged as soon as they are computed. */
struct SuperpixelGrid
{
  int dimensions = 2;

  /** Voxels in a grain, and grains in a cell. */
  Vec3 grain{ 1, 1, 1 };
  Vec3 side{ 1, 1, 1 };

  /** Cells about `size` wide in the feature grid's unit, with about as many grains as a grain has voxels. */
  static SuperpixelGrid
  OfSize(int size, const FeatureGrid & grid);

  /** In voxels. */
  Vec3
  Cell() const
  {
    return { grain[0] * side[0], grain[1] * side[1], grain[2] * side[2] };
  }

  NeighbourGraph
  Graph(int window, const FeatureGrid & grid) const;

  /** How many cells away grains can affect a superpixel, or the superpixel that owns a grain be. */
  Vec3
  Reach() const;
};

/** Averages each grain with those around it, by a Gaussian of `sigma` cells. Absent grains count for nothing. */
Lattice
SmoothGrains(const Lattice & grains, const SuperpixelGrid & grid, int threads, double sigma = 0.25);

/** A division of grains into superpixels, each named by the site of the cell that it grew from. Neighbouring
 * superpixels therefore have neighbouring sites, and NeighbourGraph describes them. */
class Superpixels
{
public:
  /** The grid's own cells. The grains' box starts at a cell's corner. Sites get a `margin` of absent ones. */
  Superpixels(const Lattice & grains, const SuperpixelGrid & grid, const Vec3 & margin);

  /** Before Adapt(): makes Average() leave out cells of under a third of the median size. The slivers at an image's or
   * a mask's edge would otherwise count in a fit as much as whole superpixels. */
  void
  LeaveOutSlivers(const Lattice & grains);

  /** Two rounds of SLIC on the grains' features, in which a grain picks among its four (in 3D eight) nearest cells. A
   *  step of one cell costs as much as a squared feature distance of `positionWeight`. */
  void
  Adapt(const Lattice & grains, float positionWeight, int threads);

  /** Each superpixel's mean of any features on the same grains, as points for clustering. */
  Lattice
  Average(const Lattice & grains, int threads) const;

  /** For each grain, the index of its superpixel among the points. An absent grain has one too. */
  const std::vector<std::int32_t> &
  Owners() const
  {
    return m_Owners;
  }

private:
  /** Calls visit(y, z, cells) for each row of cells, in parallel, and each row of grains that it may own. */
  template <typename TVisit>
  void
  ForEachRowNearCells(int threads, const TVisit & visit) const;

  /** Sums of weights, and of the first `components` features times weights. */
  Lattice
  Sum(const Lattice & grains, int components, int threads) const;

  std::vector<std::array<float, 3>>
  Centroids(const Lattice & grains, int threads) const;

  SuperpixelGrid            m_Grid;
  Box                       m_Grains;
  Box                       m_Cells;
  Lattice                   m_Sites; // Their weights mark the slivers.
  std::vector<std::int32_t> m_Owners;
  bool                      m_Adapted = false;
};
} // namespace stackseg

#endif
