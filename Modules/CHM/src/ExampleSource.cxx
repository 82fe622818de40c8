// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ExampleSource.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
constexpr double Pi = 3.141592653589793;
constexpr Index  PlacesPerClass = 20000;
constexpr Index  SpareNormals = 1 << 14;

/** The share of examples that are drawn near a class that is chosen evenly, however rare it is. */
constexpr double EvenShare = 0.3;

/** The most, as logarithms, by which an example is scaled as a whole and along one axis. */
constexpr double Zoom = 0.2;
constexpr double Stretch = 0.1;

/** The shares of examples with each kind of edge. */
constexpr double PaddedShare = 0.03;
constexpr double NoTissueShare = 0.1;
constexpr double SeamShare = 0.05;

bool
Chance(Random & random, double chance)
{
  return random.Uniform() < chance;
}

/** Rises by 1 for each pixel in a random direction, and is `middle` at the centre of a square. */
Ramp
RandomRamp(Random & random, Index side, double middle, double slope = 1)
{
  const double angle = random.Uniform(0, 2 * Pi);
  const double alongX = slope * std::cos(angle);
  const double alongY = slope * std::sin(angle);
  return { static_cast<float>(middle - (alongX + alongY) * side / 2),
           static_cast<float>(alongX),
           static_cast<float>(alongY) };
}
} // namespace

ExampleSource::ExampleSource(const TrainingSet &  set,
                             const LearnedShape & shape,
                             Index                side,
                             Symmetry             symmetry,
                             float                taughtWeight)
  : m_Set(set)
  , m_Shape(shape)
  , m_Side(side)
  , m_Symmetry(symmetry)
  , m_TaughtWeight(taughtWeight)
{
  const std::size_t  classes = set.trainingCounts.size();
  std::vector<Index> counts(classes);
  std::transform(
    set.trainingCounts.begin(), set.trainingCounts.end(), set.heldBackCounts.begin(), counts.begin(), std::plus<>());
  m_Places.resize(classes + 1);
  Random random(1);
  set.SampleLabels(PlacesPerClass, [&](const Crop & crop, const Vec3 & at, int which, bool, Index) {
    m_Places[which].push_back({ &crop, at });
  });

  // Rare classes are seen more often than they occur; calibration takes that back.
  const auto labelled = static_cast<double>(std::accumulate(counts.begin(), counts.end(), Index{ 0 }));
  const auto present = static_cast<double>(classes - std::count(counts.begin(), counts.end(), 0));
  for (const Index count : counts)
  {
    m_Chances.push_back(count > 0 ? (1 - EvenShare) * count / labelled + EvenShare / present : 0);
  }
  Index taught = 0;
  for (const Crop & crop : set.crops)
  {
    taught += static_cast<Index>(crop.taught.size());
  }
  for (const Crop & crop : set.crops)
  {
    for (Index i = 0; i * taught < PlacesPerClass * static_cast<Index>(crop.taught.size()); ++i)
    {
      const Vec3 & size = crop.shape.size;
      m_Places.back().push_back({ &crop, { random.Below(size[0]), random.Below(size[1]), random.Below(size[2]) } });
    }
  }
  m_Chances.push_back(taught > 0 ? 1 : 0);
  std::partial_sum(m_Chances.begin(), m_Chances.end(), m_Chances.begin());

  const Index imageSide = (side + 1) * shape.cellSize;
  m_Normals.resize(imageSide * imageSide + SpareNormals + MaxLanes);
  std::generate(m_Normals.begin(), m_Normals.end(), [&] { return static_cast<float>(random.Normal()); });
}

ExampleSource::Place
ExampleSource::ChoosePlace(Random & random, bool heldBackToo) const
{
  for (;;)
  {
    const auto list = std::upper_bound(m_Chances.begin(), m_Chances.end(), random.Uniform() * m_Chances.back());
    const std::vector<Place> & places = m_Places[list - m_Chances.begin()];
    if (places.empty())
    {
      continue;
    }
    const Place & place = places[random.Below(static_cast<Index>(places.size()))];
    if (heldBackToo || !Crop::IsHeldBack(place.crop->labels[place.crop->Offset(place.at[0], place.at[1], place.at[2])]))
    {
      return place;
    }
  }
}

