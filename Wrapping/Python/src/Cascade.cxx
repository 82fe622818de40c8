#include "Bindings.h"

#include "stackseg/ClassNames.h"
#include "stackseg/CascadeSummary.h"
#include "stackseg/CascadeTraining.h"
#include "stackseg/ScaledSegmenter.h"

namespace stackseg::python
{
namespace
{
/** IntensityStatistics in types that pickle. */
using PlainStatistics = std::tuple<std::vector<std::array<float, 4>>, float, std::vector<float>>;

PlainStatistics
Measure(const py::object & source, Index firstSection, Index endSection)
{
  const IntensityStatistics statistics =
    Released([&] { return MeasureIntensity(*Open(source), nullptr, firstSection, endSection); });
  PlainStatistics plain{ {}, statistics.structure, statistics.padding };
  for (const IntensityStatistics::Channel & channel : statistics.channels)
  {
    std::get<0>(plain).push_back({ channel.mean, channel.spread, channel.noise, channel.bulk });
  }
  return plain;
}

IntensityStatistics
ToStatistics(const PlainStatistics & plain)
{
  IntensityStatistics statistics{ {}, std::get<1>(plain), std::get<2>(plain) };
  for (const auto & [mean, spread, noise, bulk] : std::get<0>(plain))
  {
    statistics.channels.push_back({ mean, spread, noise, bulk });
  }
  return statistics;
}

TrainingOptions
TakeTrainingOptions(Options & options)
{
  TrainingOptions training;
  training.labels = options.TakeLabelRules();
  options.TakeChoice<Preset>("preset", { "fast", "accurate", "paper" }, training.preset);
  options.TakeChoice<Dimensions>("dimensions", { "2", "sections", "3" }, training.dimensions);
  options.TakeChoice<Symmetry>("symmetry", { "all", "mirror", "none" }, training.symmetry);
  options.Take("stages", training.stages);
  options.Take("levels", training.levels);
  options.Take("groups", training.groups);
  options.Take("group_size", training.groupSize);
  options.Take("features", training.features);
  options.Take("min_gain", training.minimumGain);
  options.Take("seed", training.seed);
  training.Validate();
  return training;
}

py::tuple
TrainFromSources(const std::vector<std::array<py::handle, 3>> & sources,
                 const PlainSegments &                          segments,
                 const py::dict &                               given,
                 const py::object &                             progress)
{
  Options               options(given);
  const TrainingOptions training = TakeTrainingOptions(options);
  const Resources       resources = options.TakeResources();
  options.Finish();

  std::vector<TrainingPair> pairs;
  for (const auto & triple : sources)
  {
    const auto opener = [&triple](int i) { return [source = triple[i]] { return Open(source); }; };
    pairs.push_back({ opener(0), opener(1), opener(2) });
  }
  std::vector<std::tuple<int, int, bool, std::optional<double>>> reports;
  std::vector<std::string>                                       notes;
  const TrainingObserver                                         observer{ ToProgress(progress),
                                                                           [&](const ClassifierReport & each) {
                                     reports.emplace_back(each.stage, each.level, each.topDown, each.heldBackScore);
                                   },
                                   Notifier(
                                     [&](const Note & note) { notes.push_back(note.message.Spelled(SpellAsFlag)); }) };
  Cascade cascade = Released([&] { return TrainCascade(pairs, training, resources, observer); });
  NameClasses(cascade, ToSegments(segments));
  return py::make_tuple(std::move(cascade), reports, notes);
}

ScaleRule
TakeScaleRule(Options & options)
{
  bool resample = false;
  bool ignore = false;
  options.Take("resample", resample);
  options.Take("ignore_spacing", ignore);
  if (resample && ignore)
  {
    throw UsageError("give --resample or --ignore-spacing, not both.");
  }
  return resample ? ScaleRule::Resample : ignore ? ScaleRule::Ignore : ScaleRule::Refuse;
}

void
StreamInto(ScaledSegmenter &    segmenter,
           const Box &          box,
           const ClassOutputs & outputs,
           const Resources &    resources,
           const Progress &     progress)
{
  const auto type = [](const PixelBuffer & output) { return output.data ? std::optional(output.type) : std::nullopt; };
  const auto keep = [&outputs](const ClassOutputs & answers, const Box & piece) {
    for (const auto role : { &ClassOutputs::probability, &ClassOutputs::labels, &ClassOutputs::uncertainty })
    {
      if ((outputs.*role).data)
      {
        CopyPixels(answers.*role, outputs.*role, piece);
      }
    }
  };
  segmenter.Stream(
    box, { type(outputs.probability), type(outputs.labels), type(outputs.uncertainty) }, keep, resources, progress);
}

void
SegmentWithCascade(const Cascade &    cascade,
                   const py::object & source,
                   const py::object & maskSource,
                   const py::object & slices,
                   const py::dict &   arrays,
                   const py::dict &   given,
                   const py::object & callback)
{
  Options                          options(given);
  const ScaleRule                  rule = TakeScaleRule(options);
  const Resources                  resources = options.TakeResources();
  std::map<Index, PlainStatistics> statistics;
  options.Take("statistics", statistics);
  options.Finish();

  const Box  box = ToBox(slices);
  const auto output = [&](const char * name) { return ToBuffer(arrays.attr("get")(name), box.lo); };
  const auto resident = [](const py::object & each) { return each.is_none() || each.attr("resident").cast<bool>(); };
  const ClassOutputs outputs{ output("probability"), output("labels"), output("uncertainty") };
  const bool         inMemory = resident(source) && resident(maskSource);
  const Progress     progress = ToProgress(callback);

  const py::gil_scoped_release release;
  const auto                   image = Open(source);
  const auto                   mask = Open(maskSource);
  RequireCovers(mask ? mask->Shape() : ImageShape{ image->Shape().size }, image->Shape());
  if (!inMemory || SizeForModel(cascade, image->Shape(), rule) != image->Shape().size)
  {
    ScaledSegmenter segmenter(cascade, *image, mask.get(), rule);
    StreamInto(segmenter, box, outputs, resources, progress);
    return;
  }
  Segmenter segmenter(cascade, image->Shape());
  for (const auto & [section, plain] : statistics)
  {
    segmenter.Statistics()[section] = ToStatistics(plain);
  }
  const Box input = segmenter.InputBox(box);
  segmenter.Measure(*image, mask.get(), box);
  segmenter.Segment(image->Fetch(input), mask ? mask->Fetch(input) : PixelBuffer(), box, outputs, resources, progress);
}

} // namespace

void
BindCascade(py::module_ & core)
{
  core.def("train", TrainFromSources);
  core.def("measure", Measure);
  py::class_<Cascade>(core, "Cascade", py::module_local())
    .def_static("decode", Cascade::Decode)
    .def("encode", [](const Cascade & cascade) { return py::bytes(cascade.Encode()); })
    .def("describe", [](const Cascade & cascade) { return Summary(cascade); })
    .def("label_type", [](const Cascade & cascade) { return NameOf(LabelType(cascade.classes.values)); })
    .def("segments", [](const Cascade & cascade) { return FromSegments(SegmentsOf(cascade)); })
    .def("check",
         [](const Cascade & cascade, const py::object & source) {
           SizeForModel(cascade, ToShape(source.attr("shape")), ScaleRule::Refuse);
         })
    .def("input_boxes",
         [](const Cascade & cascade, const py::object & source, const py::list & boxes) {
           const Segmenter segmenter(cascade, ToShape(source.attr("shape")));
           py::list        inputs;
           for (const py::handle box : boxes)
           {
             inputs.append(FromBox(segmenter.InputBox(ToBox(box))));
           }
           return inputs;
         })
    .def("segment", SegmentWithCascade);
}
} // namespace stackseg::python
