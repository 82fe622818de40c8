// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "NormalisationChoice.h"

#include "Continuation.h"
#include "Quantile.h"
#include "SectionSurvey.h"

#include "stackseg/ConstantAreas.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace stackseg
{
namespace
{
constexpr Index SamplesPerClass = 8000;

/** Beyond this many pixels, only some sections are looked at. */
constexpr Index MostPixels = Index{ 1 } << 23;

constexpr std::array TextureFigures{ &Texture::structure, &Texture::grain, &Texture::polarity, &Texture::skew };

/** Labelled pixels, each as the mean of the 3×3 around it. */
struct Samples
{
  struct Pixel
  {
    const Crop * crop;
    Vec3         at;
    int          which;
    double       weight;
    bool         constant = false;
  };
  std::vector<Pixel> pixels;

  // By channel and pixel.
  std::vector<std::vector<double>> stored;
  std::vector<std::vector<double>> local;
};

void
MeasureSamples(std::size_t first, std::size_t end, Samples & samples, Arena & scratch)
{
  const Crop &        crop = *samples.pixels[first].crop;
  const Box           section = crop.Whole().Section(samples.pixels[first].at[2]);
  const Normalisation rules;
  const auto          image = NormalisedImage::Over(crop.Raw(rules), section, { &scratch, 1 });
  std::vector<Plane>  planes(crop.shape.channels);
  for (std::size_t i = first; i < end; ++i)
  {
    const Arena::Scope scope(scratch);
    const Vec3 &       at = samples.pixels[i].at;
    const Box          pixel{ at, { at[0] + 1, at[1] + 1, at[2] + 1 } };
    const Box          around = Intersect(Grow(pixel, { 1, 1, 0 }), section);
    const PixelState * state = image->States(pixel, scratch);
    samples.pixels[i].constant = state && *state == PixelState::Background;
    std::generate(planes.begin(), planes.end(), [&] { return scratch.TakePlane(around); });
    image->Read(around, planes.data(), scratch);
    for (int channel = 0; channel < crop.shape.channels; ++channel)
    {
      ForEachRow(around, [&](Index y, Index z) {
        for (Index x = around.lo[0]; x < around.hi[0]; ++x)
        {
          const double value = ValueAt(crop.pixels, { x, y, z }, channel);
          samples.stored[channel][i] += (std::isfinite(value) ? value : 0) / around.Count();
          samples.local[channel][i] += *planes[channel].At(x, y, z) / around.Count();
        }
      });
    }
  }
}

Samples
TakeSamples(const TrainingSet & set, int threads)
{
  Samples                  samples;
  std::vector<std::size_t> starts; // Of each section's.
  const Index              labelled = std::accumulate(set.trainingCounts.begin(), set.trainingCounts.end(), Index{ 0 });
  const Index              every = CeilDivide(labelled, MostPixels);
  Index                    sections = 0;
  std::pair<const Crop *, Index> current;
  const Index                    each =
    SamplesPerClass / CeilDivide(set.crops[0].shape.channels * static_cast<Index>(set.trainingCounts.size()), 128);
  set.SampleLabels(each * every, [&](const Crop & crop, const Vec3 & at, int which, bool, Index weight) {
    const bool next = current != std::pair(&crop, at[2]);
    current = { &crop, at[2] };
    sections += next;
    if ((sections - 1) % every == 0)
    {
      starts.insert(starts.end(), next ? 1 : 0, samples.pixels.size());
      samples.pixels.push_back({ &crop, at, which, static_cast<double>(weight) });
    }
  });
  starts.push_back(samples.pixels.size());
  samples.stored.assign(set.crops[0].shape.channels, std::vector<double>(samples.pixels.size()));
  samples.local = samples.stored;
  std::vector<Arena> scratch(threads);
  ParallelFor(static_cast<Index>(starts.size()) - 1, threads, [&](Index i, int worker) {
    MeasureSamples(starts[i], starts[i + 1], samples, scratch[worker]);
  });
  return samples;
}

/** How well the values alone tell the classes: the mean, but for the background, of each one's best F-value over
 *  any choice of bins. Up to three channels are binned jointly. */
double
ScoreOfValues(const Samples & samples, const std::vector<std::vector<double>> & values, int classes, int background)
{
  const std::size_t        channels = std::min<std::size_t>(values.size(), 3);
  const std::size_t        count = samples.pixels.size();
  const std::size_t        steps = std::array{ 96, 16, 8 }[channels - 1];
  std::vector<std::size_t> bins(count);
  std::size_t              binCount = 1;
  for (std::size_t channel = 0; channel < channels; ++channel, binCount *= steps)
  {
    std::vector<double> sorted = values[channel];
    std::sort(sorted.begin(), sorted.end());
    for (std::size_t i = 0; i < count; ++i)
    {
      const std::size_t rank = std::lower_bound(sorted.begin(), sorted.end(), values[channel][i]) - sorted.begin();
      bins[i] += binCount * (rank * steps / count);
    }
  }
  double total = 0;
  int    scored = 0;
  for (int which = 0; which < classes; ++which)
  {
    std::vector<std::pair<double, double>> tallies(binCount, { 0, 1e-9 }); // Of this class, and of all.
    double                                 real = 0;
    for (std::size_t i = 0; i < count && which != background; ++i)
    {
      const double own = samples.pixels[i].which == which ? samples.pixels[i].weight : 0;
      tallies[bins[i]].first += own;
      tallies[bins[i]].second += samples.pixels[i].weight;
      real += own;
    }
    std::sort(
      tallies.begin(), tallies.end(), [](auto & a, auto & b) { return a.first / a.second > b.first / b.second; });
    double hits = 0;
    double claimed = 0;
    double best = 0;
    for (const auto & [own, all] : tallies)
    {
      hits += own;
      claimed += all;
      best = std::max(best, 2 * hits / (claimed + real));
    }
    total += best;
    scored += real > 0;
  }
  return scored > 0 ? total / scored : 0;
}

/** The values of the background's samples, or of the others. */
std::vector<double>
ValuesOf(const Samples & samples, const std::vector<double> & values, int background, bool ofBackground)
{
  std::vector<double> chosen;
  for (std::size_t i = 0; i < values.size(); ++i)
  {
    if ((samples.pixels[i].which == background) == ofBackground)
    {
      chosen.push_back(values[i]);
    }
  }
  return chosen;
}

/** Objects come to lie around 0, and the nearest of the background about two units away, however far the rest is. */
Normalisation::Calibration
Calibrate(const TrainingSet & set, const Samples & samples, int channel, int background)
{
  const std::vector<double> & values = samples.stored[channel];
  Normalisation::Calibration  calibration;
  calibration.level = Quantile(ValuesOf(samples, values, background, false), 0.5);
  const auto distance = [&](bool ofBackground, double share) {
    std::vector<double> some = ValuesOf(samples, values, background, ofBackground);
    std::for_each(some.begin(), some.end(), [&](double & value) { value = std::abs(value - calibration.level); });
    return Quantile(some, share);
  };
  calibration.contrast = std::max(distance(true, 0.25) / 2, distance(false, 0.68));
  calibration.contrast = calibration.contrast > 0 ? calibration.contrast : 1;
  calibration.least = Quantile(values, 0.001);
  calibration.most = Quantile(values, 0.999);

  std::array<std::vector<double>, 3> figures;
  for (const Crop & crop : set.crops)
  {
    for (const IntensityStatistics & section : crop.statistics)
    {
      const IntensityStatistics::Channel & levels = section.channels[channel];
      figures[0].push_back(levels.origin + levels.mean);
      figures[1].push_back(levels.spread);
      figures[2].push_back(levels.noise);
    }
  }
  calibration.mean = Quantile(figures[0], 0.5);
  calibration.spread = Quantile(figures[1], 0.5);
  calibration.noise = Quantile(figures[2], 0.5);
  return calibration;
}

/** Constant areas that hold objects, or most of the background, are content and not padding. */
bool
ConstantAreasAreContent(const Samples & samples, int classes, int background)
{
  std::vector<double> excess(classes);
  for (const Samples::Pixel & pixel : samples.pixels)
  {
    excess[pixel.which] += pixel.constant - (pixel.which == background ? 0.75 : 0.05);
  }
  const auto varies = [](const std::vector<double> & values) {
    return Quantile(values, 1) - Quantile(values, 0) > 1e-12 * std::abs(Quantile(values, 1));
  };
  return *std::max_element(excess.begin(), excess.end()) > 0 &&
         std::any_of(samples.stored.begin(), samples.stored.end(), varies);
}

std::vector<Texture>
FamiliarTextures(const TrainingSet & set)
{
  std::vector<Texture> familiar(3);
  for (float Texture::* const figure : TextureFigures)
  {
    std::vector<float> values;
    for (const Crop & crop : set.crops)
    {
      for (const IntensityStatistics & section : crop.statistics)
      {
        if (section.texture && section.texture->structure > 0)
        {
          values.push_back(*section.texture.*figure);
        }
      }
    }
    if (values.empty())
    {
      return {};
    }
    for (int i = 0; i < 3; ++i)
    {
      familiar[i].*figure = Quantile(values, i / 2.0);
    }
  }
  return familiar;
}

/** The earlier model's features were learnt on its own normalisation. What it has seen stays familiar. */
Normalisation
Inherit(const TrainingSet & set, const Classes & classes, const TrainingOptions & options)
{
  Normalisation rules = options.from->normalisation;
  rules.intensity = rules.format1 ? IntensityMode::Local : rules.intensity;
  rules.format1.reset();
  rules.constantAreas = options.constantAreas.value_or(rules.constantAreas);
  rules.backgroundClass = PlacesAmong(options.from->classes, classes)[rules.backgroundClass];
  const std::vector<Texture> earlier = std::exchange(rules.familiar, FamiliarTextures(set));
  rules.familiar = rules.familiar.empty() ? earlier : rules.familiar;
  for (float Texture::* const figure : TextureFigures)
  {
    if (!earlier.empty())
    {
      rules.familiar[0].*figure = std::min(rules.familiar[0].*figure, earlier[0].*figure);
      rules.familiar[2].*figure = std::max(rules.familiar[2].*figure, earlier[2].*figure);
    }
  }
  return rules;
}
} // namespace

Normalisation
ChooseNormalisation(const TrainingSet & set, const Classes & classes, const TrainingOptions & options, int threads)
{
  if (options.from)
  {
    return Inherit(set, classes, options);
  }
  const std::vector<Index> & counts = set.trainingCounts;
  const auto    commonest = static_cast<int>(std::max_element(counts.begin(), counts.end()) - counts.begin());
  const int     background = classes.foreground ? 0 : commonest;
  const Samples samples = TakeSamples(set, threads);
  const double  stored = ScoreOfValues(samples, samples.stored, classes.Count(), background);
  const double  local = ScoreOfValues(samples, samples.local, classes.Count(), background);

  Normalisation rules;
  rules.backgroundClass = background;
  rules.familiar = FamiliarTextures(set);

  const auto middle = [&](bool ofBackground) {
    return Quantile(ValuesOf(samples, samples.local[0], background, ofBackground), 0.5);
  };
  // Stored values are the less robust choice, so they must be clearly the better one. Or else the objects are so few
  // that the local contrast is only the noise's, and would change with their number.
  const bool sparse = std::abs(middle(false)) > 3;
  const bool calibrated =
    (stored > 0.9 && (sparse || stored - local > std::max(0.03, 1 - stored))) || stored - local > 0.2;
  rules.chosenFromLabels = !options.intensity;
  rules.intensity = options.intensity.value_or(calibrated ? IntensityMode::Absolute : IntensityMode::Local);
  for (int channel = 0; rules.intensity == IntensityMode::Absolute && channel < set.crops[0].shape.channels; ++channel)
  {
    rules.calibrations.push_back(Calibrate(set, samples, channel, background));
  }

  const bool bright = std::max(stored, local) > 0.7 && middle(false) > middle(true);
  rules.constantAreas = options.constantAreas.value_or(ConstantAreasAreContent(samples, classes.Count(), background)
                                                         ? ConstantAreas::Content
                                                       : bright ? ConstantAreas::DarkHidden
                                                                : ConstantAreas::Hidden);
  return rules;
}
} // namespace stackseg
