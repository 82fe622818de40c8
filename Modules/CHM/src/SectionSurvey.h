// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_SectionSurvey_h
#define stackseg_SectionSurvey_h

#include "NormalisedImage.h"

namespace stackseg
{
double
ValueAt(const PixelBuffer & pixels, const Vec3 & at, int channel);

/** Measures whole sections on a few rows, which lie in MeasuredBands(). Constant stretches, and the zeros of `mask`,
 *  which may be null, are left out. */
IntensityStatistics
SurveySections(PixelSource & image, PixelSource * mask, const Box & sections);

/** How one channel of a section is normalised, where that is not local. */
struct ChannelScaling
{
  double origin;
  float  level; // Less the origin.
  float  contrast;
};

ChannelScaling
ScalingOf(const RawImage & raw, Index section, int channel);

/** How a section differs from all those that a model was trained on. */
enum class Unlikeness
{
  None,
  Blank,
  Noisy,
  Inverted,
  Coarser,
  Finer,
  OtherCalibration
};

Unlikeness
UnlikenessOf(const RawImage & raw, Index section);
} // namespace stackseg

#endif
