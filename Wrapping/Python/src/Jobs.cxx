// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Bindings.h"

#include "stackseg/Job.h"
#include "stackseg/Predictor.h"

#include <pybind11/numpy.h>

namespace stackseg::python
{
namespace
{
/** Numbers as arrays, and text as lists. */
py::dict
FromTables(const MemoryStorage & storage)
{
  py::dict tables;
  for (const auto & [key, columns] : storage.tables)
  {
    const py::dict table;
    for (const auto & [name, column] : columns)
    {
      if (const auto * texts = std::get_if<std::vector<std::string>>(&column))
      {
        py::list list;
        std::for_each(texts->begin(), texts->end(), [&list](const std::string & text) { list.append(FromText(text)); });
        table[py::str(name)] = list;
      }
      else if (const auto * reals = std::get_if<std::vector<double>>(&column))
      {
        table[py::str(name)] = py::array_t<double>(reals->size(), reals->data());
      }
      else
      {
        const auto & wholes = std::get<std::vector<std::int64_t>>(column);
        table[py::str(name)] = py::array_t<std::int64_t>(wholes.size(), wholes.data());
      }
    }
    tables[py::str(key.string())] = table;
  }
  return tables;
}

py::tuple
RunJob(const std::string &                                       name,
       const py::dict &                                          keywords,
       const std::map<std::string, std::vector<py::handle>> &    images,
       const std::map<std::string, std::shared_ptr<Predictor>> & models,
       const py::object &                                        allocate,
       const py::object &                                        callback,
       const py::list &                                          notes)
{
  const auto job = MakeJob(name);
  SetOptions(job->Options(), keywords);

  MemoryStorage storage;
  storage.models.insert(models.begin(), models.end());
  for (const auto & [key, sources] : images)
  {
    std::transform(sources.begin(), sources.end(), std::back_inserter(storage.images[key]), ToImage);
  }
  const py::dict writers; // For the outputs that Python takes piece by piece.
  storage.allocate = [&](const std::filesystem::path & key, std::size_t i, const ImageInfo & info) {
    const py::gil_scoped_acquire gil;
    const py::object             room = allocate(key.string(), i, FromOutput(info));
    if (py::isinstance<py::function>(room))
    {
      writers[py::str(key.string())] = room;
      return PixelBuffer();
    }
    return ToBuffer(room);
  };
  storage.write = [&writers](const std::filesystem::path & key, const PixelBuffer & pixels) {
    const py::gil_scoped_acquire gil;
    const Vec3                   size = pixels.box.Size();
    const py::array              copy(
      py::dtype(NameOf(pixels.type)), std::vector<Index>{ size[2], size[1], size[0], pixels.channels }, pixels.data);
    writers[py::str(key.string())](copy, pixels.box.lo);
  };

  JobHost host;
  host.spelling = SpellAsKeyword;
  host.note = CollectNotes(notes);
  host.progress = [progress = ToProgress(callback)](const JobProgress & done) { progress(done.ofJob); };
  const JobResult result = Released([&] { return job->Run(storage, host); });

  py::dict files;
  for (const auto & [key, bytes] : storage.files)
  {
    files[py::str(key.string())] = py::bytes(bytes);
  }
  return py::make_tuple(result.json, files, FromTables(storage));
}
} // namespace

void
BindJobs(py::module_ & core)
{
  core.def("job_options", [](const std::string & name) { return FromTable(MakeJob(name)->Options()); });
  core.def("run_job", RunJob);
}
} // namespace stackseg::python
