// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Bindings.h"

#include "stackseg/LDNNModel.h"
#include "stackseg/SharedOptions.h"

namespace stackseg::python
{
namespace
{

/** A table is an image of one row, whose channels are its columns. */
py::bytes
TrainOnTable(const py::object & table, const py::object & labels, const py::dict & given)
{
  const PixelBuffer features = ToBuffer(table);
  NetworkOptions    network;
  Resources         resources;
  OptionTable       options; // LDNNClassifier documents them.
  options.Add("groups", network.groups, "");
  options.Add("group-size", network.groupSize, "");
  options.AddEnum<Loss>("loss", network.loss, LossNames(), "");
  options.Add("dropout", network.dropout, "");
  options.Add("epochs", network.epochs, "");
  options.Add("learning-rate", network.learningRate, "");
  options.Add("weight-decay", network.weightDecay, "");
  options.Add("input-noise", network.inputNoise, "");
  options.Add("scale-each-input", network.scaleEachInput, "");
  options.Add("seed", network.seed, "");
  AddResourceOptions(options, resources);
  // A switch can only be turned on.
  network.scaleEachInput = network.scaleEachInput && given["scale_each_input"].is_none();
  SetOptions(options, given);
  network.Validate();

  const Samples  samples{ static_cast<const float *>(features.data),
                          features.box.Count(),
                          features.channels,
                          static_cast<const std::int64_t *>(ToBuffer(labels).data) };
  const Progress progress = ToProgress(Py_None);
  return Released([&] { return LDNNModel::Train(samples, {}, network, resources.threads, progress).Encode(); });
}

void
ClassifyTable(const std::string & bytes, const py::object & table, const py::object & probability, int threads)
{
  const PixelBuffer  features = ToBuffer(table);
  const ClassOutputs outputs{ ToBuffer(probability), {}, {} };
  const Progress     progress = ToProgress(Py_None);
  Released([&] {
    LDNNModel::Decode(bytes, "the classifier").Classify(features, {}, features.box, outputs, threads, progress);
  });
}
} // namespace

void
BindLDNN(py::module_ & core)
{
  core.attr("max_classes") = MaxClasses;
  core.def("train_ldnn", TrainOnTable);
  core.def("classify", ClassifyTable);
}
} // namespace stackseg::python
