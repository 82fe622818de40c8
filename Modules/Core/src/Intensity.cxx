// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Intensity.h"

#include "stackseg/Error.h"
#include "stackseg/Random.h"

#include <cmath>
#include <map>
#include <numeric>

namespace stackseg
{
namespace
{
constexpr Index       FarLag = 8;
constexpr Index       BandPixels = Index{ 1 } << 18;
constexpr Index       ShortestEdgeRun = 4;
constexpr double      LeastPaddingShare = 0.005;
constexpr double      LeastTextureShare = 0.1;
constexpr double      LeastTissueShare = 0.75;
constexpr double      ObjectSpreads = 5;
constexpr double      ClippedShare = 0.005;
constexpr std::size_t FewSamples = 256;
constexpr std::size_t MostSamples = std::size_t{ 1 } << 19;

/** One channel of a pixel, and of the pixels 1 and FarLag from it along x and y. */
struct Sample
{
  float                value;
  std::array<float, 2> adjacent;
  std::array<float, 2> distant;
};

struct EdgeRuns
{
  Index pixels = 0;
  bool  atCorner = false;
};

Index
LatticeLength(Index length)
{
  return std::clamp<Index>(length / 16, 128, 512);
}

/** Calls visit(start, step, band) for the lattice's rows while it returns true. Their pixels lie `step` apart from
 *  `start`, and `band` holds them with their neighbours. */
template <typename TVisit>
void
WalkLattice(const Box & sections, Index rows, Index columns, const TVisit & visit)
{
  const Index height = sections.Size(1);
  const Index allRows = height * sections.Size(2);
  const Index step = std::max<Index>(sections.Size(0) / columns, 1);
  Random      jitter(0); // Keeps the lattice from locking on to a periodic image.
  rows = std::min(rows, allRows);
  const Index ahead = allRows / rows > 4 * FarLag ? 0 : BandPixels / sections.Size(0);
  Box         band;
  for (Index i = 0; i < rows; ++i)
  {
    const Index first = i * allRows / rows;
    const Index row = first + jitter.Below((i + 1) * allRows / rows - first);
    const Index y = row % height;
    const Box   section = sections.Section(sections.lo[2] + row / height);
    const auto  below = [&](Index count) { return section.With(1, y, std::min(y + count, height)); };
    band = band.Contains(below(FarLag + 1)) ? band : below(FarLag + 1 + ahead);
    if (!visit(Vec3{ static_cast<Index>(jitter.Below(step)), y, section.lo[2] }, step, band))
    {
      return;
    }
  }
}

/** Pixels on a lattice, and the constant runs at the ends of the lattice's rows. */
class Survey
{
public:
  Survey(PixelSource & image, PixelSource * mask)
    : m_Image(image)
    , m_Mask(mask)
    , m_Size(image.Shape().size)
    , m_Channels(image.Shape().channels)
    , m_Rows(3 * m_Channels * m_Size[0])
    , m_Inside(3 * m_Size[0], 1)
    , samples(m_Channels)
  {}

  void
  Take(const Box & sections, Index rows, Index columns)
  {
    WalkLattice(sections, rows, columns, [this](const Vec3 & start, Index step, const Box & band) {
      ReadRows(start[1], start[2], band);
      CountEdgeRuns(start[1]);
      for (Index x = start[0]; x < m_Size[0]; x += step)
      {
        AddPixel({ x, start[1], start[2] });
      }
      return samples[0].size() < MostSamples;
    });
  }

  /** The commonest value of the edge runs and their share of the rows, if that is enough. Alignment always bares a
   *  corner, while a saturated object may touch any edge. */
  std::pair<std::vector<float>, double>
  EdgeValue() const
  {
    const auto commonest = std::max_element(
      m_EdgeRuns.begin(), m_EdgeRuns.end(), [](auto & a, auto & b) { return a.second.pixels < b.second.pixels; });
    const bool enough = commonest != m_EdgeRuns.end() && commonest->second.atCorner &&
                        commonest->second.pixels >= LeastPaddingShare * m_PixelsInRows;
    if (!enough)
    {
      return {};
    }
    return { commonest->first, static_cast<double>(commonest->second.pixels) / m_PixelsInRows };
  }

private:
  float *
  Row(int lag, int channel)
  {
    return &m_Rows[(lag * m_Channels + channel) * m_Size[0]];
  }

