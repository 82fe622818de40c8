// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Bindings_h
#define stackseg_Bindings_h

#include "stackseg/MemoryStorage.h"
#include "stackseg/OptionTable.h"
#include "stackseg/Parallel.h"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

/** The private module stackseg._core; _core.pyi describes it. Python's sizes and boxes run z, y, x. */
namespace stackseg::python
{
namespace py = pybind11;

/** A file's names need not be UTF-8. */
py::str
FromText(const std::string & text);

/** As the fields of _images.Segment. */
Geometry
ToGeometry(const py::handle & fields);

py::tuple
FromGeometry(const Geometry & geometry);

Conventions
ToConventions(const py::handle & given);

py::dict
FromConventions(const Conventions & conventions);

py::list
FromSegments(const std::vector<Segment> & segments);

std::vector<Segment>
ToSegments(const py::handle & plain);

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

/** From an _images.Source, which must outlive the result and its readers. Those need no GIL. None gives no image. */
MemoryImage
ToImage(const py::handle & source);

/** Reads ToImage(source). None gives null. */
std::shared_ptr<ImageReader>
Open(const py::handle & source);

/** The fields of an _images.Output. */
py::tuple
FromOutput(const ImageInfo & info);

/** Lets Ctrl-C through, and calls `callback` unless it is None. The result needs no GIL, and doesn't own `callback`. */
Progress
ToProgress(const py::handle & callback);

/** `min_size`, kind="mask", resample=True */
std::string
SpellAsKeyword(const OptionMention & option);

/** The parts of a _messages.Message. */
py::list
FromMessage(const Message & message);

/** Appends the fields of a _messages.Note to `heard`, which it doesn't own. The result needs no GIL. */
std::function<void(const Note &)>
CollectNotes(const py::handle & heard);

/** Sets and validates options from keyword arguments. None leaves the default. */
void
SetOptions(OptionTable & table, const py::dict & keywords);

/** For each row that Python offers, the fields of an _options.Row. */
py::list
FromTable(const OptionTable & table);

/** Runs `work` without the GIL. */
template <typename TWork>
auto
Released(const TWork & work)
{
  const py::gil_scoped_release release;
  return work();
}

// clang-format off
void BindFeatures(py::module_ & core);
void BindFiles(py::module_ & core);
void BindJobs(py::module_ & core);
void BindLDNN(py::module_ & core);
void BindPredictor(py::module_ & core);
// clang-format on
} // namespace stackseg::python

#endif
