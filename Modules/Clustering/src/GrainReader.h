// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_GrainReader_h
#define stackseg_GrainReader_h

#include "stackseg/ClusterModel.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
/** Computes features a tile at a time and keeps only their means over grains. A grain's weight is the share of its
 * voxels that lie in the image and the mask. */
class GrainReader
{
public:
  /** Uses at most a quarter of the budget, unless LeastBytes() is more. */
  GrainReader(const ClusterModel & model, ClusterInput input, const ClusterResources & resources);

  int
  Components() const
  {
    return m_Components;
  }

  /** All the image's grains. */
  Box
  Grains() const
  {
    return Coarsen(m_Image, m_Grain);
  }

  Index
  LeastBytes() const
  {
    return m_ScratchBytes + FetchBytes(m_Tile);
  }

  /** The most that it holds, with what its sources hold for it. */
  Index
  Bytes() const
  {
    return static_cast<Index>(m_Arenas.size()) * m_ScratchBytes + FetchBytes(m_Batch);
  }

  /** Fills a box of `grains`, through `projection` if that isn't null. */
  void
  Read(const Box & box, const Projection * projection, Lattice & grains, const Progress & progress);

private:
  Index
  FetchBytes(const Vec3 & grains) const;

  Lattice
  ReadTile(const MaskedPixels & image, const MaskedPixels & features, const Box & box, Arena & scratch) const;

  ClusterInput       m_Input;
  FeatureStack       m_Stack;
  int                m_Components;
  Box                m_Image;
  Vec3               m_Grain;
  Vec3               m_Reach;
  Vec3               m_Tile{};  // In grains, as is
  Vec3               m_Batch{}; // what is fetched at once.
  Index              m_ScratchBytes = 0;
  std::vector<Arena> m_Arenas;
};
} // namespace stackseg

#endif
