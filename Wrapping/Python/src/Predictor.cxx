// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Models, and what it takes to predict in blocks that know nothing of each other.
#include "Bindings.h"

#include "stackseg/PaintedClasses.h"
#include "stackseg/Predictor.h"
#include "stackseg/SharedOptions.h"

#include <pybind11/stl/filesystem.h>

namespace stackseg::python
{
namespace
{
using Unit = Prediction::Unit;

struct BlockOptions
{
  explicit BlockOptions(const py::dict & keywords = {})
  {
    AddMapTypeOption(table, settings);
    AddPredictionOptions(table, settings);
    AddResourceOptions(table, resources);
    SetOptions(table, keywords);
  }

  PredictionSettings settings;
  Resources          resources;
  OptionTable        table;
};

const Cascade &
CascadeOf(const Predictor & model)
{
  if (!model.AsCascade())
  {
    throw Error("a cluster fit has no classes.");
  }
  return *model.AsCascade();
}

/** From an image's _images.Source and its mask's, or None. They must outlive the result. */
PredictionInput
OpenInput(const py::tuple & sources)
{
  return { Open(sources[0]), nullptr, Open(sources[1]) };
}

py::tuple
DescribeOutput(const Predictor & model, const std::string & name, const py::object & shape, const py::dict & keywords)
{
  ImageInfo info;
  info.shape = ToShape(shape);
  return FromOutput(model.DescribeOutput(name, info, info.shape.size, BlockOptions(keywords).settings.mapType));
}

void
RequireSuits(const Predictor & model, const py::object & source, const py::dict & keywords)
{
  const BlockOptions    options(keywords);
  const PredictionInput input{ Open(source), nullptr, nullptr };
  Released([&] { model.RequireSuits(input, options.settings); });
}

/** For each block, the box that it reads and the units that must be measured for it. */
py::list
Plan(const Predictor & model, const py::tuple & sources, const py::list & blocks, const py::dict & keywords)
{
  const auto prediction = model.Open(OpenInput(sources), BlockOptions(keywords).settings);
  py::list   plans;
  for (const py::handle slices : blocks)
  {
    const Box block = ToBox(slices);
    plans.append(py::make_tuple(FromBox(prediction->InputBox(block)), prediction->UnitsToMeasure(block)));
  }
  return plans;
}

py::list
BoxesToMeasure(const Predictor & model, const py::tuple & sources, const Unit & unit, const py::dict & keywords)
{
  py::list boxes;
  for (const Box & box : model.Open(OpenInput(sources), BlockOptions(keywords).settings)->BoxesToMeasure(unit))
  {
    boxes.append(FromBox(box));
  }
  return boxes;
}

std::vector<Prediction::Measurement>
Measure(const Predictor & model, const py::tuple & sources, const std::vector<Unit> & units, const py::dict & keywords)
{
  const auto                           prediction = model.Open(OpenInput(sources), BlockOptions(keywords).settings);
  std::vector<Prediction::Measurement> measured(units.size());
  Released([&] {
    std::transform(
      units.begin(), units.end(), measured.begin(), [&](auto & unit) { return prediction->Measure(unit); });
  });
  return measured;
}

/** Returns the notes. */
py::list
PredictBlock(const Predictor &                               model,
             const py::tuple &                               sources,
             const py::object &                              slices,
             const std::map<Unit, Prediction::Measurement> & measured,
             const std::string &                             output,
             const py::object &                              array,
             const py::dict &                                keywords)
{
  const BlockOptions    options(keywords);
  const PredictionInput input = OpenInput(sources);
  const Box             block = ToBox(slices);
  const PixelBuffer     pixels = ToBuffer(array, block.lo);
  const Progress        interruption = ToProgress(Py_None);
  py::list              notes;
  const Notifier        notifier(CollectNotes(notes));
  Released([&] {
    const auto prediction = model.Open(input, options.settings, notifier);
    for (const auto & [unit, numbers] : measured)
    {
      prediction->Remember(unit, numbers);
    }
    prediction->Run(block, { { output, pixels.type, pixels, {} } }, { options.resources }, interruption);
  });
  return notes;
}
} // namespace

void
BindPredictor(py::module_ & core)
{
  core.def("block_options", [] { return FromTable(BlockOptions().table); });
  py::class_<Predictor, std::shared_ptr<Predictor>>(core, "Predictor", py::module_local())
    .def_static("decode", Predictor::Decode)
    .def_static("load", Predictor::Load)
    .def_static("outputs_of", Predictor::OutputsOf)
    .def("kind", &Predictor::Kind)
    .def("channels", &Predictor::Channels)
    .def("classes", [](const Predictor & model) { return FromSegments(NamedClassesOf(CascadeOf(model))); })
    .def("background", [](const Predictor & model) { return BackgroundOf(CascadeOf(model)); })
    .def("join_classes",
         [](const Predictor & model, const py::object & painted) {
           return FromSegments(JoinClasses(ToSegments(painted), CascadeOf(model)));
         })
    .def("encode", [](const Predictor & model) { return py::bytes(model.Encode()); })
    .def("describe", &Predictor::Summary)
    .def("require_output", &Predictor::RequireOutput)
    .def("describe_output", DescribeOutput)
    .def("require_suits", RequireSuits)
    .def("plan", Plan)
    .def("boxes_to_measure", BoxesToMeasure)
    .def("measure", Measure)
    .def("predict_block", PredictBlock);
}
} // namespace stackseg::python
