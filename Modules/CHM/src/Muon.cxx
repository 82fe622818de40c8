// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Muon.h"

#include "MapKernels.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
Muon::Muon(Index rows, Index width)
  : m_Rows(rows)
  , m_Width(width)
  , m_RowOffsets(EvenOffsets(std::max(rows, width), 4 * width))
  , m_ColumnOffsets(EvenOffsets(width, 4))
  , m_Momentum(rows * width)
  , m_Squares(4 * width * width)
{}

void
Muon::MultiplySquares(const float * left, const float * right, float * out) const
{
  Multiply({ Word::Float, left, m_RowOffsets.data(), m_Width, m_ColumnOffsets.data(), m_Width, right, m_Width, out });
}

void
Muon::Step(float * gradient, float rate, float keep, float * weights)
{
  constexpr float Momentum = 0.85F;
  constexpr int   Rounds = 4; // A fifth gained nothing.
  const Index     count = m_Rows * m_Width;
  const Index     square = m_Width * m_Width;
  Blend(Momentum, 1 - Momentum, gradient, count, m_Momentum.At());
  Blend(1 - Momentum, Momentum, m_Momentum.At(), count, gradient); // Nesterov's look ahead.

  // Newton-Schulz rounds take X to X · p(XᵀX). They run on the small matrix XᵀX, and X is multiplied once.
  float * gram = m_Squares.At();
  float * factor = m_Squares.At(square);
  float * product = m_Squares.At(2 * square);
  float * spare = m_Squares.At(3 * square);
  Multiply(
    { Word::Float, gradient, m_ColumnOffsets.data(), m_Width, m_RowOffsets.data(), m_Rows, gradient, m_Width, gram });
  const double norm = std::sqrt(std::transform_reduce(
    gram, gram + square, 0.0, std::plus<>(), [](float value) { return static_cast<double>(value) * value; }));
  if (!(norm > 1e-20))
  {
    return;
  }
  Blend(static_cast<float>(1 / norm), 0, factor, square, gram);
  for (int round = 0; round < Rounds; ++round)
  {
    MultiplySquares(gram, gram, factor);
    Blend(2.0315F, -4.775F, gram, square, factor);
    for (Index i = 0; i < square; i += m_Width + 1)
    {
      factor[i] += 3.4445F;
    }
    if (round + 1 < Rounds)
    {
      MultiplySquares(factor, gram, spare);
      MultiplySquares(spare, factor, gram);
    }
    if (round > 0)
    {
      MultiplySquares(product, factor, spare);
    }
    std::swap(product, round > 0 ? spare : factor);
  }
  Blend(static_cast<float>(-rate / std::sqrt(norm)), 0, gram, square, product);
  Blend(keep, 0, gradient, count, weights);
  Multiply({ Word::Float,
             gradient,
             m_RowOffsets.data(),
             m_Rows,
             m_ColumnOffsets.data(),
             m_Width,
             product,
             m_Width,
             weights,
             weights,
             m_Width });
}
} // namespace stackseg
