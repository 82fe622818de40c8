// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "IndexMap.h"

#include "Formats.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** In voxels. Headers round their numbers. */
constexpr double Tolerance = 0.1;

/** Grids that differ by more than this are in other units, rather than finer or coarser. */
constexpr double GreatestRatio = 33;

double
Dot(const Triple & a, const Triple & b)
{
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Triple
Cross(const Triple & a, const Triple & b)
{
  return { a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0] };
}

IndexMap
Shift(const Vec3 & imageCorner, const Vec3 & companionCorner)
{
  IndexMap map;
  for (int axis = 0; axis < 3; ++axis)
  {
    map.start[axis] = static_cast<double>(imageCorner[axis] - companionCorner[axis]);
  }
  return map;
}

/** Each voxel of the image is `ratios` of the companion's, whose first lies `offset` of them from the image's corner.
 */
IndexMap
Scaling(const Triple & ratios, const Triple & offset = {})
{
  IndexMap map;
  for (int axis = 0; axis < 3; ++axis)
  {
    map.steps[axis][axis] = ratios[axis];
    map.start[axis] = (ratios[axis] - 1) / 2 - offset[axis];
  }
  return map;
}

/** Parts that the option region made record their place. */
std::optional<IndexMap>
ByParts(const ImageInfo & image, const ImageInfo & companion)
{
  const Part imagePart = image.part.value_or(Part{ {}, image.shape.size });
  const Part companionPart = companion.part.value_or(Part{ {}, companion.shape.size });
  if ((image.part || companion.part) && imagePart.wholeSize == companionPart.wholeSize &&
      image.geometry.direction == companion.geometry.direction)
  {
    return Shift(imagePart.offset, companionPart.offset);
  }
  return std::nullopt;
}

/** Where sizes alone tell: labels without the image's data bar, of the image as it is shown, or of the same field. */
std::optional<IndexMap>
BySizes(const ImageInfo & image, const ImageInfo & companion)
{
  const auto [width, height, depth] = image.shape.size;
  const Vec3 & size = companion.shape.size;
  const int    orientation = image.conventions.orientation;
  if (size == image.shape.size || size == Vec3{ width, height - image.conventions.dataBarRows, depth })
  {
    return IndexMap();
  }
  if (orientation >= 5 && size == Vec3{ height, width, depth })
  {
    const bool rowsReversed = orientation == 6 || orientation == 7;
    const bool columnsReversed = orientation >= 7;
    return IndexMap{ { rowsReversed ? height - 1.0 : 0, columnsReversed ? width - 1.0 : 0, 0 },
                     { { { 0, columnsReversed ? -1.0 : 1.0, 0 }, { rowsReversed ? -1.0 : 1.0, 0, 0 }, { 0, 0, 1 } } } };
  }
  Triple ratios{};
  for (int axis = 0; axis < 3; ++axis)
  {
    ratios[axis] = static_cast<double>(size[axis]) / static_cast<double>(image.shape.size[axis]);
    const double stated = image.shape.voxelSize[axis] / std::max(companion.shape.voxelSize[axis], 1e-30);
    if (ratios[axis] != 1 && !(std::abs(stated - ratios[axis]) * image.shape.size[axis] < 0.9 &&
                               ratios[axis] < GreatestRatio && stated > 1 / GreatestRatio))
    {
      return std::nullopt;
    }
  }
  return Scaling(ratios);
}

/** Whether its origin or axes are other than those that programs write when they know none. */
bool
IsMoved(const ImageInfo & info)
{
  const Geometry & geometry = info.geometry;
  if (info.conventions.positionIsRelative)
  {
    return false;
  }
  const bool nibabelDefault =
    info.shape.voxelSize == Triple{} &&
    geometry.direction == decltype(geometry.direction){ { { -1, 0, 0 }, { 0, -1, 0 }, { 0, 0, 1 } } };
  return geometry.origin != Triple{} || (geometry.direction != Geometry().direction && !nibabelDefault);
}

bool
StatesPosition(const ImageInfo & info)
{
  return IsMoved(info) || (info.conventions.statesPosition && info.shape.voxelSize != Triple{});
}

