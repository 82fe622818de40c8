// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Muon_h
#define stackseg_Muon_h

#include "AlignedArray.h"

#include <vector>

namespace stackseg
{
/** Descends along a matrix's momentum with all its singular values set to about 1, so that rare directions learn as
 *  fast as common ones (Jordan et al., "Muon", 2024). */
class Muon
{
public:
  /** `width` is a multiple of MaxLanes. */
  Muon(Index rows, Index width);

  /** Multiplies the weights by `keep`, and takes a step of `rate`. The gradient is overwritten. */
  void
  Step(float * gradient, float rate, float keep, float * weights);

private:
  void
  MultiplySquares(const float * left, const float * right, float * out) const;

  Index                     m_Rows;
  Index                     m_Width;
  std::vector<std::int32_t> m_RowOffsets;
  std::vector<std::int32_t> m_ColumnOffsets;
  AlignedArray<float>       m_Momentum;
  AlignedArray<float>       m_Squares;
};
} // namespace stackseg

#endif
