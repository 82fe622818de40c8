// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_HeldBackScore_h
#define stackseg_HeldBackScore_h

#include "TrainingSet.h"

#include "stackseg/Pyramid.h"

#include <mutex>

namespace stackseg
{
/** Compares a classifier's output, at any level, with the held-back labels at full resolution. */
class HeldBackScore
{
public:
  HeldBackScore(const Cascade & cascade, int level);

  /** Threads may add at once. */
  void
  Add(const Crop & crop, const Box & block, const Plane * outputs);

  /** The foreground's F-value, or the mean of those of the classes that were held back. */
  std::optional<double>
  Value() const;

  /** How many pixels went to each class, estimated from some rows. At least one. */
  std::vector<Index>
  Prevalence() const;

private:
  struct Tally
  {
    Index hits = 0;
    Index claimed = 0;
    Index real = 0;
    Index everywhere = 0;
  };

  const Classes &    m_Classes;
  Pyramid            m_Pyramid;
  int                m_Level;
  std::mutex         m_Mutex;
  std::vector<Tally> m_Tallies;
};
} // namespace stackseg

#endif
