// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

namespace stackseg
{
namespace
{
/** The length of Sobel's gradient, whose taps lie `scale` apart. */
class Sobel : public Feature
{
public:
  Sobel(double scale, const FeatureGrid & grid)
    : m_Radius(InVoxels(scale, grid, 1))
    , m_Derivatives(grid.dimensions)
  {
    for (int along = 0; along < grid.dimensions; ++along)
    {
      for (int axis = 0; axis < grid.dimensions; ++axis)
      {
        Kernel & kernel = m_Derivatives[along][axis];
        kernel.odd = axis == along;
        kernel.weights.assign(m_Radius[axis] + 1, 0);
        kernel.weights.front() = kernel.odd ? 0 : 0.5F;
        kernel.weights.back() = kernel.odd ? static_cast<float>(0.5 / (m_Radius[axis] * grid.step[axis])) : 0.25F;
      }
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
    return m_Radius;
  }

  float
  LogFloor() const override
  {
    return FaintAmplitude;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane slope = scratch.TakePlane(box);
    Fill(outputs[0], box, 0);
    for (const SeparableKernel & derivative : m_Derivatives)
    {
      Correlate(input, derivative, box, slope, scratch);
      Hypotenuse(outputs[0], slope, box, outputs[0]);
    }
  }

private:
  Vec3                         m_Radius;
  std::vector<SeparableKernel> m_Derivatives;
};
} // namespace

std::unique_ptr<Feature>
NewSobel(double scale, const FeatureGrid & grid)
{
  return NewFeature<Sobel>(scale, grid);
}
} // namespace stackseg
