// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Suggestions_h
#define stackseg_Suggestions_h

#include "stackseg/Predictor.h"

namespace stackseg
{
struct SuggestionOptions
{
  int count = 10;

  /** A box's side in pixels. Labelling one in full takes a few minutes. */
  Index size = 128;

  /** Where to look. By default, everywhere. */
  std::optional<Box> region;

  /** Of a larger region, only evenly spread parts are predicted, so that the answer comes in seconds. */
  Index mostVoxels = Index{ 1 } << 28;

  /** The value of the labels where nothing is labelled yet, besides NoLabel. */
  std::optional<std::int64_t> unlabelled = 0;

  PredictionSettings prediction;
};

/** A box in one section. */
struct Suggestion
{
  Box box;

  /** The model's mean uncertainty there, from 0 to 1. Labelled pixels and thin outlines count as 0. */
  double uncertainty = 0;

  /** Its logarithm, less a discount for better boxes nearby. It orders the boxes of several images too. */
  double worth = 0;
};

/** The places where more labels should help a model most, best first. No two overlap, and none is blank. `labels` may
 *  be null. */
std::vector<Suggestion>
SuggestPlaces(const Predictor &         model,
              const PredictionInput &   input,
              PixelSource *             labels,
              const SuggestionOptions & options,
              const Budget &            budget,
              const Progress &          progress,
              const Notifier &          notes = {});
} // namespace stackseg

#endif
