// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "CellAnswers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "CellAnswers.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** exp(-sum) within 1e-4 of itself, kept between 2^-20 and 2^20 so that products of four stay finite. */
template <typename D>
HWY_INLINE hn::Vec<D>
PlainOddsAgainst(D d, const float * sum)
{
  const hn::RebindToSigned<D> integers;
  const auto power = hn::Min(hn::Max(hn::LoadU(d, sum) * hn::Set(d, -1.44269504F), hn::Set(d, -20)), hn::Set(d, 20));
  const auto rounder = hn::Set(d, 0x1.8p23F); // Adding it leaves the nearest integer in the low bits.
  const auto whole = power + rounder;
  const auto part = power - (whole - rounder);
  auto       series = hn::Set(d, 0.05500893F) * part + hn::Set(d, 0.24221096F);
  series = series * part + hn::Set(d, 0.69328293F);
  series = series * part + hn::Set(d, 1);
  return hn::BitCast(d, hn::BitCast(integers, series) + hn::ShiftLeft<23>(hn::BitCast(integers, whole)));
}

/** One output's LDNN on a vector of pixels. */
template <typename D>
struct Ldnn
{
  HWY_INLINE
  Ldnn(const float * sums, Index unitStride)
  {
    STACKSEG_UNROLL
    for (int unit = 0; unit < LdnnUnits; ++unit)
    {
      sigmoids[unit] = PlainOddsAgainst(D(), sums + unit * unitStride); // (9)
    }
    conjunctions[0] = sigmoids[0] + sigmoids[1] + sigmoids[0] * sigmoids[1];
    conjunctions[1] = sigmoids[2] + sigmoids[3] + sigmoids[2] * sigmoids[3];
    inFavour = conjunctions[0] + conjunctions[1] + hn::Set(D(), 1); // (10), as the odds inFavour : against.
    against = conjunctions[0] * conjunctions[1];
  }

  /** The derivative of the log odds with respect to a unit's sum. */
  HWY_INLINE hn::Vec<D>
             Slope(int unit) const
  {
    const auto one = hn::Set(D(), 1);
    return (one + conjunctions[1 - unit / 2]) * sigmoids[unit] * (one + sigmoids[unit ^ 1]) /
           (inFavour * conjunctions[unit / 2]);
  }

  // The odds against each.
  hn::Vec<D> sigmoids[LdnnUnits];
  hn::Vec<D> conjunctions[2];

  hn::Vec<D> inFavour;
  hn::Vec<D> against;
};

/** Writes each output's probability for one vector of pixels. */
template <typename D>
HWY_INLINE void
Probabilities(D d, int outputs, const float * sums, Index pixels, float * out, Index outStride)
{
  if (outputs == 1)
  {
    const Ldnn<D> ldnn(sums, pixels);
    hn::StoreU(ldnn.inFavour / (ldnn.inFavour + ldnn.against), d, out);
    return;
  }
  auto total = hn::Zero(d);
  for (int output = 0; output < outputs; ++output)
  {
    const Ldnn<D> ldnn(sums + output * LdnnUnits * pixels, pixels);
    const auto    odds = ldnn.inFavour / ldnn.against;
    hn::StoreU(odds, d, out + output * outStride);
    total = total + odds;
  }
  for (int output = 0; output < outputs; ++output)
  {
    hn::StoreU(hn::LoadU(d, out + output * outStride) / total, d, out + output * outStride);
  }
}

template <typename D>
void
AnswerWith(D d, const Layer & layer, int outputs, const float * sums, Index cells, float * probabilities)
{
  const Index pixels = layer.pixels;
  for (Index cell = 0; cell < cells; ++cell, sums += layer.sums, probabilities += outputs * pixels)
  {
    for (Index i = 0; i < pixels; i += hn::Lanes(d))
    {
      Probabilities(d, outputs, sums + i, pixels, probabilities + i, pixels);
    }
  }
}

