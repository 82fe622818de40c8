// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Format1Image_h
#define stackseg_Format1Image_h

#include "NormalisedImage.h"

namespace stackseg
{
/** The normalisation that models of format 1 were trained with: each section is scaled to mean 0 and spread 1. Tissue
 *  is mirrored a short way into padding, as at the image's edge. */
class Format1Image
  : public NormalisedImage
  , private RawImage
{
public:
  explicit Format1Image(const RawImage & raw)
    : RawImage(raw)
  {}

  static Box
  InputBox(const Normalisation & rules, const Vec3 & imageSize, const Box & box);

  const PixelState *
  States(const Box & box, Arena & scratch) const override
  {
    return States(box, scratch, nullptr);
  }

  void
  Read(const Box & box, const Plane * planes, Arena & scratch) const override;

  /** The way from a pixel of padding to the tissue that is mirrored into it; none if that is too far. */
  struct Reflection
  {
    std::int8_t x = 0;
    std::int8_t y = 0;
  };

private:
  /** If the box has padding, `reflections` is pointed at its pixels'. */
  PixelState *
  States(const Box & box, Arena & scratch, const Reflection ** reflections) const;

  /** A pixel as it is stored. */
  float
  Raw(const Vec3 & position, int channel) const;
};
} // namespace stackseg

#endif