/** The companion's lengths are multiplied by `scale`. Empty if the grids are too unlike. */
std::optional<IndexMap>
ByPosition(const Geometry & image,
           const Vec3 &     imageSize,
           const Geometry & companion,
           const Vec3 &     companionSize,
           double           scale)
{
  IndexMap map;
  Triple   shift{};
  for (int i = 0; i < 3; ++i)
  {
    shift[i] = image.origin[i] - companion.origin[i] * scale;
  }
  for (int own = 0; own < 3; ++own)
  {
    const Triple normal = Cross(companion.direction[(own + 1) % 3], companion.direction[(own + 2) % 3]);
    const double step = Dot(normal, companion.direction[own]) * companion.spacing[own] * scale;
    map.start[own] = Dot(normal, shift) / step;
    for (int axis = 0; axis < 3; ++axis)
    {
      map.steps[axis][own] = Dot(normal, image.direction[axis]) * image.spacing[axis] / step;
    }
  }
  if (imageSize[2] == 1 && companionSize[2] == 1 && map.steps[0][2] == 0 && map.steps[1][2] == 0)
  {
    map.start[2] = 0; // Single sections seldom state a z, let alone a thickness.
  }
  for (int axis = 0; axis < 3; ++axis)
  {
    const double ratio = std::sqrt(Dot(map.steps[axis], map.steps[axis]));
    if (!std::isfinite(map.start[axis] + ratio) ||
        (imageSize[axis] > 1 && (ratio > GreatestRatio || ratio < 1 / GreatestRatio)))
    {
      return std::nullopt;
    }
  }
  return map;
}

/** The best of the ways in which programs may have seen the two. Empty if they overlap in none. */
std::optional<IndexMap>
BestByPosition(const ImageInfo & image, const ImageInfo & companion)
{
  const Box               whole = Box::OfSize(image.shape.size);
  std::optional<IndexMap> best;
  double                  bestScore = 0;
  for (const Geometry & seen : { image.geometry, image.conventions.itkGeometry.value_or(image.geometry) })
  {
    // ITK and Slicer drop a NRRD's unit and keep its numbers.
    for (const double scale : { companion.geometry.unit / seen.unit, 1.0 })
    {
      const auto map = ByPosition(seen, whole.hi, companion.geometry, companion.shape.size, scale);
      const Box  reached = map ? map->Around(whole) : Box();
      const Box  shared = Intersect(reached, Box::OfSize(companion.shape.size));
      if (shared.Empty())
      {
        continue;
      }
      const double score = map->OnGrid(whole.hi) + static_cast<double>(shared.Count()) /
                                                     static_cast<double>(Box::OfSize(companion.shape.size).Count());
      if (score > bestScore)
      {
        best = map;
        bestScore = score;
      }
    }
  }
  return best;
}

/** Whether the image that was segmented had no position in Slicer. */
bool
StartsAtZero(const Geometry & own, const DrawnOn & reference)
{
  bool atZero = own.direction == Geometry().direction;
  for (int axis = 0; axis < 3; ++axis)
  {
    const double first = reference.offset[axis] - (reference.oversampling[axis] - 1) / 2;
    atZero = atZero && std::abs(own.origin[axis] / own.spacing[axis] - first) < Tolerance;
  }
  return atZero;
}

/** The same voxels at the same corner, of which one file has been given another size. */
bool
IsRecalibrated(const ImageInfo & image, const ImageInfo & companion)
{
  const Geometry seen = image.conventions.itkGeometry.value_or(image.geometry);
  const Triple & origin = companion.geometry.origin;
  return image.shape.size == companion.shape.size && image.geometry.direction == companion.geometry.direction &&
         (origin == image.geometry.origin || (origin == seen.origin && !IsMoved(image)));
}

std::string
DescribePlace(const ImageInfo & info)
{
  const Geometry & geometry = info.geometry;
  const double     scale = geometry.unit / NanometresPerMillimetre;
  return Text("starts at (",
              geometry.origin[0] * scale,
              ", ",
              geometry.origin[1] * scale,
              ", ",
              geometry.origin[2] * scale,
              ") mm with a voxel size of ",
              DescribeVoxelSize(info.shape.voxelSize));
}
} // namespace

