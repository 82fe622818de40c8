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
/** The first section, and the one after the last. */
using Unit = std::pair<Index, Index>;

struct BlockOptions
{
  explicit BlockOptions(const py::dict & keywords = {})
  {
    settings.canResample = false;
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

Box
BoxOf(const Unit & unit, const ImageShape & shape)
{
  return Box::OfSize(shape.size).With(2, unit.first, unit.second);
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
Plan(const Predictor & model, const py::object & source, const py::list & blocks, const py::dict & keywords)
{
  const auto prediction = model.Open({ Open(source), nullptr, nullptr }, BlockOptions(keywords).settings);
  py::list   plans;
  for (const py::handle slices : blocks)
  {
    const Box         block = ToBox(slices);
    std::vector<Unit> units;
    for (const Box & unit : prediction->UnitsToMeasure(block))
    {
      units.emplace_back(unit.lo[2], unit.hi[2]);
    }
    plans.append(py::make_tuple(FromBox(prediction->InputBox(block)), units));
  }
  return plans;
}

py::list
BoxesToMeasure(const Predictor & model, const py::object & shape, const Unit & unit)
{
  py::list boxes;
  for (const Box & box : model.BoxesToMeasure(ToShape(shape), BoxOf(unit, ToShape(shape))))
  {
    boxes.append(FromBox(box));
  }
  return boxes;
}

Prediction::Measurement
Measure(const Predictor & model, const py::object & source, const Unit & unit)
{
  const auto image = Open(source);
  return Released([&] { return model.Measure(image, BoxOf(unit, image->Shape())); });
}

/** Returns the notes. */
py::list
PredictBlock(const Predictor &                               model,
             const py::object &                              source,
             const py::object &                              slices,
             const std::map<Unit, Prediction::Measurement> & measured,
             const std::string &                             output,
             const py::object &                              array,
             const py::dict &                                keywords)
{
  const BlockOptions    options(keywords);
  const PredictionInput input{ Open(source), nullptr, nullptr };
  const Box             block = ToBox(slices);
  const PixelBuffer     pixels = ToBuffer(array, block.lo);
  const Progress        interruption = ToProgress(Py_None);
  py::list              notes;
  const Notifier        notifier(CollectNotes(notes));
  Released([&] {
    const auto prediction = model.Open(input, options.settings, notifier);
    for (const auto & [unit, numbers] : measured)
    {
      prediction->Remember(BoxOf(unit, input.Info().shape), numbers);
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
