// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_MapKernels_h
#define stackseg_MapKernels_h

#include "WordProduct.h"

/** The steps between the products of a learned cascade, number by number. Sums and features come in multiples of
 * MaxLanes. */
namespace stackseg
{
/** The image reaches the first layer as bytes of value · ImageByteGain + ImageByteZero. */
constexpr float ImageByteGain = 16;
constexpr int   ImageByteZero = 128;

void
ImageToBytes(const float * values, Index count, std::uint8_t * bytes);

/** What turns each of a position's `width` integer sums into a number. */
struct SumScaling
{
  Index         width;
  const float * gains;
  const float * offsets;
  const float * addendGains;
};

/** sum · gain + offset + addend · addendGain, rounded into a byte. `addends` may be null. */
void
SumsToBytes(const std::int32_t * sums,
            const SumScaling &   scaling,
            const std::uint8_t * addends,
            Index                positions,
            std::uint8_t *       bytes);

/** sum · gain + offset. */
void
SumsToFloats(const std::int32_t * sums, const SumScaling & scaling, Index positions, float * values);

/** max(sum + addend, 0). `addends` may be null. */
void
Rectify(const float * sums, const float * addends, Index count, float * values);

/** Sets the gradient to 0 where the value is 0. */
void
RectifyGradient(const float * values, Index count, float * gradient);

void
AddTo(const float * values, Index count, float * totals);

/** values = own · values + other · others. */
void
Blend(float own, float other, const float * others, Index count, float * values);

void
SumRows(const float * values, Index rows, Index width, float * totals);

/** 256 products of shorts up to this size add up within 32 bits. */
constexpr int LargestShort = 2896;

/** How floats are stored as the numbers that words are made of. */
struct NumberFormat
{
  /** Makes the largest of some values LargestShort. */
  static NumberFormat
  Spanning(Word word, const float * values, Index count);

  /** Makes a matrix's shorts as large as they can be, if any column, or `taps` of its rows, may be multiplied by shorts
   *  up to LargestShort. */
  static NumberFormat
  ForWeights(Word word, const float * matrix, Index rows, Index width, Index taps);

  Word  word = Word::Float;
  float unit = 1; // What 1 stands for in a short.
};

void
StoreNumbers(const NumberFormat & format, const float * values, Index count, void * numbers);

/** Makes a word of each pair. For Word::Float, `second` is not read. */
void
StoreWords(const NumberFormat & format, const float * first, const float * second, Index count, std::uint32_t * words);
} // namespace stackseg

#endif
