// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Terrain_h
#define stackseg_Terrain_h

#include "Depths.h"

#include "stackseg/Probabilities.h"

#include <optional>

namespace stackseg
{
/** How a probability becomes the terrain that is cut into basins. Lengths are in pixels. */
struct TerrainRule
{
  /** Objects lie where the probability is high. Cells fill all but the barriers, and are parted where it is high. */
  bool isObjects = true;

  ProbabilityChannel channel;

  /** With 2 dimensions, a region lies in one section. */
  FeatureGrid grid;

  /** Distances end here, and so do the holes that are filled. */
  double reach = 16;

  /** Sigma of the relief; 0 for none. */
  double reliefSmoothing = 0;

  /** Of objects: where the probability, smoothed by this sigma, is above the threshold. */
  double smoothing = 0;
  float  threshold = 0.5F;
  bool   fillsHoles = true;
  bool   splits = true;

  /** Of cells: pixels that are exactly 0 are barriers. */
  bool zeroIsBlank = false;

  /** How far around a block its terrain depends on the probability. */
  Vec3
  Halo() const;
};

/** The pixels that were fetched for some blocks. */
struct FetchedPixels
{
  const ImageShape & shape;
  PixelBuffer        probability;
  PixelBuffer        mask; // Without data if there is none.
};

/** A block, as the watershed needs it. The planes lie in an arena, and cover the voxels next to the block too. */
struct Terrain
{
  /** The block's voxels that get an id, row by row in storage order. */
  RunRows inside;

  /** Infinite at all other voxels. */
  Plane relief;

  /** The probability of a border or membrane. Without data if there is none. */
  Plane height;

  /** Of objects. `depths` is empty if they are not split. */
  Plane                 probability;
  std::optional<Depths> depths;

  /** The highest probability that was read. */
  float highest = 0;
};

/** Voxels above this probability count as membrane. */
constexpr float MembraneLevel = 0.5F;

/** Nothing else is set if `inside` has no runs. */
Terrain
BuildTerrain(const TerrainRule & rule, const FetchedPixels & pixels, const Box & block, Arena & scratch);

/** The most that BuildTerrain takes from its arena, for a block of this size. */
Index
TerrainBytes(const TerrainRule & rule, const Vec3 & blockSize, const Vec3 & imageSize);
} // namespace stackseg

#endif
