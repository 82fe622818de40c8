// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Strokes_h
#define stackseg_view_Strokes_h

#include "stackseg/Pixels.h"

#include <map>
#include <memory>

namespace stackseg::view
{
/** Painted labels, where 0 is unlabelled. Only tiles with paint exist, and none ever changes once it is made, so a copy
 *  of the map is a cheap snapshot for undo, for saving and for training in the background. */
constexpr Index TileSide = 64;
using Tile = std::array<std::uint8_t, TileSide * TileSide>;

/** By the z, y and x of the first voxel, which is storage order. */
using Tiles = std::map<Vec3, std::shared_ptr<const Tile>>;

inline Box
BoxOfTile(const Vec3 & key)
{
  return { { key[2], key[1], key[0] }, { key[2] + TileSide, key[1] + TileSide, key[0] + 1 } };
}

/** Puts in a tile, or takes out the one at `key` if `tile` is blank. */
void
SetTile(Tiles & tiles, const Vec3 & key, const Tile & tile);

/** Calls visit(voxel, value) for each painted voxel in a box. */
template <typename TVisit>
void
ForEachPainted(const Tiles & tiles, const Box & box, TVisit && visit)
{
  const auto end = tiles.lower_bound({ box.hi[2] - 1, box.hi[1], 0 });
  for (auto tile = tiles.lower_bound({ box.lo[2], box.lo[1] - TileSide + 1, 0 }); !box.Empty() && tile != end; ++tile)
  {
    const Box whole = BoxOfTile(tile->first);
    const Box part = Intersect(whole, box);
    ForEachRow(part, [&](Index y, Index z) {
      for (Index x = part.lo[0]; x < part.hi[0]; ++x)
      {
        if (const std::uint8_t value = (*tile->second)[(y - whole.lo[1]) * TileSide + x - whole.lo[0]]; value != 0)
        {
          visit(Vec3{ x, y, z }, value);
        }
      }
    });
  }
}

/** Tiles as a label image. */
class TileSource : public PixelSource
{
public:
  TileSource(Tiles tiles, const ImageShape & image);

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override;

private:
  Tiles      m_Tiles;
  ImageShape m_Shape;
  PixelStore m_Store;
};

/** The user's painting, with its history. */
class Strokes
{
public:
  Strokes(const Vec3 & imageSize, Tiles tiles);

  const Tiles &
  Painted() const
  {
    return m_Tiles;
  }

  /** What is painted from now until the next call is undone as one. */
  void
  BeginStroke();

  /** Paints, or with 0 erases, all within `radius` of a line in the section of `from`. */
  void
  Paint(const Vec3 & from, const Vec3 & to, double radius, std::uint8_t value);

  /** As a stroke of its own, paints all that is unpainted around a voxel of a section. Returns false, and paints
   * nothing, unless strokes enclose that, alone or with one edge or corner of the image. */
  bool
  Fill(const Vec3 & voxel, std::uint8_t value);

  /** Returns whether there was anything to undo. */
  bool
  Undo();

private:
  Vec3  m_Size;
  Tiles m_Tiles;

  /** For each stroke, what the tiles that it changed were before; null if they didn't exist. */
  std::vector<Tiles> m_History{ 1 };
};
} // namespace stackseg::view

#endif
