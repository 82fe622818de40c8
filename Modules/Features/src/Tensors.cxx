// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Tensors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Tensors.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
constexpr int FirstAxis[] = { 0, 1, 0, 2, 0, 1 };
constexpr int SecondAxis[] = { 0, 1, 1, 2, 2, 2 };

/** The largest root of 4c³ - 3c = r, which is cos(acos(r) / 3), as a polynomial in s = sqrt((1 + r) / 2). */
HWY_INLINE Vector
LargestChebyshevRoot(Vector r)
{
  const Vector s = hn::Sqrt(hn::MulAdd(r, Splat(0.5F), Splat(0.5F)));
  Vector       root = Splat(-0.00214352936F);
  for (const float coefficient :
       { 0.0106234393F, -0.0265388624F, 0.0515483912F, -0.110823208F, 0.577333484F, 0.500000162F })
  {
    root = hn::MulAdd(root, s, Splat(coefficient));
  }
  return root;
}

/** Largest first. In 3D, by the trigonometric solution of the characteristic cubic. */
template <int VDimensions>
HWY_INLINE void
Eigenvalues(const Vector * t, Vector * values)
{
  if constexpr (VDimensions == 2)
  {
    const Vector mean = (t[0] + t[1]) * Splat(0.5F);
    const Vector half = (t[0] - t[1]) * Splat(0.5F);
    const Vector radius = hn::Sqrt(hn::MulAdd(half, half, t[2] * t[2]));
    values[0] = mean + radius;
    values[1] = mean - radius;
  }
  else
  {
    const Vector mean = (t[0] + t[1] + t[3]) * Splat(1.0F / 3);
    const Vector xx = t[0] - mean;
    const Vector yy = t[1] - mean;
    const Vector zz = t[3] - mean;
    const Vector offDiagonal = t[2] * t[2] + t[4] * t[4] + t[5] * t[5];
    const Vector p2 = hn::MulAdd(offDiagonal, Splat(2), xx * xx + yy * yy + zz * zz) * Splat(1.0F / 6);
    const Vector twoP = hn::Sqrt(p2) * Splat(2);
    const Vector determinant =
      xx * (yy * zz - t[5] * t[5]) - t[2] * (t[2] * zz - t[5] * t[4]) + t[4] * (t[2] * t[5] - yy * t[4]);
    const Vector r = hn::Min(hn::Max(determinant / hn::Max(twoP * p2, Splat(1e-30F)), Splat(-1)), Splat(1));
    const Vector above = twoP * LargestChebyshevRoot(r);
    const Vector below = twoP * LargestChebyshevRoot(hn::Neg(r));
    values[0] = mean + above;
    values[1] = mean + below - above;
    values[2] = mean - below;
  }
}

template <int VPlanes>
std::array<float *, VPlanes>
RowsOf(const Plane * planes, Index x, Index y, Index z)
{
  std::array<float *, VPlanes> rows{};
  for (int i = 0; i < VPlanes; ++i)
  {
    rows[i] = planes[i].At(x, y, z);
  }
  return rows;
}

HWY_INLINE Vector
Slope(const float * at, Index stride, float unit)
{
  return (Get(at + stride) - Get(at - stride)) * Splat(unit / 2);
}

template <int VDimensions>
HWY_INLINE void
InvariantsOfRow(const float * in, Vec3 stride, std::array<float, 3> unit, Index width, float * const * out)
{
  for (Index x = 0; x < width; x += Lanes, in += Lanes)
  {
    const Vector centre = Get(in);
    Vector       squares = Splat(0);
    for (int axis = 0; axis < VDimensions; ++axis)
    {
      const Vector slope = Slope(in, stride[axis], unit[axis]);
      squares = hn::MulAdd(slope, slope, squares);
    }
    Vector hessian[TensorEntries(VDimensions)];
    for (int i = 0; i < TensorEntries(VDimensions); ++i)
    {
      const Index a = stride[FirstAxis[i]];
      const Index b = stride[SecondAxis[i]];
      const float scale = unit[FirstAxis[i]] * unit[SecondAxis[i]];
      hessian[i] = FirstAxis[i] == SecondAxis[i]
                     ? (Get(in + a) + Get(in - a) - centre - centre) * Splat(scale)
                     : (Get(in + a + b) + Get(in - a - b) - Get(in + a - b) - Get(in - a + b)) * Splat(scale / 4);
    }
    Vector values[VDimensions];
    Eigenvalues<VDimensions>(hessian, values);
    Put(centre, out[0] + x);
    Put(hn::Sqrt(squares), out[1] + x);
    for (int i = 0; i < VDimensions; ++i)
    {
      Put(values[i], out[2 + i] + x);
    }
  }
}

