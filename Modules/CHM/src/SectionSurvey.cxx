// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "SectionSurvey.h"

#include "LevelKernels.h"
#include "Quantile.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace stackseg
{
namespace
{
/** Texture is measured in stretches of a row, each for itself, so that an edge or a bar spoils only its own. */
constexpr Index       StretchLength = 128;
constexpr Index       StretchesInSection = 256;
constexpr Index       MostStretches = 2048;
constexpr std::size_t LeastStretches = 24;
constexpr int         Lags = 6; // 1, 2, 4, ... pixels.
constexpr Index       LongestLag = 1 << (Lags - 1);

/** From here on, a float has too few digits left for the differences between pixels. */
constexpr double LargeOffset = 1 << 16;

/** The structure that is measured in white noise. */
constexpr float WhiteNoise = 1.25F;

struct Stretch
{
  std::array<float, Lags> differences{}; // Mean, absolute.
  float                   structure = 0;
  float                   polarity = 0;
  float                   skew = 0;
  Index                   points = 0;
};

/** The squares of what lies below the median, less those above it, as a share of all. */
float
SkewOf(const std::vector<float> & values)
{
  const float median = Quantile(values, 0.5);
  float       darker = 0;
  float       all = 0;
  for (const float value : values)
  {
    darker += (median - value) * std::abs(median - value);
    all += (median - value) * (median - value);
  }
  return all > 0 && std::isfinite(all) ? darker / all : 0;
}

/** The mean less two standard errors, so that a few or uneven values give 0. */
float
EvidentMean(const std::vector<float> & values)
{
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  return static_cast<float>(std::copysign(std::max(std::abs(sum) - 2 * std::sqrt(squares), 0.0), sum) / values.size());
}

Stretch
MeasureStretch(const float * values, Index length)
{
  Stretch    stretch;
  float      smooth = 0;
  float      darker = 0; // Than the mean of both sides: the squares, with their signs and without.
  float      all = 0;
  const auto four = [values](Index x) { return (values[x] + values[x + 1]) + (values[x + 2] + values[x + 3]); };
  for (Index x = 0; x + LongestLag < length; x += 3, ++stretch.points)
  {
    for (int lag = 0; lag < Lags; ++lag)
    {
      stretch.differences[lag] += std::abs(values[x + (1 << lag)] - values[x]);
    }
    const float left = four(x);
    const float right = four(x + 16);
    const float dip = left + four(x + 8) - 2 * four(x + 4);
    smooth += std::abs(right - left) / 2; // Equal to the first difference in white noise.
    darker += dip * std::abs(dip);
    all += dip * dip;
  }
  stretch.structure = stretch.differences[0] > 0 ? smooth / stretch.differences[0] : 0;
  stretch.polarity = all > 0 && std::isfinite(all) ? darker / all : 0;
  std::vector<float> coarse(length / 4);
  std::generate(coarse.begin(), coarse.end(), [&, x = Index{ -4 }]() mutable { return four(x += 4); });
  stretch.skew = SkewOf(coarse);
  return stretch;
}

/** Empty where a few objects lie in an empty field: the rows then show too little of them. */
std::optional<Texture>
TextureOf(const std::vector<Stretch> & stretches)
{
  std::vector<float> structures(stretches.size());
  std::transform(stretches.begin(), stretches.end(), structures.begin(), [](auto & each) { return each.structure; });
  Texture texture;
  texture.structure = Quantile(structures, 0.9);
  if (texture.structure < 2 * WhiteNoise && Quantile(structures, 1) > 2.5F * texture.structure)
  {
    return std::nullopt;
  }

  // Medians over the stretches with tissue, so that those across an edge don't count.
  std::array<std::vector<float>, Lags> shares;
  std::vector<float>                   polarities;
  std::vector<float>                   skews;
  for (const Stretch & stretch : stretches)
  {
    if (stretch.structure >= std::min(texture.structure / 2, 2 * WhiteNoise))
    {
      const float all = std::accumulate(stretch.differences.begin(), stretch.differences.end(), 0.0F);
      for (int lag = 0; lag < Lags; ++lag)
      {
        shares[lag].push_back(stretch.differences[lag] / all);
      }
      polarities.push_back(stretch.polarity);
      skews.push_back(stretch.skew);
    }
  }
  texture.polarity = EvidentMean(polarities);
  texture.skew = EvidentMean(skews);
  std::array<double, Lags> squares{};
  std::transform(
    shares.begin(), shares.end(), squares.begin(), [](auto & some) { return std::pow(Quantile(some, 0.5), 2); });
  const double half = (squares[0] + *std::max_element(squares.begin(), squares.end())) / 2;
  const auto   lag = std::find_if(squares.begin(), squares.end(), [half](double square) { return square > half; });
  if (lag != squares.begin() && lag != squares.end())
  {
    texture.grain =
      static_cast<float>(std::ldexp(1 + (half - lag[-1]) / (*lag - lag[-1]), int(lag - squares.begin()) - 1));
  }
  return texture;
}

/** Evenly spread stretches, in storage order, each with the band that holds it. */
std::vector<std::pair<Box, Box>>
ChooseStretches(const Box & sections)
{
  const std::vector<Box> bands = MeasuredBands(sections);
  const Index            length = std::min(StretchLength, sections.Size(0));
  const Index wanted = std::min(StretchesInSection * CeilDivide(sections.Count(), Index{ 1 } << 20), MostStretches);
  const Index across = std::clamp<Index>(sections.Size(0) / length, 1, 8);
  Index       rows = 0;
  for (const Box & band : bands)
  {
    rows += band.Size(1);
  }
  const Index step = std::max<Index>(rows * across / wanted, 1);

  std::vector<std::pair<Box, Box>> stretches;
  Index                            y = step / 2;
  for (const Box & band : bands)
  {
    for (; y < band.Size(1); y += step)
    {
      for (Index i = 0; i < across; ++i)
      {
        const Index room = sections.Size(0) / across - length + 1;
        const Index x = i * (sections.Size(0) / across) + static_cast<Index>(stretches.size()) * 7919 % room;
        stretches.emplace_back(band.With(0, x, x + length).With(1, band.lo[1] + y, band.lo[1] + y + 1), band);
      }
    }
    y -= band.Size(1);
  }
  return stretches;
}

/** One channel's samples, as exactly as a double holds them. */
struct Samples
{
  IntensityStatistics::Channel
  Summary() const
  {
    IntensityStatistics::Channel channel;
    if (values.empty())
    {
      return channel;
    }
    const double median = Quantile(values, 0.5);
    channel.origin = std::abs(median) >= LargeOffset ? median : 0;
    double least = Quantile(values, 0.005);
    double most = Quantile(values, 0.995);
    if (least == most)
    {
      least = Quantile(values, 0);
      most = Quantile(values, 1);
    }
    double sum = 0;
    double squares = 0;
    for (const double value : values)
    {
      const double clipped = std::clamp(value, least, most) - median;
      sum += clipped;
      squares += clipped * clipped;
    }
    const double mean = sum / values.size();
    channel.mean = static_cast<float>(median - channel.origin + mean);
    channel.spread = static_cast<float>(std::sqrt(std::max(squares / values.size() - mean * mean, 0.0)));
    channel.noise = Quantile(noises, 0.5);
    return channel;
  }

  std::vector<double> values;
  std::vector<float>  noises;
};

/** Thin things tell most surely. Where the training images had none, a skew that mirrors theirs does. */
bool
LooksInverted(const Texture & found, bool invert, const std::vector<Texture> & familiar)
{
  constexpr float ClearPolarity = 0.02F;
  constexpr float ClearSkew = 0.05F;
  const bool      hasThinThings = std::abs(familiar[1].polarity) > ClearPolarity;
  const auto      figure = hasThinThings ? &Texture::polarity : &Texture::skew;
  const float     value = invert ? -(found.*figure) : found.*figure;
  const float     usual = familiar[1].*figure;
  const bool      isOpposite =
    hasThinThings ? value / usual < -0.25F : std::abs(usual) > ClearSkew && std::abs(value / usual + 1) < 0.5F;
  return isOpposite && (value < familiar[0].*figure || value > familiar[2].*figure);
}

/** The calibration as it is in the stored values. Inverted, whole numbers count down from their type's largest. */
Normalisation::Calibration
StoredCalibration(const RawImage & raw, int channel)
{
  Normalisation::Calibration stored = raw.rules.calibrations[channel];
  if (raw.invert)
  {
    const double top = VisitType(raw.shape.type, [](auto zero) {
      return std::is_unsigned_v<decltype(zero)> ? static_cast<double>(std::numeric_limits<decltype(zero)>::max()) : 0;
    });
    stored = { top - stored.level, stored.contrast, top - stored.most, top - stored.least,
               top - stored.mean,  stored.spread,   stored.noise };
  }
  return stored;
}

/** Whether the values are plainly in other units, as in a 16-bit copy of 8-bit data. */
bool
HasOtherCalibration(const IntensityStatistics::Channel & found, const Normalisation::Calibration & trained)
{
  const double mean = found.origin + found.mean;
  const double range = trained.most - trained.least;
  const double noise = found.noise > 0 && trained.noise > 0 ? found.noise / trained.noise : 1;
  return found.spread > 0 && trained.spread > 0 &&
         (mean < trained.least - range / 2 || mean > trained.most + range / 2 || noise > 12 || noise < 1.0 / 12);
}
} // namespace

double
ValueAt(const PixelBuffer & pixels, const Vec3 & at, int channel)
{
  return VisitType(pixels.type, [&](auto zero) {
    return static_cast<double>(static_cast<const decltype(zero) *>(pixels.At(at[0], at[1], at[2]))[channel]);
  });
}

IntensityStatistics
SurveySections(PixelSource & image, PixelSource * mask, const Box & sections)
{
  constexpr Index                  SampleStep = 8;
  const int                        channels = image.Shape().channels;
  std::vector<Samples>             samples(channels);
  std::vector<Stretch>             stretches;
  std::array<float, StretchLength> values;
  std::array<float, StretchLength> inside;
  inside.fill(1);
  Box         fetched;
  PixelBuffer pixels;
  PixelBuffer maskPixels;
  std::size_t unmasked = 0;
  for (const auto & [row, band] : ChooseStretches(sections))
  {
    if (!(band == fetched))
    {
      pixels = image.Fetch(fetched = band);
      maskPixels = mask ? mask->Fetch(band) : PixelBuffer();
    }
    const Index length = row.Size(0);
    if (mask)
    {
      ReadRow(maskPixels, row.lo, length, 0, inside.data());
    }
    const bool whole = std::count(inside.begin(), inside.begin() + length, 0.0F) == 0;
    unmasked += whole && length > 2 * LongestLag;
    for (int channel = 0; channel < channels; ++channel)
    {
      const double first = ValueAt(pixels, row.lo, channel);
      const bool   finite =
        ReadLevels(pixels, row.lo, length, channel, std::abs(first) >= LargeOffset ? first : 0, values.data());
      Index constant = 0;
      for (Index x = 0; x < length; x += SampleStep)
      {
        const float * next = &values[std::min(x, std::max<Index>(length - 2 * SampleStep, 0))];
        const bool    flat = length >= 2 * SampleStep && std::equal(next + 1, next + 2 * SampleStep, next);
        const double  value = ValueAt(pixels, { row.lo[0] + x, row.lo[1], row.lo[2] }, channel);
        constant += flat;
        if (!flat && inside[x] != 0 && std::isfinite(value))
        {
          samples[channel].values.push_back(value);
        }
      }
      if (finite && whole && length > 2 * LongestLag && 2 * constant * SampleStep < length)
      {
        const Stretch stretch = MeasureStretch(values.data(), length);
        samples[channel].noises.push_back(stretch.differences[0] / stretch.points);
        if (stretch.structure > 0)
        {
          stretches.push_back(stretch);
        }
      }
    }
  }

  IntensityStatistics statistics;
  for (const Samples & channel : samples)
  {
    statistics.channels.push_back(channel.Summary());
  }
  if (stretches.size() >= LeastStretches)
  {
    statistics.texture = TextureOf(stretches);
  }
  else if (unmasked >= LeastStretches && samples[0].values.empty()) // Constant throughout.
  {
    statistics.texture = Texture();
  }
  return statistics;
}

ChannelScaling
ScalingOf(const RawImage & raw, Index section, int channel)
{
  const IntensityStatistics::Channel & found = raw.statistics(section).channels[channel];
  if (raw.rules.intensity != IntensityMode::Absolute)
  {
    return { found.origin, found.mean, found.spread };
  }
  const Normalisation::Calibration trained = StoredCalibration(raw, channel);
  if (raw.rules.chosenFromLabels && HasOtherCalibration(found, trained))
  {
    const double gain = found.spread / trained.spread;
    return { found.origin,
             static_cast<float>(found.mean + (trained.level - trained.mean) * gain),
             static_cast<float>(trained.contrast * gain) };
  }
  const double origin = std::abs(trained.level) >= LargeOffset ? trained.level : 0;
  return { origin, static_cast<float>(trained.level - origin), static_cast<float>(trained.contrast) };
}

Unlikeness
UnlikenessOf(const RawImage & raw, Index section)
{
  const IntensityStatistics & statistics = raw.statistics(section);
  for (std::size_t channel = 0; channel < raw.rules.calibrations.size(); ++channel)
  {
    if (HasOtherCalibration(statistics.channels[channel], StoredCalibration(raw, static_cast<int>(channel))))
    {
      return Unlikeness::OtherCalibration;
    }
  }
  if (!statistics.texture || raw.rules.familiar.empty())
  {
    return Unlikeness::None;
  }
  // The margins leave room for a lattice's sampling error, and for what the training crops' distortions cover.
  const Texture & found = *statistics.texture;
  const Texture & least = raw.rules.familiar[0];
  const Texture & most = raw.rules.familiar[2];
  const bool      textured = least.structure > 1.5F * WhiteNoise && raw.rules.calibrations.empty();
  if (found.structure == 0 || (textured && found.structure < 1.12F * WhiteNoise))
  {
    return Unlikeness::Blank;
  }
  if (textured && found.structure - WhiteNoise < (least.structure - WhiteNoise) / 4)
  {
    return Unlikeness::Noisy;
  }
  if (found.structure < 1.5F * WhiteNoise) // Too little to tell more.
  {
    return Unlikeness::None;
  }
  if (LooksInverted(found, raw.invert, raw.rules.familiar))
  {
    return Unlikeness::Inverted;
  }
  return found.grain > 1.5F * most.grain    ? Unlikeness::Coarser
         : found.grain < least.grain / 1.5F ? Unlikeness::Finer
                                            : Unlikeness::None;
}
} // namespace stackseg
