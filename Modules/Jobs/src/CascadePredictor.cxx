// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "CascadePredictor.h"

#include "ClassNames.h"
#include "ScaledSegmenter.h"
#include "stackseg/CascadeSummary.h"

namespace stackseg
{
namespace
{
constexpr std::size_t LeadingNumbers = 6;
constexpr std::size_t NumbersPerChannel = 5;

/** The structure, whether there is a texture, the texture, each channel's numbers, and then any padding. */
Prediction::Measurement
ToNumbers(const IntensityStatistics & statistics)
{
  const Texture           texture = statistics.texture.value_or(Texture());
  Prediction::Measurement numbers{ statistics.structure, statistics.texture ? 1.0 : 0.0,
                                   texture.structure,    texture.grain,
                                   texture.polarity,     texture.skew };
  for (const auto & [mean, spread, noise, bulk, origin] : statistics.channels)
  {
    numbers.insert(numbers.end(), { mean, spread, noise, bulk, origin });
  }
  numbers.insert(numbers.end(), statistics.padding.begin(), statistics.padding.end());
  return numbers;
}

IntensityStatistics
FromNumbers(const Prediction::Measurement & numbers, std::size_t channels)
{
  const std::size_t padding = LeadingNumbers + channels * NumbersPerChannel;
  if (numbers.size() < padding)
  {
    throw Error("a measurement is not of this image's ", channels, " channels.");
  }
  const std::vector<float> floats(numbers.begin(), numbers.end());
  IntensityStatistics      statistics;
  statistics.structure = floats[0];
  statistics.texture =
    floats[1] != 0 ? std::optional(Texture{ floats[2], floats[3], floats[4], floats[5] }) : std::nullopt;
  for (std::size_t i = LeadingNumbers; i < padding; i += NumbersPerChannel)
  {
    statistics.channels.push_back({ floats[i], floats[i + 1], floats[i + 2], floats[i + 3], numbers[i + 4] });
  }
  statistics.padding.assign(floats.begin() + static_cast<Index>(padding), floats.end());
  return statistics;
}

/** Of ClassOutputs or OutputTypes. */
template <typename TOutputs>
auto &
Named(TOutputs & outputs, const std::string & name)
{
  return name == "probability" ? outputs.probability : name == "labels" ? outputs.labels : outputs.uncertainty;
}

OutputTypes
TypesOf(const std::vector<PredictionTarget> & targets)
{
  OutputTypes types;
  for (const PredictionTarget & target : targets)
  {
    Named(types, target.name) = target.type;
  }
  return types;
}

class CascadePrediction : public Prediction
{
public:
  CascadePrediction(const Cascade &            cascade,
                    PredictionInput            input,
                    const PredictionSettings & settings,
                    const Notifier &           notes)
    : m_Input(std::move(input))
    , m_Segmenter(cascade,
                  *m_Input.image,
                  m_Input.mask.get(),
                  SizeForModel(cascade, m_Input.image->Shape(), settings),
                  { settings.invert, notes, m_Input.image->WorkingBytes() > 0 })
  {}

  Box
  InputBox(const Box & region) const override
  {
    return m_Segmenter.InputBox(region);
  }

  std::vector<Unit>
  UnitsToMeasure(const Box & region) const override
  {
    return m_Segmenter.UnitsToMeasure(region);
  }

  std::vector<Box>
  BoxesToMeasure(const Unit & unit) const override
  {
    return m_Segmenter.BoxesToMeasure(unit);
  }

  Measurement
  Measure(const Unit & unit) override
  {
    return ToNumbers(m_Segmenter.Measure(unit));
  }

  void
  Remember(const Unit & unit, const Measurement & numbers) override
  {
    m_Segmenter.Inner().Statistics()[unit.first] = FromNumbers(numbers, m_Input.image->Shape().channels);
  }

  Index
  LeastMemory(const Box & region, const std::vector<PredictionTarget> & targets) const override
  {
    return m_Segmenter.LeastMemory(region, TypesOf(targets));
  }

