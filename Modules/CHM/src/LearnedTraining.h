// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LearnedTraining_h
#define stackseg_LearnedTraining_h

#include "LearnedDesign.h"
#include "TrainingSet.h"

namespace stackseg
{
/** Trains all levels of a learned cascade together, by backpropagation. The result doesn't depend on the threads. */
class LearnedTrainer
{
public:
  /** `start`, if not null, has the design's shape. */
  LearnedTrainer(const LearnedDesign &  design,
                 const TrainingSet &    set,
                 const LearnedCascade * start,
                 std::uint64_t          seed,
                 int                    threads);
  ~LearnedTrainer();

  /** Goes on until this share of the design's steps is done. */
  void
  Train(double until, bool heldBackToo, const Progress & progress);

  LearnedCascade
  Result();

  /** What training holds besides the set: in all, and more for each thread. */
  static std::pair<Index, Index>
  Bytes(const LearnedDesign & design);

private:
  struct State;
  std::unique_ptr<State> m_State;
};
} // namespace stackseg

#endif
