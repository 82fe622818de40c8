// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ImageInfo.h"

namespace stackseg
{
Triple
Geometry::PositionOf(const Vec3 & voxel) const
{
  Triple position = origin;
  for (int axis = 0; axis < 3; ++axis)
  {
    for (int i = 0; i < 3; ++i)
    {
      position[i] += voxel[axis] * spacing[axis] * direction[axis][i];
    }
  }
  return position;
}

ImageInfo
ImageInfo::Like(ScalarType type, int channels) const
{
  return {
    { shape.size, channels, type, shape.voxelSize, shape.name }, geometry, {}, {}, part, {}, false, conventions
  };
}

ImageInfo
ImageInfo::Cut(const Box & box) const
{
  ImageInfo cut = *this;
  if (box == Box::OfSize(shape.size))
  {
    return cut;
  }
  cut.shape.size = box.Size();
  const bool placeless =
    !conventions.statesPosition && geometry.origin == Triple{} && geometry.direction == Geometry().direction;
  cut.conventions.positionIsRelative = conventions.positionIsRelative || placeless;
  cut.geometry.origin = geometry.PositionOf(box.lo);
  if (cut.conventions.itkGeometry)
  {
    cut.conventions.itkGeometry->origin = cut.conventions.itkGeometry->PositionOf(box.lo);
  }
  cut.conventions.dataBarRows = std::clamp<Index>(box.hi[1] - shape.size[1] + conventions.dataBarRows, 0, box.Size(1));
  cut.part = part.value_or(Part{ {}, shape.size });
  for (int axis = 0; axis < 3; ++axis)
  {
    cut.part->offset[axis] += box.lo[axis];
  }
  return cut;
}

Box
RelativeTo(Box box, const Vec3 & corner)
{
  for (int axis = 0; axis < 3; ++axis)
  {
    box.lo[axis] -= corner[axis];
    box.hi[axis] -= corner[axis];
  }
  return box;
}

void
ImageInfo::SetVoxelSize(const Triple & size)
{
  for (int axis = 0; axis < 3; ++axis)
  {
    if (size[axis] > 1e-9 && size[axis] < 1e18)
    {
      shape.voxelSize[axis] = size[axis];
      geometry.spacing[axis] = size[axis] / geometry.unit;
    }
  }
}

void
ImageInfo::OverrideVoxelSize(const Triple & size)
{
  if (size != Triple{})
  {
    conventions.itkGeometry = conventions.itkGeometry.value_or(geometry);
    conventions.statesUnit = true;
    SetVoxelSize(size);
  }
}
} // namespace stackseg
