// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Tiling_h
#define stackseg_Tiling_h

#include "TileSegmenter.h"

#include "stackseg/Segmenter.h"

namespace stackseg
{
/** The furthest that any voxel's answer looks along each axis, with or without what normalisation adds. */
Vec3
Halo(const TileSegmenter & segmenter, bool normalised);

/** Decides how a job is cut up to fit in memory. A piece is read and written at once, and computed tile by tile. */
class Tiling
{
public:
  Tiling(const TileSegmenter & segmenter, const ImageShape & shape);

  struct Tiles
  {
    Vec3  size;
    int   threads;
    bool  onePerThread; // Rather than all threads on one tile.
    Index bytes;        // Of a tile's maps.
  };

  /** Throws if even the smallest tile doesn't fit. */
  Tiles
  ChooseTiles(const Vec3 & size, const Resources & resources) const;

  /** The bytes that a piece takes, for each voxel of input and of output. */
  struct PixelBytes
  {
    Index input;
    Index output;
  };

  /** Whole sections or whole rows of the region. */
  Vec3
  ChoosePiece(const Vec3 & region, const PixelBytes & bytes, const Resources & resources) const;

  Index
  PieceBytes(const Vec3 & piece, const PixelBytes & bytes) const;

  Index
  LeastMemory(const Vec3 & region, const PixelBytes & bytes) const;

private:
  /** The most that the maps take, wherever the tile lies. */
  Index
  MapBytes(const Vec3 & tile, int threads = 1) const;

  Vec3
  SmallestTile(const Vec3 & size) const;

  /** The thickness at which a volume's pieces and tiles together waste least on their halos. */
  Index
  ChooseThickness(const Vec3 & thickest, Index least, const PixelBytes & bytes, const Resources & resources) const;

  Vec3
  SmallestPiece(const Vec3 & region) const;

  const TileSegmenter & m_Segmenter;
  Vec3                  m_ImageSize;
  Vec3                  m_Halo;      // Of the cascades.
  Vec3                  m_InputHalo; // With that of normalisation.
  Index                 m_Scratch;
};
} // namespace stackseg

#endif
