// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Terrain.h"

#include "RunMasks.h"

#include "stackseg/Convolution.h"

#include <limits>

namespace stackseg
{
namespace
{
constexpr float Far = std::numeric_limits<float>::infinity();

/** How far the relief falls with each pixel of depth. */
constexpr float Slope = 0.02F;

SeparableKernel
Bell(double sigma, const FeatureGrid & grid)
{
  return sigma > 0 ? GaussianKernel(sigma, grid) : SeparableKernel();
}

/** The boxes around a block. Each holds the one before. */
struct Surroundings
{
  Surroundings(const TerrainRule & rule, const Box & block)
  {
    const Vec3 margin = RadiusOf(Bell(rule.reliefSmoothing, rule.grid));
    Vec3       reach{};
    for (int axis = 0; axis < rule.grid.dimensions && (rule.splits || rule.fillsHoles); ++axis)
    {
      reach[axis] = static_cast<Index>(rule.reach / rule.grid.step[axis]);
    }
    next = Grow(block, { 1, 1, rule.grid.dimensions == 3 ? 1 : 0 });
    relief = Enclose(next, Grow(block, margin));
    mask = Enclose(relief, Grow(block, reach));
  }

  Box next;
  Box relief;
  Box mask;
};

/** Smoothing goes by bands, so that its passes stay in cache. */
std::vector<Box>
BandsOf(const Box & box)
{
  return Split(box, { box.Size(0), 64, 1 });
}

/** Calls change(x) for each of the box's voxels in a row that the user's mask leaves out. */
template <typename TChange>
void
ForEachMasked(const PixelBuffer & mask, const Box & box, Index y, Index z, float * room, const TChange & change)
{
  if (mask.data != nullptr)
  {
    ReadRow(mask, { box.lo[0], y, z }, box.Size(0), 0, room);
    for (Index x = 0; x < box.Size(0); ++x)
    {
      if (room[x] == 0)
      {
        change(x);
      }
    }
  }
}

IsExcused
OutsideOf(const PixelBuffer & mask)
{
  return [&mask](const Vec3 & pixel) {
    float inside = 1;
    if (mask.data != nullptr)
    {
      ReadRow(mask, pixel, 1, 0, &inside);
    }
    return inside == 0;
  };
}

/** Smooths and thresholds the probability over `box`. What is masked stays out. */
RunRows
Threshold(const TerrainRule & rule, const Plane & probability, const Box & box, Arena & scratch)
{
  const SeparableKernel bell = Bell(rule.smoothing, rule.grid);
  RunRows               rows;
  for (const Box & band : BandsOf(box))
  {
    const Arena::Scope scope(scratch);
    const Plane        smooth = rule.smoothing > 0 ? scratch.TakePlane(band) : probability;
    if (rule.smoothing > 0)
    {
      Correlate(probability, bell, band, smooth, scratch);
    }
    ForEachRow(band, [&](Index y, Index z) { AddRowAbove(smooth.At(box.lo[0], y, z), box, rule.threshold, rows); });
  }
  return rows;
}

/** Returns the objects' voxels in `around.mask`. */
RunRows
ReadObjects(const TerrainRule &   rule,
            const FetchedPixels & pixels,
            const Surroundings &  around,
            Terrain &             terrain,
            Arena &               scratch)
{
  const Box whole = Box::OfSize(pixels.shape.size);
  const Box box = Intersect(around.mask, whole);
  terrain.probability = scratch.TakePlane(Grow(box, RadiusOf(Bell(rule.smoothing, rule.grid))));
  const Box     read = Intersect(terrain.probability.box, whole);
  float * const room = scratch.Take(read.Size(0));
  ForEachRow(read, [&](Index y, Index z) {
    float * const row = terrain.probability.At(read.lo[0], y, z);
    rule.channel.ReadObjects(
      pixels.probability, { read.lo[0], y, z }, read.Size(0), pixels.shape.name, row, room, OutsideOf(pixels.mask));
    ForEachMasked(pixels.mask, read, y, z, room, [row](Index x) { row[x] = 0; });
    terrain.highest = terrain.highest == 1 ? 1 : std::max(terrain.highest, Highest(row, read.Size(0)));
  });
  if (terrain.highest <= rule.threshold)
  {
    return {};
  }
  MirrorMargins(terrain.probability, pixels.shape.size);
  RunRows objects = Threshold(rule, terrain.probability, box, scratch);
  if (rule.fillsHoles)
  {
    objects = WithHolesFilled(objects, box, rule.grid, rule.reach);
  }
  if (pixels.mask.data != nullptr)
  {
    objects = Intersection(objects, RunsOfMask(pixels.mask, box));
  }
  if (rule.channel.HasBorders() && rule.splits && !objects.runs.empty())
  {
    const Box near = Intersect(around.relief, whole);
    terrain.height = scratch.TakePlane(near);
    ForEachRow(near, [&](Index y, Index z) {
      float * const row = terrain.height.At(near.lo[0], y, z);
      rule.channel.ReadBorders(
        pixels.probability, { near.lo[0], y, z }, near.Size(0), pixels.shape.name, row, room, OutsideOf(pixels.mask));
    });
  }
  return objects;
}

/** Returns the voxels in `around.mask` that are neither membrane nor barrier. */
RunRows
ReadMembranes(const TerrainRule &   rule,
              const FetchedPixels & pixels,
              const Surroundings &  around,
              const Box &           block,
              Terrain &             terrain,
              Arena &               scratch)
{
  const Box whole = Box::OfSize(pixels.shape.size);
  const Box box = Intersect(around.mask, whole);
  const Box near = Intersect(around.relief, whole);
  terrain.height = scratch.TakePlane(near);
  const Index   width = box.Size(0);
  float * const row = scratch.Take(width);
  float * const tissue = scratch.Take(width);
  float * const room = scratch.Take(width);
  RunRows       interiors;
  ForEachRow(box, [&](Index y, Index z) {
    const Vec3 start{ box.lo[0], y, z };
    const Box  line = box.With(1, y, y + 1).Section(z);
    rule.channel.ReadBorders(pixels.probability, start, width, pixels.shape.name, row, room, OutsideOf(pixels.mask));
    terrain.highest = terrain.highest == 1 ? 1 : std::max(terrain.highest, Highest(row, width));
    if (rule.zeroIsBlank)
    {
      ReadRow(pixels.probability, start, width, rule.channel.ZeroChannel(), tissue);
    }
    else
    {
      std::fill_n(tissue, width, 1.0F);
    }
    ForEachMasked(pixels.mask, box, y, z, room, [tissue](Index x) { tissue[x] = 0; });
    std::transform(row, row + width, tissue, row, [](float value, float raw) { return raw > 0 ? value : 1; });
    if (!Intersect(line, near).Empty())
    {
      std::copy_n(row + (near.lo[0] - box.lo[0]), near.Size(0), terrain.height.At(near.lo[0], y, z));
    }
    if (!Intersect(line, block).Empty())
    {
      AddRowAbove(tissue + (block.lo[0] - box.lo[0]), block, 0, terrain.inside);
    }
    std::transform(row, row + width, row, [](float value) { return value <= MembraneLevel; });
    AddRowAbove(row, box, 0.5F, interiors);
  });
  return interiors;
}

/** It rises with the height and falls with the depth, so basins end at every border and every narrowing. */
void
BuildRelief(const TerrainRule & rule, const Vec3 & imageSize, const Box & block, Terrain & terrain, Arena & scratch)
{
  const Plane & relief = terrain.relief = scratch.TakePlane(Grow(block, { 1, 1, rule.grid.dimensions == 3 ? 1 : 0 }));
  Fill(relief, relief.box, Far);
  if (terrain.height.data == nullptr)
  {
    ForEachRun(terrain.inside, block, [&](const Run & run, Index y, Index z) {
      float * const row = relief.At(run.begin, y, z);
      if (terrain.depths)
      {
        std::transform(
          terrain.depths->Squares(run.begin, y, z), terrain.depths->Squares(run.end, y, z), row, std::negate<>());
      }
      else
      {
        std::fill_n(row, run.Length(), 0.0F);
      }
    });
    return;
  }

  const Arena::Scope    scope(scratch);
  const SeparableKernel bell = Bell(rule.reliefSmoothing, rule.grid);
  const Plane           rough = scratch.TakePlane(Grow(block, RadiusOf(bell)));
  const Box             known = Intersect(rough.box, Box::OfSize(imageSize));
  const Depths &        depths = *terrain.depths;
  ForEachRow(known, [&](Index y, Index z) {
    const float * height = terrain.height.At(known.lo[0], y, z);
    std::transform(height,
                   height + known.Size(0),
                   depths.Squares(known.lo[0], y, z),
                   rough.At(known.lo[0], y, z),
                   [depths](float value, std::int16_t square) { return value - Slope * depths.Distance(square); });
  });
  MirrorMargins(rough, imageSize);
  for (const Box & band : BandsOf(block))
  {
    const Arena::Scope bandScope(scratch);
    const Plane        smooth = scratch.TakePlane(band);
    Correlate(rough, bell, band, smooth, scratch);
    ForEachRow(band, [&](Index y, Index z) {
      for (const Run & run : terrain.inside[RowIn(block, y, z)])
      {
        std::copy_n(smooth.At(run.begin, y, z), run.Length(), relief.At(run.begin, y, z));
      }
    });
  }
}
} // namespace

Vec3
TerrainRule::Halo() const
{
  const Box read = Grow(Surroundings(*this, Box::OfSize({ 1, 1, 1 })).mask, RadiusOf(Bell(smoothing, grid)));
  return { -read.lo[0], -read.lo[1], -read.lo[2] };
}

Index
TerrainBytes(const TerrainRule & rule, const Vec3 & blockSize, const Vec3 & imageSize)
{
  const auto clipped = [&](const Box & box) { return Intersect(Box::OfSize(box.Size()), Box::OfSize(imageSize)); };
  const auto bytes = [](const Box & box) { return static_cast<Index>(Arena::PlaneBytes(box)); };
  const Surroundings around(rule, Box::OfSize(blockSize));
  const Vec3         margin = RadiusOf(Bell(std::max(rule.smoothing, rule.reliefSmoothing), rule.grid));
  const Box          read = Grow(clipped(around.mask), margin);
  const bool         hasHeight = !rule.isObjects || rule.channel.HasBorders();
  return (rule.isObjects ? bytes(read) : 0) + bytes(around.next) + (hasHeight ? 2 * bytes(around.relief) : 0) +
         Depths::ScratchBytes(clipped(around.mask), clipped(around.relief)) +
         4 * bytes(read.Section(0).With(1, 0, 64 + 2 * margin[1]));
}

Terrain
BuildTerrain(const TerrainRule & rule, const FetchedPixels & pixels, const Box & block, Arena & scratch)
{
  const Box          whole = Box::OfSize(pixels.shape.size);
  const Surroundings around(rule, block);
  const Box          maskBox = Intersect(around.mask, whole);
  Terrain            terrain;
  const RunRows      mask = rule.isObjects ? ReadObjects(rule, pixels, around, terrain, scratch)
                                           : ReadMembranes(rule, pixels, around, block, terrain, scratch);
  if (rule.isObjects && !mask.runs.empty())
  {
    terrain.inside = Cropped(mask, maskBox, block);
  }
  if (terrain.inside.runs.empty())
  {
    return terrain;
  }
  if (rule.splits)
  {
    terrain.depths.emplace(mask, maskBox, Intersect(around.relief, whole), rule.grid, rule.reach, scratch);
  }
  BuildRelief(rule, pixels.shape.size, block, terrain, scratch);
  return terrain;
}
} // namespace stackseg
