// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "DescriptorFeatures.h"

namespace stackseg
{
namespace
{
using Profiles = std::array<Kernel, 3>;

/** Along one axis: the mean; the mean ahead less that behind; the mean of the middle third less that of the rest. */
Profiles
ProfilesOf(Index radius)
{
  const Index middle = (radius - 1) / 3;
  Kernel      flat{ std::vector(radius + 1, 1.0F / static_cast<float>(2 * radius + 1)), false };
  Kernel      edge{ std::vector(radius + 1, 1.0F / static_cast<float>(radius)), true };
  Kernel      line{ std::vector(radius + 1, -0.5F / static_cast<float>(radius - middle)), false };
  edge.weights[0] = 0;
  std::fill_n(line.weights.begin(), middle + 1, 1.0F / static_cast<float>(2 * middle + 1));
  return { flat, edge, line };
}

/** Differences of rectangles' means: each pairing of a profile along y with one along x, but for the plain mean, in
 *  windows whose radii are the scale and half of it. */
class Haar : public Feature
{
public:
  Haar(double scale, const FeatureGrid & grid)
  {
    for (const double size : { scale, scale / 2 })
    {
      const Vec3 radius = InVoxels(size, WithinSections(grid), 1);
      m_Windows.push_back({ ProfilesOf(radius[0]), ProfilesOf(radius[1]) });
    }
  }

  int
  Components() const override
  {
    return 8 * static_cast<int>(m_Windows.size());
  }

  Vec3
  Radius() const override
  {
    return { m_Windows[0].alongX[0].Radius(), m_Windows[0].alongY[0].Radius(), 0 };
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    for (const Window & window : m_Windows)
    {
      const Plane columns = scratch.TakePlane(Grow(box, { window.alongX[0].Radius(), 0, 0 }));
      for (int y = 0; y < 3; ++y)
      {
        Correlate(input, window.alongY[y], 1, columns.box, columns);
        for (int x = y == 0 ? 1 : 0; x < 3; ++x)
        {
          Correlate(columns, window.alongX[x], 0, box, *outputs++);
        }
      }
    }
  }

private:
  struct Window
  {
    Profiles alongX;
    Profiles alongY;
  };

  std::vector<Window> m_Windows;
};
} // namespace

std::unique_ptr<Feature>
NewHaar(double scale, const FeatureGrid & grid)
{
  return NewFeature<Haar>(scale, grid);
}
} // namespace stackseg
