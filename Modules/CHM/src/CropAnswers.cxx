// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "CropAnswers.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** Shows the probability of each output over a box, piece by piece. */
void
Answer(const Cascade &                                              cascade,
       const Crop &                                                 crop,
       const Box &                                                  box,
       const Resources &                                            resources,
       const std::function<void(const PixelBuffer & probability)> & see)
{
  BufferSource image(crop.shape, crop.pixels);
  ImageShape   maskShape = crop.shape;
  maskShape.type = crop.mask.type;
  maskShape.channels = 1;
  BufferSource mask(maskShape, crop.mask);
  Segmenter    segmenter(cascade, crop.shape);
  for (Index z = 0; !cascade.normalisation.format1 && z < crop.shape.size[2]; ++z)
  {
    segmenter.Statistics()[z] = crop.statistics[z];
  }
  const OutputTypes types{ ScalarType::Float32, {}, {} };
  PixelSource *     inside = crop.mask.data ? &mask : nullptr;
  segmenter.Stream(image,
                   inside,
                   box,
                   types,
                   [&](const ClassOutputs & outputs, const Box &) { see(outputs.probability); },
                   { resources.threads, std::max(resources.memory, segmenter.LeastMemory(box, types, inside)) },
                   {});
}

/** Of two classes, the second has the one output. */
const float *
OutputsAt(const PixelBuffer & probability, const Vec3 & at, int classes)
{
  return static_cast<const float *>(probability.At(at[0], at[1], at[2])) + probability.channels - OutputsFor(classes);
}
} // namespace

void
Teach(const Cascade &          teacher,
      const std::vector<int> & classOf,
      TrainingSet &            set,
      const Resources &        resources,
      const Progress &         progress)
{
  const int classes = teacher.classes.Count();
  for (Crop & crop : set.crops)
  {
    progress(static_cast<double>(&crop - set.crops.data()) / set.crops.size());
    crop.taught.resize(crop.labels.size());
    Answer(teacher, crop, crop.Whole(), resources, [&](const PixelBuffer & probability) {
      ForEachRow(probability.box, [&](Index y, Index z) {
        const float *  p = OutputsAt(probability, { 0, y, z }, classes);
        Crop::Answer * row = &crop.taught[crop.Offset(0, y, z)];
        for (Index x = 0; x < crop.shape.size[0]; ++x, p += probability.channels)
        {
          const auto  which = classes == 2 ? *p > 0.5F : std::max_element(p, p + classes) - p;
          const float confidence = classes > 2 ? p[which] : std::max(*p, 1 - *p);
          row[x] = { static_cast<std::uint8_t>(classOf[which]), static_cast<std::uint8_t>(255 * confidence) };
        }
      });
    });
  }
}

void
SharpenTeaching(TrainingSet & set)
{
  std::array<std::uint8_t, 256> sharpened{};
  for (int confidence = 0; confidence < 256; ++confidence)
  {
    const double inFavour = std::pow(confidence, 4);
    const auto   raised = static_cast<int>(std::lround(255 * inFavour / (inFavour + std::pow(255 - confidence, 4))));
    sharpened[confidence] = static_cast<std::uint8_t>(std::max(confidence, raised));
  }
  for (Crop & crop : set.crops)
  {
    for (Crop::Answer & answer : crop.taught)
    {
      answer.confidence = sharpened[answer.confidence];
    }
  }
}

std::pair<double, double>
TaughtWidths(const TrainingSet & set, const Classes & classes)
{
  // The class changes only where the teacher is sure of another.
  constexpr int   Sure = 200;
  constexpr Index RowStep = 7;
  LabelRules      rules;
  rules.foreground = classes.foreground ? std::optional<std::int64_t>(1) : std::nullopt;
  LabelCensus census(rules);
  for (const Crop & crop : set.crops)
  {
    std::vector<std::int64_t> row(crop.shape.size[0]);
    for (std::size_t first = 0; first < crop.taught.size(); first += RowStep * row.size())
    {
      for (std::size_t x = 0; x < row.size(); ++x)
      {
        const Crop::Answer answer = crop.taught[first + x];
        row[x] = x == 0 || answer.confidence >= Sure ? answer.which : row[x - 1];
      }
      census.Add(row.data(), static_cast<Index>(row.size()));
    }
  }
  return ObjectWidths(census);
}

ScoredPixels
ScoreLabels(const Cascade & cascade, const TrainingSet & set, float trainingWeight, const Resources & resources)
{
  struct Pixel
  {
    Vec3  at;
    int   which;
    bool  heldBack;
    float weight;
  };
  std::vector<std::vector<Pixel>> byCrop(set.crops.size());
  const int                       classes = cascade.classes.Count();
  // Of many training labels, only those in some runs of sections are answered.
  constexpr Index MostPixels = 1 << 22;
  constexpr Index SectionsInRun = 16;
  const Index     every =
    CeilDivide(std::accumulate(set.trainingCounts.begin(), set.trainingCounts.end(), Index{ 1 }), MostPixels);
  set.SampleLabels(100000 / classes, [&](const Crop & crop, const Vec3 & at, int which, bool heldBack, Index weight) {
    if (heldBack || (trainingWeight > 0 && (&crop - set.crops.data() + at[2] / SectionsInRun) % every == 0))
    {
      byCrop[&crop - set.crops.data()].push_back(
        { at,
          which,
          heldBack,
          static_cast<float>(weight) * (heldBack ? 1 : trainingWeight * static_cast<float>(every)) });
    }
  });

  const Index  longestGap = Halo(cascade)[2] * 2 + 1; // A longer one is cheaper to skip than to answer.
  ScoredPixels scored(cascade.classes);
  for (std::size_t i = 0; i < byCrop.size(); ++i)
  {
    const std::vector<Pixel> & pixels = byCrop[i];
    for (auto pixel = pixels.begin(); pixel != pixels.end();)
    {
      const auto gap =
        std::adjacent_find(pixel, pixels.end(), [=](auto & a, auto & b) { return b.at[2] - a.at[2] > longestGap; });
      const auto end = gap == pixels.end() ? gap : gap + 1;
      const Box  sections = set.crops[i].Whole().With(2, pixel->at[2], end[-1].at[2] + 1);
      Answer(cascade, set.crops[i], sections, resources, [&](const PixelBuffer & probability) {
        const Box & piece = probability.box;
        for (; pixel != end && pixel->at[2] < piece.hi[2] && pixel->at[1] < piece.hi[1]; ++pixel)
        {
          scored.Add(pixel->which, pixel->weight, OutputsAt(probability, pixel->at, classes), pixel->heldBack);
        }
      });
    }
  }
  return scored;
}
} // namespace stackseg
