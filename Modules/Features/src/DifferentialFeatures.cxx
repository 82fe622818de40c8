// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "FeatureFamilies.h"
#include "Rays.h"
#include "Tensors.h"

#include "stackseg/Convolution.h"

namespace stackseg
{
namespace
{
/** What the three features share: a Gaussian, and room for the differences taken before or after it. */
class SmoothedFeature : public Feature
{
public:
  SmoothedFeature(double sigma, const FeatureGrid & grid, Index reach)
    : m_Kernel(GaussianKernel(sigma, grid))
    , m_Reach{ reach, reach, grid.dimensions == 3 ? reach : 0 }
    , m_Differences{ grid.dimensions, {} }
  {
    for (int axis = 0; axis < 3; ++axis)
    {
      m_Differences.unit[axis] = static_cast<float>(sigma / grid.step[axis]);
    }
  }

  Vec3
  Radius() const override
  {
    return Grow(Box::OfSize(RadiusOf(m_Kernel)), m_Reach).hi;
  }

  bool
  IsIsotropic() const override
  {
    return true;
  }

protected:
  SeparableKernel m_Kernel;
  Vec3            m_Reach;
  Differences     m_Differences;
};

/** The image, smoothed. */
class Gaussian : public SmoothedFeature
{
public:
  Gaussian(double sigma, const FeatureGrid & grid)
    : SmoothedFeature(sigma, grid, 0)
  {}

  int
  Components() const override
  {
    return 1;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    Correlate(input, m_Kernel, box, outputs[0], scratch);
  }
};

/** The smoothed image, its gradient's magnitude, and its Hessian's eigenvalues, largest first. */
class Differential : public SmoothedFeature
{
public:
  Differential(double sigma, const FeatureGrid & grid)
    : SmoothedFeature(sigma, grid, 1)
  {}

  int
  Components() const override
  {
    return 2 + m_Differences.dimensions;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane smooth = scratch.TakePlane(Grow(box, m_Reach));
    Correlate(input, m_Kernel, smooth.box, smooth, scratch);
    DifferentialInvariants(smooth, m_Differences, box, outputs);
  }
};

/** The square roots of the structure tensor's eigenvalues, largest first. The gradient is taken at half the scale. */
class Structure : public SmoothedFeature
{
public:
  Structure(double sigma, const FeatureGrid & grid)
    : SmoothedFeature(sigma, grid, 1)
    , m_Inner(GaussianKernel(sigma / 2, grid))
  {}

  int
  Components() const override
  {
    return m_Differences.dimensions;
  }

  Vec3
  Radius() const override
  {
    return Grow(Box::OfSize(SmoothedFeature::Radius()), RadiusOf(m_Inner)).hi;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Box   window = Grow(box, RadiusOf(m_Kernel));
    const Plane smooth = scratch.TakePlane(Grow(window, m_Reach));
    Correlate(input, m_Inner, smooth.box, smooth, scratch);

    const int            entries = TensorEntries(m_Differences.dimensions);
    std::array<Plane, 6> products;
    std::array<Plane, 6> tensor;
    for (int i = 0; i < entries; ++i)
    {
      products[i] = scratch.TakePlane(window);
      tensor[i] = scratch.TakePlane(box);
    }
    GradientProducts(smooth, m_Differences, window, products.data());
    for (int i = 0; i < entries; ++i)
    {
      Correlate(products[i], m_Kernel, box, tensor[i], scratch);
    }
    EigenvalueRoots(tensor.data(), m_Differences.dimensions, box, outputs);
  }

private:
  SeparableKernel m_Inner;
};
} // namespace

std::vector<FeatureKind>
DifferentialFeatures()
{
  return { { "gaussian", 2, &NewFeature<Gaussian> },
           { "differential", 1.5, &NewFeature<Differential> },
           { "structure", 2, &NewFeature<Structure> },
           { "rays", 5, &NewRays } };
}
} // namespace stackseg
