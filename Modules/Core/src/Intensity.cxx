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
constexpr double      ClippedShare = 0.005;
constexpr std::size_t FewSamples = 256;
constexpr std::size_t MostSamples = std::size_t{ 1 } << 19;

/** One channel of a pixel, and its mean squared differences to the pixels 1 and FarLag along x and y. */
struct Sample
{
  float value;
  float near;
  float far;
};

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
    const Index allRows = m_Size[1] * sections.Size(2);
    const Index step = std::max<Index>(m_Size[0] / columns, 1);
    Random      jitter(0); // Keeps the lattice from locking on to a periodic image.
    rows = std::min(rows, allRows);
    for (Index i = 0; i < rows && samples[0].size() < MostSamples; ++i)
    {
      const Index first = i * allRows / rows;
      const Index row = first + jitter.Below((i + 1) * allRows / rows - first);
      ReadRows(row % m_Size[1], sections.lo[2] + row / m_Size[1], allRows / rows > 4 * FarLag);
      CountEdgeRuns();
      for (Index x = jitter.Below(step); x < m_Size[0]; x += step)
      {
        AddPixel({ x, row % m_Size[1], sections.lo[2] + row / m_Size[1] });
      }
    }
  }

  /** The commonest value of the edge runs, if they make up enough of the rows. */
  std::vector<float>
  EdgeValue() const
  {
    const auto commonest =
      std::max_element(m_EdgeRuns.begin(), m_EdgeRuns.end(), [](auto & a, auto & b) { return a.second < b.second; });
    const bool enough = commonest != m_EdgeRuns.end() && commonest->second >= LeastPaddingShare * m_PixelsInRows;
    return enough ? commonest->first : std::vector<float>();
  }

private:
  float *
  Row(int lag, int channel)
  {
    return &m_Rows[(lag * m_Channels + channel) * m_Size[0]];
  }

  /** Reads the rows 0, 1 and FarLag below y. */
  void
  ReadRows(Index y, Index z, bool sparse)
  {
    const Box section = Box::OfSize(m_Size).Section(z);
    if (!m_Band.Contains(Intersect(section, section.With(1, y, y + FarLag + 1))))
    {
      m_Band = Intersect(section, section.With(1, y, y + FarLag + 1 + (sparse ? 0 : BandPixels / m_Size[0])));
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
  CountEdgeRuns()
  {
    m_PixelsInRows += m_Size[0];
    Index left = m_Size[0];
    for (const auto & [end, direction] : { std::pair<Index, Index>{ 0, 1 }, { m_Size[0] - 1, -1 } })
    {
      Index run = left;
      for (int channel = 0; channel < m_Channels; ++channel)
      {
        const float * row = Row(0, channel) + end;
        Index         length = 0;
        while (length < run && row[length * direction] == row[0])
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
        m_EdgeRuns[value] += run;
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
      const auto square = [&](int lag, Index column) {
        column = std::min(column, m_Size[0] - 1);
        const float difference = Row(lag, channel)[column] - value;
        return m_Inside[lag * m_Size[0] + column] != 0 && std::isfinite(difference) ? difference * difference : 0;
      };
      samples[channel].push_back(
        { value, (square(0, x + 1) + square(1, x)) / 2, (square(0, x + FarLag) + square(2, x)) / 2 });
    }
  }

  PixelSource &                       m_Image;
  PixelSource *                       m_Mask;
  Vec3                                m_Size;
  int                                 m_Channels;
  Box                                 m_Band;
  PixelBuffer                         m_Pixels;
  PixelBuffer                         m_MaskPixels;
  std::vector<float>                  m_Rows;
  std::vector<float>                  m_Inside;
  std::map<std::vector<float>, Index> m_EdgeRuns;
  Index                               m_PixelsInRows = 0;

public:
  std::vector<std::vector<Sample>> samples; // By channel.
};

/** Drops the samples of this value, unless the rest is flat too: then the image is a drawing, and has no padding. */
bool
DropPadding(const std::vector<float> & padding, std::vector<std::vector<Sample>> & samples)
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
      varies |= samples[channel][i].near != 0;
    }
    for (std::size_t channel = 0; differs && channel < samples.size(); ++channel)
    {
      kept[channel].push_back(samples[channel][i]);
    }
    textured += differs && varies;
  }
  const bool padded = kept[0].size() >= FewSamples && textured >= LeastTextureShare * kept[0].size();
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

IntensityStatistics::Channel
Moments(const std::vector<float> & values, double clippedShare)
{
  const auto  clipped = static_cast<std::size_t>(clippedShare * values.size());
  const float low = Extreme(values, clipped, std::less<>());
  const float high = Extreme(values, clipped, std::greater<>());
  double      sum = 0;
  double      squares = 0;
  for (const float value : values)
  {
    const double above = static_cast<double>(std::clamp(value, low, high)) - low;
    sum += above;
    squares += above * above;
  }
  const double mean = sum / values.size();
  return { static_cast<float>(low + mean),
           static_cast<float>(std::sqrt(std::max(squares / values.size() - mean * mean, 0.0))) };
}

void
Summarise(const std::vector<Sample> & samples, IntensityStatistics & statistics)
{
  std::vector<float> values;
  double             near = 0;
  double             far = 0;
  values.reserve(samples.size());
  for (const Sample & sample : samples)
  {
    values.push_back(sample.value);
    near += sample.near;
    far += sample.far;
  }
  IntensityStatistics::Channel channel = Moments(values, ClippedShare);
  if (channel.spread == 0)
  {
    channel = Moments(values, 0);
  }
  channel.noise = static_cast<float>(std::sqrt(near / samples.size()));
  statistics.channels.push_back(channel);
  statistics.structure = std::max(statistics.structure, far > 0 ? static_cast<float>(1 - near / far) : 0.0F);
}
} // namespace

IntensityStatistics
MeasureIntensity(PixelSource & image, PixelSource * mask, Index firstSection, Index endSection)
{
  const Box  sections = Box::OfSize(image.Shape().size).With(2, firstSection, endSection);
  const auto lattice = [](Index length) { return std::clamp<Index>(length / 16, 128, 512); };
  Survey     survey(image, mask);
  survey.Take(sections, lattice(sections.Size(1) * sections.Size(2)), lattice(sections.Size(0)));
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
  if (const std::vector<float> edge = survey.EdgeValue(); !edge.empty() && DropPadding(edge, survey.samples))
  {
    statistics.padding = edge;
  }
  for (const std::vector<Sample> & samples : survey.samples)
  {
    Summarise(samples, statistics);
  }
  return statistics;
}

void
RefuseNonFinite(const std::string & imageName, const Vec3 & position)
{
  throw Error(imageName,
              Text(" has a NaN or infinite pixel at (", position[0], ", ", position[1], ", ", position[2], ")."),
              " Replace such pixels, or leave them out with --mask.");
}
} // namespace stackseg
