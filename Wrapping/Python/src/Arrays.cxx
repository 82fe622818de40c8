// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Python's arrays as the engine's pixels.
#include "Bindings.h"

#include "stackseg/SourceReader.h"

#include <cmath>

namespace stackseg::python
{
namespace
{
ScalarType
ToType(const py::handle & dtype)
{
  const auto name = dtype.attr("name").cast<std::string>();
  for (int i = 0; i <= static_cast<int>(ScalarType::Float64); ++i)
  {
    if (name == NameOf(static_cast<ScalarType>(i)))
    {
      return static_cast<ScalarType>(i);
    }
  }
  throw py::type_error("pixels can't be " + name);
}

/** Asks Python for boxes, and keeps its last answer, which for a dense array is all of it. */
class ArraySource : public PixelSource
{
public:
  ArraySource(const py::handle & source, ImageShape shape)
    : m_Source(source)
    , m_Shape(std::move(shape))
  {}
  ArraySource(const ArraySource &) = delete;
  ArraySource &
  operator=(const ArraySource &) = delete;

  ~ArraySource() override
  {
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_XDECREF(m_Array.release().ptr());
    PyGILState_Release(state);
  }

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    if (!m_Pixels.data || !m_Pixels.box.Contains(box))
    {
      const py::gil_scoped_acquire gil;
      m_Pixels = {};
      m_Array = py::none();
      const py::tuple answer = m_Source.attr("fetch")(FromBox(box));
      m_Array = answer[0];
      const PixelBuffer pixels = ToBuffer(m_Array, ToBox(answer[1]).lo);
      if (pixels.type != m_Shape.type || pixels.channels != m_Shape.channels)
      {
        throw Error(m_Shape.name, " gave pixels of another type than it states.");
      }
      m_Pixels = BufferSource(m_Shape, pixels).Fetch(box);
    }
    return m_Pixels;
  }

private:
  py::handle  m_Source;
  ImageShape  m_Shape;
  py::object  m_Array;
  PixelBuffer m_Pixels;
};
} // namespace

Box
ToBox(const py::handle & slices)
{
  Box box;
  for (int axis = 0; axis < 3; ++axis)
  {
    const py::object slice = slices[py::int_(2 - axis)];
    box = box.With(axis, slice.attr("start").cast<Index>(), slice.attr("stop").cast<Index>());
  }
  return box;
}

py::tuple
FromBox(const Box & box)
{
  const auto along = [&box](int axis) { return py::slice(box.lo[axis], box.hi[axis], 1); };
  return py::make_tuple(along(2), along(1), along(0));
}

ImageShape
ToShape(const py::handle & shape)
{
  const auto size = shape.attr("size").cast<Vec3>();
  return { { size[2], size[1], size[0] },
           shape.attr("channels").cast<int>(),
           ToType(shape.attr("dtype")),
           shape.attr("voxel_size").cast<Triple>(),
           shape.attr("name").cast<std::string>() };
}

PixelBuffer
ToBuffer(const py::handle & array, const Vec3 & corner)
{
  if (array.is_none())
  {
    return {};
  }
  const py::buffer_info view = array.cast<py::buffer>().request();
  if (view.ndim != 4 || PyBuffer_IsContiguous(view.view(), 'C') == 0)
  {
    throw py::type_error("the engine takes dense arrays of four axes.");
  }
  const Vec3 end{ corner[0] + view.shape[2], corner[1] + view.shape[1], corner[2] + view.shape[0] };
  return { view.ptr, ToType(array.attr("dtype")), static_cast<int>(view.shape[3]), { corner, end } };
}

MemoryImage
ToImage(const py::handle & source)
{
  MemoryImage image;
  if (source.is_none())
  {
    return image;
  }
  ImageInfo & info = image.info;
  info.shape = ToShape(source.attr("shape"));
  info.channelValues = source.attr("classes").cast<std::vector<std::int64_t>>();
  info.objects = source.attr("objects").cast<std::string>();
  info.segments = ToSegments(source.attr("segments"));
  const py::object place = source.attr("geometry");
  info.geometry = place.is_none() ? Geometry() : ToGeometry(place);
  info.conventions = ToConventions(source.attr("conventions"));
  const Geometry given = info.geometry;
  info.SetVoxelSize(info.shape.voxelSize);
  if (!place.is_none() && !info.conventions.itkGeometry &&
      std::abs(info.geometry.spacing[0] / given.spacing[0] - 1) > 1e-6)
  {
    info.conventions.itkGeometry = given; // The user has overridden its voxel size, but not that of its labels.
  }
  image.open = [source, shape = info.shape] { return std::make_shared<ArraySource>(source, shape); };
  image.inMemory = source.attr("resident").cast<bool>();
  return image;
}

std::shared_ptr<ImageReader>
Open(const py::handle & source)
{
  const MemoryImage image = ToImage(source);
  return image.open ? std::make_shared<SourceReader>(image.info, image.open(), image.inMemory) : nullptr;
}

std::vector<Segment>
ToSegments(const py::handle & plain)
{
  std::vector<Segment> segments;
  for (const py::handle segment : plain)
  {
    const auto [value, name, colour] = segment.cast<std::tuple<std::int64_t, std::string, std::optional<Triple>>>();
    segments.push_back({ value, name, colour });
  }
  return segments;
}

py::list
FromSegments(const std::vector<Segment> & segments)
{
  py::list plain;
  for (const Segment & segment : segments)
  {
    plain.append(py::make_tuple(segment.value, FromText(segment.name), segment.colour));
  }
  return plain;
}

py::tuple
FromOutput(const ImageInfo & info)
{
  const ImageShape & shape = info.shape;
  return py::make_tuple(py::make_tuple(shape.size[2], shape.size[1], shape.size[0], shape.channels),
                        NameOf(shape.type),
                        info.part ? info.part->offset : Vec3{},
                        info.channelValues,
                        FromSegments(info.segments),
                        info.objects);
}
} // namespace stackseg::python
