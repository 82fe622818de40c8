// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Watershed.h"

#include "RunMasks.h"

#include <numeric>
#include <utility>

namespace stackseg
{
namespace
{
/** A block's basins: an id for each voxel, from 1 as they first appear, and 0 outside. */
class Basins
{
public:
  Basins(const Terrain & terrain, int dimensions, const Box & block, Arena & scratch)
    : m_Block(block)
    , m_Strides{ 1, block.Size(0), block.Size(0) * block.Size(1) }
    , m_Ids(scratch.Take<RegionId>(block.Count()))
  {
    std::fill_n(m_Ids, block.Count(), 0);
    ForEachRun(
      terrain.inside, block, [&](const Run & run, Index y, Index z) { Drain(terrain.relief, dimensions, run, y, z); });
    Number(terrain.inside);
  }

  RegionId *
  At(Index x, Index y, Index z) const
  {
    return m_Ids + RowIn(m_Block, y, z) * m_Strides[1] + x - m_Block.lo[0];
  }

  Index
  Stride(int axis) const
  {
    return m_Strides[axis];
  }

private:
  /** Each voxel drains to its lowest neighbour. Of equals the earliest wins, so level ground drains too, and never in a
   *  circle. */
  void
  Drain(const Plane & relief, int dimensions, const Run & run, Index y, Index z)
  {
    const Index   across = dimensions == 3 ? relief.sectionStride : 0;
    const auto    down = static_cast<RegionId>(m_Strides[1]);
    const auto    deeper = static_cast<RegionId>(dimensions == 3 ? m_Strides[2] : 0);
    const float * row = relief.At(run.begin, y, z);
    RegionId *    out = At(run.begin, y, z);
    const auto    first = static_cast<RegionId>(out - m_Ids);
    for (Index x = 0, stride = relief.rowStride, count = run.Length(); x < count; ++x)
    {
      const RegionId here = first + static_cast<RegionId>(x);
      float          lowest = row[x];
      RegionId       drain = here;
      const auto     consider = [&](float height, RegionId voxel, bool isEarlier) {
        drain = (isEarlier ? height <= lowest : height < lowest) ? voxel : drain;
        lowest = std::min(lowest, height);
      };
      consider(row[x - across], here - deeper, true);
      consider(row[x - stride], here - down, true);
      consider(row[x - 1], here - 1, true);
      consider(row[x + 1], here + 1, false);
      consider(row[x + stride], here + down, false);
      consider(row[x + across], here + deeper, false);
      out[x] = drain;
    }
  }

  /** Replaces the voxel that each drains to by the id of the basin where it ends. */
  void
  Number(const RunRows & inside)
  {
    constexpr RegionId Numbered = RegionId{ 1 } << 31;
    RegionId * const   drains = m_Ids;
    RegionId           count = 0;
    ForEachRun(inside, m_Block, [&](const Run & run, Index y, Index z) {
      const auto first = static_cast<RegionId>(At(run.begin, y, z) - drains);
      for (RegionId i = first; i < first + run.Length(); ++i)
      {
        RegionId end = i;
        while (drains[end] < Numbered && drains[end] != end)
        {
          end = drains[end];
        }
        drains[end] = drains[end] == end ? Numbered + ++count : drains[end];
        for (RegionId at = i; at != end;)
        {
          at = std::exchange(drains[at], drains[end]);
        }
      }
    });
    ForEachRun(inside, m_Block, [&](const Run & run, Index y, Index z) {
      std::transform(
        At(run.begin, y, z), At(run.end, y, z), At(run.begin, y, z), [](RegionId id) { return id - Numbered; });
    });
  }

  Box        m_Block;
  Vec3       m_Strides;
  RegionId * m_Ids;
};

/** Makes a block's graph of its basins. */
class BlockSurvey
{
public:
  BlockSurvey(const TerrainRule & rule, const Terrain & terrain, const Basins & basins, const BlockPlace & place)
    : m_Rule(rule)
    , m_Terrain(terrain)
    , m_Basins(basins)
    , m_Place(place)
    , m_HasNecks(rule.isObjects && terrain.depths)
  {}

