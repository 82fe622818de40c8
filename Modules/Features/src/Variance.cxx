// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

namespace stackseg
{
namespace
{
/** The window's population variance. */
class Variance : public WindowFeature
{
public:
  using WindowFeature::WindowFeature;

  float
  LogFloor() const override
  {
    return FaintAmplitude * FaintAmplitude;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    VarianceFromMoments(Average(input, box, scratch), AverageSquare(input, box, scratch), box, outputs[0]);
  }
};
} // namespace

std::unique_ptr<Feature>
NewVariance(double scale, const FeatureGrid & grid)
{
  return NewFeature<Variance>(scale, grid);
}
} // namespace stackseg
