// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Tensors_h
#define stackseg_Tensors_h

#include "stackseg/Plane.h"

/** Kernels on symmetric 2×2 and 3×3 tensors, whose entries are ordered xx, yy, xy, zz, xz, yz. */
namespace stackseg
{
/** How derivatives are taken: by central differences, per `unit` voxels along each axis. */
struct Differences
{
  int                  dimensions;
  std::array<float, 3> unit;
};

constexpr int
TensorEntries(int dimensions)
{
  return dimensions * (dimensions + 1) / 2;
}

/** The value, the gradient's magnitude and the Hessian's eigenvalues. */
void
DifferentialInvariants(const Plane & input, const Differences & differences, const Box & box, const Plane * outputs);

/** The gradient's outer product with itself. */
void
GradientProducts(const Plane & input, const Differences & differences, const Box & box, const Plane * tensor);

void
EigenvalueRoots(const Plane * tensor, int dimensions, const Box & box, const Plane * outputs);
} // namespace stackseg

#endif
