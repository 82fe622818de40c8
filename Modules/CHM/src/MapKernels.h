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

/** Stores floats as the numbers that such words are made of. */
void
StoreNumbers(Word word, const float * values, Index count, void * numbers);

/** Makes a word of each pair. For Word::Float, `second` is not read. */
void
StoreWords(Word word, const float * first, const float * second, Index count, std::uint32_t * words);
} // namespace stackseg

#endif
