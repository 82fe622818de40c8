// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

namespace stackseg
{
namespace
{
/** The window's variance over its squared mean. It is taken of absolute values, which bounds it on signed input. */
class Lacunarity : public WindowFeature
{
public:
  using WindowFeature::WindowFeature;

  float
  LogFloor() const override
  {
    return 1e-5F;
  }

  bool
  NeedsTrueZero() const override
  {
    return true;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane mass = scratch.TakePlane(Covered(box));
    Absolute(input, mass.box, mass);
    const Plane mean = Average(mass, box, scratch);
    VarianceFromMoments(mean, AverageSquare(mass, box, scratch), box, outputs[0]);
    Multiply(mean, mean, box, mean);
    Divide(outputs[0], mean, 1e-12F, box, outputs[0]);
  }
};
} // namespace

std::unique_ptr<Feature>
NewLacunarity(double scale, const FeatureGrid & grid)
{
  return NewFeature<Lacunarity>(scale, grid);
}
} // namespace stackseg
