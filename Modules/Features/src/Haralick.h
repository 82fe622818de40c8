// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Haralick_h
#define stackseg_Haralick_h

namespace stackseg
{
/** Grey levels are half a spread wide, centred on 0; the outer two are open-ended. */
constexpr int GreyLevels = 8;

/** What a pair of grey levels i, j adds to a statistic. */
enum class PairTerm
{
  SquaredDifference,
  Closeness, // 1 / (1 + (i - j)²)
  Mean,
  MeanSquare
};
} // namespace stackseg

#endif
