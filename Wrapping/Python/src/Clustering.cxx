#include "Bindings.h"

#include "stackseg/ClusterFit.h"
#include "stackseg/ClusterSegmenter.h"

#include <utility>

namespace stackseg::python
{
namespace
{
std::vector<FeatureSpec>
TakeFeatures(Options & options)
{
  std::string list = "default";
  options.Take("features", list);
  std::vector<FeatureSpec> features = ParseTextureFeatures(list);
  if (features.empty())
  {
    throw UsageError("features must name at least one feature.");
  }
  return features;
}

ClusterSettings
TakeClusterSettings(Options & options)
{
  ClusterSettings  settings;
  CMeansSettings & cmeans = settings.cmeans;
  if (!options.TakeWord("clusters", "auto") && (!options.Take("clusters", settings.clusters) || settings.clusters < 2))
  {
    throw UsageError("clusters must be \"auto\" or from 2 to ", MaxClusters, ".");
  }
  settings.features = TakeFeatures(options);
  options.TakeChoice<ClusterMethod>("method", ClusterMethodNames(), cmeans.method);
  options.TakeChoice<FeatureSelection>("select", FeatureSelectionNames(), settings.selection);
  options.TakeChoice<ValidityIndex>("tune", { "xb", "vxb" }, settings.tune);
  options.Take("dimensions", settings.dimensions);
  options.Take("feature_sizes", settings.givenFeatureSizes);
  options.Take("superpixel_size", settings.superpixelSize);
  options.Take("sample_size", settings.sampleSize);
  options.Take("most_clusters", settings.mostClusters);
  options.Take("compactness", settings.compactness);
  options.Take("window", settings.window);
  options.Take("sweeps", settings.sweeps);
  for (const auto & [name, value] :
       { std::pair{ "a", &cmeans.a }, { "b", &cmeans.b }, { "m", &cmeans.m }, { "q", &cmeans.q } })
  {
    if (options.Take(name, *value) && settings.tune)
    {
      throw UsageError("tune chooses ", name, ", so give only one of the two.");
    }
  }
  options.Take("tolerance", cmeans.tolerance);
  options.Take("iterations", cmeans.maxIterations);
  options.Take("starts", cmeans.starts);
  options.Take("seed", cmeans.seed);
  return settings;
}

ClusterResources
TakeClusterResources(Options & options)
{
  const Resources resources = options.TakeResources();
  options.Finish();
  return { resources.threads, resources.memory };
}

py::tuple
FitToSources(const std::vector<std::array<py::handle, 3>> & sources,
             const py::dict &                               given,
             const py::object &                             callback)
{
  Options                options(given);
  const ClusterSettings  settings = TakeClusterSettings(options);
  const ClusterResources resources = TakeClusterResources(options);
  const Progress         progress = ToProgress(callback);
  const auto             open = [&sources](std::size_t i) {
    return ClusterInput{ Open(sources[i][0]), Open(sources[i][1]), Open(sources[i][2]) };
  };
  ClusterFit        fit = Released([&] { return FitClusters(sources.size(), open, settings, resources, progress); });
  const std::string report = fit.Json(SpellAsFlag);
  return py::make_tuple(std::move(fit.model), report, std::move(fit.grains));
}

/** A fit on given features alone takes them in the image's place. */
ClusterInput
InputFor(const ClusterModel & model, const py::handle & source, const py::handle & features, const py::handle & mask)
{
  const bool given = model.intensity.empty() && features.is_none();
  return { given ? nullptr : Open(source), Open(given ? source : features), Open(mask) };
}

void
SegmentWithClusters(const ClusterModel & model,
                    const py::object &   source,
                    const py::object &   mask,
                    const py::object &   slices,
                    const py::dict &     arrays,
                    const py::dict &     given,
                    const py::object &   callback)
{
  Options    options(given);
  py::object features = py::none();
  Lattice *  grains = nullptr;
  bool       checked = false;
  options.Take("feature_image", features);
  options.Take("grains", grains);
  options.Take("checked", checked);
  const ClusterResources resources = TakeClusterResources(options);

  const Box            box = ToBox(slices);
  const auto           output = [&](const char * name) { return ToBuffer(arrays.attr("get")(name), box.lo); };
  const ClusterOutputs outputs{
    output("labels"), output("membership"), output("typicality"), output("product"), output("superpixels")
  };
  const Progress progress = ToProgress(callback);

  const py::gil_scoped_release release;
  const ClusterInput           input = InputFor(model, source, features, mask);
  if (!checked)
  {
    model.RequireSuits(input);
  }
  ClusterSegmenter segmenter(model, input, resources, grains ? std::exchange(*grains, {}) : Lattice());
  std::vector<Box> bands = box == Box::OfSize(input.Shape().size) ? segmenter.Bands(1) : std::vector{ box };
  const auto       count = static_cast<double>(bands.size());
  for (std::size_t i = 0; i < bands.size(); ++i)
  {
    segmenter.Segment(bands[i], outputs, PartOf(progress, i / count, (i + 1) / count));
  }
}

/** `allocate` is told the number of components, and returns the array for them. */
void
ComputeFeatures(const py::object & source,
                const py::object & maskSource,
                const py::object & allocate,
                const py::dict &   given,
                const py::object & callback)
{
  Options                        options(given);
  const std::vector<FeatureSpec> features = TakeFeatures(options);
  int                            dimensions = 0;
  options.Take("dimensions", dimensions);
  const int threads = TakeClusterResources(options).threads;

  const ClusterInput input{ Open(source), nullptr, Open(maskSource) };
  input.Validate();
  const ImageShape & shape = input.Shape();
  const FeatureStack stack = Released([&] {
    return FeatureStack(features,
                        TextureGridFor(shape, dimensions),
                        MeasureIntensity(*input.image, input.mask.get(), 0, shape.size[2]).channels);
  });
  const py::object   array = allocate(stack.Components());
  const PixelBuffer  output = ToBuffer(array);
  const Progress     progress = ToProgress(callback);
  Released([&] { ComputeFeatureImage(stack, *input.image, input.mask.get(), output, threads, progress); });
}
} // namespace

void
BindClustering(py::module_ & core)
{
  core.def("fit_clusters", FitToSources);
  core.def("compute_features", ComputeFeatures);
  const py::class_<Lattice> grains(core, "Grains", py::module_local());
  py::class_<ClusterModel>(core, "Clusters", py::module_local())
    .def_static("decode", ClusterModel::Decode)
    .def("encode", [](const ClusterModel & model) { return py::bytes(model.Encode()); })
    .def("describe", &ClusterModel::Summary)
    .def("superpixel_count",
         [](const ClusterModel & model, const py::object & shape) {
           return Coarsen(Box::OfSize(ToShape(shape).size), model.superpixels.Cell()).Count();
         })
    .def("check",
         [](const ClusterModel & model, const py::object & source) {
           const ClusterInput input = InputFor(model, source, py::none(), py::none());
           Released([&] { model.RequireSuits(input); });
         })
    .def("input_boxes",
         [](const ClusterModel & model, const py::object & source, const py::list & boxes) {
           const ClusterSegmenter segmenter(
             model, InputFor(model, source, py::none(), py::none()), { 1, Index{ 1 } << 40 });
           py::list inputs;
           for (const py::handle box : boxes)
           {
             inputs.append(FromBox(segmenter.InputBox(ToBox(box))));
           }
           return inputs;
         })
    .def("segment", SegmentWithClusters);
}
} // namespace stackseg::python