  /** Adds the regions, and their runs. */
  void
  AddRegions(const Vec3 & imageSize, BlockRegions & result) const
  {
    const Box & block = m_Place.box;
    result.sections.resize(block.Size(2));
    ForEachRow(block, [&](Index y, Index z) {
      RunRows & rows = result.sections[z - block.lo[2]];
      for (const Run & inside : m_Terrain.inside[RowIn(block, y, z)])
      {
        const RegionId * ids = m_Basins.At(inside.begin, y, z);
        for (Index begin = inside.begin, end = begin; begin < inside.end; begin = end)
        {
          const RegionId id = ids[begin - inside.begin];
          while (end < inside.end && ids[end - inside.begin] == id)
          {
            ++end;
          }
          rows.Add(begin, end, id);
          const Region region = RegionOf({ { begin, y, z }, { end, y + 1, z + 1 } }, imageSize);
          id > result.graph.Count() ? static_cast<void>(result.graph.Add(region)) : result.graph[id].Absorb(region);
        }
      }
      rows.EndRow();
    });
  }

  void
  AddBorders(BlockRegions & result) const
  {
    const Box & block = m_Place.box;
    const auto  connect = [&](const Run & a, const Run & b, Index x, Index count, Index y, Index z, int axis) {
      if (a.id != b.id)
      {
        result.graph.Connect(a.id, b.id, BorderBefore({ x, y, z }, count, axis), m_Place.number);
      }
    };
    ForEachRow(block, [&](Index y, Index z) {
      const RunRows & section = result.sections[z - block.lo[2]];
      const RunRow    row = section[y - block.lo[1]];
      for (const Run * run = row.first; run != row.last && run + 1 != row.last; ++run)
      {
        if (run->end == run[1].begin)
        {
          connect(run[0], run[1], run->end, 1, y, z, 0);
        }
      }
      const auto connectTo = [&](RunRow before, int axis) {
        ForEachOverlap(row, before, [&](const Run & a, const Run & b, Index count) {
          connect(a, b, std::max(a.begin, b.begin), count, y, z, axis);
        });
      };
      if (y > block.lo[1])
      {
        connectTo(section[y - 1 - block.lo[1]], 1);
      }
      if (z > block.lo[2] && m_Rule.grid.dimensions == 3)
      {
        connectTo(result.sections[z - 1 - block.lo[2]][y - block.lo[1]], 2);
      }
    });
  }

  std::vector<SideVoxel>
  Side(int axis) const
  {
    const Box              side = m_Place.box.With(axis, m_Place.box.lo[axis], m_Place.box.lo[axis] + 1);
    std::vector<SideVoxel> voxels;
    voxels.reserve(side.Count());
    ForEachRow(side, [&](Index y, Index z) {
      for (Index x = side.lo[0]; x < side.hi[0]; ++x)
      {
        const RegionId id = *m_Basins.At(x, y, z);
        const Border   border = id != 0 ? BorderBefore({ x, y, z }, 1, axis) : Border();
        voxels.push_back({ id, border.height, border.neck });
      }
    });
    return voxels;
  }

private:
  /** Of part of one row. */
  Region
  RegionOf(const Box & line, const Vec3 & imageSize) const
  {
    const auto [x, y, z] = line.lo;
    const Index count = line.hi[0] - x;
    Region      region{ count, (z * imageSize[1] + y) * imageSize[0] + x };
    for (int axis = 0; axis < 3; ++axis)
    {
      if (line.hi[axis] == m_Place.box.hi[axis] && line.hi[axis] < imageSize[axis] && m_Place.strides[axis] > 0)
      {
        region.lastBlock = m_Place.number + m_Place.strides[axis];
      }
      else if (line.lo[axis] == m_Place.box.lo[axis] && line.lo[axis] > 0 && m_Place.strides[axis] > 0)
      {
        region.lastBlock = std::max(region.lastBlock, m_Place.number); // Its borders that way are added later.
      }
    }
    if (!m_Rule.isObjects)
    {
      const float * height = m_Terrain.height.At(x, y, z);
      region.size = std::count_if(height, height + count, [](float value) { return value <= MembraneLevel; });
      return region;
    }
    const float * probability = m_Terrain.probability.At(x, y, z);
    region.probability = std::accumulate(probability, probability + count, 0.0F);
    if (m_HasNecks)
    {
      const std::int16_t * squares = m_Terrain.depths->Squares(x, y, z);
      region.radius = m_Terrain.depths->Distance(*std::max_element(squares, squares + count));
    }
    return region;
  }

