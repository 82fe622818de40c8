// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_MirrorImages_h
#define stackseg_MirrorImages_h

#include "LearnedRun.h"

#include "stackseg/Cascade.h"

#include <mutex>

namespace stackseg
{
/** A model's learned cascade, and those of its mirror images that the model's symmetry allows. They err in different
 *  places, so their mean is more accurate, and their disagreement shows mistakes. Threads may share it. */
class MirrorImages
{
public:
  /** The model must have a learned cascade, and outlive this. */
  explicit MirrorImages(const Cascade & model);

  /** The normalised pixels that are read for a tile, partly beyond the image. */
  Box
  ReadBox(const Vec3 & imageSize, const Box & tile) const;

  /** What Answer() takes from its memory, after Doubts() has. */
  Index
  Bytes(const Vec3 & imageSize, const Box & tile, int threads) const;

  Index
  ScratchBytes() const
  {
    return Run(0).ScratchBytes();
  }

  /** Shows each block of the probabilities to `see`, as the model's Mirroring combines them. */
  void
  Answer(const Tile & tile, const BlockVisitor & see) const;

  /** For each voxel of the tile in storage order, from 0 to 255: one less the lead of the likeliest class, in the
   *  mirror image where that is least. It stays in the tile's memory. */
  const std::uint8_t *
  Doubts(const Tile & tile) const;

private:
  static constexpr int MostImages = 4;

  class Sections;

  /** Each is laid out when it is first needed, since that takes as long as a small image. */
  const LearnedRun &
  Run(int image) const;

  /** The tile with the sections that are blended into it. */
  Box
  AnsweredBox(const Vec3 & imageSize, const Box & tile) const;

  /** How many sections' answers are held at once. */
  Index
  HeldSections(const Box & answered, int threads) const;

  void
  AnswerInPairs(const Tile & tile, const Sections & sections, const BlockVisitor & see) const;

  void
  AnswerInTurns(const Tile & tile, const Sections & sections, const BlockVisitor & see) const;

  struct Image
  {
    std::once_flag            made;
    LearnedCascade            cascade;
    std::optional<LearnedRun> run;
  };

  const Cascade &                       m_Model;
  int                                   m_Outputs;
  int                                   m_Count;
  mutable std::array<Image, MostImages> m_Images;
};
} // namespace stackseg

#endif