void
ExampleSource::LayOut(const Place & place, Random & random, const Footprint & footprint) const
{
  // Interpolation smooths the noise, so some examples keep their pixels as they are.
  const bool          exact = Chance(random, 0.3);
  const bool          turns = m_Symmetry == Symmetry::All;
  const double        angle = exact   ? (turns ? random.Below(4) * Pi / 2 : 0)
                              : turns ? random.Uniform(0, 2 * Pi)
                                      : 0.08 * random.Normal();
  const double        zoom = exact ? 0 : random.Uniform(-Zoom, Zoom);
  const double        mirror = m_Symmetry != Symmetry::None && Chance(random, 0.5) ? -1 : 1;
  const auto          side = static_cast<double>(footprint.side);
  std::array<Ramp, 2> ramps;
  for (int axis = 0; axis < 2; ++axis)
  {
    const double scale = std::exp(exact ? 0 : zoom + random.Uniform(-Stretch, Stretch)) * (axis == 0 ? mirror : 1);
    const double alongX = scale * std::cos(angle - axis * Pi / 2);
    const double alongY = -scale * std::sin(angle - axis * Pi / 2);
    const auto   length = static_cast<double>(place.crop->shape.size[axis]);
    const double margin = std::min(0.4 * side, length / 2);
    const double centre = std::clamp(place.at[axis] + random.Uniform(-1, 1) * side / 3, margin, length - margin);
    const double start = centre - (alongX + alongY) * (side - 1) / 2;
    ramps[axis] = { static_cast<float>(exact ? std::round(start) : start),
                    static_cast<float>(alongX),
                    static_cast<float>(alongY) };
  }
  Locate(ramps[0], ramps[1], place.crop->shape.size[0], place.crop->shape.size[1], footprint);
}

std::pair<Disturbance, ExampleSource::Beyond>
ExampleSource::ChooseDisturbance(Random & random) const
{
  // Most examples are disturbed mildly, which is more accurate on clean images. Calibrated values always are.
  const bool   calibrated = m_Set.normalisation.intensity == IntensityMode::Absolute;
  const double strength = calibrated ? 0.25 : Chance(random, 0.75) ? 0.35 : 1.1;
  const Index  side = (m_Side + 1) * m_Shape.cellSize;
  Disturbance  d;
  d.bend = static_cast<float>(Chance(random, 0.6) ? strength * 0.1 * random.Normal() : 0);
  d.gain = static_cast<float>(std::exp(strength * 0.2 * random.Normal()));
  const double slope = Chance(random, 0.5) ? strength * 0.003 * random.Normal() : 0;
  d.shading = RandomRamp(random, side, strength * 0.3 * random.Normal(), slope);
  d.noise = static_cast<float>(Chance(random, 0.3) ? strength * random.Uniform(0, 0.5) : 0);
  d.gain /= std::sqrt(1 + d.noise * d.noise);

  const double kind = random.Uniform();
  const Ramp   edge = RandomRamp(random, side, random.Uniform(-0.4, 0.6) * side);
  const auto   band = static_cast<float>(Chance(random, 0.6) ? random.Uniform(16, 60) : 2.0 * side);
  Beyond       beyond = Beyond::Tissue;
  if (kind < PaddedShare) // Padding, or what a mask hides.
  {
    beyond = Beyond::Nothing;
    d.beyondGain = 0;
  }
  else if (calibrated || kind > PaddedShare + NoTissueShare + SeamShare)
  {
    return { d, beyond };
  }
  else if (kind < PaddedShare + NoTissueShare) // Resin, a grid bar or a fold. Far from tissue, only its noise is left.
  {
    const double depth = random.Uniform();
    beyond = Beyond::NoTissue;
    d.beyondGain = 0;
    d.beyondLevel = static_cast<float>(Chance(random, 0.6) ? -1.5 - 5 * depth * depth : random.Uniform(-1.5, 4.5));
    d.beyondNoise = static_cast<float>(0.5 * std::pow(random.Uniform(), 2));
    d.farStart = static_cast<float>(Chance(random, 0.2)   ? -side
                                    : Chance(random, 0.5) ? random.Uniform(0, 40)
                                                          : 2.0 * side);
    d.farNoise = static_cast<float>(random.Uniform(0.1, 1.1));
  }
  else // A seam between tiles.
  {
    d.beyondGain = static_cast<float>(std::exp(0.2 * random.Normal()));
    d.beyondLevel = static_cast<float>(random.Normal());
  }
  d.edge = edge;
  d.edgeWidth = d.farStart < static_cast<float>(side) ? 2.0F * side : band;
  return { d, beyond };
}