template <typename D>
void
GradientWith(D                d,
             const Layer &    layer,
             int              outputs,
             const float *    sums,
             Index            cells,
             const CellLoss & loss,
             float *          gradient,
             DiceSums *       overlaps)
{
  const Index pixels = layer.pixels;
  float       probabilities[MaxClasses][MaxLanes];
  float       tallies[MaxClasses][3][MaxLanes] = {};
  const auto  tally = [&](int output, int which, hn::Vec<D> value) HWY_ATTR {
    hn::StoreU(hn::LoadU(d, tallies[output][which]) + value, d, tallies[output][which]);
  };
  for (Index cell = 0; cell < cells; ++cell, sums += layer.sums, gradient += layer.sums)
  {
    for (Index i = 0; i < pixels; i += hn::Lanes(d))
    {
      Probabilities(d, outputs, sums + i, pixels, probabilities[0], MaxLanes);
      const auto weight = hn::LoadU(d, loss.weights + cell * pixels + i);
      const auto target = [&](int output)
                            HWY_ATTR { return hn::LoadU(d, loss.targets + (cell * outputs + output) * pixels + i); };
      const auto cost = [&](int output) HWY_ATTR {
        return hn::Set(d, loss.dice[output].offset) - hn::Set(d, loss.dice[output].slope) * target(output);
      };
      auto meanCost = hn::Zero(d);
      for (int output = 0; output < outputs; ++output)
      {
        meanCost = meanCost + hn::LoadU(d, probabilities[output]) * cost(output);
      }
      for (int output = 0; output < outputs; ++output)
      {
        const auto p = hn::LoadU(d, probabilities[output]);
        tally(output, 0, weight * p);
        tally(output, 1, weight * target(output));
        tally(output, 2, weight * p * target(output));
        const auto  ofLogOdds = weight * hn::Set(d, loss.factor) * (p - target(output) + p * (cost(output) - meanCost));
        const Index first = output * LdnnUnits * pixels + i;
        const Ldnn<D> ldnn(sums + first, pixels);
        STACKSEG_UNROLL
        for (int unit = 0; unit < LdnnUnits; ++unit)
        {
          const auto sum = hn::LoadU(d, sums + first + unit * pixels);
          const auto excess = sum - hn::Min(hn::Max(sum, hn::Set(d, -LargestFreeSum)), hn::Set(d, LargestFreeSum));
          const auto value = ofLogOdds * ldnn.Slope(unit) + weight * hn::Set(d, loss.factor * ExcessCost) * excess;
          // What is this small would only become a subnormal number further on, which is slow.
          hn::StoreU(
            hn::IfThenZeroElse(hn::Abs(value) < hn::Set(d, 1e-12F), value), d, gradient + first + unit * pixels);
        }
      }
    }
    std::fill(gradient + outputs * LdnnUnits * pixels, gradient + layer.sums, 0.0F);
  }
  for (int output = 0; output < outputs; ++output)
  {
    for (Index lane = 0; lane < MaxLanes; ++lane)
    {
      overlaps[output].found += tallies[output][0][lane];
      overlaps[output].real += tallies[output][1][lane];
      overlaps[output].both += tallies[output][2][lane];
    }
  }
}

/** Calls visit with the widest vectors that a cell's pixels fill. */
template <typename TVisit>
void
WithLanesFor(const Layer & layer, TVisit && visit)
{
  layer.pixels >= MaxLanes ? visit(Floats())
  : layer.pixels >= 4      ? visit(hn::CappedTag<float, 4>())
                           : visit(hn::CappedTag<float, 1>());
}

void
AnswerCellsKernel(const Layer & layer, int outputs, const float * sums, Index cells, float * probabilities)
{
  WithLanesFor(layer, [&](auto d) HWY_ATTR { AnswerWith(d, layer, outputs, sums, cells, probabilities); });
}

void
AnswerGradientKernel(const Layer &    layer,
                     int              outputs,
                     const float *    sums,
                     Index            cells,
                     const CellLoss & loss,
                     float *          gradient,
                     DiceSums *       overlaps)
{
  WithLanesFor(layer, [&](auto d) HWY_ATTR { GradientWith(d, layer, outputs, sums, cells, loss, gradient, overlaps); });
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(AnswerCellsKernel);
HWY_EXPORT(AnswerGradientKernel);

void
AnswerCells(const Layer & layer, int outputs, const float * sums, Index cells, float * probabilities)
{
  HWY_DYNAMIC_DISPATCH(AnswerCellsKernel)(layer, outputs, sums, cells, probabilities);
}

void
AnswerGradient(const Layer &    layer,
               int              outputs,
               const float *    sums,
               Index            cells,
               const CellLoss & loss,
               float *          gradient,
               DiceSums *       overlaps)
{
  HWY_DYNAMIC_DISPATCH(AnswerGradientKernel)(layer, outputs, sums, cells, loss, gradient, overlaps);
}
} // namespace stackseg
#endif
