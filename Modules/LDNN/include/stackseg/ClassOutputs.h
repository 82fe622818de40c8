// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ClassOutputs_h
#define stackseg_ClassOutputs_h

#include "stackseg/Labels.h"

namespace stackseg
{
/** Where a classifier's answers go. A buffer without data is skipped. */
struct ClassOutputs
{
  /** ProbabilityChannels() channels; with two classes, one channel holds the second's probability. */
  PixelBuffer probability;
  PixelBuffer labels;

  /** One less the gap between the two likeliest classes, or more where there is other reason for doubt. */
  PixelBuffer uncertainty;
};

/** The types of the outputs that are wanted. */
struct OutputTypes
{
  std::optional<ScalarType> probability;
  std::optional<ScalarType> labels;
  std::optional<ScalarType> uncertainty;
};

/** Memory for the outputs, which is kept from one box to the next. */
class ClassOutputStore
{
public:
  ClassOutputs
  Shape(const OutputTypes & types, const Classes & classes, const Box & box);

private:
  std::array<PixelStore, 3> m_Stores;
};

/** One with a foreground; otherwise one per class, in ascending order of value. */
int
ProbabilityChannels(const Classes & classes);

/** Throws unless the buffers have the right channels, and a type that holds the label values. */
void
RequireSuitable(const ClassOutputs & outputs, const Classes & classes);

/** What is known of a pixel without a classifier. */
enum class PixelState : std::uint8_t
{
  Ordinary,
  Background, // Padding, or part of a blank section.
  Masked      // All outputs are 0.
};

/** A row of a network's outputs, starting at a pixel. */
struct ClassRow
{
  Vec3                  start;
  Index                 count;
  const float * const * values;           // A row for each of the network's outputs.
  const PixelState *    states = nullptr; // Null if all are ordinary.
  int                   backgroundClass = 0;
  const float *         doubts = nullptr; // The least uncertainty of each pixel that isn't masked. Null for none.
};

void
WriteClassRow(const ClassRow & row, const Classes & classes, const ClassOutputs & outputs);
} // namespace stackseg

#endif
