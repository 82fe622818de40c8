// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TileSegmenter_h
#define stackseg_TileSegmenter_h

#include "CascadePlan.h"
#include "LearnedRun.h"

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

  /** What Answer() takes from its memory. */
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
  Answer(const NormalisedImage & image,
         const Vec3 &            imageSize,
         const Box &             tile,
         const ThreadTeam &      team,
         Arena &                 memory,
         const Progress &        progress,
         const BlockVisitor &    see) const;

  const Cascade & cascade;

private:
  /** The pixels that the learned cascades read, partly beyond the image; and the most that a section's maps take. */
  std::pair<Box, Index>
  LearnedNeeds(const Vec3 & imageSize, const Box & tile) const;

  std::size_t
  Members() const
  {
    return m_Learned.size() + !cascade.classifiers.empty();
  }

  void
  AnswerGreedily(const NormalisedImage & image,
                 const Vec3 &            imageSize,
                 const Box &             tile,
                 const ThreadTeam &      team,
                 Arena &                 memory,
                 const Progress &        progress,
                 const BlockVisitor &    see) const;

  ClassifierInputs        m_Greedy;
  std::vector<LearnedRun> m_Learned;
};
} // namespace stackseg

#endif