void
ExampleSource::WriteTargets(const Place &       place,
                            const Footprint &   footprint,
                            const Disturbance & disturbance,
                            Beyond              beyond,
                            bool                heldBackToo,
                            Example &           example) const
{
  const Crop &         crop = *place.crop;
  const Index          section = crop.Offset(0, 0, place.at[2]);
  const std::uint8_t * labels = &crop.labels[section];
  const Crop::Answer * taught = crop.taught.empty() ? nullptr : &crop.taught[section];
  const Index          cell = m_Shape.cellSize;
  const Index          pixels = cell * cell;
  const int            outputs = m_Shape.outputs;
  const std::uint8_t   usable = heldBackToo ? ~Crop::HeldBack : 0xFF;
  std::fill_n(example.targets.At(), outputs == 1 ? 0 : m_Side * m_Side * pixels * outputs, 0.0F);
  for (Index y = 0; y < m_Side * cell; ++y)
  {
    const std::int32_t * nearest = footprint.nearest + (y + cell / 2) * footprint.side + cell / 2;
    const Ramp &         edge = disturbance.edge;
    float                height = edge.start + (y + cell / 2) * edge.alongY + cell / 2 * edge.alongX; // NOLINT
    float *              weights = example.weights.At(y / cell * m_Side * pixels + y % cell * cell);
    float *              targets = example.targets.At(y / cell * m_Side * pixels * outputs + y % cell * cell);
    for (Index column = 0; column < m_Side; ++column, weights += pixels, targets += pixels * outputs)
    {
      for (Index x = 0; x < cell; ++x, ++nearest, height += edge.alongX)
      {
        int   which = *nearest < 0 ? Classes::Unlabelled : labels[*nearest] & usable;
        float weight = which < static_cast<int>(MaxClasses);
        float confidence = 1;
        if (taught && weight == 0 && *nearest >= 0 && !Crop::IsHeldBack(labels[*nearest]))
        {
          which = taught[*nearest].which;
          confidence = taught[*nearest].confidence * (1.0F / 255);
          weight = m_TaughtWeight;
        }
        if (beyond != Beyond::Tissue && height >= 0 && height < disturbance.edgeWidth)
        {
          which = m_Set.normalisation.backgroundClass;
          confidence = 1;
          weight = beyond == Beyond::Nothing || *nearest < 0 ? 0 : taught ? m_TaughtWeight : 1;
        }
        weights[x] = weight;
        if (outputs == 1)
        {
          targets[x] = which == 1 ? confidence : 1 - confidence;
          continue;
        }
        for (int output = 0; confidence < 1 && output < outputs; ++output)
        {
          targets[output * pixels + x] = (1 - confidence) / static_cast<float>(outputs - 1);
        }
        targets[std::min(which, outputs - 1) * pixels + x] = confidence;
      }
    }
  }
}

void
ExampleSource::Draw(Random random, bool heldBackToo, Example & example, Arena & scratch) const
{
  const Arena::Scope scope(scratch);
  const Index        count = example.imageSide * example.imageSide;
  const Footprint    footprint{ example.imageSide,
                                scratch.Take<std::int32_t>(count),
                                scratch.Take<std::int32_t>(count),
                                scratch.Take(count),
                                scratch.Take(count) };
  const Place        place = ChoosePlace(random, heldBackToo);
  LayOut(place, random, footprint);
  const auto [disturbance, beyond] = ChooseDisturbance(random);

  const Crop & crop = *place.crop;
  const int    direction = m_Symmetry == Symmetry::All && Chance(random, 0.5) ? -1 : 1;
  for (int plane = 0; plane < m_Shape.Planes(); ++plane)
  {
    const int     distance = m_Shape.sections[plane / m_Shape.channels];
    const Index   section = Mirror(place.at[2] + direction * distance, crop.shape.size[2]);
    float * const values = example.image.At(plane * count);
    Disturbance   own = disturbance;
    if (distance != 0 && Chance(random, 0.02)) // A neighbour that is lost or blank.
    {
      own.gain = own.bend = 0;
      own.noise = static_cast<float>(random.Below(2));
    }
    Resample(crop.Values(section, plane % m_Shape.channels), crop.shape.size[0], Crop::Unit, footprint, values);
    Disturb(own, &m_Normals[random.Below(SpareNormals)], footprint, values);
  }
  WriteTargets(place, footprint, disturbance, beyond, heldBackToo, example);
}
} // namespace stackseg
