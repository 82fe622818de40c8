// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_RefinedBorders_h
#define stackseg_RefinedBorders_h

#include "stackseg/ClusterModel.h"

namespace stackseg
{
/** Moves the borders between superpixels of different clusters to where the features change. Each grain near one picks
 *  among the clusters around it, and each pixel between grains' centres by how clearly those did. What changes its
 *  cluster joins the nearest superpixel of the new one. */
class RefinedBorders
{
public:
  /** How many cells further the answers reach. */
  static constexpr Index Reach = 2;

  /** `owners` has each projected grain's superpixel, and `clusters` each superpixel's cluster. */
  RefinedBorders(const Lattice &                   grains,
                 const std::vector<std::int32_t> & owners,
                 const std::vector<std::uint8_t> & clusters,
                 const ClusterModel &              model,
                 int                               threads);

  /** What a thread holds while it refines. */
  static Index
  ScratchBytes(const ClusterModel & model);

  const std::vector<std::int32_t> &
  Owners() const
  {
    return m_Owners;
  }

  /** Corrects the superpixels of a row of pixels, which are those of their grains. */
  void
  RefineRow(const Vec3 & start, std::vector<std::int32_t> & owners) const;

private:
  class Tile;

  const Lattice &           m_Grains;
  Vec3                      m_Grain;
  std::vector<std::int32_t> m_Owners;
  std::vector<std::uint8_t> m_Clusters;
  std::vector<float>        m_Leads; // Over the next best cluster, from 0 to 1.
};
} // namespace stackseg

#endif
