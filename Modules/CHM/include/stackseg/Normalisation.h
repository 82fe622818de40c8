// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Normalisation_h
#define stackseg_Normalisation_h

#include "stackseg/Intensity.h"

#include <optional>

namespace stackseg
{
/** What a pixel's grey level is measured against. */
enum class IntensityMode
{
  Local,   // Its surroundings, a few hundred pixels across.
  Section, // Its section.
  Stack,   // The whole image.
  Absolute // Nothing: the values are calibrated.
};

/** What is made of areas of one value. Hidden ones are not read, and come out as background. */
enum class ConstantAreas
{
  Hidden,
  DarkHidden, // Only those far darker than their surroundings: objects are bright, and may be saturated.
  Content
};

const char *
NameOf(IntensityMode mode);

const char *
NameOf(ConstantAreas rule);

/** How grey levels become the cascade's input. */
struct Normalisation
{
  IntensityMode intensity = IntensityMode::Local;
  ConstantAreas constantAreas = ConstantAreas::Hidden;
  int           backgroundClass = 0;

  /** Whether training chose the intensity mode. An image of plainly another calibration may then be rescaled. */
  bool chosenFromLabels = false;

  /** With absolute intensities: the value that becomes 0 and the step that becomes 1, and the training images' range,
   *  mean, spread and noise. */
  struct Calibration
  {
    double level = 0;
    double contrast = 1;
    double least = 0;
    double most = 0;
    double mean = 0;
    double spread = 0;
    double noise = 0;
  };
  std::vector<Calibration> calibrations; // By channel.

  /** The least, the median and the most of each figure over the training sections. Empty if they were too small. */
  std::vector<Texture> familiar;

  /** The rules of format 1, which replace all of the above but the background. Noise is relative to spread. */
  struct Format1
  {
    /** One offset and gain serve all channels, which keeps colours. */
    bool jointChannels = false;

    /** The gain stops where noise would exceed this, or up to 1.6 times it in a section that is full of tissue. */
    float maxNoise = 2;

    /** A section with less structure than this is blank, and all background. */
    float leastStructure = 0;

    /** Whether padding is hidden from the classifiers and called background, or was learnt as content. */
    bool hidePadding = true;
  };
  std::optional<Format1> format1;
};
} // namespace stackseg

#endif
