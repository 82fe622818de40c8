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
Pack(const float * values, Index count, std::uint16_t * halves)
{
  const Vector largest = Splat(65504);
  for (Index k = 0; k < count; k += Lanes)
  {
    const Vector bounded = hn::Min(hn::Max(Get(values + k), hn::Neg(largest)), largest);
    hn::StoreU(hn::DemoteTo(Halves(), bounded), Halves(), reinterpret_cast<hwy::float16_t *>(halves + k));
  }
}

void
Unpack(const std::uint16_t * halves, Index count, const float * offset, const float * scale, float * values)
{
  for (Index k = 0; k < count; k += Lanes)
  {
    hwy::Prefetch(halves + k + SampleTable::PrefetchDistance);
    const Vector value =
      hn::PromoteTo(Floats(), hn::LoadU(Halves(), reinterpret_cast<const hwy::float16_t *>(halves + k)));
    Put((value - Get(offset + k)) * Get(scale + k), values + k);
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(Pack);
HWY_EXPORT(Unpack);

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
SampleTable::Store(Index sample, const float * inputs, const float * targets, float weight)
{
  const Index upcoming = m_RowOfSample[std::min(sample + 4, Rows() - 1)]; // Rows are scattered far beyond the caches.
  hwy::Prefetch(&m_Answers[upcoming * (m_Outputs + 1)]);
  for (Index k = 0; k < Stride(); k += 32)
  {
    hwy::Prefetch(&m_Halves[upcoming * Stride() + k]);
  }

  const Index     row = m_RowOfSample[sample];
  std::uint16_t * halves = &m_Halves[row * Stride()];
  HWY_DYNAMIC_DISPATCH(Pack)(inputs, Stride(), halves);
  std::fill(halves + m_Inputs, halves + Stride(), 0);
  *std::copy_n(targets, m_Outputs, &m_Answers[row * (m_Outputs + 1)]) = weight;
}

void
SampleTable::Load(Index firstRow, Index count, const float * offset, const float * scale, float * values) const
{
  const Index stride = Stride();
  for (Index i = 0, row = firstRow % Rows(); i < count; ++i, row = row + 1 == Rows() ? 0 : row + 1)
  {
    HWY_DYNAMIC_DISPATCH(Unpack)(&m_Halves[row * stride], stride, offset, scale, values + i * stride);
  }
}
} // namespace stackseg
#endif
