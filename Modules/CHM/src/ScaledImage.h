// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ScaledImage_h
#define stackseg_ScaledImage_h

#include "NormalisedImage.h"

#include "stackseg/ConstantAreas.h"

namespace stackseg
{
/** Normalises by the model's IntensityMode, and hides constant areas.
 *
 * Locally, the level and the contrast are the medians, over 7×7 blocks of 32×32 pixels, of each block's mean and
 * spread; the same median is taken of those, and between the blocks' centres they are interpolated. A median follows
 * the side of an edge that it lies on, so resin, a grid bar or a seam hardly changes the tissue beside it. */
class ScaledImage : public NormalisedImage
{
public:
  ScaledImage(const RawImage & raw, const Box & box, const ThreadTeam & team);

  static Box
  InputBox(const Normalisation & rules, const Vec3 & imageSize, const Box & box);

  const PixelState *
  States(const Box & box, Arena & scratch) const override;

  void
  Read(const Box & box, const Plane * planes, Arena & scratch) const override;

private:
  /** One channel of one section. */
  struct Levels
  {
    double origin = 0;

    /** Less the origin. Where there is no grid, they serve the whole section. */
    float level = 0;
    float contrast = 0;

    // On the grid of blocks.
    Plane means;
    Plane spreads;
    Plane nearLevels;
    Plane nearContrasts;
    Plane levels;
    Plane contrasts;
  };

  const Levels &
  LevelsOf(Index section, int channel) const
  {
    return m_Levels[(section - m_Surveyed.lo[2]) * m_Raw.channels + channel];
  }

  Index
  BandOf(Index y, Index z) const;

  /** The marks from a pixel along x, or null if its band has none. */
  const ConstantMark *
  MarksFrom(const Vec3 & start) const;

  /** 1 for each pixel of a box that counts for the grey levels, and else 0; null if all do. */
  const float *
  Weights(const Box & part, bool withConstantAreas, Arena & scratch) const;

  void
  MeasureBand(const Box & band, Arena & scratch) const;

  void
  TakeFirstMedians(const Box & nodes, Arena & scratch) const;

  void
  TakeSecondMedians(const Box & nodes, Arena & scratch) const;

  /** Throws on a NaN or infinity that the mask leaves in. */
  void
  ReadLevelRow(const Vec3 & start, Index count, int channel, float * values) const;

  void
  Normalise(const Box & box, int channel, const Plane & plane, Arena & scratch) const;

  /** For a box within one section, whose first channel is in `first`: the states, and which pixels are not read. */
  std::pair<PixelState *, const bool *>
  Hide(const Box & box, const Plane & first, Arena & scratch) const;

  bool
  MayHide(const Box & box) const;

  RawImage                               m_Raw;
  Box                                    m_Surveyed;
  std::vector<Levels>                    m_Levels;
  std::vector<std::vector<ConstantMark>> m_Marks; // By band.
  Arena                                  m_Memory;
};
} // namespace stackseg

#endif
