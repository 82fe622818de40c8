#include "Commands.h"
#include "stackseg/ClusterFit.h"
#include "stackseg/ClusterSegmenter.h"
#include "stackseg/Document.h"

#include <nlohmann/json.hpp>

#include <list>
#include <numeric>
#include <utility>

namespace stackseg::cli
{
namespace
{
using Path = std::filesystem::path;

struct ClusterOptions
{
  InputOptions    input;
  Path            featureImage;
  std::string     features;
  std::string     clusters;
  std::string     type = "uint8";
  ClusterSettings settings;
  bool            compress = false;
  Path            model;

  Path labels;
  Path membership;
  Path typicality;
  Path product;
  Path superpixels;
  Path savedModel;
  Path savedFeatures;
  Path report;
};

/** The images, their feature images and their masks. */
class Inputs
{
public:
  struct Opened
  {
    ClusterInput input;
    ImageInfo    info;
    Index        heldBytes = 0;
  };

  Inputs(const ClusterOptions & options, bool computesFeatures)
    : m_Computes(computesFeatures)
    , m_HasImage(!options.input.image.empty())
    , m_Set({ m_HasImage ? options.input.image : options.featureImage,
              options.input.mask,
              options.input.folder,
              options.input.read })
  {
    m_Set.RequireStatedMode("a stack's sections may be clustered as a volume");
    if (m_HasImage && !options.featureImage.empty())
    {
      m_Features = m_Set.Pair(options.featureImage);
    }
  }

  const InputSet &
  Set() const
  {
    return m_Set;
  }

