// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Network.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Network.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Conjunction-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
// Three vectors of this many units fill three quarters of the registers with sums.
constexpr int TileUnits = HWY_ARCH_X86 && Lanes < 16 ? 4 : 8;

template <int VVectors, int VUnits>
HWY_INLINE void
MultiplyTile(const RowProduct & p, Index x, Index unit)
{
  Vector sums[VUnits][VVectors];
  if (p.startKind == RowProduct::Start::Doubled)
  {
    const hn::RebindToSigned<Floats> integers;
    const auto halves = hn::IndicesFromVec(Floats(), hn::ShiftRight<1>(hn::Iota(integers, Lanes > 1 ? p.parity : 0)));
    STACKSEG_UNROLL
    for (int i = 0; i < VUnits * VVectors; ++i)
    {
      const Index coarse = (x + i % VVectors * Lanes + p.parity) >> 1;
      sums[i / VVectors][i % VVectors] =
        hn::TableLookupLanes(Get(p.start + (unit + i / VVectors) * p.startStride + coarse), halves);
    }
  }
  else
  {
    STACKSEG_UNROLL
    for (int i = 0; i < VUnits * VVectors; ++i)
    {
      const bool zero = p.startKind == RowProduct::Start::Zero;
      sums[i / VVectors][i % VVectors] = Splat(zero ? 0 : p.start[(unit + i / VVectors) * p.startStride]);
    }
  }

  const float * weights = p.weights + unit * p.weightStride;
  const Index   weightStride = p.weightStride;
  for (const float *const *row = p.rows, *const *end = row + p.depth; row != end; ++row, ++weights)
  {
    Vector inputs[VVectors];
    STACKSEG_UNROLL
    for (int v = 0; v < VVectors; ++v)
    {
      inputs[v] = Get(*row + x + v * Lanes);
    }
    STACKSEG_UNROLL
    for (int u = 0; u < VUnits; ++u)
    {
      const Vector weight = Splat(weights[u * weightStride]);
      STACKSEG_UNROLL
      for (int v = 0; v < VVectors; ++v)
      {
        sums[u][v] = hn::MulAdd(weight, inputs[v], sums[u][v]);
      }
    }
  }

  float * const out = p.out + unit * p.outStride + x;
  const Index   outStride = p.outStride;
  STACKSEG_UNROLL
  for (int i = 0; i < VUnits * VVectors; ++i)
  {
    Put(sums[i / VVectors][i % VVectors], out + i / VVectors * outStride + i % VVectors * Lanes);
  }
}

template <int VVectors>
HWY_NOINLINE void
MultiplyColumns(const RowProduct & product, Index x)
{
  Index unit = 0;
  for (; unit + TileUnits <= product.units; unit += TileUnits)
  {
    MultiplyTile<VVectors, TileUnits>(product, x, unit);
  }
  if (unit + TileUnits / 2 <= product.units)
  {
    MultiplyTile<VVectors, TileUnits / 2>(product, x, unit);
    unit += TileUnits / 2;
  }
  for (; unit < product.units; ++unit)
  {
    MultiplyTile<VVectors, 1>(product, x, unit);
  }
}

void
MultiplyKernel(const RowProduct & product)
{
  for (Index x = 0; x < product.width;)
  {
    const Index left = CeilDivide(product.width - x, Lanes);
    const Index vectors = left == 4 ? 2 : std::min<Index>(left, 3); // A single vector is bound by loads.
    (vectors == 3 ? MultiplyColumns<3> : vectors == 2 ? MultiplyColumns<2> : MultiplyColumns<1>)(product, x);
    x += vectors * Lanes;
  }
}

