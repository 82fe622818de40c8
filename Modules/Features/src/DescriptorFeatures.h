// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_DescriptorFeatures_h
#define stackseg_DescriptorFeatures_h

#include "TextureFeatures.h"

namespace stackseg
{
/** The same grid, with each section on its own. */
inline FeatureGrid
WithinSections(FeatureGrid grid)
{
  grid.dimensions = 2;
  return grid;
}

inline Vec3
SumOfRadii(const Vec3 & a, const Vec3 & b)
{
  return { a[0] + b[0], a[1] + b[1], a[2] + b[2] };
}

/** Canny's edges within a section: 1 on an edge and 0 elsewhere. */
class CannyDetector
{
public:
  CannyDetector(double sigma, const FeatureGrid & grid);

  const SeparableKernel &
  Smoothing() const
  {
    return m_Smoothing;
  }

  /** How far Detect looks in the smoothed image. */
  static Vec3
  Reach();

  /** `smooth` is the input after Smoothing(), over the box grown by Reach(). */
  void
  Detect(const Plane & smooth, const Box & box, const Plane & edges, Arena & scratch) const;

private:
  SeparableKernel      m_Smoothing;
  std::array<float, 2> m_SlopeFactors;
};

FeatureMaker NewHaar;
FeatureMaker NewSift;
FeatureMaker NewCanny;
FeatureMaker NewRadon;
} // namespace stackseg

#endif
