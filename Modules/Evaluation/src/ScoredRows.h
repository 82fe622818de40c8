// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ScoredRows_h
#define stackseg_ScoredRows_h

#include "stackseg/Evaluate.h"

namespace stackseg
{
/** One row of a truth and the same row of its result. */
struct ScoredRow
{
  const std::int64_t * truth;
  const PixelBuffer &  result;
  const ImageShape &   resultShape;
  Vec3                 start;
  Index                width;

  /** Reads the result as labels. */
  void
  ReadLabels(std::int64_t * values) const;
};

/** Visits every row of every pair in storage order. Throws if a pair's sizes differ. */
void
ForEachScoredRow(const ScoredImages &                           images,
                 const Progress &                               progress,
                 const std::function<void(const ScoredRow &)> & visit);

/** Scores the results as cells, or, given the channel of the membranes, as a probability. */
CellScores
ScoreCells(const ScoredImages &      images,
           const EvaluationOptions & options,
           const LabelCensus &       truth,
           std::optional<int>        membraneChannel,
           const Progress &          progress);

/** Whether the truth's values are the ids of its cells, rather than membranes and the rest. Throws if that is in doubt.
 */
bool
TruthHasIds(const ScoredImages & images, const LabelCensus & truth);

VolumeScores
ScoreVolumes(const ScoredImages &      images,
             const EvaluationOptions & options,
             bool                      truthHasIds,
             const Progress &          progress);

ObjectScores
ScoreObjects(const ScoredImages & images, const EvaluationOptions & options);
} // namespace stackseg

#endif
