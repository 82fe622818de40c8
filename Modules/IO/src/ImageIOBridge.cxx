// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ImageIOBridge.h"

namespace stackseg
{
namespace
{
ScalarType
TypeOf(const itk::ImageIOBase & io)
{
  using Type = itk::IOComponentEnum;
  switch (io.GetComponentType())
  {
    case Type::UCHAR:
      return ScalarType::UInt8;
    case Type::CHAR:
      return ScalarType::Int8;
    case Type::USHORT:
      return ScalarType::UInt16;
    case Type::SHORT:
      return ScalarType::Int16;
    case Type::UINT:
      return ScalarType::UInt32;
    case Type::INT:
      return ScalarType::Int32;
    case Type::ULONG:
      return ScalarTypeOf<unsigned long>();
    case Type::LONG:
      return ScalarTypeOf<long>();
    case Type::ULONGLONG:
      return ScalarType::UInt64;
    case Type::LONGLONG:
      return ScalarType::Int64;
    case Type::FLOAT:
      return ScalarType::Float32;
    case Type::DOUBLE:
      return ScalarType::Float64;
    default:
      throw Error(io.GetFileName(), " has a pixel type that is not supported.");
  }
}
} // namespace

ImageInfo
InfoOf(const itk::ImageIOBase & io)
{
  const auto bounded = [](std::size_t count) { return static_cast<int>(std::min<std::size_t>(count, INT32_MAX)); };
  ImageInfo  info;
  info.shape = { { 1, 1, 1 }, bounded(io.GetNumberOfComponents()), TypeOf(io), {}, io.GetFileName() };
  for (unsigned int axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
  {
    if (axis < 3)
    {
      info.shape.size[axis] = bounded(io.GetDimensions(axis));
      info.geometry.spacing[axis] = io.GetSpacing(axis);
      info.geometry.origin[axis] = io.GetOrigin(axis);
      std::vector<double> direction = io.GetDirection(axis);
      direction.resize(3);
      std::copy(direction.begin(), direction.end(), info.geometry.direction[axis].begin());
    }
    else if (io.GetDimensions(axis) != 1)
    {
      throw Error(io.GetFileName(), " has more axes than x, y and z. Save each time point as a file.");
    }
  }
  RequireWithinLimits(info.shape);
  Triple voxelSize = VoxelSizeOfMillimetres(info.geometry.spacing);
  voxelSize[2] = info.shape.size[2] == 1 && IsBareOne(info.geometry.spacing[2]) ? 0 : voxelSize[2];
  info.geometry.spacing = { 1, 1, 1 };
  info.SetVoxelSize(voxelSize);
  info.conventions.statesPosition = true;
  return info;
}

void
DescribeTo(const ImageInfo & info, itk::ImageIOBase & io)
{
  const Geometry geometry = InMillimetres(info);
  const int      axes = AxesOf(info);
  io.SetNumberOfDimensions(axes);
  for (int axis = 0; axis < axes; ++axis)
  {
    io.SetDimensions(axis, info.shape.size[axis]);
    io.SetSpacing(axis, geometry.spacing[axis]);
    io.SetOrigin(axis, geometry.origin[axis]);
    io.SetDirection(axis, std::vector(geometry.direction[axis].begin(), geometry.direction[axis].begin() + axes));
  }
  VisitType(info.shape.type, [&io](auto zero) {
    // ITK 5 has no entry for signed char.
    using T = std::conditional_t<std::is_same_v<decltype(zero), std::int8_t>, char, decltype(zero)>;
    io.SetComponentType(itk::ImageIOBase::MapPixelType<T>::CType);
  });
  const bool rgb = info.shape.channels == 3 && info.shape.type == ScalarType::UInt8 && info.channelValues.empty();
  io.SetPixelType(rgb                       ? itk::IOPixelEnum::RGB
                  : info.shape.channels > 1 ? itk::IOPixelEnum::VECTOR
                                            : itk::IOPixelEnum::SCALAR);
  io.SetNumberOfComponents(info.shape.channels);
}

Box
BoxOf(const itk::ImageIORegion & region)
{
  Box box = Box::OfSize({ 1, 1, 1 });
  for (unsigned int axis = 0; axis < std::min(region.GetImageDimension(), 3U); ++axis)
  {
    box.lo[axis] = region.GetIndex(axis);
    box.hi[axis] = box.lo[axis] + static_cast<Index>(region.GetSize(axis));
  }
  return box;
}
} // namespace stackseg
