// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TestVolumes_h
#define stackseg_TestVolumes_h

#include "TestPlanes.h"
#include "stackseg/Pixels.h"

#include "itkImage.h"

#include <set>

namespace stackseg::testing
{
using Volume = itk::Image<float, 3>;
using Labels = itk::Image<std::uint32_t, 3>;

inline Volume::Pointer
Drawn(const Vec3 & size, const std::function<double(Index, Index, Index)> & value)
{
  Volume::RegionType region;
  for (int axis = 0; axis < 3; ++axis)
  {
    region.SetIndex(axis, 3 - 4 * axis);
    region.SetSize(axis, size[axis]);
  }
  const auto volume = Volume::New();
  volume->SetRegions(region);
  volume->Allocate();
  float * voxel = volume->GetBufferPointer();
  ForEachVoxel(Box::OfSize(size), [&](Index x, Index y, Index z) { *voxel++ = static_cast<float>(value(x, y, z)); });
  return volume;
}

template <typename TFilter>
std::vector<std::uint32_t>
Ids(const TFilter & filter)
{
  filter->Update();
  const auto & pixels = *filter->GetOutput()->GetPixelContainer();
  return { filter->GetOutput()->GetBufferPointer(), filter->GetOutput()->GetBufferPointer() + pixels.Size() };
}

inline std::size_t
CountOf(const std::vector<std::uint32_t> & ids)
{
  return std::set(ids.begin(), ids.end()).size();
}

/** Whether a voxel lies in an ellipsoid whose axes are the image's. */
inline bool
InEllipsoid(const Vec3 & voxel, const std::array<double, 3> & centre, const std::array<double, 3> & radii)
{
  const auto along = [&](int axis) { return (static_cast<double>(voxel[axis]) - centre[axis]) / radii[axis]; };
  return std::hypot(along(0), along(1), along(2)) < 1;
}

inline bool
InBall(const Vec3 & voxel, const std::array<double, 3> & centre, double radius)
{
  return InEllipsoid(voxel, centre, { radius, radius, radius });
}

/** Pixels in memory, for the engines. */
template <typename TPixel>
struct Voxels
{
  Voxels(const Vec3 &                                size,
         const std::function<TPixel(const Vec3 &)> & value,
         const std::array<double, 3> &               voxelSize = {})
    : shape{ size, 1, ScalarTypeOf<TPixel>(), voxelSize }
  {
    ForEachVoxel(Box::OfSize(size), [&](Index x, Index y, Index z) { values.push_back(value({ x, y, z })); });
  }

  BufferSource
  Source()
  {
    return { shape, { values.data(), shape.type, 1, Box::OfSize(shape.size) } };
  }

  /** 0 outside. */
  TPixel
  At(const Vec3 & voxel) const
  {
    const bool isInside = Box::OfSize(shape.size).Contains({ voxel, { voxel[0] + 1, voxel[1] + 1, voxel[2] + 1 } });
    return isInside ? values[(voxel[2] * shape.size[1] + voxel[1]) * shape.size[0] + voxel[0]] : 0;
  }

  ImageShape          shape;
  std::vector<TPixel> values;
};

template <typename TRuns>
Voxels<std::uint32_t>
Painted(const TRuns & runs)
{
  Voxels<std::uint32_t> ids(runs.Size(), [](const Vec3 &) { return 0; });
  runs.Paint(ids.Source().Fetch({}));
  return ids;
}
} // namespace stackseg::testing

#endif
