// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/SampleTable.h"

#include "stackseg/Random.h"

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "SampleTable.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
using Halves = hn::Rebind<hwy::float16_t, Floats>;

void
Pack(const float * values, Index count, Index stride, std::uint16_t * halves)
{
  const Vector largest = Splat(65504);
  for (Index k = 0; k < stride; k += Lanes)
  {
    const Vector value =
      hn::IfThenElseZero(hn::FirstN(Floats(), std::clamp<Index>(count - k, 0, Lanes)), Get(values + k));
    const Vector bounded = hn::Min(hn::Max(value, hn::Neg(largest)), largest);
    hn::StoreU(hn::DemoteTo(Halves(), bounded), Halves(), reinterpret_cast<hwy::float16_t *>(halves + k));
  }
}

void
Unpack(const std::uint16_t * halves,
       Index                 rows,
       Index                 stride,
       const float *         offset,
       const float *         scale,
       float *               values)
{
  for (Index row = 0; row < rows; ++row, halves += stride, values += stride)
  {
    for (Index k = 0; k < stride; k += Lanes)
    {
      hwy::Prefetch(halves + k + SampleTable::PrefetchDistance);
      const Vector value =
        hn::PromoteTo(Floats(), hn::LoadU(Halves(), reinterpret_cast<const hwy::float16_t *>(halves + k)));
      Put((value - Get(offset + k)) * Get(scale + k), values + k);
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(Pack);
HWY_EXPORT(Unpack);

namespace
{
/** Calls visit(row, rows, done) for each unbroken run of `count` rows from `firstRow`, which wrap around at the end. */
template <typename TVisit>
void
ForEachRun(Index firstRow, Index count, Index allRows, TVisit && visit)
{
  for (Index done = 0, row = firstRow % allRows; done < count; row = 0)
  {
    const Index rows = std::min(count - done, allRows - row);
    visit(row, rows, done);
    done += rows;
  }
}
} // namespace

Index
SampleTable::Stride() const
{
  return RoundUp(m_Inputs + 1, MaxLanes);
}

Index
SampleTable::BytesPerRow(Index inputs, int outputs)
{
  return RoundUp(inputs + 1, MaxLanes) * 2 + (outputs + 2) * 4;
}

void
SampleTable::Reset(Index rows, Index inputs, int outputs, std::uint64_t seed)
{
  m_Inputs = inputs;
  m_Outputs = outputs;
  if (rows * Stride() > m_Capacity)
  {
    m_Capacity = rows * Stride();
    m_Halves.reset();
    m_Halves.reset(new std::uint16_t[m_Capacity + PrefetchDistance]); // Left untouched, for the threads that fill it.
  }
  m_Answers.resize(rows * (outputs + 1));
  m_RowOfSample.resize(rows);
  Random random(seed);
  for (Index i = 0; i < rows; ++i)
  {
    const Index other = random.Below(i + 1);
    m_RowOfSample[i] = m_RowOfSample[other];
    m_RowOfSample[other] = static_cast<std::uint32_t>(i);
  }
}

void
SampleTable::Prefetch(Index sample) const
{
  const Index row = m_RowOfSample[sample];
  hwy::Prefetch(&m_Answers[row * (m_Outputs + 1)]);
  for (Index k = 0; k < Stride(); k += 16)
  {
    hwy::Prefetch(&m_Halves[row * Stride() + k]);
  }
}

void
SampleTable::Store(Index sample, const float * inputs, const float * targets, float weight)
{
  const Index     row = m_RowOfSample[sample];
  std::uint16_t * halves = &m_Halves[row * Stride()];
  HWY_DYNAMIC_DISPATCH(Pack)(inputs, m_Inputs, Stride(), halves);
  for (int output = 0; output <= m_Outputs; ++output)
  {
    m_Answers[row * (m_Outputs + 1) + output] = output < m_Outputs ? targets[output] : weight;
  }
}

void
SampleTable::Load(Index firstRow, Index count, const float * offset, const float * scale, float * values) const
{
  const Index stride = Stride();
  ForEachRun(firstRow, count, Rows(), [&](Index row, Index rows, Index done) {
    HWY_DYNAMIC_DISPATCH(Unpack)(&m_Halves[row * stride], rows, stride, offset, scale, values + done * stride);
  });
}

void
SampleTable::LoadAnswers(Index firstRow, Index count, float * answers) const
{
  const Index stride = m_Outputs + 1;
  ForEachRun(firstRow, count, Rows(), [&](Index row, Index rows, Index done) {
    for (Index k = 0; k < stride; ++k)
    {
      const float * from = &m_Answers[row * stride + k];
      float *       to = answers + k * count + done;
      for (Index i = 0; i < rows; ++i)
      {
        to[i] = from[i * stride];
      }
    }
  });
}
} // namespace stackseg
#endif