template <int VDimensions>
HWY_INLINE void
ProductsOfRow(const float * in, Vec3 stride, std::array<float, 3> unit, Index width, float * const * out)
{
  for (Index x = 0; x < width; x += Lanes)
  {
    Vector gradient[VDimensions];
    for (int axis = 0; axis < VDimensions; ++axis)
    {
      gradient[axis] = Slope(in + x, stride[axis], unit[axis]);
    }
    for (int i = 0; i < TensorEntries(VDimensions); ++i)
    {
      Put(gradient[FirstAxis[i]] * gradient[SecondAxis[i]], out[i] + x);
    }
  }
}

template <int VDimensions>
void
RootsOfRow(float * const * in, Index width, float * const * out)
{
  for (Index x = 0; x < width; x += Lanes)
  {
    Vector tensor[TensorEntries(VDimensions)];
    for (int i = 0; i < TensorEntries(VDimensions); ++i)
    {
      tensor[i] = Get(in[i] + x);
    }
    Vector values[VDimensions];
    Eigenvalues<VDimensions>(tensor, values);
    for (int i = 0; i < VDimensions; ++i)
    {
      Put(hn::Sqrt(hn::Max(values[i], Splat(0))), out[i] + x);
    }
  }
}

template <int VPlanes, auto VRow>
void
DifferentiateRows(const Plane & input, const Differences & differences, const Box & box, const Plane * outputs)
{
  const Vec3                 stride{ 1, input.rowStride, input.sectionStride };
  const std::array<float, 3> unit = differences.unit;
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      VRow(input.At(box.lo[0], y, z), stride, unit, box.Size(0), RowsOf<VPlanes>(outputs, box.lo[0], y, z).data());
    }
  }
}

void
InvariantsKernel(const Plane & input, const Differences & differences, const Box & box, const Plane * outputs)
{
  differences.dimensions == 2 ? DifferentiateRows<4, &InvariantsOfRow<2>>(input, differences, box, outputs)
                              : DifferentiateRows<5, &InvariantsOfRow<3>>(input, differences, box, outputs);
}

void
ProductsKernel(const Plane & input, const Differences & differences, const Box & box, const Plane * tensor)
{
  differences.dimensions == 2 ? DifferentiateRows<3, &ProductsOfRow<2>>(input, differences, box, tensor)
                              : DifferentiateRows<6, &ProductsOfRow<3>>(input, differences, box, tensor);
}

template <int VDimensions>
void
Roots(const Plane * tensor, const Box & box, const Plane * outputs)
{
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      RootsOfRow<VDimensions>(RowsOf<TensorEntries(VDimensions)>(tensor, box.lo[0], y, z).data(),
                              box.Size(0),
                              RowsOf<VDimensions>(outputs, box.lo[0], y, z).data());
    }
  }
}

void
RootsKernel(const Plane * tensor, int dimensions, const Box & box, const Plane * outputs)
{
  (dimensions == 2 ? Roots<2> : Roots<3>)(tensor, box, outputs);
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(InvariantsKernel);
HWY_EXPORT(ProductsKernel);
HWY_EXPORT(RootsKernel);

void
DifferentialInvariants(const Plane & input, const Differences & differences, const Box & box, const Plane * outputs)
{
  HWY_DYNAMIC_DISPATCH(InvariantsKernel)(input, differences, box, outputs);
}

void
GradientProducts(const Plane & input, const Differences & differences, const Box & box, const Plane * tensor)
{
  HWY_DYNAMIC_DISPATCH(ProductsKernel)(input, differences, box, tensor);
}

void
EigenvalueRoots(const Plane * tensor, int dimensions, const Box & box, const Plane * outputs)
{
  HWY_DYNAMIC_DISPATCH(RootsKernel)(tensor, dimensions, box, outputs);
}
} // namespace stackseg
#endif
