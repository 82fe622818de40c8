// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Bindings.h"

#include "stackseg/AtomicFile.h"
#include "stackseg/Document.h"
#include "stackseg/SharedOptions.h"

#include <pybind11/stl/filesystem.h>

namespace stackseg::python
{
namespace
{
/** The array's shape and type, and then the other fields of an _images.Image. */
py::tuple
DescribeFile(const ImageReader & reader)
{
  const ImageInfo &  info = reader.Info();
  const ImageShape & shape = info.shape;
  return py::make_tuple(py::make_tuple(shape.size[2], shape.size[1], shape.size[0], shape.channels),
                        NameOf(shape.type),
                        shape.voxelSize,
                        FromGeometry(info.geometry),
                        info.channelValues,
                        FromSegments(info.segments),
                        info.objects,
                        FromConventions(info.conventions));
}

/** Fills an array with the box that starts at `corner`, which runs x, y, z. */
void
ReadInto(ImageReader & reader, const py::object & array, const Vec3 & corner)
{
  const PixelBuffer pixels = ToBuffer(array, corner);
  const Progress    interruption = ToProgress(Py_None);
  Released([&] {
    for (const Box & piece : SplitInStorageOrder(pixels.box, 16 * MiB))
    {
      reader.Read({ pixels.At(piece.lo[0], piece.lo[1], piece.lo[2]), pixels.type, pixels.channels, piece });
      interruption(0);
    }
  });
}

LabelRules
ToRules(const py::dict & given)
{
  LabelRules  rules;
  OptionTable table;
  AddLabelOptions(table, rules);
  SetOptions(table, given);
  return rules;
}

std::unique_ptr<ImageReader>
OpenLabels(const std::filesystem::path & path, const std::filesystem::path & image, const py::dict & given)
{
  const InputSet inputs({ image, {}, FolderMode::Stack, {}, path });
  return inputs.OpenLabels(inputs.Pair(path), 0, inputs.OpenImage(0)->Info(), ToRules(given));
}

/** On the grid of an image in memory. */
std::unique_ptr<ImageReader>
OpenLabelsOn(const std::filesystem::path & path, const py::object & source, const py::dict & given)
{
  const ImageInfo    image = Open(source)->Info();
  const LabelRules   rules = ToRules(given);
  const StoredLabels file{ path.string(),
                           { [path] { return std::make_unique<ImageReader>(path, ReadOptions{ Content::Labels }); } } };
  return Released([&] { return LabelSet({ { file } }, rules, {}).Open(0, image); });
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
  py::class_<ImageReader>(core, "Reader", py::module_local()).def("describe", DescribeFile).def("read_into", ReadInto);
  core.attr("no_label") = NoLabel;
  core.def("open_image", [](const std::filesystem::path & path) { return std::make_unique<ImageReader>(path); });
  core.def("open_labels", OpenLabels);
  core.def("open_labels_on", OpenLabelsOn);
  core.def("write_image", WriteImage);
  core.def("write_document", [](const std::filesystem::path & path, const std::string & bytes, bool overwrite) {
    AtomicFile file(path, overwrite);
    WriteBytes(file, bytes);
  });
}
} // namespace stackseg::python
