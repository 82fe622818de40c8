// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Lattice_h
#define stackseg_Lattice_h

#include "stackseg/Plane.h"

#include <functional>

namespace stackseg
{
/** Calls visit(site) for each position in a box, in storage order. */
template <typename TVisit>
void
ForEachSite(const Box & box, TVisit && visit)
{
  ForEachRow(box, [&](Index y, Index z) {
    for (Index x = box.lo[0]; x < box.hi[0]; ++x)
    {
      visit(Vec3{ x, y, z });
    }
  });
}

/** The box of whole blocks of this size that covers a box of the image, counted in blocks. */
Box
Coarsen(const Box & box, const Vec3 & blockSize);

/** The voxels of a box of blocks. */
Box
Refine(const Box & box, const Vec3 & blockSize);

/** A vector and a weight at each site of a box, stored as one flat row for each component so that kernels run across
 *  sites. A site of weight 0 is absent: masked out, or beyond the image. Rows have MaxLanes zeros after them. */
class Lattice
{
public:
  Lattice() = default;

  /** All zeros. */
  Lattice(const Box & box, int components);

  static Index
  Bytes(const Box & box, int components);

  const Box &
  Sites() const
  {
    return m_Box;
  }

  Index
  Count() const
  {
    return m_Box.Count();
  }

  int
  Components() const
  {
    return m_Components;
  }

  /** The distance between rows. */
  Index
  Stride() const
  {
    return m_Stride;
  }

  /** How far apart in a row two sites are that lie `offset` apart. */
  Index
  Step(const Vec3 & offset) const
  {
    return (offset[2] * m_Box.Size(1) + offset[1]) * m_Box.Size(0) + offset[0];
  }

  Index
  IndexOf(const Vec3 & site) const
  {
    return Step({ site[0] - m_Box.lo[0], site[1] - m_Box.lo[1], site[2] - m_Box.lo[2] });
  }

  /** Row -1 holds the weights. */
  float *
  Row(int component)
  {
    return m_Values.data() + (component + 1) * m_Stride;
  }

  const float *
  Row(int component) const
  {
    return m_Values.data() + (component + 1) * m_Stride;
  }

  float *
  Weights()
  {
    return Row(-1);
  }

  const float *
  Weights() const
  {
    return Row(-1);
  }

  /** Takes over the sites that it shares with a lattice of as many components. */
  void
  Paste(const Lattice & from);

private:
  Box                m_Box;
  int                m_Components = 0;
  Index              m_Stride = 0;
  std::vector<float> m_Values;
};

/** The linear map matrix · (x - offset). */
struct Projection
{
  std::vector<float> offset;
  std::vector<float> matrix; // Row by row.

  /** Picks some of `inputs` components. */
  static Projection
  Picking(const std::vector<int> & components, int inputs);

  int
  Inputs() const
  {
    return static_cast<int>(offset.size());
  }

  int
  Outputs() const
  {
    return offset.empty() ? 0 : static_cast<int>(matrix.size() / offset.size());
  }

  /** Absent sites stay 0. */
  Lattice
  operator()(const Lattice & lattice) const;

  std::vector<Lattice>
  operator()(const std::vector<Lattice> & lattices) const;
};
} // namespace stackseg

#endif
