// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Tiling.h"

#include "LevelKernels.h"

#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Larger tiles save under 5 % of the work, however much memory there is. */
constexpr Index LargestFlatTile = Index{ 4096 } * 4096;
constexpr Index LargestDeepTile = Index{ 512 } * 512 * 512;

/** A volume is refused rather than cut so small that it takes more than this many times the work. */
constexpr double MostWaste = 6;

/** A section up to this size is done by one thread. */
constexpr Index SmallSection = Index{ 2048 } * 2048;

/** Enough for threads to finish a piece of small sections at nearly the same time. */
constexpr Index PixelsPerThread = Index{ 1 } << 22;

Index
Count(const Vec3 & size)
{
  return Box::OfSize(size).Count();
}
} // namespace

Vec3
Halo(const TileSegmenter & segmenter, bool normalised)
{
  constexpr Index Far = Index{ 1 } << 30;
  const Vec3      size{ 2 * Far, 2 * Far, 2 * Far };

  Index cell = segmenter.cascade.normalisation.intensity == IntensityMode::Local && normalised ? LevelBlock : 1;
  for (const Classifier & classifier : segmenter.cascade.classifiers)
  {
    cell = std::max(cell, Index{ 1 } << classifier.terms.back().map.level);
  }
  if (const auto & learned = segmenter.cascade.learned)
  {
    cell = std::max(cell, learned->shape.CoarsestCell());
  }
  Vec3 halo{};
  for (Index at = Far; at < Far + cell; ++at) // Each place within the cells.
  {
    const Box read = segmenter.ReadBox(size, { { at, at, at }, { at + 1, at + 1, at + 1 } });
    const Box input = normalised ? NormalisedImage::InputBox(segmenter.cascade.normalisation, size, read) : read;
    for (int axis = 0; axis < 3; ++axis)
    {
      halo[axis] = std::max({ halo[axis], at - input.lo[axis], input.hi[axis] - at - 1 });
    }
  }
  return halo;
}

Vec3
Halo(const Cascade & cascade)
{
  return Halo(TileSegmenter(cascade), true);
}

Tiling::Tiling(const TileSegmenter & segmenter, const ImageShape & shape)
  : m_Segmenter(segmenter)
  , m_ImageSize(shape.size)
  , m_Halo(Halo(segmenter, false))
  , m_InputHalo(Halo(segmenter, true))
  , m_Scratch(segmenter.ScratchBytes())
{}

Index
Tiling::MapBytes(const Vec3 & tile, int threads) const
{
  // A tile in the middle has the most halo. The slack covers its place within the cells of the pyramid.
  Box box;
  for (int axis = 0; axis < 3; ++axis)
  {
    const Index slack = axis < 2 ? 16 + m_Halo[axis] / 4 : m_Segmenter.HasVolumeFeatures() ? 16 : 0;
    const Index length = std::min(tile[axis] + slack, m_ImageSize[axis]);
    box.lo[axis] = (m_ImageSize[axis] - length) / 2;
    box.hi[axis] = box.lo[axis] + length;
  }
  return m_Segmenter.Bytes(m_ImageSize, box, threads);
}

Vec3
Tiling::SmallestTile(const Vec3 & size) const
{
  // Below this, nearly all the time would go to the halo.
  Vec3 tile{};
  for (int axis = 0; axis < 3; ++axis)
  {
    tile[axis] = std::min(size[axis], std::max<Index>(m_Halo[axis] / 2, axis < 2 ? 32 : 1));
  }
  if (m_Segmenter.HasVolumeFeatures()) // A halo costs its cube.
  {
    const auto within = [&size](Index side) {
      return Intersect(Box::OfSize({ side, side, side }), Box::OfSize(size)).hi;
    };
    const auto   cost = [this](const Vec3 & some) { return static_cast<double>(MapBytes(some)) / Count(some); };
    const double allowed = MostWaste * cost(within(512));
    for (Index side = 32; cost(tile = within(side)) > allowed;)
    {
      side += side / 4;
    }
  }
  return tile;
}

