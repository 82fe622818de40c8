#include "ClusterOptions.h"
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
    if (output.role == &ClusterOutputs::superpixels)
    {
      return opened.info.Like(manyCells ? ScalarType::UInt64 : ScalarType::UInt32);
    }
    if (output.role == &ClusterOutputs::labels)
    {
      ImageInfo info = opened.info.Like(ScalarType::UInt8);
      for (int cluster = 1; cluster <= fit.model.channels; ++cluster)
      {
        info.segments.push_back({ cluster, Text("Cluster ", cluster), {} });
      }
      return info;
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
      static_cast<int>(std::clamp<Index>(memory / 2 / FeatureImageScratchBytes(stack), 1, common.threads));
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
  for (const Note & note : fit.report.notes)
  {
    Log(common, note.message.Spelled(SpellAsFlag));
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
              common.json ? nlohmann::ordered_json::parse(fit.Json(SpellAsFlag)) : nlohmann::ordered_json(),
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
  InterpretClusterOptions(options);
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
    WriteBytes(*report, fit.Json(SpellAsFlag));
  }
  PrintSummary(common, fit, options.model.empty());
}

} // namespace

void
AddClusterCommand(CLI::App & app)
{
  const auto options = std::make_shared<ClusterOptions>();
  CLI::App & command = AddCommand(app, "cluster", "Segment by texture, without labels", [options](const auto & common) {
    Cluster(common, *options);
  });
  AddClusterOptions(command, *options);
}
} // namespace stackseg::cli