/** One network on several vectors, whose long chains of dependent operations then overlap. */
template <int VVectors, bool VRoots>
HWY_INLINE void
Disjunction(const NetworkShape & shape, const float * sums, Index sumStride, float * output)
{
  const Vector one = Splat(1);
  Vector       none[VVectors];
  STACKSEG_UNROLL
  for (Vector & each : none)
  {
    each = one;
  }
  for (int i = 0; i < shape.groups; ++i)
  {
    Vector inverse[VVectors]; // Of the conjunction, which then takes one division rather than M.
    STACKSEG_UNROLL
    for (Vector & each : inverse)
    {
      each = one;
    }
    for (int j = 0; j < shape.groupSize; ++j, sums += sumStride)
    {
      STACKSEG_UNROLL
      for (int v = 0; v < VVectors; ++v)
      {
        inverse[v] = hn::MulAdd(inverse[v], OddsAgainst(Get(sums + v * Lanes)), inverse[v]); // (9)
      }
    }
    STACKSEG_UNROLL
    for (int v = 0; v < VVectors; ++v)
    {
      none[v] = none[v] * (one - one / (VRoots ? hn::Sqrt(inverse[v]) : inverse[v]));
    }
  }
  STACKSEG_UNROLL
  for (int v = 0; v < VVectors; ++v)
  {
    Put(one - (VRoots ? hn::Sqrt(none[v]) : none[v]), output + v * Lanes); // (10)
  }
}

template <bool VRoots>
void
DisjunctionOfRow(const NetworkShape & shape, const float * sums, Index sumStride, Index width, float * output)
{
  Index x = 0;
  for (; x + 3 * Lanes < width; x += 4 * Lanes)
  {
    Disjunction<4, VRoots>(shape, sums + x, sumStride, output + x);
  }
  for (; x < width; x += Lanes)
  {
    Disjunction<1, VRoots>(shape, sums + x, sumStride, output + x);
  }
}

void
ActivateKernel(const NetworkShape & shape, const float * sums, Index sumStride, Index width, float * const * outputs)
{
  for (int output = 0; output < shape.outputs; ++output, sums += shape.groups * shape.groupSize * sumStride)
  {
    (shape.squareRoots ? DisjunctionOfRow<true>
                       : DisjunctionOfRow<false>)(shape, sums, sumStride, width, outputs[output]);
  }
  const Vector least = Splat(1e-7F); // Where every network says no, the classes are equally likely.
  for (Index x = 0; shape.outputs > 1 && x < width; x += Lanes)
  {
    Vector total = Splat(0);
    for (int output = 0; output < shape.outputs; ++output)
    {
      total = total + (Get(outputs[output] + x) + least);
    }
    for (int output = 0; output < shape.outputs; ++output)
    {
      Put((Get(outputs[output] + x) + least) / total, outputs[output] + x);
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(MultiplyKernel);
HWY_EXPORT(ActivateKernel);

void
Multiply(const RowProduct & product)
{
  HWY_DYNAMIC_DISPATCH(MultiplyKernel)(product);
}

void
Activate(const NetworkShape & shape, const float * sums, Index sumStride, Index width, float * const * outputs)
{
  HWY_DYNAMIC_DISPATCH(ActivateKernel)(shape, sums, sumStride, width, outputs);
}

void
Network::Sum(const float * const * rows, Index width, float * sums, Index stride) const
{
  Multiply({ rows,
             inputs,
             width,
             weights.data(),
             Stride(),
             shape.Units(),
             sums,
             stride,
             RowProduct::Start::Constant,
             &weights[inputs],
             Stride() });
}

void
Network::AbsorbStandardisation(const std::vector<float> & offset, const std::vector<float> & scale)
{
  for (int unit = 0; unit < shape.Units(); ++unit)
  {
    float * row = &weights[unit * Stride()];
    double  bias = row[inputs];
    for (Index k = 0; k < inputs; ++k)
    {
      row[k] *= scale[k];
      bias -= static_cast<double>(row[k]) * offset[k];
    }
    row[inputs] = static_cast<float>(bias);
  }
}
} // namespace stackseg
#endif
