// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LearnedCascade_h
#define stackseg_LearnedCascade_h

#include "stackseg/Box.h"

namespace stackseg
{
/** The layout of a cascade whose features are learned. Its first level works on square cells of pixels, each further
 *  level on cells twice as wide, and the last LDNN answers for each pixel of a cell. */
struct LearnedShape
{
  static constexpr int MaxWidth = 256;
  static constexpr int MaxDepth = 4;
  static constexpr int MaxSectionDistance = 16;

  /** In pixels: 2, 4 or 8. */
  int cellSize = 4;

  /** The features of each level; multiples of 16. */
  std::vector<int> widths;

  /** The 3×3 layers of each level, on the way up and again on the way down. */
  int depth = 1;

  /** The sections that are read, counted from the one that is segmented. */
  std::vector<int> sections{ 0 };

  int channels = 1;
  int outputs = 1;

  int
  Levels() const
  {
    return static_cast<int>(widths.size());
  }

  /** The side, in pixels, of a cell of the top level. */
  Index
  CoarsestCell() const
  {
    return Index{ cellSize } << (Levels() - 1);
  }

  /** Section by section, then channel by channel. */
  int
  Planes() const
  {
    return static_cast<int>(sections.size()) * channels;
  }
};

/** A layer that reads bytes. Output n is biases[n] + weightUnits[n] · the sum over k of weights[k][n] · byte k. */
struct LearnedLayer
{
  /** Seven bits, so that AVX2's sum of two byte products can't overflow. */
  static constexpr int LargestWeight = 63;

  std::vector<std::int8_t> weights;
  std::vector<float>       weightUnits;
  std::vector<float>       biases;

  /** What 1 stands for in each feature that the layer stores. Empty for the last layer. */
  std::vector<float> featureUnits;
};

struct LearnedCascade
{
  LearnedShape              shape;
  std::vector<LearnedLayer> layers;
};
} // namespace stackseg

#endif
