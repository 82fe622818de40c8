#include "Bindings.h"

#include "stackseg/AtomicFile.h"
#include "stackseg/Document.h"
#include "stackseg/SharedOptions.h"

#include <pybind11/stl/filesystem.h>

namespace stackseg::python
{
namespace
{
/** The fields of an _images.Image. */
py::tuple
ReadWhole(ImageReader & reader, const py::object & allocate)
{
  const ImageInfo &  info = reader.Info();
  const ImageShape & shape = info.shape;
  const py::object   array =
    allocate(py::make_tuple(shape.size[2], shape.size[1], shape.size[0], shape.channels), NameOf(shape.type));
  const PixelBuffer pixels = ToBuffer(array);
  const Progress    interruption = ToProgress(Py_None);
  Released([&] {
    for (const Box & piece : SplitInStorageOrder(pixels.box, 16 * MiB))
    {
      reader.Read({ pixels.At(0, piece.lo[1], piece.lo[2]), pixels.type, pixels.channels, piece });
      interruption(0);
    }
  });
  return py::make_tuple(array,
                        shape.voxelSize,
                        FromGeometry(info.geometry),
                        info.channelValues,
                        FromSegments(info.segments),
                        info.objects,
                        FromConventions(info.conventions));
}

py::tuple
ReadImage(const std::filesystem::path & path, const py::object & allocate)
{
  ImageReader reader(path);
  return ReadWhole(reader, allocate);
}

py::tuple
ReadLabels(const std::filesystem::path & path,
           const std::filesystem::path & image,
           const py::dict &              given,
           const py::object &            allocate)
{
  LabelRules  rules;
  OptionTable table;
  AddLabelOptions(table, rules);
  SetOptions(table, given);
  const InputSet inputs({ image, {}, FolderMode::Stack, {}, path });
  const auto     labels = inputs.OpenLabels(inputs.Pair(path), 0, inputs.OpenImage(0)->Info(), rules);
  return ReadWhole(*labels, allocate);
}

void
WriteImage(const std::filesystem::path & path, const py::object & source, bool overwrite, bool compress)
{
  const auto        reader = Open(source);
  const ImageInfo & info = reader->Info();
  const Progress    interruption = ToProgress(Py_None);

  const py::gil_scoped_release release;
  ImageWriter                  writer(path, info, { overwrite, compress });
  for (const Box & piece : SplitInStorageOrder(Box::OfSize(info.shape.size), 16 * MiB))
  {
    writer.Write(reader->Fetch(piece), piece);
    interruption(0);
  }
  writer.Commit();
}
} // namespace

void
BindFiles(py::module_ & core)
{
  core.def("file_of", FileOf);
  core.def("read_image", ReadImage);
  core.def("read_labels", ReadLabels);
  core.def("write_image", WriteImage);
  core.def("write_document", [](const std::filesystem::path & path, const std::string & bytes, bool overwrite) {
    AtomicFile file(path, overwrite);
    WriteBytes(file, bytes);
  });
}
} // namespace stackseg::python
