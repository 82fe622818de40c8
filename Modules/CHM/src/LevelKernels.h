// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LevelKernels_h
#define stackseg_LevelKernels_h

#include "stackseg/ClassOutputs.h"

/** The loops of normalisation. None fuses or reorders operations, so every instruction set gives the same bits. */
namespace stackseg
{
/** Normalised values approach this, and never pass it, so that hot pixels can't swamp the features around them. */
constexpr float LargestLevel = 8;

/** The side of the blocks whose grey levels are measured, and how many blocks to each side their median takes in. */
constexpr Index LevelBlock = 32;
constexpr Index LevelRadius = 3;

/** Like ReadRow(), less `origin`, which is taken off before rounding to a float. Returns whether all are finite; those
 *  that aren't become numbers. */
bool
ReadLevels(const PixelBuffer & pixels, const Vec3 & start, Index count, int channel, double origin, float * values);

/** The mean, and the mean deviation from it as a standard deviation, of each block in a row of them. Both are infinite
 *  for a block with fewer than `leastPixels`. `weights`, if not null, are 0 or 1 for each value. */
void
MeasureBlocks(const float * values,
              const float * weights,
              Index         width,
              Index         height,
              float         leastPixels,
              float *       means,
              float *       spreads);

/** The median and nearly the largest of the finite values in each window of 2 · LevelRadius + 1 points along x and y;
 *  infinite where there are none. `centre` is the first window's. */
void
WindowMedians(const float * centre, Index rowStride, Index count, float * medians, float * highs);

/** Replaces each value by sign · d / (contrast + |d| / LargestLevel), where d is value - level. The level and the
 *  contrast are each row `0` plus `share` of row `1`. */
void
Level(float *             values,
      Index               count,
      const float * const levels[2],
      const float * const contrasts[2],
      float               share,
      float               sign);
} // namespace stackseg

#endif
