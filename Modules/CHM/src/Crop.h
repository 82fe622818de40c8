// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Crop_h
#define stackseg_Crop_h

#include "NormalisedImage.h"

namespace stackseg
{
/** A labelled part of an image with some context around it. Training treats it as an image of its own. */
struct Crop
{
  /** Set in the labels of pixels that are kept for scoring. */
  static constexpr std::uint8_t HeldBack = 64;

  /** What 1 stands for in `values`. */
  static constexpr float Unit = 1.0F / 2048;

  static bool
  IsHeldBack(std::uint8_t label)
  {
    return label >= HeldBack && label != Classes::Unlabelled;
  }

  /** Where it is from. */
  std::size_t pair = 0;
  Index       firstSection = 0;

  ImageShape                       shape;
  PixelStore                       pixelStore;
  PixelStore                       maskStore;
  PixelBuffer                      pixels; // A distorted copy has none.
  PixelBuffer                      mask;
  std::vector<IntensityStatistics> statistics; // By section.

  /** Normalised, by section, channel, row and column. */
  std::vector<std::int16_t> values;

  /** A class, a class with HeldBack, or Classes::Unlabelled. */
  std::vector<std::uint8_t> labels;

  /** A teacher's likeliest class, and its probability out of 255. */
  struct Answer
  {
    std::uint8_t which;
    std::uint8_t confidence;
  };
  std::vector<Answer> taught; // Empty without a teacher.

  bool
  IsCopy() const
  {
    return pixels.data == nullptr;
  }

  Box
  Whole() const
  {
    return Box::OfSize(shape.size);
  }

  Index
  Offset(Index x, Index y, Index z) const
  {
    return (z * shape.size[1] + y) * shape.size[0] + x;
  }

  RawImage
  Raw(const Normalisation & rules) const
  {
    return { rules, shape, pixels, mask, [this](Index section) -> auto & { return statistics[section]; }, shape.channels };
  }

  const std::int16_t *
  Values(Index section, int channel) const
  {
    return &values[Offset(0, 0, section * shape.channels + channel)];
  }

  /** With a row and two values more, for interpolation at the last pixel. */
  void
  AllocateValues()
  {
    values.resize(Whole().Count() * shape.channels + shape.size[0] + 2);
  }

  /** Fills `values` over a box of one section, and drops the labels of pixels that are hidden. */
  void
  Normalise(const Normalisation & rules, const Box & box, Arena & scratch);

  /** Fills a plane for each channel from `values`. */
  void
  Read(const Box & box, const Plane * planes) const;
};
} // namespace stackseg

#endif
