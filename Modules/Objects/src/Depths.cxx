// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Depths.h"

namespace stackseg
{
namespace
{
/** The square of the limit. Twice this still fits 16 bits. */
constexpr std::int16_t Deepest = 16000;

/** The voxels that are worked on together. */
constexpr Index Chunk = 32;

/** The squares of 0, 1, 2, ... steps, while they are below the limit, and then that. */
std::vector<std::int16_t>
SquaredSteps(double step, double limit)
{
  std::vector<std::int16_t> squares{ 0 };
  while (squares.back() < Deepest)
  {
    const double share = std::min(static_cast<double>(squares.size()) * step / limit, 1.0);
    squares.push_back(static_cast<std::int16_t>(std::ceil(share * share * Deepest)));
  }
  return squares;
}

void
MeasureAlongRow(RunRow                            mask,
                const Box &                       maskBox,
                const Box &                       box,
                const std::vector<std::int16_t> & squares,
                std::int16_t *                    row)
{
  const auto farthest = static_cast<Index>(squares.size()) - 1;
  for (const Run & run : mask)
  {
    const Index before = run.begin - 1 - (run.begin == maskBox.lo[0] ? farthest : 0);
    const Index after = run.end + (run.end == maskBox.hi[0] ? farthest : 0);
    for (Index x = std::max<Index>(run.begin, box.lo[0]); x < std::min<Index>(run.end, box.hi[0]); ++x)
    {
      row[x - box.lo[0]] = squares[std::min({ x - before, after - x, farthest })];
    }
  }
}

/** Lowers a row by the `before` and `after` rows around it, which lie `stride` apart. Rows further off than a chunk's
 *  greatest distance can't lower it, so the work follows the objects' thickness, and the background costs little. */
void
MeasureAcrossRows(const std::int16_t *              from,
                  Index                             width,
                  Index                             stride,
                  Index                             before,
                  Index                             after,
                  const std::vector<std::int16_t> & squares,
                  std::int16_t *                    to)
{
  const Index reach = std::min(std::max(before, after), static_cast<Index>(squares.size()) - 1);
  for (Index x = 0; x < width; x += Chunk)
  {
    std::array<std::int16_t, Chunk> least;
    std::copy_n(from + x, Chunk, least.begin());
    for (Index steps = 1; steps <= reach; ++steps)
    {
      const std::int16_t square = squares[steps];
      if (steps % 4 == 1)
      {
        std::int16_t greatest = 0;
        for (const std::int16_t value : least)
        {
          greatest = std::max(greatest, value);
        }
        if (greatest <= square)
        {
          break;
        }
      }
      const std::int16_t * earlier = from + x - std::min(steps, before) * stride;
      const std::int16_t * later = from + x + std::min(steps, after) * stride;
#pragma GCC unroll 1 // Unrolled first, it is not vectorised.
      for (Index i = 0; i < Chunk; ++i)
      {
        least[i] = std::min(least[i], static_cast<std::int16_t>(std::min(earlier[i], later[i]) + square));
      }
    }
    std::copy_n(least.begin(), Chunk, to + x);
  }
}
} // namespace

Index
Depths::ScratchBytes(const Box & maskBox, const Box & box)
{
  const Index rows = maskBox.Size(1) + box.Size(1) * (maskBox.Size(2) + box.Size(2));
  return rows * RoundUp(box.Size(0), Chunk) * Index{ sizeof(std::int16_t) } + 1024;
}

Depths::Depths(const RunRows &     mask,
               const Box &         maskBox,
               const Box &         box,
               const FeatureGrid & grid,
               double              limit,
               Arena &             scratch)
  : m_Origin(box.lo)
  , m_RowStride(RoundUp(box.Size(0), Chunk))
  , m_SectionStride(m_RowStride * box.Size(1))
  , m_Unit(static_cast<float>(limit * limit / Deepest))
{
  std::array<std::vector<std::int16_t>, 3> squares;
  for (int axis = 0; axis < 3; ++axis)
  {
    squares[axis] = SquaredSteps(grid.step[axis], limit);
  }
  m_Squares = scratch.Take<std::int16_t>(m_SectionStride * box.Size(2));
  const Arena::Scope scope(scratch);
  const Box          sections = grid.dimensions == 3 ? maskBox : box;
  auto * const       alongRows = scratch.Take<std::int16_t>(m_RowStride * maskBox.Size(1));
  auto * const       inSections =
    grid.dimensions == 3 ? scratch.Take<std::int16_t>(m_SectionStride * sections.Size(2)) : m_Squares;
  const auto rowOf = [&](Index y, Index z) {
    return (z - sections.lo[2]) * m_SectionStride + (y - box.lo[1]) * m_RowStride;
  };
  for (Index z = sections.lo[2]; z < sections.hi[2]; ++z)
  {
    std::fill_n(alongRows, m_RowStride * maskBox.Size(1), 0);
    for (Index y = 0; y < maskBox.Size(1); ++y)
    {
      const RunRow row = mask[(z - maskBox.lo[2]) * maskBox.Size(1) + y];
      MeasureAlongRow(row, maskBox, box, squares[0], alongRows + y * m_RowStride);
    }
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      const Index before = y - maskBox.lo[1];
      const Index after = maskBox.hi[1] - 1 - y;
      MeasureAcrossRows(alongRows + before * m_RowStride,
                        m_RowStride,
                        m_RowStride,
                        before,
                        after,
                        squares[1],
                        inSections + rowOf(y, z));
    }
  }
  if (grid.dimensions == 3)
  {
    ForEachRow(box, [&](Index y, Index z) {
      MeasureAcrossRows(inSections + rowOf(y, z),
                        m_RowStride,
                        m_SectionStride,
                        z - maskBox.lo[2],
                        maskBox.hi[2] - 1 - z,
                        squares[2],
                        m_Squares + (z - box.lo[2]) * m_SectionStride + (y - box.lo[1]) * m_RowStride);
    });
  }
}
} // namespace stackseg
