// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelRuns_h
#define stackseg_LabelRuns_h

#include "stackseg/Pixels.h"
#include "stackseg/Regions.h"

#include <memory>

namespace stackseg
{
/** The voxels of one row from `begin` up to, but without, `end`, which have one id other than 0. */
struct Run
{
  std::int32_t begin;
  std::int32_t end;
  RegionId     id;

  Index
  Length() const
  {
    return end - begin;
  }
};

struct RunRow
{
  const Run * first = nullptr;
  const Run * last = nullptr;

  const Run *
  begin() const
  {
    return first;
  }

  const Run *
  end() const
  {
    return last;
  }
};

/** Some rows of runs, each in the order of x. */
struct RunRows
{
  std::vector<Run>           runs;
  std::vector<std::uint32_t> starts{ 0 }; // Of each row in `runs`, and of the one to come.

  Index
  Count() const
  {
    return static_cast<Index>(starts.size()) - 1;
  }

  RunRow
  operator[](Index row) const
  {
    return { runs.data() + starts[row], runs.data() + starts[row + 1] };
  }

  /** Adds to the row to come. A run that continues the one before extends it. */
  void
  Add(Index begin, Index end, RegionId id)
  {
    if (runs.size() > starts.back() && runs.back().end == begin && runs.back().id == id)
    {
      runs.back().end = static_cast<std::int32_t>(end);
    }
    else
    {
      runs.push_back({ static_cast<std::int32_t>(begin), static_cast<std::int32_t>(end), id });
    }
  }

  void
  EndRow()
  {
    starts.push_back(static_cast<std::uint32_t>(runs.size()));
  }

  void
  Clear()
  {
    runs.clear();
    starts.resize(1);
  }
};

/** Calls visit(runOfA, runOfB, voxels) for each two runs that share some x. */
template <typename TVisit>
void
ForEachOverlap(RunRow a, RunRow b, TVisit && visit)
{
  while (a.first != a.last && b.first != b.last)
  {
    const Index shared = std::min(a.first->end, b.first->end) - std::max(a.first->begin, b.first->begin);
    if (shared > 0)
    {
      visit(*a.first, *b.first, shared);
    }
    ++(a.first->end < b.first->end ? a : b).first;
  }
}

/** Gives the radius of a ball or disc from the chords through it. Long chords count for more, so specks hardly do. */
struct ChordTally
{
  double lengths = 0;
  double squares = 0;

  void
  Add(Index length)
  {
    lengths += static_cast<double>(length);
    squares += static_cast<double>(length) * static_cast<double>(length);
  }

  /** 0 without chords. The weighted mean chord is 1.5 radii in a ball, and 1.7 in a disc. */
  double
  Radius() const
  {
    return lengths > 0 ? squares / lengths / 1.6 : 0;
  }
};

class SpillStore;

/** An image of ids, kept as runs: in memory while they fit, and beyond that in a temporary file. It is filled tile by
 *  tile, a tile being part of one section, and may then be read anywhere, by several threads. */
class LabelRuns
{
public:
  LabelRuns(const Vec3 & size, Index tileWidth, Index tileHeight, Index memory);

  /** With tiles that are Bands(). */
  LabelRuns(const Vec3 & size, Index memory);

  LabelRuns(LabelRuns &&) noexcept;
  LabelRuns &
  operator=(LabelRuns &&) noexcept;
  ~LabelRuns();

  const Vec3 &
  Size() const
  {
    return m_Size;
  }

  /** Whole rows of one section each, in storage order: the pieces in which to read it all. */
  std::vector<Box>
  Bands() const;

  /** Stores the tile that starts at `corner`. Its ids count on from `idsBefore`. */
  void
  Store(const Vec3 & corner, const RunRows & rows, RegionId idsBefore = 0);

  /** From now on, each id reads as its entry in `ids`. An entry of 0 removes it. */
  void
  Renumber(std::vector<RegionId> ids);

  /** The rows of a box in one section, cut to its x. Rows outside the image are empty. */
  void
  Read(const Box & box, RunRows & rows) const;

  /** Fills a buffer of any type that holds the ids. */
  void
  Paint(const PixelBuffer & pixels) const;

  /** The memory that it holds. */
  Index
  Bytes() const;

private:
  /** In the store, the rows' starts are followed by their runs. */
  struct Tile
  {
    Index    place = -1; // Of an empty one.
    RegionId idsBefore = 0;
  };

  Index
  TileAt(Index x, Index y, Index z) const;

  /** Rows `from` to `to` of the tile at `corner`, with the ids that were stored. */
  void
  Load(const Vec3 & corner, Index from, Index to, RunRows & rows) const;

  Vec3                        m_Size;
  Index                       m_TileWidth;
  Index                       m_TileHeight;
  std::vector<Tile>           m_Tiles;
  std::vector<RegionId>       m_Ids; // Empty until Renumber().
  std::unique_ptr<SpillStore> m_Store;
};

/** How many voxels have one id in one image, and another in a second. */
struct SharedVoxels
{
  RegionId a;
  RegionId b;
  Index    voxels;
};

/** Of each two ids other than 0 that overlap: those of `a` in `box`, and those of `b` so many sections further on. */
std::vector<SharedVoxels>
Overlaps(const LabelRuns & a, const LabelRuns & b, const Box & box, Index sectionsOn = 0);

/** The voxels of each id from 0 to `count`; none for 0. */
std::vector<Index>
SizesOf(const LabelRuns & ids, RegionId count);
} // namespace stackseg

#endif
