// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Depths_h
#define stackseg_Depths_h

#include "stackseg/Feature.h"
#include "stackseg/LabelRuns.h"

#include <cmath>

namespace stackseg
{
/** Each voxel's distance from the nearest one outside a mask, up to a limit. The limit keeps it local, and lets the
 *  squares be 16-bit integers, of which a vector holds many. What lies beyond the mask's box counts as inside. */
class Depths
{
public:
  /** `mask` has the rows of `maskBox` in storage order, and `box` lies in that. The result lies in `scratch`. */
  Depths(const RunRows &     mask,
         const Box &         maskBox,
         const Box &         box,
         const FeatureGrid & grid,
         double              limit,
         Arena &             scratch);

  static Index
  ScratchBytes(const Box & maskBox, const Box & box);

  /** In proportion to the squared distances, from (x, y, z) on. */
  const std::int16_t *
  Squares(Index x, Index y, Index z) const
  {
    return m_Squares + (z - m_Origin[2]) * m_SectionStride + (y - m_Origin[1]) * m_RowStride + x - m_Origin[0];
  }

  /** In pixels. */
  float
  Distance(std::int16_t square) const
  {
    return std::sqrt(static_cast<float>(square) * m_Unit);
  }

private:
  std::int16_t * m_Squares;
  Vec3           m_Origin;
  Index          m_RowStride;
  Index          m_SectionStride;
  float          m_Unit;
};
} // namespace stackseg

#endif
