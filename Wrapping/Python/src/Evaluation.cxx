#include "Bindings.h"

#include "stackseg/Cells.h"
#include "stackseg/Evaluate.h"

namespace stackseg::python
{
namespace
{
std::string
EvaluateSources(const std::vector<std::array<py::handle, 2>> & pairs,
                bool                                           isProbability,
                const py::dict &                               given,
                const py::object &                             progress)
{
  Options           options(given);
  EvaluationOptions evaluation;
  evaluation.rules = options.TakeLabelRules();
  evaluation.memory = options.TakeResources().memory;
  evaluation.progress = ToProgress(progress);
  options.TakeChoice<ResultKind>("kind", { "mask", "classes", "clusters", "cells" }, evaluation.kind);
  options.Take("classes", evaluation.channelValues);
  options.Finish();

  const ScoredImages images{ static_cast<Index>(pairs.size()), [&pairs](Index i) {
                              TruthAndResult pair{ Open(pairs[i][0]), Open(pairs[i][1]) };
                              RequireCovers(pair.truth->Shape(), pair.result->Shape());
                              return pair;
                            } };
  return Released([&] { return ToJson((isProbability ? EvaluateProbability : EvaluateLabels)(images, evaluation)); });
}

void
FindCells(const py::object & source, const py::object & array, const py::dict & given, const py::object & callback)
{
  Options                     options(given);
  CellOptions                 cells;
  std::optional<std::int64_t> foreground;
  std::vector<std::int64_t>   classes;
  const Resources             resources = options.TakeResources();
  cells.threads = resources.threads;
  cells.memory = resources.memory;
  options.Take("foreground", foreground);
  options.Take("classes", classes);
  options.Take("threshold", cells.threshold);
  options.Take("smoothing", cells.smoothing);
  options.Take("min_size", cells.minSize);
  options.Take("dimensions", cells.dimensions);
  options.Finish();
  const PixelBuffer output = ToBuffer(array);
  const Progress    progress = ToProgress(callback);

  const py::gil_scoped_release release;
  const auto                   probability = Open(source);
  cells.channel = MembraneChannel(probability->Shape(), foreground, classes);
  CellLabeller(cells, probability->Shape())
    .Label(*probability, output.box, [&](const PixelBuffer & ids) { CopyPixels(ids, output, ids.box); }, progress);
}
} // namespace

void
BindEvaluation(py::module_ & core)
{
  core.def("evaluate", EvaluateSources);
  core.def("find_cells", FindCells);
  core.attr("cell_type") = NameOf(ScalarTypeOf<RegionId>());
}
} // namespace stackseg::python
