// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LayerGraph_h
#define stackseg_LayerGraph_h

#include "stackseg/LearnedCascade.h"

namespace stackseg
{
/** The sigmoids of a learned cascade's LDNN: two conjunctions of two. */
constexpr int LdnnUnits = 4;

/** One step of a learned cascade: a weighted sum over a window of its input, at each position. Maps hold the features
 *  of a cell side by side; the image is held plane by plane. */
struct Layer
{
  static constexpr int None = -1;

  enum class Kind
  {
    Cells,    // From the image to the first level.
    Features, // Within a level.
    Coarser,  // To the next level up.
    Finer,    // To the next level down: each position gives 2×2 cells.
    Answers   // The sums of an LDNN for each output and pixel.
  };

  Kind kind;
  int  input;  // A layer, or None for the image.
  int  addend; // A layer whose map is added before negative sums are set to 0, or None.
  int  level;  // Of its own map.

  /** Per cell of its input (1 for the image), and of its own map. */
  int inputFeatures;
  int features;

  /** The window of position p starts at p · stride - margin in the input. */
  int window;
  int stride;
  int margin;

  /** The size of its weight matrix. */
  int inputs;
  int sums;

  /** For Answers, how many pixels each cell answers for. */
  int pixels = 1;

  int
  PositionLevel() const
  {
    return kind == Kind::Finer ? level + 1 : level;
  }

  /** The part of the input that these positions read. */
  Box
  Reads(const Box & positions) const;

  /** Where each input lies from its window's start, in numbers. */
  std::vector<Index>
  InputOffsets(Index rowStride, Index planeStride) const;
};

/** Bottom-up, then top-down, and last the full-resolution Answers. */
std::vector<Layer>
PredictionLayers(const LearnedShape & shape);

/** Those, followed by the Answers of each coarser level. They teach their levels, and no later layer reads them. */
std::vector<Layer>
TrainingLayers(const LearnedShape & shape);

/** In prediction, per pixel. */
double
MultiplyAdds(const LearnedShape & shape);
} // namespace stackseg

#endif
