// Python's arrays as the engine's pixels.
#include "Bindings.h"

#include "Formats.h"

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
class Puller
{
public:
  explicit Puller(const py::handle & source)
    : m_Source(source)
  {}
  Puller(const Puller &) = delete;
  Puller &
  operator=(const Puller &) = delete;

  ~Puller()
  {
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_XDECREF(m_Array.release().ptr());
    PyGILState_Release(state);
  }

  PixelBuffer
  Pull(const Box & box)
  {
    if (!m_Pixels.data || !m_Pixels.box.Contains(box))
    {
      const py::gil_scoped_acquire gil;
      m_Pixels = {};
      m_Array = py::none();
      const py::tuple answer = m_Source.attr("fetch")(FromBox(box));
      m_Array = answer[0];
      const PixelBuffer pixels = ToBuffer(m_Array, ToBox(answer[1]).lo);
      const ImageShape  shape = ToShape(m_Source.attr("shape"));
      if (pixels.type != shape.type || pixels.channels != shape.channels)
      {
        throw Error(shape.name, " gave pixels of another type than it states.");
      }
      m_Pixels = BufferSource(shape, pixels).Fetch(box);
    }
    return m_Pixels;
  }

private:
  py::handle  m_Source;
  py::object  m_Array;
  PixelBuffer m_Pixels;
};

class SourceDecoder : public Decoder
{
public:
  explicit SourceDecoder(const py::handle & source)
    : m_Puller(source)
  {
    const py::gil_scoped_acquire gil;
    info.shape = ToShape(source.attr("shape"));
    RequireWithinLimits(info.shape);
  }

  void
  Read(const PixelBuffer & rows) override
  {
    CopyPixels(m_Puller.Pull(rows.box), rows, rows.box);
  }

private:
  Puller m_Puller;
};

/** Fetches without a copy. Only resampling goes through the decoder. */
class SourceReader : public ImageReader
{
public:
  explicit SourceReader(const py::handle & source)
    : ImageReader([source] { return std::make_unique<SourceDecoder>(source); })
    , m_Puller(source)
  {}

  PixelBuffer
  Fetch(const Box & box) override
  {
    return m_Puller.Pull(box);
  }

private:
  Puller m_Puller;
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

std::unique_ptr<ImageReader>
Open(const py::handle & source)
{
  return source.is_none() ? nullptr : std::make_unique<SourceReader>(source);
}
} // namespace stackseg::python