Tiling::Tiles
Tiling::ChooseTiles(const Vec3 & size, const Resources & resources) const
{
  const bool  flat = m_Halo[2] == 0;
  const Vec3  smallest = SmallestTile(size);
  const Index least = MapBytes(smallest);
  if (resources.memory < least + m_Scratch)
  {
    throw TooLittleMemory(least + m_Scratch);
  }
  const Index perThread = m_Scratch + MapBytes(smallest, 2) - least;
  const Index affordable = std::min(resources.memory - least, resources.memory / 2) / perThread;
  Tiles       tiles{ { size[0], size[1], flat ? 1 : size[2] },
                     static_cast<int>(std::clamp<Index>(affordable, 1, std::max(resources.threads, 1))),
                     false,
                     0 };
  const Index budget = resources.memory - tiles.threads * m_Scratch;
  const Index largest = flat ? LargestFlatTile : LargestDeepTile;

  // A learned cascade reaches all the planes that it reads by offsets of 32 bits.
  const Cascade & cascade = m_Segmenter.cascade;
  const Index planes = !cascade.learned ? 0 : cascade.channels * (flat ? 1 : 2 * LearnedShape::MaxSectionDistance + 1);
  const auto  tooWide = [&] {
    return planes * (tiles.size[0] + 2 * m_Halo[0]) * (tiles.size[1] + 2 * m_Halo[1]) > INT32_MAX;
  };
  for (tiles.bytes = MapBytes(tiles.size, tiles.threads);
       tiles.size != smallest && (tiles.bytes > budget || Count(tiles.size) > largest || tooWide());)
  {
    // Cut once more along the axis where that adds the least halo.
    const auto room = [&](int axis) {
      return tiles.size[axis] > smallest[axis] ? tiles.size[axis] / (m_Halo[axis] + 1.0) : 0;
    };
    const int axis = std::max({ 2, 1, 0 }, [&](int a, int b) { return room(a) < room(b); });
    tiles.size[axis] = std::max(CeilDivide(size[axis], CeilDivide(size[axis], tiles.size[axis] - 1)), smallest[axis]);
    tiles.bytes = MapBytes(tiles.size, tiles.threads);
  }
  tiles.onePerThread = flat && Count(tiles.size) <= SmallSection && tiles.threads * tiles.bytes <= budget;
  return tiles;
}

Index
Tiling::PieceBytes(const Vec3 & piece, const PixelBytes & bytes) const
{
  Vec3 input{};
  for (int axis = 0; axis < 3; ++axis)
  {
    input[axis] = std::min(piece[axis] + 2 * m_InputHalo[axis], m_ImageSize[axis]);
  }
  return Count(input) * bytes.input + Count(piece) * bytes.output;
}

Vec3
Tiling::SmallestPiece(const Vec3 & region) const
{
  // Pieces come in storage order, so only those of whole sections can be thicker than one.
  const Vec3 tile = SmallestTile(region);
  return m_Segmenter.HasVolumeFeatures() ? Vec3{ region[0], region[1], tile[2] } : Vec3{ region[0], tile[1], 1 };
}

Index
Tiling::ChooseThickness(const Vec3 & thickest, Index least, const PixelBytes & bytes, const Resources & resources) const
{
  const Index thinnest = std::min(least, thickest[2]);
  Index       best = thinnest;
  double      leastCost = HUGE_VAL;
  for (Vec3 piece = thickest; piece[2] >= thinnest; piece[2] = std::min(piece[2] * 7 / 8, piece[2] - 1))
  {
    if (const Index left = resources.memory - PieceBytes(piece, bytes);
        left >= MapBytes(SmallestTile(piece)) + m_Scratch)
    {
      // The maps' size stands for the work of filling them.
      const Tiles  tiles = ChooseTiles(piece, { resources.threads, left });
      const double cost = static_cast<double>(tiles.bytes) / Count(tiles.size) / tiles.threads;
      best = cost < leastCost ? piece[2] : best;
      leastCost = std::min(cost, leastCost);
    }
  }
  return best;
}

Vec3
Tiling::ChoosePiece(const Vec3 & region, const PixelBytes & bytes, const Resources & resources) const
{
  const Index section = region[0] * region[1];
  const bool  flat = m_Halo[2] == 0;
  const Index enough = resources.threads * std::max<Index>(PixelsPerThread / section, 1);
  const Index sections = std::max(enough, 16 * m_Halo[2]);
  Vec3        piece{ region[0], region[1], flat && section > SmallSection ? 1 : std::min(sections, region[2]) };
  if (m_Segmenter.HasVolumeFeatures())
  {
    return { piece[0], piece[1], ChooseThickness(piece, SmallestPiece(region)[2], bytes, resources) };
  }
  if (flat && section > LargestFlatTile)
  {
    piece[1] = CeilDivide(region[1], CeilDivide(region[1], std::max<Index>(4096, LargestFlatTile / region[0])));
  }

  // Pixels cost far less than maps, so a third of the memory makes pieces about as thick as the tiles can be. A piece
  // that is deep may take more, as the halo in z is otherwise computed anew for every few sections.
  const Vec3  smallest = SmallestPiece(region);
  const Index spare = resources.memory - MapBytes(SmallestTile(region)) - m_Scratch;
  const Index share = std::min(spare, resources.memory / (flat ? 3 : 2));
  for (const int axis : { 2, 1 })
  {
    while (piece[axis] > smallest[axis] && PieceBytes(piece, bytes) > share)
    {
      piece[axis] = std::max(piece[axis] * 7 / 8, smallest[axis]);
    }
  }
  return piece;
}

Index
Tiling::LeastMemory(const Vec3 & region, const PixelBytes & bytes) const
{
  return PieceBytes(SmallestPiece(region), bytes) + MapBytes(SmallestTile(region)) + m_Scratch;
}
} // namespace stackseg
