// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/LabelRuns.h"

#include "PairIndex.h"
#include "SpillStore.h"

#include "stackseg/Error.h"

#include <cstring>
#include <limits>

namespace stackseg
{
namespace
{
constexpr Index PixelsPerBand = Index{ 1 } << 20;

Index
BandHeight(const Vec3 & size)
{
  return std::clamp<Index>(PixelsPerBand / size[0], 1, size[1]);
}
} // namespace

LabelRuns::LabelRuns(const Vec3 & size, Index tileWidth, Index tileHeight, Index memory)
  : m_Size(size)
  , m_TileWidth(tileWidth)
  , m_TileHeight(tileHeight)
  , m_Tiles(CeilDivide(size[0], tileWidth) * CeilDivide(size[1], tileHeight) * size[2])
  , m_Store(std::make_unique<SpillStore>(memory))
{
  if (constexpr Index longest = std::numeric_limits<std::int32_t>::max() - 2;
      *std::max_element(size.begin(), size.end()) > longest)
  {
    throw Error("objects can't be found in an image with a side of over ", longest, " voxels.");
  }
}

LabelRuns::LabelRuns(const Vec3 & size, Index memory)
  : LabelRuns(size, size[0], BandHeight(size), memory)
{}

LabelRuns::LabelRuns(LabelRuns &&) noexcept = default;
LabelRuns &
LabelRuns::operator=(LabelRuns &&) noexcept = default;
LabelRuns::~LabelRuns() = default;

std::vector<Box>
LabelRuns::Bands() const
{
  return Split(Box::OfSize(m_Size), { m_Size[0], BandHeight(m_Size), 1 });
}

Index
LabelRuns::TileAt(Index x, Index y, Index z) const
{
  return (z * CeilDivide(m_Size[1], m_TileHeight) + y / m_TileHeight) * CeilDivide(m_Size[0], m_TileWidth) +
         x / m_TileWidth;
}

void
LabelRuns::Store(const Vec3 & corner, const RunRows & rows, RegionId idsBefore)
{
  if (!rows.runs.empty())
  {
    m_Tiles[TileAt(corner[0], corner[1], corner[2])] = { m_Store->Size(), idsBefore };
    m_Store->Append(rows.starts.data(), rows.starts.size() * sizeof(std::uint32_t));
    m_Store->Append(rows.runs.data(), rows.runs.size() * sizeof(Run));
  }
}

void
LabelRuns::Renumber(std::vector<RegionId> ids)
{
  if (m_Ids.empty())
  {
    m_Ids = std::move(ids);
  }
  else
  {
    std::transform(m_Ids.begin(), m_Ids.end(), m_Ids.begin(), [&](RegionId id) { return ids[id]; });
  }
}

void
LabelRuns::Load(const Vec3 & corner, Index from, Index to, RunRows & rows) const
{
  constexpr Index StartBytes = sizeof(std::uint32_t);
  const Tile &    tile = m_Tiles[TileAt(corner[0], corner[1], corner[2])];
  rows.starts.assign(to - from + 1, 0);
  if (tile.place >= 0)
  {
    m_Store->Read(tile.place + (from - corner[1]) * StartBytes, (to - from + 1) * StartBytes, rows.starts.data());
  }
  const Index         height = std::min(m_TileHeight, m_Size[1] - corner[1]);
  const std::uint32_t skipped = rows.starts[0];
  rows.runs.resize(rows.starts.back() - skipped);
  m_Store->Read(tile.place + (height + 1) * StartBytes + skipped * Index{ sizeof(Run) },
                rows.runs.size() * sizeof(Run),
                rows.runs.data());
  for (std::uint32_t & start : rows.starts)
  {
    start -= skipped;
  }
  for (Run & run : rows.runs)
  {
    run.id += tile.idsBefore;
  }
}

void
LabelRuns::Read(const Box & box, RunRows & rows) const
{
  rows.Clear();
  const Box inside = Intersect(box, Box::OfSize(m_Size));
  if (!inside.Empty())
  {
    rows.starts.resize(inside.lo[1] - box.lo[1] + 1);
    const Index          firstColumn = inside.lo[0] / m_TileWidth;
    std::vector<RunRows> tiles(CeilDivide(inside.hi[0], m_TileWidth) - firstColumn);
    for (Index top = inside.lo[1] / m_TileHeight * m_TileHeight; top < inside.hi[1]; top += m_TileHeight)
    {
      const Index from = std::max(top, inside.lo[1]);
      const Index to = std::min(top + m_TileHeight, inside.hi[1]);
      for (Index i = 0; i < static_cast<Index>(tiles.size()); ++i)
      {
        Load({ (firstColumn + i) * m_TileWidth, top, box.lo[2] }, from, to, tiles[i]);
      }
      for (Index row = 0; row < to - from; ++row)
      {
        for (const RunRows & tile : tiles)
        {
          for (const Run & run : tile[row])
          {
            const RegionId id = m_Ids.empty() ? run.id : m_Ids[run.id];
            if (id != 0 && run.end > inside.lo[0] && run.begin < inside.hi[0])
            {
              rows.Add(std::max<Index>(run.begin, inside.lo[0]), std::min<Index>(run.end, inside.hi[0]), id);
            }
          }
        }
        rows.EndRow();
      }
    }
  }
  rows.starts.resize(box.Size(1) + 1, static_cast<std::uint32_t>(rows.runs.size()));
}

void
LabelRuns::Paint(const PixelBuffer & pixels) const
{
  RunRows rows;
  for (const Box & band : Split(pixels.box, { pixels.box.Size(0), BandHeight(m_Size), 1 }))
  {
    Read(band, rows);
    VisitType(pixels.type, [&](auto zero) {
      using Id = decltype(zero);
      ForEachRow(band, [&](Index y, Index z) {
        auto * const row = static_cast<Id *>(pixels.At(band.lo[0], y, z));
        std::fill_n(row, band.Size(0), zero);
        for (const Run & run : rows[y - band.lo[1]])
        {
          std::fill_n(row + (run.begin - band.lo[0]), run.Length(), static_cast<Id>(run.id));
        }
      });
    });
  }
}

Index
LabelRuns::Bytes() const
{
  return m_Store->BytesInMemory() + static_cast<Index>(m_Tiles.size() * sizeof(Tile) + m_Ids.size() * sizeof(RegionId));
}

std::vector<SharedVoxels>
Overlaps(const LabelRuns & a, const LabelRuns & b, const Box & box, Index sectionsOn)
{
  struct Entry : SharedVoxels
  {
    std::uint64_t
    Key() const
    {
      return PairIndex::KeyOf(a, b);
    }
  };
  std::vector<Entry> entries;
  PairIndex          index;
  RunRows            rowsOfA;
  RunRows            rowsOfB;
  for (const Box & band : Split(box, { box.Size(0), BandHeight(a.Size()), 1 }))
  {
    a.Read(band, rowsOfA);
    b.Read(band.Section(band.lo[2] + sectionsOn), rowsOfB);
    for (Index row = 0; row < band.Size(1); ++row)
    {
      ForEachOverlap(rowsOfA[row], rowsOfB[row], [&](const Run & one, const Run & other, Index voxels) {
        std::uint32_t & slot = index.Find(PairIndex::KeyOf(one.id, other.id), entries);
        if (slot == PairIndex::None)
        {
          slot = static_cast<std::uint32_t>(entries.size());
          entries.push_back({ { one.id, other.id, 0 } });
        }
        entries[slot].voxels += voxels;
      });
    }
  }
  return { entries.begin(), entries.end() };
}

std::vector<Index>
SizesOf(const LabelRuns & ids, RegionId count)
{
  std::vector<Index> sizes(std::size_t{ count } + 1);
  RunRows            rows;
  for (const Box & band : ids.Bands())
  {
    ids.Read(band, rows);
    for (const Run & run : rows.runs)
    {
      sizes[run.id] += run.Length();
    }
  }
  return sizes;
}
} // namespace stackseg
