// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Measurements_h
#define stackseg_Measurements_h

#include "stackseg/ImageInfo.h"
#include "stackseg/ObjectMap.h"

#include <map>

namespace stackseg
{
/** What is summed over an object's voxels. All else follows from it. */
struct ObjectSums
{
  Index voxels = 0;

  /** The faces of its voxels that it doesn't share with itself. */
  Index faces = 0;

  /** In micrometres or pixels: its surface, or in 2D its perimeter. */
  double surface = 0;

  /** Of x, y and z, counted from `anchor`; and of xx, yy, zz, xy, xz and yz. */
  std::array<double, 3> first{};
  std::array<double, 6> second{};

  /** Its first voxel, whose z is its lowest; and the rest of its bounds. */
  std::array<std::int32_t, 3> anchor{};
  std::array<std::int32_t, 2> low{};
  std::array<std::int32_t, 3> high{};

  Box
  Bounds() const
  {
    return { { low[0], low[1], anchor[2] }, { high[0], high[1], high[2] } };
  }

  /** In voxels, from the image's first. */
  Triple
  Centre() const;
};

/** Of one channel over one object. */
struct IntensitySums
{
  double mean = 0;
  double squaredDeviations = 0;
  float  lowest = std::numeric_limits<float>::infinity();
  float  highest = -std::numeric_limits<float>::infinity();
};

/** The objects of one class together. Ids without classes count as one. */
struct ClassTotals
{
  Index objects = 0;
  Index voxels = 0;

  /** The voxels in each section. */
  std::vector<Index> profile;
};

struct MeasureOptions
{
  /** For intensities; may be null. */
  PixelSource * image = nullptr;

  /** Fractions are of the voxels where it is not 0; may be null. */
  PixelSource * mask = nullptr;

  /** False measures in pixels even if the voxel size is known, as a table of several images may have to. */
  bool mayUseUnits = true;

  Index    memory = std::numeric_limits<Index>::max();
  Progress progress;
};

/** The measurements of an image's objects. */
struct Measurements
{
  /** The grid, and the names of classes or ids. */
  ImageInfo info;

  int dimensions = 2;

  /** Whether lengths are in micrometres. They are in pixels unless the voxel size is known along every axis. */
  bool hasUnits = false;

  /** A voxel's length along each axis, in that unit. */
  Triple step{ 1, 1, 1 };

  /** For each id from 0. */
  std::vector<ObjectSums> objects;

  /** For each id from 0, and within it each of `channels`. */
  std::vector<IntensitySums> intensities;
  int                        channels = 0;

  /** By their value; under 0 without classes. */
  std::map<std::int64_t, ClassTotals> classes;

  /** The voxels that count in each section, and in all. */
  std::vector<Index> sectionVoxels;
  Index              voxels = 0;

  /** A voxel's volume, or in 2D a pixel's area. */
  double
  VoxelVolume() const
  {
    return step[0] * step[1] * (dimensions == 3 ? step[2] : 1);
  }

  /** The surface of a ball of the object's volume over its own; in 2D, likewise for a disc. */
  double
  Sphericity(RegionId id) const;

  bool
  TouchesEdge(RegionId id) const;

  /** "volume_um3" or "area_um2"; empty without units. */
  std::string
  SizeColumn() const;

  /** That of a class or id; empty if the labels have none. */
  std::string
  NameOf(std::int64_t value) const;

  /** The memory that it holds. */
  Index
  Bytes() const;
};

/** Whether the voxel size is known along all the axes that objects of so many dimensions span. */
bool
HasUnits(const ImageShape & shape, int dimensions);

/** Sums run in storage order on one thread, so they don't depend on threads or memory. Throws if that is too little. */
Measurements
Measure(const ObjectMap & objects, const ImageInfo & info, const MeasureOptions & options);
} // namespace stackseg

#endif