  Opened
  Open(std::size_t i) const
  {
    const std::shared_ptr<ImageReader> first = m_Set.OpenImage(i);
    const std::shared_ptr<ImageReader> mask = m_Set.OpenMask(i, first->Info());
    const std::shared_ptr<ImageReader> second =
      m_Features ? m_Set.OpenCompanion(*m_Features, i, first->Info(), Content::Image) : nullptr;
    Opened opened{ { m_HasImage && m_Computes ? first : nullptr, m_HasImage ? second : first, mask }, first->Info() };
    for (const auto & reader : { first, second, mask })
    {
      opened.heldBytes += reader ? reader->WorkingBytes() : 0;
    }
    return opened;
  }

private:
  bool                      m_Computes;
  bool                      m_HasImage;
  InputSet                  m_Set;
  std::optional<Companions> m_Features;
};

/** One of the images that the command writes. */
struct Output
{
  PixelBuffer ClusterOutputs::* role;
  std::unique_ptr<OutputSet>    files;
  ImageWriter *                 writer = nullptr;
  PixelStore                    store;
};

ClusterResources
ResourcesFor(const CommonOptions & common, Index heldBytes)
{
  // The engine refuses too small a budget itself, since only it knows how much would do.
  CommonOptions unlimited = common;
  unlimited.memory = std::numeric_limits<Index>::max();
  const Index held = unlimited.memory - unlimited.EngineMemory(heldBytes);
  return { common.threads, common.memory - held, held };
}

/** Turns the options that CLI11 leaves as text into settings. */
void
Interpret(ClusterOptions & options)
{
  if (Path(options.features).has_extension() && std::filesystem::exists(options.features) &&
      options.featureImage.empty())
  {
    options.featureImage = options.features;
    options.settings.features.clear();
  }
  else if (!options.features.empty())
  {
    options.settings.features = ParseTextureFeatures(options.features);
    if (options.input.image.empty() || options.settings.features.empty())
    {
      throw UsageError("--features needs an --image, and at least one feature to compute from it.");
    }
  }
  if (options.input.image.empty() && options.featureImage.empty())
  {
    throw UsageError("give --image, --feature-image or both.");
  }
  if (options.model.empty() && options.clusters.empty())
  {
    throw UsageError(
      "say how many clusters to make with --clusters K or --clusters auto, or apply a fit with --model.");
  }
  if (options.model.empty() && options.clusters != "auto")
  {
    int & clusters = options.settings.clusters;
    if (!CLI::detail::lexical_cast(options.clusters, clusters) || clusters < 2 || clusters > MaxClusters)
    {
      throw UsageError(Text("--clusters must be auto or from 2 to ", MaxClusters, ", not ", options.clusters, "."));
    }
  }
  options.settings.Validate();
}

void
SegmentImage(const CommonOptions &  common,
             const ClusterOptions & options,
             const Inputs &         inputs,
             std::size_t            i,
             ClusterFit &           fit,
             std::list<Output> &    outputs,
             const Progress &       progress)
{
  Inputs::Opened opened = inputs.Open(i);
  if (!options.model.empty())
  {
    fit.model.RequireSuits(opened.input);
  }
  const bool manyCells =
    Coarsen(Box::OfSize(opened.info.shape.size), fit.model.superpixels.Cell()).Count() > UINT32_MAX;
  const ScalarType mapType = options.type == "uint8"    ? ScalarType::UInt8
                             : options.type == "uint16" ? ScalarType::UInt16
                                                        : ScalarType::Float32;
  const auto       infoOf = [&](const Output & output) {
    if (output.role == &ClusterOutputs::labels || output.role == &ClusterOutputs::superpixels)
    {
      return opened.info.Like(output.role == &ClusterOutputs::labels ? ScalarType::UInt8
                              : manyCells                            ? ScalarType::UInt64
                                                                     : ScalarType::UInt32);
    }
    ImageInfo info = opened.info.Like(mapType, fit.model.channels);
    info.channelValues.resize(fit.model.channels);
    std::iota(info.channelValues.begin(), info.channelValues.end(), 1);
    return info;
  };
  Index voxelBytes = 0;
  for (Output & output : outputs)
  {
    const ImageInfo info = infoOf(output);
    output.writer = &output.files->Begin(i, info);
    opened.heldBytes += output.writer->WorkingBytes();
    voxelBytes += info.shape.channels * SizeOf(info.shape.type);
  }

  ClusterSegmenter segmenter(
    fit.model, opened.input, ResourcesFor(common, opened.heldBytes), std::exchange(fit.grains, {}));
  const std::vector<Box> bands = segmenter.Bands(voxelBytes);
  const auto             count = static_cast<double>(bands.size());
  for (std::size_t band = 0; band < bands.size(); ++band)
  {
    ClusterOutputs pixels;
    for (Output & output : outputs)
    {
      const ImageShape shape = infoOf(output).shape;
      pixels.*output.role = output.store.Shape(shape.type, shape.channels, bands[band]);
    }
    segmenter.Segment(bands[band], pixels, PartOf(progress, band / count, (band + 1) / count));
    for (Output & output : outputs)
    {
      output.writer->Write(pixels.*output.role);
    }
  }
}

void
SaveFeatures(const CommonOptions & common, const Inputs & inputs, const ClusterModel & model, OutputSet & files)
{
  const FeatureStack stack = model.Stack();
  PixelStore         store;
  for (std::size_t i = 0; i < inputs.Set().Count(); ++i)
  {
    const Inputs::Opened opened = inputs.Open(i);
    ImageWriter &        writer = files.Begin(i, opened.info.Like(ScalarType::Float32, stack.Components()));
    const Index          memory = std::min(common.EngineMemory(opened.heldBytes + writer.WorkingBytes()), 1024 * MiB);
    const auto           threads =
      static_cast<int>(std::clamp<Index>(memory / 2 / stack.ScratchBytes(stack.TileSize(), true), 1, common.threads));
    for (const Box & band : SplitInStorageOrder(Box::OfSize(opened.info.shape.size), memory / 16 / stack.Components()))
    {
      const PixelBuffer pixels = store.Shape(ScalarType::Float32, stack.Components(), band);
      ComputeFeatureImage(stack, *opened.input.image, opened.input.mask.get(), pixels, threads);
      writer.Write(pixels);
    }
  }
}

ClusterFit
Fit(const CommonOptions & common, const ClusterOptions & options, const Inputs & inputs)
{
  Index heldBytes = 0;
  for (std::size_t i = 0; i < inputs.Set().Count(); ++i)
  {
    heldBytes = std::max(heldBytes, inputs.Open(i).heldBytes);
  }
  ProgressBar bar(common, "Fitting");
  const auto  open = [&](std::size_t i) { return inputs.Open(i).input; };
  ClusterFit  fit =
    FitClusters(inputs.Set().Count(), open, options.settings, ResourcesFor(common, heldBytes), bar.Callback());
  for (const std::string & note : fit.report.notes)
  {
    Log(common, note);
  }
  return fit;
}

void
PrintSummary(const CommonOptions & common, const ClusterFit & fit, bool fitted)
{
  const int clusters = fit.model.clusters.Count();
  if (!fitted)
  {
    PrintResult(common, { { "clusters", clusters } });
    return;
  }
  const ClusterReport & report = fit.report;
  PrintResult(common,
              common.json ? nlohmann::ordered_json::parse(fit.Json()) : nlohmann::ordered_json(),
              Text(clusters,
                   clusters == 1 ? " cluster in " : " clusters in ",
                   fit.model.grid.dimensions,
                   "D, from ",
                   report.points,
                   " superpixels and ",
                   report.chosen.size(),
                   " of ",
                   fit.model.projection.Inputs(),
                   " feature components, after ",
                   report.iterations,
                   " iterations. XB is ",
                   report.validity.xb,
                   "."));
}

void
Cluster(const CommonOptions & common, ClusterOptions options)
{
  Interpret(options);
  const std::vector<Path> targets{ options.labels,      options.membership, options.typicality,    options.product,
                                   options.superpixels, options.savedModel, options.savedFeatures, options.report };
  if (std::all_of(targets.begin(), targets.end(), std::mem_fn(&Path::empty)) && !common.json)
  {
    throw UsageError("name an output, such as --labels, --membership, --report or --save-model.");
  }
  RequireDistinct({ options.input.image, options.input.mask, options.featureImage, options.model }, targets);

  ClusterFit fit;
  if (!options.model.empty())
  {
    fit.model = ClusterModel::Load(options.model);
  }
  const bool computes =
    !options.input.image.empty() && !(options.model.empty() ? options.settings.features : fit.model.features).empty();
  if (!computes && !options.savedFeatures.empty())
  {
    throw UsageError("--save-features needs features that are computed from an --image.");
  }
  const Inputs inputs(options, computes || options.featureImage.empty());

  // Every output is claimed before the work starts.
  const auto claimImage = [&](const Path & path) {
    return path.empty()
             ? nullptr
             : std::make_unique<OutputSet>(path, inputs.Set(), WriteOptions{ common.overwrite, options.compress });
  };
  const auto claimFile = [&](const Path & path) {
    return path.empty() ? nullptr : std::make_unique<AtomicFile>(path, common.overwrite);
  };
  std::list<Output> outputs;
  for (const auto & [role, path] : { std::pair{ &ClusterOutputs::labels, options.labels },
                                     { &ClusterOutputs::membership, options.membership },
                                     { &ClusterOutputs::typicality, options.typicality },
                                     { &ClusterOutputs::product, options.product },
                                     { &ClusterOutputs::superpixels, options.superpixels } })
  {
    if (!path.empty())
    {
      outputs.push_back({ role, claimImage(path), nullptr, {} });
    }
  }
  const auto features = claimImage(options.savedFeatures);
  const auto model = claimFile(options.savedModel);
  const auto report = claimFile(options.report);

  if (options.model.empty())
  {
    fit = Fit(common, options, inputs);
  }
  if (features)
  {
    SaveFeatures(common, inputs, fit.model, *features);
  }
  if (!outputs.empty())
  {
    ProgressBar bar(common, "Segmenting");
    const auto  count = static_cast<double>(inputs.Set().Count());
    for (std::size_t i = 0; i < inputs.Set().Count(); ++i)
    {
      SegmentImage(common, options, inputs, i, fit, outputs, PartOf(bar.Callback(), i / count, (i + 1) / count));
    }
  }

  for (Output & output : outputs)
  {
    output.files->Commit();
  }
  if (features)
  {
    features->Commit();
  }
  if (model)
  {
    WriteBytes(*model, fit.model.Encode());
  }
  if (report)
  {
    WriteBytes(*report, fit.Json());
  }
  PrintSummary(common, fit, options.model.empty());
}

/** An option that takes one of `names`, and hands its position to `set`. */
void
AddChoice(CLI::App &                       command,
          const std::string &              name,
          const std::vector<std::string> & names,
          const std::function<void(int)> & set,
          const std::string &              description)
{
  const auto choose = [=](const std::string & text) {
    set(static_cast<int>(std::find(names.begin(), names.end(), text) - names.begin()));
  };
  command.add_option_function<std::string>(name, choose, description)
    ->check(CLI::IsMember(names).description(""))
    ->type_name(CLI::detail::join(names, "|"));
}

void
AddFitOptions(CLI::App & command, ClusterOptions & options)
{
  ClusterSettings & settings = options.settings;
  CMeansSettings &  cmeans = settings.cmeans;
  command.add_option("--clusters", options.clusters, "Number of clusters; auto finds as many as stand apart")
    ->type_name("K|auto");
  command
    .add_option("--features",
                options.features,
                "Features to compute, as in gabor:6,lbp or paper; or a feature image to use instead")
    ->type_name("LIST|PATH");
  AddChoice(
    command,
    "--method",
    ClusterMethodNames(),
    [&cmeans](int i) { cmeans.method = static_cast<ClusterMethod>(i); },
    "Algorithm (default: pflicm)");
  AddChoice(
    command,
    "--select",
    FeatureSelectionNames(),
    [&settings](int i) { settings.selection = static_cast<FeatureSelection>(i); },
    "How to choose features; xb and vxb are the paper's rule (default: auto)");
  AddChoice(
    command,
    "--tune",
    { "xb", "vxb" },
    [&settings](int i) { settings.tune = static_cast<ValidityIndex>(i); },
    "Take a, b, m and q from the paper's grid search on this index");
  AddChoice(
    command,
    "--dimensions",
    { "2", "3" },
    [&settings](int i) { settings.dimensions = 2 + i; },
    "Work by sections or in 3D (default: 3D if the z step is within twice the pixel size)");
  command
    .add_option(
      "--superpixel-size", settings.superpixelSize, "Width in pixels; 1 clusters each pixel (default: 16, or 9 in 3D)")
    ->type_name("N");
  command
    .add_option(
      "--sample-size", settings.sampleSize, "Most superpixels to fit on (default: about 8,000, or 4,800 in 3D)")
    ->type_name("N");
  const auto add = [&](const char * name, auto & value, const char * description) {
    command.add_option(name, value, description)->capture_default_str()->type_name("N");
  };
  add("--most-clusters", settings.mostClusters, "Highest number that --clusters auto tries");
  add("--compactness", settings.compactness, "Higher keeps superpixels closer to a grid");
  add("--window", settings.window, "Radius of the neighbourhood, in superpixels");
  add("--sweeps", settings.sweeps, "Updates from neighbours when the fit is applied");
  add("-a", cmeans.a, "Weight of membership");
  add("-b", cmeans.b, "Weight of typicality");
  add("-m", cmeans.m, "Softness of membership, above 1");
  add("-q", cmeans.q, "Softness of typicality, above 1");
  add("--tolerance", cmeans.tolerance, "Stop once no membership changes by more");
  add("--iterations", cmeans.maxIterations, "Most iterations");
  add("--starts", cmeans.starts, "Random starts");
  add("--seed", cmeans.seed, "Seed of the starts");
  command.add_option("--report", options.report, "Write features, scores and centres as JSON")->type_name("OUT");
  command.add_option("--save-model", options.savedModel, "Write the fit, for --model")->type_name("OUT");
}
} // namespace

void
AddClusterCommand(CLI::App & app)
{
  const auto options = std::make_shared<ClusterOptions>();
  CLI::App & command = AddCommand(app, "cluster", "Segment by texture, without labels", [options](const auto & common) {
    Cluster(common, *options);
  });
  AddImageOptions(command, options->input);
  command.get_option("--image")->required(false);
  command
    .add_option(
      "--feature-image", options->featureImage, "Your own features, one a channel; alone, or besides those of --image")
    ->type_name("PATH");
  CLI::Option * model =
    command.add_option("--model", options->model, "Apply a saved fit instead of making one")->type_name("PATH");
  command.add_option("--labels", options->labels, "Write each pixel's cluster, from 1")->type_name("OUT");
  command.add_option("--membership", options->membership, "Write memberships, a channel for each cluster")
    ->type_name("OUT");
  command.add_option("--typicality", options->typicality, "Write typicalities; outliers are low in all channels")
    ->type_name("OUT");
  command.add_option("--product", options->product, "Write membership times typicality")->type_name("OUT");
  command.add_option("--superpixels", options->superpixels, "Write each pixel's superpixel number")->type_name("OUT");
  command.add_option("--save-features", options->savedFeatures, "Write the computed features")->type_name("OUT");
  command.add_option("--type", options->type, "Pixel type of the maps (default: uint8)")
    ->check(CLI::IsMember({ "uint8", "uint16", "float32" }).description(""))
    ->type_name("uint8|uint16|float32");
  AddCompressOption(command, options->compress);

  const std::size_t general = command.get_options().size();
  AddFitOptions(command, *options);
  const std::vector<CLI::Option *> all = command.get_options(std::function<bool(CLI::Option *)>());
  std::for_each(all.begin() + static_cast<Index>(general), all.end(), [model](CLI::Option * option) {
    option->group("Fitting")->excludes(model);
  });
  for (const char * parameter : { "-a", "-b", "-m", "-q" })
  {
    command.get_option("--tune")->excludes(parameter);
  }
}
} // namespace stackseg::cli
