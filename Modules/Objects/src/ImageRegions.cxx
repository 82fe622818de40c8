// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ImageRegions.h"

#include "stackseg/Error.h"
#include "stackseg/Labels.h"
#include "stackseg/Resources.h"

#include <numeric>

namespace stackseg
{
namespace
{
/** Larger fetches are no quicker. */
constexpr Index MostFetchedBytes = 256 * MiB;

/** Blocks that are in hand for each thread, so that few wait for the slowest. */
constexpr Index BlocksPerThread = 4;

/** The graph is joined whenever it has doubled, and has at least so many borders. */
constexpr Index LeastBordersToJoin = 100000;

/** Blocks as equal as can be. Large ones spend less on their halos; these take about 100 MB. */
Vec3
BlockSize(const TerrainRule & rule, const Vec3 & imageSize)
{
  // Where sections lie further apart, a block's halo has fewer of them.
  const bool isThick = rule.grid.step[2] > 2.002;
  const Vec3 largest = rule.grid.dimensions == 2 ? Vec3{ 1024, 1024, 1 }
                       : isThick                 ? Vec3{ 256, 256, 32 }
                                                 : Vec3{ 176, 176, 80 };
  Vec3       size;
  for (int axis = 0; axis < 3; ++axis)
  {
    size[axis] = CeilDivide(imageSize[axis], CeilDivide(imageSize[axis], largest[axis]));
  }
  return size;
}

/** Takes the blocks' regions in their order, and connects each block to those before it. */
class Assembly
{
public:
  Assembly(const JoinRule & joining, const ImageShape & shape, const Vec3 & blockSize, Index runBytes)
    : m_Joining(joining)
    , m_Ids(shape.size, blockSize[0], blockSize[1], runBytes)
  {}

  void
  Add(BlockRegions & block, const BlockPlace & place)
  {
    const RegionId before = m_Graph.Count();
    m_Highest = std::max(m_Highest, block.highest);
    m_Graph.Append(block.graph);
    for (Index z = 0; z < static_cast<Index>(block.sections.size()); ++z)
    {
      m_Ids.Store(place.box.Section(place.box.lo[2] + z).lo, block.sections[z], before);
    }
    for (int axis = 0; axis < 3; ++axis)
    {
      ConnectSide(block.sides[axis], before, place, axis);
    }
    if (m_Graph.Borders() >= m_BordersToJoin)
    {
      const std::int32_t farthest = *std::max_element(place.strides.begin(), place.strides.end());
      m_Graph.Join(m_Joining, place.number + 1, place.number - 2 * farthest);
      m_BordersToJoin = m_Graph.Borders() + std::max(LeastBordersToJoin, m_Graph.Borders() / 2);
    }
  }

  Index
  Bytes() const
  {
    return m_Graph.Bytes() + m_Ids.Bytes();
  }

  ImageRegions
  Finish()
  {
    m_Graph.Join(m_Joining, std::numeric_limits<std::int32_t>::max(), 0);
    std::vector<RegionId> roots;
    for (RegionId id = 1; id <= m_Graph.Count(); ++id)
    {
      if (m_Graph.Root(id) == id)
      {
        roots.push_back(id);
      }
    }
    std::sort(roots.begin(), roots.end(), [&](RegionId a, RegionId b) { return m_Graph[a].first < m_Graph[b].first; });
    std::vector<Region>   regions(roots.size() + 1);
    std::vector<RegionId> ids(std::size_t{ m_Graph.Count() } + 1);
    for (RegionId id = 1; id < regions.size(); ++id)
    {
      regions[id] = m_Graph[roots[id - 1]];
      ids[roots[id - 1]] = id;
    }
    for (RegionId id = 1; id < ids.size(); ++id)
    {
      ids[id] = ids[m_Graph.Root(id)];
    }
    m_Ids.Renumber(std::move(ids));
    return { std::move(m_Ids), std::move(regions), m_Highest };
  }

private:
  void
  ConnectSide(const std::vector<SideVoxel> & side, RegionId idsBefore, const BlockPlace & place, int axis)
  {
    if (side.empty())
    {
      return;
    }
    std::vector<RegionId> neighbours(side.size());
    m_Ids.Paint({ neighbours.data(),
                  ScalarTypeOf<RegionId>(),
                  1,
                  place.box.With(axis, place.box.lo[axis] - 1, place.box.lo[axis]) });
    for (std::size_t begin = 0, end = 0; begin < side.size(); begin = end)
    {
      Border border;
      for (; end < side.size() && side[end].id == side[begin].id && neighbours[end] == neighbours[begin]; ++end)
      {
        border.Absorb({ 1, side[end].height, side[end].neck });
      }
      if (side[begin].id != 0 && neighbours[begin] != 0) // Both were waiting for this, so they are roots.
      {
        m_Graph.Connect(neighbours[begin], idsBefore + side[begin].id, border, place.number);
      }
    }
  }