  void
  Run(const Box &                           region,
      const std::vector<PredictionTarget> & targets,
      const Budget &                        budget,
      const Progress &                      progress) override
  {
    const bool inPlace = std::all_of(targets.begin(), targets.end(), [](auto & each) { return each.pixels.data; });
    if (inPlace && !m_Segmenter.Scales() && m_Input.image->InMemory() && (!m_Input.mask || m_Input.mask->InMemory()))
    {
      RunInPlace(region, targets, budget, progress);
      return;
    }
    const auto write = [&targets](const ClassOutputs & outputs, const Box & piece) {
      for (const PredictionTarget & target : targets)
      {
        const PixelBuffer & answers = Named(outputs, target.name);
        target.pixels.data ? CopyPixels(answers, target.pixels, piece) : target.write(answers);
      }
    };
    m_Segmenter.Stream(region, TypesOf(targets), write, budget.Left(LeastMemory(region, targets)), progress);
  }

private:
  void
  RunInPlace(const Box &                           region,
             const std::vector<PredictionTarget> & targets,
             const Budget &                        budget,
             const Progress &                      progress)
  {
    ClassOutputs outputs;
    for (const PredictionTarget & target : targets)
    {
      Named(outputs, target.name) = target.pixels;
    }
    Segmenter & segmenter = m_Segmenter.Inner();
    const Box   input = segmenter.InputBox(region);
    segmenter.Measure(*m_Input.image, m_Input.mask.get(), region);
    const PixelBuffer mask = m_Input.mask ? m_Input.mask->Fetch(input) : PixelBuffer();
    const PixelBuffer image = m_Input.image->Fetch(input);
    budget.Spend([&](const Resources & left) { segmenter.Segment(image, mask, region, outputs, left, progress); });
    segmenter.ReportUnlikeSections();
  }

  PredictionInput m_Input;
  ScaledSegmenter m_Segmenter;
};

class CascadePredictor : public Predictor
{
public:
  CascadePredictor(std::shared_ptr<const Cascade> cascade, Index fileBytes)
    : m_Cascade(std::move(cascade))
    , m_FileBytes(fileBytes)
  {}

  std::string
  Kind() const override
  {
    return "chm";
  }

  std::shared_ptr<const Cascade>
  AsCascade() const override
  {
    return m_Cascade;
  }

  std::string
  Encode() const override
  {
    return m_Cascade->Encode();
  }

  std::string
  Summary() const override
  {
    return stackseg::Summary(*m_Cascade);
  }

  int
  Channels() const override
  {
    return m_Cascade->channels;
  }

  const char *
  WhyStacksMatter() const override
  {
    return m_Cascade->dimensions == Dimensions::Two ? nullptr : "this model looks at neighbouring sections";
  }

  Index
  WorkingBytes() const override
  {
    return 3 * m_FileBytes; // The weights are held as they were read and as the kernels want them.
  }

  ImageInfo
  DescribeOutput(const std::string & name, const ImageInfo & part, const Vec3 &, ScalarType mapType) const override
  {
    RequireOutput(name);
    const Classes & classes = m_Cascade->classes;
    if (name == "labels")
    {
      ImageInfo info = part.Like(LabelType(classes.values));
      info.segments = SegmentsOf(*m_Cascade);
      return info;
    }
    ImageInfo info = part.Like(mapType, name == "probability" ? ProbabilityChannels(classes) : 1);
    if (name == "probability" && !classes.foreground)
    {
      info.channelValues = classes.values;
    }
    if (name == "probability" && m_Cascade->objects)
    {
      info.objects = m_Cascade->objects->ToJson();
    }
    return info;
  }

  void
  RequireSuits(const PredictionInput & input, const PredictionSettings & settings) const override
  {
    if (!input.image || input.features)
    {
      throw UsageError("a CHM model takes an ", Option("image"), ", and no ", Option("feature-image"), ".");
    }
    Segmenter::RequireSuits(*m_Cascade, input.image->Shape());
    SizeForModel(*m_Cascade, input.image->Shape(), settings);
  }

  std::unique_ptr<Prediction>
  Open(const PredictionInput & input, const PredictionSettings & settings, const Notifier & notes) const override
  {
    return std::make_unique<CascadePrediction>(*m_Cascade, input, settings, notes);
  }

private:
  std::shared_ptr<const Cascade> m_Cascade;
  Index                          m_FileBytes;
};
} // namespace

std::shared_ptr<Predictor>
MakeCascadePredictor(std::shared_ptr<const Cascade> cascade, Index fileBytes)
{
  return std::make_shared<CascadePredictor>(std::move(cascade), fileBytes);
}
} // namespace stackseg