Index
Nearest(double coordinate)
{
  // The nudge settles ties alike in all rows, whatever their rounding.
  return static_cast<Index>(std::floor(std::clamp<double>(coordinate + 0.5 + 1e-4, -1, MaxAxisLength)));
}

Triple
IndexMap::At(const Vec3 & voxel) const
{
  return Geometry{ { 1, 1, 1 }, start, steps }.PositionOf(voxel);
}

Box
IndexMap::Around(const Box & box) const
{
  Box around;
  for (int corner = 0; corner < 8; ++corner)
  {
    const auto   end = [&](int axis) { return (corner >> axis & 1) != 0 ? box.hi[axis] - 1 : box.lo[axis]; };
    const Triple at = At({ end(0), end(1), end(2) });
    for (int axis = 0; axis < 3; ++axis)
    {
      around.lo[axis] = corner == 0 ? Nearest(at[axis]) : std::min(around.lo[axis], Nearest(at[axis]));
      around.hi[axis] = corner == 0 ? Nearest(at[axis]) + 1 : std::max(around.hi[axis], Nearest(at[axis]) + 1);
    }
  }
  return around;
}

bool
IndexMap::OnGrid(const Vec3 & size) const
{
  for (int own = 0; own < 3; ++own)
  {
    double drift = std::abs(start[own] - std::round(start[own]));
    for (int axis = 0; axis < 3; ++axis)
    {
      const double whole = own == DominantAxis(steps[axis]) ? std::copysign(1.0, steps[axis][own]) : 0;
      drift += std::abs(steps[axis][own] - whole) * static_cast<double>(size[axis] - 1);
    }
    if (!(drift < Tolerance))
    {
      return false;
    }
  }
  return true;
}

bool
IndexMap::IsIdentity(const Vec3 & size) const
{
  bool same = OnGrid(size);
  for (int axis = 0; axis < 3; ++axis)
  {
    same = same && Nearest(start[axis]) == 0 && (size[axis] == 1 || steps[axis][axis] > 0.5);
  }
  return same;
}

std::optional<IndexMap>
FindIndexMap(const ImageInfo & image, const ImageInfo & companion)
{
  const Box whole = Box::OfSize(image.shape.size);
  // Slicer reads no position from a TIFF, not even ours, and seldom a voxel size, so only the indices can be trusted.
  if (const auto & drawnOn = companion.drawnOn;
      drawnOn && drawnOn->size == whole.hi && (!StatesPosition(image) || StartsAtZero(companion.geometry, *drawnOn)))
  {
    return Scaling(drawnOn->oversampling, drawnOn->offset);
  }
  if (const auto map = ByParts(image, companion))
  {
    return map;
  }
  const bool sameSize = companion.shape.size == whole.hi;
  const bool sameUnits = (image.shape.voxelSize[0] > 0) == (companion.shape.voxelSize[0] > 0);
  const bool both = StatesPosition(image) && StatesPosition(companion) && (sameUnits || !sameSize);
  const bool flatOnStack = whole.hi[2] > 1 && AxesOf(companion) == 2;
  if (IsRecalibrated(image, companion) || (!companion.zeroIsEmpty && flatOnStack) ||
      (!sameSize && !both && !IsMoved(companion) && !companion.zeroIsEmpty))
  {
    return BySizes(image, companion);
  }
  const auto map = BestByPosition(image, companion);
  if (sameSize && !both)
  {
    // One side's position is a default, so it counts only if the other is exactly the same box, flipped or turned.
    return map && IsMoved(companion) && map->OnGrid(whole.hi) && map->Around(whole) == whole ? map : IndexMap();
  }
  if (!map && (both || companion.zeroIsEmpty))
  {
    throw Error(Text(companion.shape.name,
                     " lies wholly outside ",
                     image.shape.name,
                     ", or on a very different grid: it ",
                     DescribePlace(companion)),
                Text(", and the image ", DescribePlace(image), ". Was it made for another image?"),
                sameSize ? " If they do match voxel by voxel, save it with the image's origin and directions." : "");
  }
  return map ? map : BySizes(image, companion);
}
} // namespace stackseg
