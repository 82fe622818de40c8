// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_RegionGraph_h
#define stackseg_RegionGraph_h

#include "PairIndex.h"

#include <deque>

namespace stackseg
{
/** A fragment of an object or cell, or several that were joined. */
struct Region
{
  /** Its voxels. A cell's membranes don't count, so that a thick one holds no cells. */
  Index size = 0;

  /** Its first voxel's place in the image's storage order. */
  Index first = 0;

  /** Of an object: the sum of its voxels' probabilities, and the greatest distance from the background. */
  float probability = 0;
  float radius = 0;

  /** The last block that it touches. It has all its borders once that block is in the graph. */
  std::int32_t lastBlock = -1;

  void
  Absorb(const Region & other)
  {
    size += other.size;
    first = std::min(first, other.first);
    probability += other.probability;
    radius = std::max(radius, other.radius);
    lastBlock = std::max(lastBlock, other.lastBlock);
  }
};

/** What two regions share. */
struct Border
{
  /** Pairs of neighbouring voxels, and the sum of their probabilities of being a border. */
  float length = 0;
  float height = 0;

  /** The greatest distance from the background along it: the radius of the neck between two objects. */
  float neck = 0;

  void
  Absorb(const Border & other)
  {
    length += other.length;
    height += other.height;
    neck = std::max(neck, other.neck);
  }
};

/** Two regions are joined if their border's strength is below the threshold, or if one of them is too small. The
 *  strength is the border's mean height, and what the other members add. */
struct JoinRule
{
  float threshold = 0.5F;
  Index minSize = 0;

  /** Times the share by which the neck is narrower than the thinner side. That counts for less beside a long object,
   *  whose width varies by itself, than between round ones. */
  float neckWeight = 0;

  /** For cells in 3D, where one wrong join unites two neurons: short borders, and those between two large regions,
   *  count as stronger. */
  bool isCautious = false;

  /** Of the regions' shapes, and a voxel's volume in cubed pixels. */
  int   dimensions = 2;
  float voxelVolume = 1;
};

/** Regions that are joined, weakest border first, while the image is still being read block by block.
 *
 * A region waits while a block that it touches is missing, and so does one whose weakest border is with a region that
 * waits. The joins are thus those that the whole graph would give (Lu, Zlateski and Seung, 2021). A region that has no
 * border left to wait for is final, and its borders are forgotten. */
class RegionGraph
{
public:
  RegionGraph();

  /** Ids run from 1. */
  RegionId
  Add(const Region & region);

  RegionId
  Count() const
  {
    return static_cast<RegionId>(m_Parents.size() - 1);
  }

  Region &
  operator[](RegionId id)
  {
    return m_Nodes[id].region;
  }

  /** The region that `id` has become part of. */
  RegionId
  Root(RegionId id)
  {
    return FindRoot(m_Parents, id);
  }

  /** Adds to the border of two different roots, as seen in a block. */
  void
  Connect(RegionId a, RegionId b, const Border & border, std::int32_t block);

  /** Makes the joins that no block from `nextBlock` on can change. Borders from before `oldestBlock` stop waiting for
   *  other regions than their own two, which bounds the memory along a long neuron. */
  void
  Join(const JoinRule & rule, std::int32_t nextBlock, std::int32_t oldestBlock);

  /** Adds another graph's roots and borders. Returns, for each of its ids, the new id less the Count() before. */
  std::vector<RegionId>
  Append(RegionGraph & other);

  Index
  Borders() const
  {
    return static_cast<Index>(m_Edges.size());
  }

  /** The most memory that it holds while it joins. */
  Index
  Bytes() const;

private:
  struct Node
  {
    Region        region;
    std::uint32_t firstEdge = PairIndex::None;
  };

  struct Edge
  {
    std::array<RegionId, 2>      sides; // Both 0 once it is gone.
    std::array<std::uint32_t, 2> next;  // In each side's list.
    Border                       border;
    std::int32_t                 block;

    std::uint64_t
    Key() const
    {
      return PairIndex::KeyOf(std::min(sides[0], sides[1]), std::max(sides[0], sides[1]));
    }
  };

  float
  Strength(const Edge & edge, const JoinRule & rule) const;

  /** Joins an edge's sides, and calls changed(edge) for each border that this extends or moves. */
  template <typename TChanged>
  void
  Contract(std::uint32_t edge, std::vector<std::uint32_t> & degrees, const TChanged & changed);

  std::deque<Node>      m_Nodes; // A deque never holds two copies while it grows.
  std::vector<RegionId> m_Parents;
  std::vector<Edge>     m_Edges;
  PairIndex             m_Index;
};
} // namespace stackseg

#endif
