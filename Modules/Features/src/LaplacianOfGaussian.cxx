// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

namespace stackseg
{
namespace
{
/** The sum of a Gaussian's second differences, times sigma² so that scales are comparable. The scale is sigma. */
class LaplacianOfGaussian : public Feature
{
public:
  LaplacianOfGaussian(double scale, const FeatureGrid & grid)
    : m_Gaussian(GaussianKernel(scale, grid))
    , m_Neighbours(InVoxels(0, grid, 1))
  {
    for (int axis = 0; axis < grid.dimensions; ++axis)
    {
      const auto gain = static_cast<float>(scale * scale / (grid.step[axis] * grid.step[axis]));
      m_Differences.push_back({ { -2 * gain, gain }, false });
    }
  }

  int
  Components() const override
  {
    return 1;
  }

  Vec3
  Radius() const override
  {
    return Grow({ {}, RadiusOf(m_Gaussian) }, m_Neighbours).hi;
  }

  float
  LogFloor() const override
  {
    return FaintAmplitude;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane smooth = scratch.TakePlane(Grow(box, m_Neighbours));
    const Plane curvature = scratch.TakePlane(box);
    Correlate(input, m_Gaussian, smooth.box, smooth, scratch);
    Correlate(smooth, m_Differences[0], 0, box, outputs[0]);
    for (std::size_t axis = 1; axis < m_Differences.size(); ++axis)
    {
      Correlate(smooth, m_Differences[axis], static_cast<int>(axis), box, curvature);
      AddScaled(1, curvature, outputs[0], box, outputs[0]);
    }
  }

private:
  SeparableKernel     m_Gaussian;
  Vec3                m_Neighbours;
  std::vector<Kernel> m_Differences;
};
} // namespace

std::unique_ptr<Feature>
NewLaplacianOfGaussian(double scale, const FeatureGrid & grid)
{
  return NewFeature<LaplacianOfGaussian>(scale, grid);
}
} // namespace stackseg