  /** Reads the rows 0, 1 and FarLag below y. */
  void
  ReadRows(Index y, Index z, const Box & band)
  {
    if (!(m_Band == band))
    {
      m_Band = band;
      m_Pixels = m_Image.Fetch(m_Band);
      m_MaskPixels = m_Mask ? m_Mask->Fetch(m_Band) : PixelBuffer();
    }
    for (int lag = 0; lag < 3; ++lag)
    {
      const Vec3 start{ 0, std::min(y + (lag == 2 ? FarLag : lag), m_Size[1] - 1), z };
      for (int channel = 0; channel < m_Channels; ++channel)
      {
        ReadRow(m_Pixels, start, m_Size[0], channel, Row(lag, channel));
      }
      if (m_Mask)
      {
        ReadRow(m_MaskPixels, start, m_Size[0], 0, &m_Inside[lag * m_Size[0]]);
      }
    }
  }

  void
  CountEdgeRuns(Index y)
  {
    m_PixelsInRows += m_Size[0] - (m_Mask ? std::count(m_Inside.begin(), m_Inside.begin() + m_Size[0], 0.0F) : 0);
    Index left = m_Size[0];
    for (const auto & [end, direction] : { std::pair<Index, Index>{ 0, 1 }, { m_Size[0] - 1, -1 } })
    {
      Index run = left;
      for (int channel = 0; channel < m_Channels; ++channel)
      {
        const float * row = Row(0, channel) + end;
        Index         length = 0;
        while (length < run && row[length * direction] == row[0] && m_Inside[end + length * direction] != 0)
        {
          ++length;
        }
        run = length;
      }
      left -= run;
      if (run >= ShortestEdgeRun)
      {
        std::vector<float> value(m_Channels);
        for (int channel = 0; channel < m_Channels; ++channel)
        {
          value[channel] = Row(0, channel)[end];
        }
        m_EdgeRuns[value].pixels += run;
        m_EdgeRuns[value].atCorner |= std::min(y, m_Size[1] - 1 - y) <= m_Size[1] / 32;
      }
    }
  }

  void
  AddPixel(const Vec3 & position)
  {
    const Index x = position[0];
    for (int channel = 0; channel < m_Channels && m_Inside[x] != 0; ++channel)
    {
      const float value = Row(0, channel)[x];
      if (!std::isfinite(value))
      {
        RefuseNonFinite(m_Image.Shape().name, position);
      }
      const auto beside = [&](int lag, Index column) {
        column = std::min(column, m_Size[0] - 1);
        const float other = Row(lag, channel)[column];
        return m_Inside[lag * m_Size[0] + column] != 0 && std::isfinite(other) ? other : value;
      };
      samples[channel].push_back(
        { value, { beside(0, x + 1), beside(1, x) }, { beside(0, x + FarLag), beside(2, x) } });
    }
  }

