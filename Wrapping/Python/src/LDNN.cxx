#include "Bindings.h"

#include "stackseg/LDNNModel.h"

namespace stackseg::python
{
namespace
{

/** A table is an image of one row, whose channels are its columns. */
py::bytes
TrainOnTable(const py::object & table, const py::object & labels, const py::dict & given)
{
  Options           options(given);
  const PixelBuffer features = ToBuffer(table);
  NetworkOptions    network;

  options.Take("groups", network.groups);
  options.Take("group_size", network.groupSize);
  options.TakeChoice<Loss>("loss", { "cross_entropy", "quadratic" }, network.loss);
  options.Take("dropout", network.dropout);
  options.Take("epochs", network.epochs);
  options.Take("learning_rate", network.learningRate);
  options.Take("weight_decay", network.weightDecay);
  options.Take("input_noise", network.inputNoise);
  options.Take("start_length", network.startLength);
  options.Take("scale_each_input", network.scaleEachInput);
  options.Take("seed", network.seed);
  const int threads = options.TakeResources().threads;
  options.Finish();
  network.Validate();

  const Samples  samples{ static_cast<const float *>(features.data),
                          features.box.Count(),
                          features.channels,
                          static_cast<const std::int64_t *>(ToBuffer(labels).data) };
  const Progress progress = ToProgress(Py_None);
  return Released([&] { return LDNNModel::Train(samples, {}, network, threads, progress).Encode(); });
}

void
ClassifyTable(const std::string & bytes,
              const py::object &  table,
              const py::object &  probability,
              const py::dict &    given)
{
  const int          threads = Options(given).TakeResources().threads;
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
