// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "DescriptorFeatures.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Sift.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "PlaneMap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
constexpr int SiftBins = 8;
constexpr int SiftLength = 4 * SiftBins;

/** Writes each gradient as a sum of the two nearest of eight directions, which needs no arctangent. The bins share one
 *  box. */
void
ShareGradients(const Plane & input, const FeatureGrid & grid, const Plane * bins)
{
  const Box &  box = bins[0].box;
  const Vector perX = Splat(static_cast<float>(0.5 / grid.step[0]));
  const Vector perY = Splat(static_cast<float>(0.5 / grid.step[1]));
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      const float * row = input.At(box.lo[0], y, z);
      const Index   start = bins[0].At(box.lo[0], y, z) - bins[0].data;
      for (Index x = 0; x < box.Size(0); x += Lanes)
      {
        Vector along = hn::Mul(hn::Sub(Get(row + x + 1), Get(row + x - 1)), perX);
        Vector across = hn::Mul(hn::Sub(Get(row + x + input.rowStride), Get(row + x - input.rowStride)), perY);
        for (int bin = 0; bin < SiftBins; bin += 2) // A quarter turn at a time.
        {
          Put(hn::Max(hn::Sub(along, hn::Abs(across)), Splat(0)), bins[bin].data + start + x);
          Put(hn::Mul(hn::Max(hn::Min(along, across), Splat(0)), Splat(1.41421356F)), bins[bin + 1].data + start + x);
          const Vector turned = hn::Neg(along);
          along = across;
          across = turned;
        }
      }
    }
  }
}

/** Scales each voxel's entries to length one, caps them, and restores the length that the cap took. */
void
NormaliseDescriptors(const Plane * entries, const Box & box, const Plane * outputs)
{
  constexpr float Cap = 0.4F; // Lowe's 0.2, for a quarter of his 128 entries.
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      const float * in[SiftLength];
      float *       out[SiftLength];
      for (int i = 0; i < SiftLength; ++i)
      {
        in[i] = entries[i].At(box.lo[0], y, z);
        out[i] = outputs[i].At(box.lo[0], y, z);
      }
      for (Index x = 0; x < box.Size(0); x += Lanes)
      {
        Vector whole = Splat(FaintAmplitude * FaintAmplitude);
        Vector capped = whole;
        for (const float * entry : in)
        {
          whole = hn::MulAdd(Get(entry + x), Get(entry + x), whole);
        }
        const Vector cap = hn::Mul(hn::Sqrt(whole), Splat(Cap));
        for (const float * entry : in)
        {
          const Vector value = hn::Min(Get(entry + x), cap);
          capped = hn::MulAdd(value, value, capped);
        }
        const Vector factor = hn::Div(Splat(1), hn::Sqrt(capped));
        for (int i = 0; i < SiftLength; ++i)
        {
          Put(hn::Mul(hn::Min(Get(in[i] + x), cap), factor), out[i] + x);
        }
      }
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(ShareGradients);
HWY_EXPORT(NormaliseDescriptors);

namespace
{
/** An upright SIFT descriptor at every voxel: eight signed gradient directions in each of 2×2 cells, whose centres lie
 *  a third of the scale from the voxel. Votes are shared linearly between neighbouring cells. */
class Sift : public Feature
{
public:
  Sift(double scale, const FeatureGrid & grid)
    : m_Grid(WithinSections(grid))
    , m_CellOffset(InVoxels(scale / 3, m_Grid, 1))
  {
    for (int axis = 0; axis < 2; ++axis)
    {
      const Index pitch = 2 * m_CellOffset[axis];
      m_Tent[axis].weights.resize(pitch);
      for (Index i = 0; i < pitch; ++i)
      {
        m_Tent[axis].weights[i] = static_cast<float>(pitch - i) / static_cast<float>(pitch * pitch);
      }
    }
  }

  int
  Components() const override
  {
    return Cells * Bins;
  }

  Vec3
  Radius() const override
  {
    return SumOfRadii(SumOfRadii(m_CellOffset, RadiusOf(m_Tent)), { 1, 1, 0 });
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Box               centres = Grow(box, m_CellOffset);
    std::array<Plane, Bins> votes;
    std::generate(votes.begin(), votes.end(), [&] { return scratch.TakePlane(Grow(centres, RadiusOf(m_Tent))); });
    HWY_DYNAMIC_DISPATCH(ShareGradients)(input, m_Grid, votes.data());

    std::array<Plane, std::size_t{ Cells } * Bins> entries;
    for (int bin = 0; bin < Bins; ++bin)
    {
      const Plane pooled = scratch.TakePlane(centres);
      Correlate(votes[bin], m_Tent, centres, pooled, scratch);
      for (int cell = 0; cell < Cells; ++cell)
      {
        const Vec3 offset{ (cell % 2 * 2 - 1) * m_CellOffset[0], (cell / 2 * 2 - 1) * m_CellOffset[1], 0 };
        entries[cell * Bins + bin] = Shifted(pooled, offset);
      }
    }
    HWY_DYNAMIC_DISPATCH(NormaliseDescriptors)(entries.data(), box, outputs);
  }

private:
  static constexpr int Cells = 4;
  static constexpr int Bins = HWY_NAMESPACE::SiftBins;

  FeatureGrid     m_Grid;
  Vec3            m_CellOffset;
  SeparableKernel m_Tent;
};
} // namespace

std::unique_ptr<Feature>
NewSift(double scale, const FeatureGrid & grid)
{
  return NewFeature<Sift>(scale, grid);
}
} // namespace stackseg
#endif
