#include "ClusterPredictor.h"

#include "stackseg/ClusterSegmenter.h"

#include <map>
#include <numeric>
#include <utility>

namespace stackseg
{
namespace
{
/** A fit on given features alone takes them in the image's place too. */
ClusterInput
InputFor(const ClusterModel & model, const PredictionInput & input)
{
  if (model.features.empty())
  {
    return { nullptr, input.features ? input.features : input.image, input.mask };
  }
  return { input.image, input.features, input.mask };
}

PixelBuffer &
Named(ClusterOutputs & outputs, const std::string & name)
{
  static const std::map<std::string, PixelBuffer ClusterOutputs::*> roles{
    { "labels", &ClusterOutputs::labels },
    { "membership", &ClusterOutputs::membership },
    { "typicality", &ClusterOutputs::typicality },
    { "product", &ClusterOutputs::product },
    { "superpixels", &ClusterOutputs::superpixels }
  };
  return outputs.*roles.at(name);
}

int
ChannelsOf(const ClusterModel & model, const std::string & output)
{
  return output == "labels" || output == "superpixels" ? 1 : model.channels;
}

class ClusterPrediction : public Prediction
{
public:
  ClusterPrediction(const ClusterModel & model, ClusterInput input, Lattice grains)
    : m_Model(model)
    , m_Input(std::move(input))
    , m_Grains(std::move(grains))
  {}

  Box
  InputBox(const Box & region) const override
  {
    if (!m_Planner)
    {
      m_Planner = std::make_unique<ClusterSegmenter>(m_Model, m_Input, ClusterResources{ 1, Index{ 1 } << 40 });
    }
    return m_Planner->InputBox(region);
  }

  void
  Run(const Box &                           region,
      const std::vector<PredictionTarget> & targets,
      const Budget &                        budget,
      const Progress &                      progress) override
  {
    ClusterSegmenter        segmenter(m_Model, m_Input, ForClustering(budget), std::exchange(m_Grains, {}));
    const std::vector<Box>  bands = BandsOf(segmenter, region, targets);
    std::vector<PixelStore> stores(targets.size());
    const auto              count = static_cast<double>(bands.size());
    for (std::size_t band = 0; band < bands.size(); ++band)
    {
      ClusterOutputs outputs;
      for (std::size_t i = 0; i < targets.size(); ++i)
      {
        const PredictionTarget & target = targets[i];
        Named(outputs, target.name) = target.pixels.data
                                        ? target.pixels
                                        : stores[i].Shape(target.type, ChannelsOf(m_Model, target.name), bands[band]);
      }
      segmenter.Segment(bands[band], outputs, PartOf(progress, band / count, (band + 1) / count));
      for (const PredictionTarget & target : targets)
      {
        if (!target.pixels.data)
        {
          target.write(Named(outputs, target.name));
        }
      }
    }
  }

private:
  std::vector<Box>
  BandsOf(const ClusterSegmenter & segmenter, const Box & region, const std::vector<PredictionTarget> & targets) const
  {
    Index voxelBytes = 0;
    for (const PredictionTarget & target : targets)
    {
      voxelBytes += target.pixels.data ? 0 : ChannelsOf(m_Model, target.name) * SizeOf(target.type);
    }
    if (region == Box::OfSize(m_Input.Shape().size))
    {
      return segmenter.Bands(std::max<Index>(voxelBytes, 1));
    }
    return voxelBytes == 0 ? std::vector{ region }
                           : SplitInStorageOrder(region, segmenter.Bands(voxelBytes)[0].Count());
  }

  const ClusterModel & m_Model;
  ClusterInput         m_Input;
  Lattice              m_Grains;

  /** Only ever asked for boxes, since a segmenter that works is made for its budget. */
  mutable std::unique_ptr<ClusterSegmenter> m_Planner;
};
} // namespace

ImageInfo
ClusterPredictor::DescribeOutput(const std::string & name,
                                 const ImageInfo &   part,
                                 const Vec3 &        wholeSize,
                                 ScalarType          mapType) const
{
  RequireOutput(name);
  if (name == "superpixels")
  {
    const bool many = Coarsen(Box::OfSize(wholeSize), model.superpixels.Cell()).Count() > UINT32_MAX;
    return part.Like(many ? ScalarType::UInt64 : ScalarType::UInt32);
  }
  if (name == "labels")
  {
    ImageInfo info = part.Like(ScalarType::UInt8);
    for (int cluster = 1; cluster <= model.channels; ++cluster)
    {
      info.segments.push_back({ cluster, Text("Cluster ", cluster), {} });
    }
    return info;
  }
  ImageInfo info = part.Like(mapType, model.channels);
  info.channelValues.resize(model.channels);
  std::iota(info.channelValues.begin(), info.channelValues.end(), 1);
  return info;
}

void
ClusterPredictor::RequireSuits(const PredictionInput & input, const PredictionSettings & settings) const
{
  if (settings.invert)
  {
    throw UsageError(Switch("invert"), " is for a trained model, and not for a cluster fit.");
  }
  model.RequireSuits(InputFor(model, input));
  if (!settings.ignoreSpacing)
  {
    RequireVoxelSize(input.Info().shape, model.VoxelSize(), model.grid.dimensions);
  }
}

std::unique_ptr<Prediction>
ClusterPredictor::Open(const PredictionInput & input, const PredictionSettings &, const Notifier &) const
{
  return OpenFitted(input, {});
}

std::unique_ptr<Prediction>
ClusterPredictor::OpenFitted(const PredictionInput & input, Lattice grains) const
{
  return std::make_unique<ClusterPrediction>(model, InputFor(model, input), std::move(grains));
}

ClusterResources
ForClustering(const Budget & budget)
{
  return { budget.allowed.threads, budget.allowed.memory - budget.heldBytes, budget.heldBytes };
}
} // namespace stackseg