  JoinRule    m_Joining;
  LabelRuns   m_Ids;
  RegionGraph m_Graph;
  Index       m_BordersToJoin = LeastBordersToJoin;
  float       m_Highest = 0;
};

/** How the memory is shared out. */
struct Budget
{
  Budget(const TerrainRule & rule,
         const ImageShape &  shape,
         const Vec3 &        blockSize,
         Index               pixelBytes,
         int                 threads,
         Index               memory)
    : runBytes(memory / 16)
    , arenaBytes(TerrainBytes(rule, blockSize, shape.size) + Box::OfSize(blockSize).Count() * Index{ sizeof(RegionId) })
    , fetchedSize(blockSize)
  {
    const Box  whole = Box::OfSize(shape.size);
    const auto fetchedBytes = [&](const Vec3 & size) {
      return Intersect(Box::OfSize(Grow(Box::OfSize(size), rule.Halo()).Size()), whole).Count() * pixelBytes;
    };
    // Besides its arena, a thread holds runs and graphs. Those of noise are the largest.
    const Index threadBytes = arenaBytes + 8 * Box::OfSize(blockSize).Count();
    const Index least = (threadBytes + fetchedBytes(blockSize)) * 5 / 4;
    if (memory < least)
    {
      throw TooLittleMemory(least);
    }
    // Files are read quickest in whole rows and sections.
    const Index mostFetched = std::min(memory / 6, MostFetchedBytes);
    for (int axis = 0; axis < 3 && (axis == 0 || fetchedSize[axis - 1] >= shape.size[axis - 1]); ++axis)
    {
      for (Vec3 larger = fetchedSize; larger[axis] < shape.size[axis]; fetchedSize = larger)
      {
        larger[axis] += blockSize[axis];
        const bool isEnough = axis == 2 && Box::OfSize(fetchedSize).Count() >=
                                             2 * BlocksPerThread * threads * Box::OfSize(blockSize).Count();
        if (isEnough || fetchedBytes(larger) > mostFetched)
        {
          break;
        }
      }
    }
    workers = static_cast<int>(std::clamp<Index>(memory / 5 * 2 / threadBytes, 1, threads));
    blockBytes = fetchedBytes(fetchedSize) + workers * threadBytes;
  }

