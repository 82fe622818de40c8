// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "RunMasks.h"

#include <cstring>
#include <numeric>

namespace stackseg
{
namespace
{
RunRows
Complement(const RunRows & mask, const Box & box)
{
  RunRows gaps;
  for (Index row = 0; row < mask.Count(); ++row)
  {
    Index x = box.lo[0];
    for (const Run & run : mask[row])
    {
      if (run.begin > x)
      {
        gaps.Add(x, run.begin, 1);
      }
      x = run.end;
    }
    if (x < box.hi[0])
    {
      gaps.Add(x, box.hi[0], 1);
    }
    gaps.EndRow();
  }
  return gaps;
}

/** For each run, the first one of its connected piece. */
std::vector<RegionId>
PiecesOf(const RunRows & mask, const Box & box, int dimensions)
{
  std::vector<RegionId> parents(mask.runs.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto unite = [&](const Run & a, const Run & b, Index) {
    const RegionId one = FindRoot(parents, static_cast<RegionId>(&a - mask.runs.data()));
    const RegionId other = FindRoot(parents, static_cast<RegionId>(&b - mask.runs.data()));
    parents[std::max(one, other)] = std::min(one, other);
  };
  ForEachRow(box, [&](Index y, Index z) {
    if (y > box.lo[1])
    {
      ForEachOverlap(mask[RowIn(box, y, z)], mask[RowIn(box, y - 1, z)], unite);
    }
    if (z > box.lo[2] && dimensions == 3)
    {
      ForEachOverlap(mask[RowIn(box, y, z)], mask[RowIn(box, y, z - 1)], unite);
    }
  });
  for (RegionId & parent : parents)
  {
    parent = parents[parent];
  }
  return parents;
}
} // namespace

void
AddRowAbove(const float * values, const Box & box, float level, RunRows & rows)
{
  // The comparisons go to bytes in whole vectors, and memchr then leaps from one change to the next.
  std::array<char, 512> above;
  for (Index start = 0; start < box.Size(0); start += above.size())
  {
    const Index count = std::min<Index>(above.size(), box.Size(0) - start);
    std::transform(
      values + start, values + start + count, above.begin(), [level](float value) { return value > level; });
    const auto find = [&](Index from, int flag) -> Index {
      const void * found = std::memchr(above.data() + from, flag, count - from);
      return found != nullptr ? static_cast<const char *>(found) - above.data() : count;
    };
    for (Index begin = find(0, 1); begin < count;)
    {
      const Index end = find(begin, 0);
      rows.Add(box.lo[0] + start + begin, box.lo[0] + start + end, 1);
      begin = find(end, 1);
    }
  }
  rows.EndRow();
}

RunRows
RunsOfMask(const PixelBuffer & mask, const Box & box)
{
  RunRows            rows;
  std::vector<float> values(box.Size(0));
  ForEachRow(box, [&](Index y, Index z) {
    ReadRow(mask, { box.lo[0], y, z }, box.Size(0), 0, values.data());
    std::transform(values.begin(), values.end(), values.begin(), [](float value) { return value != 0; });
    AddRowAbove(values.data(), box, 0, rows);
  });
  return rows;
}

float
Highest(const float * values, Index count)
{
  // Such floats are ordered as their bits are, and a maximum of integers may be vectorised.
  std::int32_t highest = 0;
  for (Index i = 0; i < count; ++i)
  {
    std::int32_t bits;
    std::memcpy(&bits, values + i, sizeof bits);
    highest = std::max(highest, bits);
  }
  float value;
  std::memcpy(&value, &highest, sizeof value);
  return value;
}

RunRows
Cropped(const RunRows & mask, const Box & box, const Box & part)
{
  RunRows rows;
  ForEachRow(part, [&](Index y, Index z) {
    for (const Run & run : mask[RowIn(box, y, z)])
    {
      if (run.end > part.lo[0] && run.begin < part.hi[0])
      {
        rows.Add(std::max<Index>(run.begin, part.lo[0]), std::min<Index>(run.end, part.hi[0]), 1);
      }
    }
    rows.EndRow();
  });
  return rows;
}

RunRows
Intersection(const RunRows & a, const RunRows & b)
{
  RunRows rows;
  for (Index row = 0; row < a.Count(); ++row)
  {
    ForEachOverlap(a[row], b[row], [&](const Run & one, const Run & other, Index) {
      rows.Add(std::max(one.begin, other.begin), std::min(one.end, other.end), 1);
    });
    rows.EndRow();
  }
  return rows;
}

RunRows
WithHolesFilled(const RunRows & mask, const Box & box, const FeatureGrid & grid, double widest)
{
  const RunRows               gaps = Complement(mask, box);
  const std::vector<RegionId> pieces = PiecesOf(gaps, box, grid.dimensions);

  // Each piece's place in `bounds`, from 1.
  std::vector<RegionId> places(pieces.size());
  std::vector<Box>      bounds(1);
  ForEachRun(gaps, box, [&](const Run & run, Index y, Index z) {
    RegionId & place = places[pieces[&run - gaps.runs.data()]];
    if (place == 0)
    {
      place = static_cast<RegionId>(bounds.size());
      bounds.push_back({ { run.begin, y, z }, { run.end, y + 1, z + 1 } });
    }
    Box & bound = bounds[place];
    bound.lo = { std::min<Index>(bound.lo[0], run.begin), std::min(bound.lo[1], y), bound.lo[2] };
    bound.hi = { std::max<Index>(bound.hi[0], run.end), std::max(bound.hi[1], y + 1), z + 1 };
  });
  std::vector<bool> isOpen(bounds.size());
  for (std::size_t i = 1; i < bounds.size(); ++i)
  {
    for (int axis = 0; axis < grid.dimensions; ++axis)
    {
      isOpen[i] = isOpen[i] || bounds[i].lo[axis] == box.lo[axis] || bounds[i].hi[axis] == box.hi[axis] ||
                  static_cast<double>(bounds[i].Size(axis)) * grid.step[axis] > widest;
    }
  }

  RunRows background;
  for (Index row = 0; row < gaps.Count(); ++row)
  {
    for (const Run & run : gaps[row])
    {
      if (isOpen[places[pieces[&run - gaps.runs.data()]]])
      {
        background.Add(run.begin, run.end, 1);
      }
    }
    background.EndRow();
  }
  return Complement(background, box);
}
} // namespace stackseg
