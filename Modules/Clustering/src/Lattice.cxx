// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Lattice.h"

#include "LatticeKernels.h"

namespace stackseg
{
namespace
{
Index
StrideFor(const Box & box)
{
  return ((CeilDivide(box.Count(), MaxLanes) + 1) | 1) * MaxLanes; // Odd, so that rows don't share cache sets.
}
} // namespace

Box
Coarsen(const Box & box, const Vec3 & blockSize)
{
  Box blocks;
  for (int axis = 0; axis < 3; ++axis)
  {
    blocks.lo[axis] = box.lo[axis] / blockSize[axis];
    blocks.hi[axis] = CeilDivide(box.hi[axis], blockSize[axis]);
  }
  return blocks;
}

Box
Refine(const Box & box, const Vec3 & blockSize)
{
  Box voxels = box;
  for (int axis = 0; axis < 3; ++axis)
  {
    voxels.lo[axis] *= blockSize[axis];
    voxels.hi[axis] *= blockSize[axis];
  }
  return voxels;
}

Lattice::Lattice(const Box & box, int components)
  : m_Box(box)
  , m_Components(components)
  , m_Stride(StrideFor(box))
  , m_Values((components + 1) * m_Stride)
{}

Index
Lattice::Bytes(const Box & box, int components)
{
  return (components + 1) * StrideFor(box) * static_cast<Index>(sizeof(float));
}

void
Lattice::Paste(const Lattice & from)
{
  const Box shared = Intersect(m_Box, from.m_Box);
  for (int component = -1; component < m_Components && !shared.Empty(); ++component)
  {
    ForEachRow(shared, [&](Index y, Index z) {
      const Vec3 start{ shared.lo[0], y, z };
      std::copy_n(from.Row(component) + from.IndexOf(start), shared.Size(0), Row(component) + IndexOf(start));
    });
  }
}

Projection
Projection::Picking(const std::vector<int> & components, int inputs)
{
  Projection picking{ std::vector<float>(inputs), std::vector<float>(components.size() * inputs) };
  for (std::size_t row = 0; row < components.size(); ++row)
  {
    picking.matrix[row * inputs + components[row]] = 1;
  }
  return picking;
}

Lattice
Projection::operator()(const Lattice & lattice) const
{
  Lattice projected(lattice.Sites(), Outputs());
  std::copy_n(lattice.Weights(), lattice.Count(), projected.Weights());
  ProjectRows(lattice, *this, projected);
  return projected;
}

std::vector<Lattice>
Projection::operator()(const std::vector<Lattice> & lattices) const
{
  std::vector<Lattice> projected(lattices.size());
  std::transform(lattices.begin(), lattices.end(), projected.begin(), std::cref(*this));
  return projected;
}
} // namespace stackseg
