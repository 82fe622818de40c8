#ifndef stackseg_Bindings_h
#define stackseg_Bindings_h

#include "stackseg/Error.h"
#include "stackseg/ImageReader.h"
#include "stackseg/Labels.h"
#include "stackseg/Segmenter.h"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

/** The private module stackseg._core; _core.pyi describes it. Python's sizes and boxes run z, y, x. */
namespace stackseg::python
{
namespace py = pybind11;

inline std::string
SpellAsFlag(const OptionMention & option)
{
  return Text("--", option.name, option.value.empty() ? "" : " ", option.value);
}

/** _images.Segment */
using PlainSegments = std::vector<std::tuple<std::int64_t, std::string, std::optional<Triple>>>;

std::vector<Segment>
ToSegments(const PlainSegments & plain);

py::list
FromSegments(const std::vector<Segment> & segments);

/** From three slices. */
Box
ToBox(const py::handle & slices);

py::tuple
FromBox(const Box & box);

/** From an _images.Shape. */
ImageShape
ToShape(const py::handle & shape);

/** Views a dense (z, y, x, channel) array whose first voxel lies at `corner`. None gives a buffer without data. */
PixelBuffer
ToBuffer(const py::handle & array, const Vec3 & corner = {});

/** Reads an _images.Source, which must outlive the reader. None gives null. Neither needs the GIL. */
std::unique_ptr<ImageReader>
Open(const py::handle & source);

/** Lets Ctrl-C through, and calls `callback` unless it is None. The result needs no GIL, and doesn't own `callback`. */
Progress
ToProgress(const py::handle & callback);

/** The keyword arguments that a user gave. Those that are absent or None leave the engine's defaults. */
class Options
{
public:
  explicit Options(const py::dict & options)
    : m_Left(options.attr("copy")())
  {}

  template <typename T>
  bool
  Take(const char * name, T & target)
  {
    const py::object value = m_Left.attr("pop")(name, py::none());
    try
    {
      target = value.is_none() ? target : value.cast<T>();
    }
    catch (const py::cast_error &)
    {
      throw py::type_error(Text(name, " can't be ", std::string(py::repr(value)), "."));
    }
    return !value.is_none();
  }

  /** Sets an enum, or an optional one, from its names in order. */
  template <typename TEnum, typename TTarget>
  void
  TakeChoice(const char * name, const std::vector<std::string> & names, TTarget & target)
  {
    if (const int position = TakePosition(name, names); position >= 0)
    {
      target = static_cast<TEnum>(position);
    }
  }

  /** Takes the option if it is this word. */
  bool
  TakeWord(const char * name, const char * word);

  /** "foreground" and "unlabelled" */
  LabelRules
  TakeLabelRules();

  /** "threads" and "memory" */
  Resources
  TakeResources();

  /** Throws for an option that nothing took. */
  void
  Finish() const;

private:
  int
  TakePosition(const char * name, const std::vector<std::string> & names);

  py::dict m_Left;
};

/** Runs `work` without the GIL. */
template <typename TWork>
auto
Released(const TWork & work)
{
  const py::gil_scoped_release release;
  return work();
}

// clang-format off
void BindCascade(py::module_ & core);
void BindClustering(py::module_ & core);
void BindEvaluation(py::module_ & core);
void BindFiles(py::module_ & core);
void BindLDNN(py::module_ & core);
// clang-format on
} // namespace stackseg::python

#endif
