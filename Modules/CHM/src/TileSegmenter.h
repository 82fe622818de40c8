// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TileSegmenter_h
#define stackseg_TileSegmenter_h

#include "CascadePlan.h"
#include "MirrorImages.h"

namespace stackseg
{
/** Runs all of a model's cascades over a tile, and weighs their answers. The model must outlive it. */
class TileSegmenter
{
public:
  explicit TileSegmenter(const Cascade & model);

  /** The normalised pixels that the answers over a box depend on. */
  Box
  ReadBox(const Vec3 & imageSize, const Box & box) const;

  /** What Doubts() and Answer() take from the tile's memory. */
  Index
  Bytes(const Vec3 & imageSize, const Box & tile, int threads) const;

  /** An upper estimate of a thread's scratch. */
  Index
  ScratchBytes() const;

  /** Whether features reach along z, so that a thin tile spends most of its time on the halo. */
  bool
  HasVolumeFeatures() const
  {
    return !cascade.classifiers.empty() && cascade.dimensions == Dimensions::Three;
  }

  /** Shows each block of the probabilities to `see`. */
  void
  Answer(const Tile & tile, const Progress & progress, const BlockVisitor & see) const;

  /** As MirrorImages::Doubts(); null without a learned cascade. */
  const std::uint8_t *
  Doubts(const Tile & tile) const
  {
    return m_Learned ? m_Learned->Doubts(tile) : nullptr;
  }

  const Cascade & cascade;

private:
  void
  AnswerGreedily(const Tile & tile, const Progress & progress, const BlockVisitor & see) const;

  ClassifierInputs            m_Greedy;
  std::optional<MirrorImages> m_Learned;
};
} // namespace stackseg

#endif
