// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Augmentation.h"

#include "LevelKernels.h"

#include "stackseg/Convolution.h"
#include "stackseg/Random.h"

#include <cmath>
#include <utility>

namespace stackseg
{
namespace
{
/** Grey levels are in units of the section's spread. */
struct Distortion
{
  Distortion(Symmetry symmetry, Random & random)
    : angle(random.Uniform(-1, 1) * (symmetry == Symmetry::All ? 3.1416 : 0.1))
    , zoom(std::exp(random.Uniform(-1, 1) * 0.15))
    , stretch(std::exp(random.Uniform(-1, 1) * 0.1))
    , blur(std::max(random.Uniform(-1, 1), 0.0))
    , noise(std::max(random.Uniform(-0.5, 1), 0.0) * 0.25)
    , bend(random.Uniform(-1, 1) * 0.1)
    , gain(std::exp(random.Uniform(-1, 1) * 0.1))
    , offset(random.Uniform(-1, 1) * 0.15)
    , mirror(symmetry != Symmetry::None && random.Below(2) == 1 ? -1 : 1)
  {}

  double angle;
  double zoom;
  double stretch;
  double blur;
  float  noise;
  float  bend; // Like a gamma.
  float  gain;
  float  offset;
  double mirror;
};

/** Catmull-Rom weights. A linear blend would smooth every copy's noise away. */
std::array<float, 4>
CubicWeights(float t)
{
  const float u = 1 - t;
  return { -0.5F * t * u * u, 1 + t * t * (1.5F * t - 2.5F), 1 + u * u * (1.5F * u - 2.5F), -0.5F * u * t * t };
}

/** The crop's normalised channels, blurred, with a mirrored margin of two pixels. */
std::vector<Plane>
BlurredChannels(const Crop & crop, double blur, Arena & arena)
{
  const SeparableKernel kernel = blur > 0.3 ? GaussianKernel(blur, {}) : SeparableKernel();
  const Box             padded = Grow(crop.Whole(), { 2, 2, 0 });
  std::vector<Plane>    planes(crop.shape.channels);
  std::generate(planes.begin(), planes.end(), [&] { return arena.TakePlane(Grow(padded, RadiusOf(kernel))); });
  crop.Read(crop.Whole(), planes.data());
  for (Plane & plane : planes)
  {
    MirrorMargins(plane, crop.shape.size);
    if (blur > 0.3)
    {
      const Plane sharp = std::exchange(plane, arena.TakePlane(padded));
      Correlate(sharp, kernel, padded, plane, arena);
    }
  }
  return planes;
}

Crop
Distort(const Crop & crop, const Normalisation & rules, Symmetry symmetry, Random random, Arena & arena)
{
  const Arena::Scope       scope(arena);
  const Distortion         d(symmetry, random);
  const std::vector<Plane> planes = BlurredChannels(crop, d.blur, arena);
  const Vec3 &             size = crop.shape.size;

  Crop copy;
  copy.shape = crop.shape;
  copy.AllocateValues();
  copy.labels.resize(crop.labels.size());

  // A band without tissue, as of resin or a grid bar, where there are no calibrated values to say what that would be.
  const bool   banded = rules.intensity != IntensityMode::Absolute && random.Uniform() < 0.5;
  const double bandStart = random.Uniform(-0.5, 0.3) * size[0];
  const double bandEnd = banded ? bandStart + random.Uniform(0.1, 0.25) * size[0] : bandStart;
  const auto   bandNoise = static_cast<float>(random.Uniform(0, 1.1));
  const auto   bandLevel = static_cast<float>(random.Uniform(-3, 3) * std::max(1 - bandNoise, 0.0F));

  const Index  channelStride = copy.Offset(0, 0, 1);
  auto         label = copy.labels.begin();
  const double cosine = std::cos(d.angle) * d.zoom;
  const double sine = std::sin(d.angle) * d.zoom;
  ForEachRow(crop.Whole(), [&](Index y, Index z) {
    for (Index x = 0; x < size[0]; ++x)
    {
      std::int16_t * out = &copy.values[copy.Offset(x, y, z * copy.shape.channels)];
      const double   across = (x - size[0] / 2.0) * d.mirror;
      const double   down = y - size[1] / 2.0;
      const double   fromX = size[0] / 2.0 + (cosine * across - sine * down) * d.stretch;
      const double   fromY = size[1] / 2.0 + (sine * across + cosine * down) / d.stretch;
      if (fromX < -0.5 || fromX > size[0] - 0.5 || fromY < -0.5 || fromY > size[1] - 0.5) // Blank, like padding.
      {
        *label++ = Classes::Unlabelled;
        continue;
      }
      const bool  inBand = across >= bandStart && across < bandEnd;
      const Index left = static_cast<Index>(fromX + 1) - 1;
      const Index top = static_cast<Index>(fromY + 1) - 1;
      const auto  alongX = CubicWeights(static_cast<float>(fromX - left));
      const auto  alongY = CubicWeights(static_cast<float>(fromY - top));
      for (const Plane & plane : planes)
      {
        const float *        corner = plane.At(left - 1, top - 1, z);
        std::array<float, 4> columns{};
        for (int j = 0; j < 4; ++j)
        {
          for (int i = 0; i < 4; ++i)
          {
            columns[i] += alongY[j] * corner[j * plane.rowStride + i];
          }
        }
        float value =
          (columns[0] * alongX[0] + columns[1] * alongX[1]) + (columns[2] * alongX[2] + columns[3] * alongX[3]);
        value += d.bend * (std::min(value * value, 4.0F) - 1) + d.noise * static_cast<float>(random.Normal());
        value = inBand ? bandLevel + bandNoise * static_cast<float>(random.Normal()) : value * d.gain + d.offset;
        *out = static_cast<std::int16_t>(std::clamp(value, -LargestLevel, LargestLevel) / Crop::Unit);
        out += channelStride;
      }
      const Index        nearestX = std::clamp<Index>(left + (fromX - left > 0.5), 0, size[0] - 1);
      const Index        nearestY = std::clamp<Index>(top + (fromY - top > 0.5), 0, size[1] - 1);
      const std::uint8_t original = crop.labels[crop.Offset(nearestX, nearestY, z)];
      *label++ = original >= Crop::HeldBack ? Classes::Unlabelled : inBand ? rules.backgroundClass : original;
    }
  });
  return copy;
}
} // namespace

void
AddDistortedCopies(TrainingSet & set, int copies, Index maxPixels, Symmetry symmetry, std::uint64_t seed, int threads)
{
  const std::size_t originals = set.crops.size();
  Index             pixels = 0;
  for (const Crop & crop : set.crops)
  {
    pixels += crop.Whole().Count();
  }
  // A fraction of a copy of each is a copy of every so many.
  const double             each = std::min<double>(copies, static_cast<double>(maxPixels - pixels) / pixels);
  std::vector<std::size_t> sources;
  double                   due = 0;
  for (std::size_t i = 0; i < originals; ++i)
  {
    const auto size = static_cast<double>(set.crops[i].Whole().Count());
    due += each * size;
    while (due >= size)
    {
      sources.push_back(i);
      due -= size;
    }
  }
  set.crops.resize(originals + sources.size());
  std::vector<Arena> arenas(threads);
  ParallelFor(static_cast<Index>(sources.size()), threads, [&](Index i, int worker) {
    set.crops[originals + i] =
      Distort(set.crops[sources[i]], set.normalisation, symmetry, Random(seed, 5000 + i), arenas[worker]);
  });
  set.Count();
}
} // namespace stackseg