  PixelSource &                          m_Image;
  PixelSource *                          m_Mask;
  Vec3                                   m_Size;
  int                                    m_Channels;
  Box                                    m_Band;
  PixelBuffer                            m_Pixels;
  PixelBuffer                            m_MaskPixels;
  std::vector<float>                     m_Rows;
  std::vector<float>                     m_Inside;
  std::map<std::vector<float>, EdgeRuns> m_EdgeRuns;
  Index                                  m_PixelsInRows = 0;

public:
  std::vector<std::vector<Sample>> samples; // By channel.
};

/** Drops the samples of this value, unless it is common between the edge runs too, as a clipped background is, or the
 *  rest is flat, as in a drawing. */
bool
DropPadding(const std::vector<float> & padding, double edgeShare, std::vector<std::vector<Sample>> & samples)
{
  std::vector<std::vector<Sample>> kept(samples.size());
  Index                            textured = 0;
  for (std::size_t i = 0; i < samples[0].size(); ++i)
  {
    bool differs = false;
    bool varies = false;
    for (std::size_t channel = 0; channel < samples.size(); ++channel)
    {
      differs |= samples[channel][i].value != padding[channel];
      const Sample & sample = samples[channel][i];
      varies |= sample.adjacent[0] != sample.value || sample.adjacent[1] != sample.value;
    }
    for (std::size_t channel = 0; differs && channel < samples.size(); ++channel)
    {
      kept[channel].push_back(samples[channel][i]);
    }
    textured += differs && varies;
  }
  const bool clipped = kept[0].size() < LeastTissueShare * (1 - edgeShare) * samples[0].size();
  const bool padded = !clipped && kept[0].size() >= FewSamples && textured >= LeastTextureShare * kept[0].size();
  if (padded)
  {
    samples = std::move(kept);
  }
  return padded;
}

/** The value that `rank` others lie beyond. A heap of the few extremes is quicker here than a selection. */
template <typename TOrder>
float
Extreme(const std::vector<float> & values, std::size_t rank, TOrder order)
{
  std::vector<float> extremes(rank + 1);
  std::partial_sort_copy(values.begin(), values.end(), extremes.begin(), extremes.end(), order);
  return extremes.back();
}

float
Bulk(const std::vector<float> & values)
{
  std::vector<float> some;
  for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / 4096)
  {
    some.push_back(values[i]);
  }
  const auto lower = some.begin() + some.size() / 4;
  const auto upper = some.begin() + 3 * some.size() / 4;
  std::nth_element(some.begin(), upper, some.end());
  std::nth_element(some.begin(), lower, upper);
  return (*upper - *lower) / 1.349F;
}

/** Whether some pixels stand far out together with their neighbours. Noise and hot pixels don't. */
bool
HasSmallObjects(const std::vector<Sample> & samples, const IntensityStatistics::Channel & levels)
{
  const double above = levels.mean + ObjectSpreads * levels.spread;
  const double below = levels.mean - ObjectSpreads * levels.spread;
  return std::count_if(samples.begin(), samples.end(), [=](const Sample & sample) {
           const auto [least, most] = std::minmax({ sample.value, sample.adjacent[0], sample.adjacent[1] });
           return least > above || most < below;
         }) >= 2;
}

void
Summarise(const std::vector<Sample> & samples, IntensityStatistics & statistics)
{
  std::vector<float> values(samples.size());
  std::transform(samples.begin(), samples.end(), values.begin(), [](const Sample & sample) { return sample.value; });
  const auto range = [&values](double clippedShare) {
    const auto rank = static_cast<std::size_t>(clippedShare * values.size());
    return std::pair(Extreme(values, rank, std::less<>()), Extreme(values, rank, std::greater<>()));
  };
  std::pair<float, float> limits = range(ClippedShare);
  limits = limits.first == limits.second ? range(0) : limits;

  // Everything is clipped, or one hot pixel would outweigh the rest.
  const auto clipped = [limits](float value) {
    return static_cast<double>(std::min(std::max(value, limits.first), limits.second)) - limits.first;
  };
  double sum = 0;
  double squares = 0;
  double adjacent = 0;
  double distant = 0;
  for (const Sample & sample : samples)
  {
    const double value = clipped(sample.value);
    const auto   squared = [&](float other) { return (clipped(other) - value) * (clipped(other) - value); };
    sum += value;
    squares += value * value;
    adjacent += squared(sample.adjacent[0]) + squared(sample.adjacent[1]);
    distant += squared(sample.distant[0]) + squared(sample.distant[1]);
  }
  const auto   count = static_cast<double>(samples.size());
  const double mean = sum / count;
  statistics.channels.push_back({ static_cast<float>(limits.first + mean),
                                  static_cast<float>(std::sqrt(std::max(squares / count - mean * mean, 0.0))),
                                  static_cast<float>(std::sqrt(adjacent / count / 2)),
                                  Bulk(values) });
  auto structure = static_cast<float>(distant > 0 ? 1 - adjacent / distant : 0);
  if (structure < 0.5F && HasSmallObjects(samples, statistics.channels.back()))
  {
    structure = 0.5F;
  }
  statistics.structure = std::max(statistics.structure, structure);
}
} // namespace

IntensityStatistics
MeasureIntensity(PixelSource & image, PixelSource * mask, Index firstSection, Index endSection)
{
  const Box sections = Box::OfSize(image.Shape().size).With(2, firstSection, endSection);
  Survey    survey(image, mask);
  survey.Take(sections, LatticeLength(sections.Size(1) * sections.Size(2)), LatticeLength(sections.Size(0)));
  if (mask && survey.samples[0].size() < FewSamples) // A small mask can slip through the lattice.
  {
    survey.samples.assign(survey.samples.size(), {});
    survey.Take(sections, sections.Count(), sections.Size(0));
  }

  IntensityStatistics statistics;
  if (survey.samples[0].empty())
  {
    statistics.channels.resize(survey.samples.size());
    return statistics;
  }
  if (const auto [edge, share] = survey.EdgeValue(); !edge.empty() && DropPadding(edge, share, survey.samples))
  {
    statistics.padding = edge;
  }
  for (const std::vector<Sample> & samples : survey.samples)
  {
    Summarise(samples, statistics);
  }
  return statistics;
}

std::vector<Box>
MeasuredBands(const Box & sections)
{
  std::vector<Box> bands;
  const auto       keep = [&bands](const Vec3 &, Index, const Box & band) {
    if (bands.empty() || !(bands.back() == band))
    {
      bands.push_back(band);
    }
    return true;
  };
  WalkLattice(sections, LatticeLength(sections.Size(1) * sections.Size(2)), LatticeLength(sections.Size(0)), keep);
  return bands;
}

void
RefuseNonFinite(const std::string & imageName, const Vec3 & position)
{
  throw Error(imageName,
              Text(" has a NaN or infinite pixel at (", position[0], ", ", position[1], ", ", position[2], ")."),
              " Replace such pixels, or leave them out with ",
              Option("mask"),
              ".");
}
} // namespace stackseg
