// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ClusterPredictor.h"

#include "stackseg/ClusterSegmenter.h"

#include <cstring>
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

constexpr std::size_t NumbersPerShading = sizeof(Shading) / sizeof(float);

/** The bars' heights, the count of padding values, those values, and any shading. */
Prediction::Measurement
ToNumbers(const ImageSurvey & survey)
{
  const Padding &         padding = survey.padding;
  Prediction::Measurement numbers{ float(padding.top), float(padding.bottom), float(padding.values.size()) };
  for (const std::vector<float> & value : padding.values)
  {
    numbers.insert(numbers.end(), value.begin(), value.end());
  }
  for (const Shading & shading : survey.shading)
  {
    numbers.resize(numbers.size() + NumbersPerShading);
    std::memcpy(&numbers[numbers.size() - NumbersPerShading], &shading, sizeof(shading));
  }
  return numbers;
}

ImageSurvey
SurveyOf(const Prediction::Measurement & numbers, int channels)
{
  ImageSurvey survey{ { {}, Index(numbers.at(0)), Index(numbers.at(1)) }, {} };
  std::size_t next = 3;
  for (auto left = Index(numbers.at(2)); left > 0; --left)
  {
    std::generate_n(
      std::back_inserter(survey.padding.values.emplace_back()), channels, [&] { return numbers.at(next++); });
  }
  for (; next + NumbersPerShading <= numbers.size(); next += NumbersPerShading)
  {
    std::memcpy(static_cast<void *>(&survey.shading.emplace_back()), &numbers[next], sizeof(Shading));
  }
  return survey;
}

class ClusterPrediction : public Prediction
{
public:
  ClusterPrediction(const ClusterModel & model,
                    ClusterInput         input,
                    PreparedImage        prepared,
                    Notifier             notes,
                    std::vector<Index> * counts)
    : m_Model(model)
    , m_Input(std::move(input))
    , m_Prepared(std::move(prepared))
    , m_Notes(std::move(notes))
    , m_Counts(counts)
  {}

  Box
  InputBox(const Box & region) const override
  {
    if (!m_Planner)
    {
      // Nothing may be read yet, so it allows for padding.
      ImageSurvey worst;
      worst.padding.values.resize(MayHavePadding() ? 1 : 0);
      m_Planner = std::make_unique<ClusterSegmenter>(
        m_Model, m_Input, ClusterResources{ 1, Index{ 1 } << 40 }, PreparedImage{ worst, {} });
    }
    return m_Planner->InputBox(region);
  }

  std::vector<Unit>
  UnitsToMeasure(const Box & region) const override
  {
    const Box  image = Box::OfSize(m_Input.Shape().size);
    const bool surveys = MayHavePadding() || (m_Model.phases && m_Model.phases->correctsShading);
    return surveys && !InputBox(region).Contains(image) ? std::vector{ Unit{ 0, image.hi[2] } } : std::vector<Unit>();
  }

  std::vector<Box>
  BoxesToMeasure(const Unit &) const override
  {
    // A mask decides where the survey looks.
    return m_Input.mask ? std::vector{ Box::OfSize(m_Input.Shape().size) } : BoxesToSurvey(m_Model, m_Input.Shape());
  }

  Measurement
  Measure(const Unit &) override
  {
    return ToNumbers(SurveyImage(m_Model, m_Input, {}));
  }

  void
  Remember(const Unit &, const Measurement & numbers) override
  {
    m_Prepared.survey = SurveyOf(numbers, m_Input.Shape().channels);
  }

  void
  Run(const Box &                           region,
      const std::vector<PredictionTarget> & targets,
      const Budget &                        budget,
      const Progress &                      progress) override
  {
    if (!m_Prepared.survey)
    {
      m_Prepared.survey = SurveyImage(m_Model, m_Input, ForClustering(budget));
    }
    if (const Padding & padding = m_Prepared.survey->padding; !padding.Empty())
    {
      m_Notes.Warn(padding.Describe(m_Input.Shape().name));
    }
    ClusterSegmenter segmenter(
      m_Model, m_Input, ForClustering(budget), { m_Prepared.survey, std::exchange(m_Prepared.grains, {}) });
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
    if (m_Counts != nullptr)
    {
      std::transform(m_Counts->begin(), m_Counts->end(), segmenter.Counts().begin(), m_Counts->begin(), std::plus<>());
    }
  }

private:
  bool
  MayHavePadding() const
  {
    return m_Input.image && m_Model.padding != PaddingRule::None;
  }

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
  PreparedImage        m_Prepared;
  Notifier             m_Notes;
  std::vector<Index> * m_Counts;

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
ClusterPredictor::Open(const PredictionInput & input, const PredictionSettings &, const Notifier & notes) const
{
  return OpenFitted(input, {}, notes, nullptr);
}

std::unique_ptr<Prediction>
ClusterPredictor::OpenFitted(const PredictionInput & input,
                             PreparedImage           prepared,
                             const Notifier &        notes,
                             std::vector<Index> *    counts) const
{
  return std::make_unique<ClusterPrediction>(model, InputFor(model, input), std::move(prepared), notes, counts);
}

ClusterResources
ForClustering(const Budget & budget)
{
  return { budget.allowed.threads, budget.allowed.memory - budget.heldBytes, budget.heldBytes };
}
} // namespace stackseg