  Index runBytes;
  Index arenaBytes;
  Vec3  fetchedSize;
  int   workers;
  Index blockBytes; // All but the assembly.
};
} // namespace

ImageRegions
FindRegions(const TerrainRule & rule,
            const JoinRule &    joining,
            PixelSource &       probability,
            PixelSource *       mask,
            int                 threads,
            Index               memory,
            const Progress &    progress)
{
  const ImageShape & shape = probability.Shape();
  const Box          whole = Box::OfSize(shape.size);
  const Vec3         blockSize = BlockSize(rule, shape.size);
  if (mask != nullptr)
  {
    RequireCovers(mask->Shape(), shape);
  }
  const Index  pixelBytes = shape.channels * SizeOf(shape.type) + (mask != nullptr ? SizeOf(mask->Shape().type) : 0);
  const Budget budget(rule, shape, blockSize, pixelBytes, threads, memory);

  const auto across = static_cast<std::int32_t>(CeilDivide(shape.size[0], blockSize[0]));
  const auto perLayer = static_cast<std::int32_t>(across * CeilDivide(shape.size[1], blockSize[1]));
  const std::array<std::int32_t, 3> strides{ 1, across, rule.grid.dimensions == 3 ? perLayer : 0 };
  const auto                        total = static_cast<double>(perLayer * CeilDivide(shape.size[2], blockSize[2]));
  std::vector<Arena>                arenas(budget.workers);
  Assembly                          assembly(joining, shape, blockSize, budget.runBytes);
  std::int32_t                      done = 0;
  for (const Box & piece : Split(whole, budget.fetchedSize))
  {
    const Box              needed = Intersect(Grow(piece, rule.Halo()), whole);
    const FetchedPixels    pixels{ shape,
                                   probability.Fetch(needed),
                                   mask != nullptr ? mask->Fetch(needed) : PixelBuffer() };
    const std::vector<Box> blocks = Split(piece, blockSize);
    for (Index first = 0, left = static_cast<Index>(blocks.size()); left > 0;)
    {
      const Index               count = std::min(left, BlocksPerThread * budget.workers);
      std::vector<BlockRegions> found(count);
      const auto                placeOf = [&](Index i) {
        return BlockPlace{ blocks[first + i], static_cast<std::int32_t>(done + i), strides };
      };
      ParallelFor(count, budget.workers, [&](Index i, int worker) {
        arenas[worker].Reserve(budget.arenaBytes);
        found[i] = FindBlockRegions(rule, joining, pixels, placeOf(i), arenas[worker]);
      });
      for (Index i = 0; i < count; ++i)
      {
        assembly.Add(found[i], placeOf(i));
      }
      first += count;
      left -= count;
      done += static_cast<std::int32_t>(count);
      if (assembly.Bytes() > memory - budget.blockBytes)
      {
        throw Error(shape.name,
                    " has more fragments than fit in memory. Raise ",
                    Option("memory"),
                    ", or ",
                    Option("smoothing"),
                    ".");
      }
      PartOf(progress, 0, 1)(done / total);
    }
  }
  arenas.clear();
  return assembly.Finish();
}

void
ImageRegions::Reduce(std::vector<RegionId> parents, const std::function<bool(const Region &)> & isDropped)
{
  for (RegionId id = 1; id < regions.size(); ++id)
  {
    if (const RegionId root = FindRoot(parents, id); root != id)
    {
      regions[root].Absorb(regions[id]);
    }
  }
  std::vector<RegionId> newIds(regions.size());
  RegionId              count = 0;
  for (RegionId id = 1; id < regions.size(); ++id)
  {
    if (const RegionId root = FindRoot(parents, id); root != id)
    {
      newIds[id] = newIds[root];
    }
    else if (!isDropped || !isDropped(regions[id]))
    {
      newIds[id] = ++count;
      regions[count] = regions[id];
    }
  }
  regions.resize(std::size_t{ count } + 1);
  ids.Renumber(std::move(newIds));
}

std::vector<RegionId>
LinkSections(const ImageRegions & profiles, bool mayBranch)
{
  std::vector<RegionId> parents(profiles.regions.size());
  std::iota(parents.begin(), parents.end(), 0);
  const std::vector<Index> sizes = SizesOf(profiles.ids, static_cast<RegionId>(parents.size() - 1));
  const Box                whole = Box::OfSize(profiles.ids.Size());
  std::vector<Index>       largest(parents.size()); // Of each one's overlaps between the two sections in hand.
  for (Index z = 0; z + 1 < whole.hi[2]; ++z)
  {
    const std::vector<SharedVoxels> overlaps = Overlaps(profiles.ids, profiles.ids, whole.Section(z), 1);
    for (const auto & [a, b, voxels] : overlaps)
    {
      largest[a] = largest[b] = 0;
    }
    for (const auto & [a, b, voxels] : overlaps)
    {
      largest[a] = std::max(largest[a], voxels);
      largest[b] = std::max(largest[b], voxels);
    }
    for (const auto & [a, b, voxels] : overlaps)
    {
      const Index smaller = std::min(sizes[a], sizes[b]);
      const bool  isMutual = voxels == largest[a] && voxels == largest[b] && 10 * voxels > smaller;
      if (mayBranch ? 2 * voxels > smaller || isMutual : 3 * voxels > sizes[a] + sizes[b])
      {
        const RegionId one = FindRoot(parents, a);
        const RegionId other = FindRoot(parents, b);
        parents[std::max(one, other)] = std::min(one, other);
      }
    }
  }
  return parents;
}

std::array<double, 3>
StepsOf(const ImageShape & shape)
{
  std::array<double, 3> steps{ 1, 1, 1 };
  for (int axis = 1; axis < 3; ++axis)
  {
    if (shape.voxelSize[axis] > 0 && shape.voxelSize[0] > 0)
    {
      steps[axis] = std::clamp(shape.voxelSize[axis] / shape.voxelSize[0], 0.125, 64.0);
    }
  }
  return steps;
}
} // namespace stackseg
