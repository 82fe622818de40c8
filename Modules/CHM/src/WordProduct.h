// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_WordProduct_h
#define stackseg_WordProduct_h

#include "stackseg/Box.h"

namespace stackseg
{
/** What a word of 32 bits holds. */
enum class Word
{
  Float,
  TwoBrainFloats, // The upper halves of floats.
  TwoShorts,      // Whole multiples of a unit. The caller keeps their sums within 32 bits, and gets floats.
  FourBytes       // Unsigned on the left; on the right, signed and of seven bits. The sums are exact integers.
};

/** out[i][n] = start[i][n] + the sum over t of the dot product of the words left[rows[i] + columns[t]] and right[t][n].
 *
 * With positions as rows and a window's offsets as columns, this is a convolution; with the two swapped, it is the
 * gradient of the weights. Sums run over t in order. */
struct WordProduct
{
  Word word;

  const void *         left;
  const std::int32_t * rows; // In bytes, like the columns.
  Index                rowCount;
  const std::int32_t * columns;
  Index                depth;

  const void * right;
  Index        width; // A multiple of MaxLanes.

  void *       out;
  const void * start = nullptr; // Null for zeros; it may be `out`.
  Index        startStride = 0;

  /** For TwoShorts, the product of both sides' units. */
  float unit = 1;
};

void
Multiply(const WordProduct & product);

/** A pair of numbers where the instruction set multiplies those, which doubles the rate; else Float. */
Word
FastestFloatWord();

/** Every `step`th offset, in bytes. */
std::vector<std::int32_t>
ByteOffsets(const std::vector<Index> & offsets, Index bytesEach, Index step = 1);

/** 0, stride, 2 · stride, ... */
std::vector<std::int32_t>
EvenOffsets(Index count, Index stride);
} // namespace stackseg

#endif
