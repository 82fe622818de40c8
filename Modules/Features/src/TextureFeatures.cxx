// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

#include "FeatureFamilies.h"

#include <cmath>

namespace stackseg
{
std::vector<Direction>
Orientations(const FeatureGrid & grid, int planarCount)
{
  if (grid.dimensions == 3)
  {
    const double d = std::sqrt(0.5);
    return { { 1, 0, 0 }, { 0, 1, 0 },  { 0, 0, 1 }, { d, d, 0 }, { -d, d, 0 },
             { d, 0, d }, { -d, 0, d }, { 0, d, d }, { 0, -d, d } };
  }
  // Built from one quadrant's sines, so that mirrored directions and zeros are exact.
  const auto             sine = [&](int halfSteps) { return std::sin(std::acos(0.0) * halfSteps / planarCount); };
  std::vector<Direction> directions;
  directions.reserve(planarCount);
  for (int i = 0; i < planarCount; ++i)
  {
    directions.push_back({ sine(planarCount - 2 * i), sine(2 * std::min(i, planarCount - i)), 0 });
  }
  return directions;
}

Vec3
InVoxels(double distance, const FeatureGrid & grid, Index least)
{
  Vec3 voxels{};
  for (int axis = 0; axis < grid.dimensions; ++axis)
  {
    voxels[axis] = std::max<Index>(std::llround(distance / grid.step[axis]), least);
  }
  return voxels;
}

Plane
Shifted(Plane plane, const Vec3 & offset)
{
  for (int axis = 0; axis < 3; ++axis)
  {
    plane.box.lo[axis] -= offset[axis];
    plane.box.hi[axis] -= offset[axis];
  }
  return plane;
}

WindowFeature::WindowFeature(double scale, const FeatureGrid & grid)
  : m_Grid(grid)
{
  const Vec3 radius = InVoxels(scale, grid, 0);
  for (int axis = 0; axis < 3; ++axis)
  {
    m_Window[axis].weights.assign(radius[axis] + 1, 1.0F / static_cast<float>(2 * radius[axis] + 1));
  }
}

Plane
WindowFeature::Average(const Plane & values, const Box & box, Arena & scratch) const
{
  const Plane average = scratch.TakePlane(box);
  Average(values, box, average, scratch);
  return average;
}

Plane
WindowFeature::AverageSquare(const Plane & values, const Box & box, Arena & scratch) const
{
  const Plane squares = scratch.TakePlane(Covered(box));
  Multiply(values, values, squares.box, squares);
  return Average(squares, box, scratch);
}

Vec3
WindowFeature::RadiusWithNeighbours() const
{
  Vec3 radius = RadiusOf(m_Window);
  for (int axis = 0; axis < m_Grid.dimensions; ++axis)
  {
    ++radius[axis];
  }
  return radius;
}

std::vector<FeatureKind>
TextureFeatures()
{
  return { { "sobel", 1, NewSobel },
           { "hog", 3, NewHog },
           { "lbp", 1, NewLbp },
           { "mean", 3, NewMean },
           { "variance", 3, NewVariance },
           { "shape", 3, NewShape },
           { "contrast", 3, NewContrast },
           { "correlation", 3, NewCorrelation },
           { "energy", 3, NewEnergy },
           { "homogeneity", 3, NewHomogeneity },
           { "gabor", 6, NewGabor },
           { "lacunarity", 3, NewLacunarity },
           { "log", 1.5, NewLaplacianOfGaussian } };
}
} // namespace stackseg
