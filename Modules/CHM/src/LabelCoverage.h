// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelCoverage_h
#define stackseg_LabelCoverage_h

#include "stackseg/CascadeTraining.h"

namespace stackseg
{
/** Which values the labels hold, and where someone has painted on their blank canvas. */
struct LabelCoverage
{
  /** One that has labelled pixels inside its mask. */
  struct Section
  {
    std::size_t pair;
    Box         whole;
    Index       labelled;

    /** Around all that differs from the blank value. It may be empty. */
    Box painted;

    /** Whether so much lies around the painted part that the painter may have stopped there. */
    bool
    HasMargin() const;
  };

  /** Reads the labels and masks once. The rules apply to the census alone. */
  LabelCoverage(const std::vector<TrainingPair> & pairs, const LabelRules & rules);

  /** The shares of the labelled pixels that lie in sections without any paint, and in margins. */
  double
  ShareOfBlankSections() const;

  double
  ShareOfMargins() const;

  LabelCensus          census;
  std::vector<Section> sections;
  std::string          labelsName;

  /** 0 or 255, whichever leaves less painted. */
  std::int64_t blankValue = 0;

  /** Whether all images are stacks, and whether all have square sections. */
  bool stacks = true;
  bool squares = true;
};
} // namespace stackseg

#endif