  /** Between `count` voxels of a row and those before them along an axis. */
  Border
  BorderBefore(const Vec3 & start, Index count, int axis) const
  {
    Vec3 before = start;
    --before[axis];
    Border border{ static_cast<float>(count) };
    if (const Plane & height = m_Terrain.height; height.data != nullptr)
    {
      const float * here = height.At(start[0], start[1], start[2]);
      const float * there = here - height.Stride(axis);
      for (Index i = 0; i < count; ++i)
      {
        border.height += std::max(here[i], there[i]);
      }
    }
    if (m_HasNecks)
    {
      const std::int16_t * here = m_Terrain.depths->Squares(start[0], start[1], start[2]);
      const std::int16_t * there = m_Terrain.depths->Squares(before[0], before[1], before[2]);
      std::int16_t         widest = 0;
      for (Index i = 0; i < count; ++i)
      {
        widest = std::max(widest, std::min(here[i], there[i]));
      }
      border.neck = m_Terrain.depths->Distance(widest);
    }
    return border;
  }

  const TerrainRule & m_Rule;
  const Terrain &     m_Terrain;
  const Basins &      m_Basins;
  const BlockPlace &  m_Place;
  bool                m_HasNecks;
};

/** Leaves only the regions that the joins have made. */
void
KeepRoots(BlockRegions & block)
{
  RegionGraph                 roots;
  const std::vector<RegionId> ids = roots.Append(block.graph);
  block.graph = std::move(roots);
  for (RunRows & section : block.sections)
  {
    RunRows joined;
    for (Index row = 0; row < section.Count(); ++row)
    {
      for (const Run & run : section[row])
      {
        joined.Add(run.begin, run.end, ids[run.id]);
      }
      joined.EndRow();
    }
    section = std::move(joined);
  }
  for (std::vector<SideVoxel> & side : block.sides)
  {
    for (SideVoxel & voxel : side)
    {
      voxel.id = ids[voxel.id];
    }
  }
}
} // namespace

BlockRegions
FindBlockRegions(const TerrainRule &   rule,
                 const JoinRule &      joining,
                 const FetchedPixels & pixels,
                 const BlockPlace &    place,
                 Arena &               scratch)
{
  const Arena::Scope scope(scratch);
  const Terrain      terrain = BuildTerrain(rule, pixels, place.box, scratch);
  BlockRegions       result;
  result.highest = terrain.highest;
  if (terrain.inside.runs.empty())
  {
    return result;
  }
  const Basins      basins(terrain, rule.grid.dimensions, place.box, scratch);
  const BlockSurvey survey(rule, terrain, basins, place);
  survey.AddRegions(pixels.shape.size, result);
  survey.AddBorders(result);
  for (int axis = 0; axis < 3; ++axis)
  {
    if (place.box.lo[axis] > 0 && place.strides[axis] > 0)
    {
      result.sides[axis] = survey.Side(axis);
    }
  }
  result.graph.Join(joining, 0, 0);
  KeepRoots(result);
  return result;
}
} // namespace stackseg
