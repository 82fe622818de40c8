// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_NormalisedImage_h
#define stackseg_NormalisedImage_h

#include "ThreadTeam.h"

#include "stackseg/ClassOutputs.h"
#include "stackseg/Normalisation.h"

namespace stackseg
{
/** Pixels in memory, and what is needed to normalise them. */
struct RawImage
{
  const Normalisation & rules;
  const ImageShape &    shape;
  PixelBuffer           pixels;
  PixelBuffer           mask; // May be without data.

  /** Those of a section, or of the volume that it is in. */
  std::function<const IntensityStatistics &(Index section)> statistics;

  /** The cascade's. With one, the image may be grey saved as RGB. */
  int channels;

  bool invert = false;

  /** Throws if channels that the cascade doesn't read differ from the first, over a box within one section. */
  void
  RequireGrey(const Box & box, Arena & scratch) const;

  /** Sets the states where the mask is 0, over a box within one section. */
  void
  MarkMasked(const Box & box, PixelState * states, Arena & scratch) const;
};

/** Pixels as a cascade sees them: of about mean 0 and spread 1, and 0 where there is nothing to see. */
class NormalisedImage
{
public:
  virtual ~NormalisedImage() = default;

  /** Gets ready to be read within a box. The pixels cover InputBox(box). */
  static std::unique_ptr<NormalisedImage>
  Over(const RawImage & raw, const Box & box, const ThreadTeam & team);

  /** The pixels that a box depends on. */
  static Box
  InputBox(const Normalisation & rules, const Vec3 & imageSize, const Box & box);

  /** The state of each pixel of a box within one section, row by row; null if all are ordinary. */
  virtual const PixelState *
  States(const Box & box, Arena & scratch) const = 0;

  /** Fills a plane for each channel. Throws on a NaN or infinity that the mask leaves in. */
  virtual void
  Read(const Box & box, const Plane * planes, Arena & scratch) const = 0;
};

/** A box that is segmented at once, and what that works with. */
struct Tile
{
  const NormalisedImage & image;
  Vec3                    imageSize;
  Box                     box;
  const ThreadTeam &      team;
  Arena &                 memory;
};
} // namespace stackseg

#endif
