// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Intensity_h
#define stackseg_Intensity_h

#include "stackseg/Pixels.h"

#include <optional>

namespace stackseg
{
/** What an image looks like, whatever its gain and offset. */
struct Texture
{
  /** How much more its smoothed values vary than neighbouring pixels do: about 1 for white noise, and 0 if constant. */
  float structure = 0;

  /** The distance, in pixels, over which its values become unlike. */
  float grain = 1;

  /** From -1 to 1: positive where thin things are dark, and negative where they are bright. */
  float polarity = 0;

  /** Likewise for things of any width that stand out from the rest. */
  float skew = 0;

  bool
  operator==(const Texture & other) const
  {
    return structure == other.structure && grain == other.grain && polarity == other.polarity && skew == other.skew;
  }
};

/** The grey levels of a section or a volume, without its padding and what a mask leaves out. */
struct IntensityStatistics
{
  struct Channel
  {
    /** Mean and standard deviation, with the outer half per cent at each end clipped. Spread is 0 if constant. */
    float mean = 0;
    float spread = 0;

    /** The root mean square difference between neighbouring pixels. */
    float noise = 0;

    /** The spread of the middle half of the pixels, scaled to match that of a normal distribution. */
    float bulk = 0;

    /** What `mean` counts from. It is 0 unless the values are too far from 0 for a float. */
    double origin = 0;

    bool
    operator==(const Channel & other) const
    {
      return mean == other.mean && spread == other.spread && noise == other.noise && bulk == other.bulk &&
             origin == other.origin;
    }
  };

  std::vector<Channel> channels;

  /** How much more alike neighbours are than pixels eight apart: 0 for white noise, about 0.8 for tissue. */
  float structure = 0;

  /** The value, in each channel, of the constant border that alignment leaves. Empty if there is none. */
  std::vector<float> padding;

  /** Empty where it was not measured. */
  std::optional<Texture> texture{};

  bool
  operator==(const IntensityStatistics & other) const
  {
    return channels == other.channels && structure == other.structure && padding == other.padding &&
           texture == other.texture;
  }
};

/** Measures whole sections from `firstSection` up to `endSection`, on a fixed lattice of at least 16,000 pixels, so
 *  that the result depends on the image alone. It fetches bands of rows in storage order. Throws on NaN or infinity.
 *  `mask` may be null; its zeros are left out. */
IntensityStatistics
MeasureIntensity(PixelSource & image, PixelSource * mask, Index firstSection, Index endSection);

/** The bands that MeasureIntensity() fetches from these whole sections, at most, if there is no mask. */
std::vector<Box>
MeasuredBands(const Box & sections);

/** Throws the error for a pixel that is NaN or infinite. */
[[noreturn]] void
RefuseNonFinite(const std::string & imageName, const Vec3 & position);
} // namespace stackseg

#endif
