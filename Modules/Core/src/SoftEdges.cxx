// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LabelTally.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Classes that are to survive smoothing lie far apart. A smaller range of values counts classes or objects. */
constexpr double LeastRange = 48;

/** As a share of the range: about how far JPEG moves a value. Drawn values are at least twice as far apart. */
constexpr double Noise = 0.095;

constexpr std::size_t MostDrawnKeys = 16;
constexpr Index       EnoughEdgePixels = Index{ 1 } << 19;

double
Distance(LabelKey a, LabelKey b)
{
  const auto p = ChannelsOf(a);
  const auto q = ChannelsOf(b);
  return std::max({ std::abs(p[0] - q[0]), std::abs(p[1] - q[1]), std::abs(p[2] - q[2]) });
}

LabelKey
NearestOf(const std::vector<LabelKey> & drawn, LabelKey key)
{
  const auto squared = [from = ChannelsOf(key)](LabelKey other) {
    const auto to = ChannelsOf(other);
    return std::pow(from[0] - to[0], 2) + std::pow(from[1] - to[1], 2) + std::pow(from[2] - to[2], 2);
  };
  return *std::min_element(drawn.begin(), drawn.end(), [&](LabelKey a, LabelKey b) {
    return squared(a) != squared(b) ? squared(a) < squared(b) : Brightness(a) > Brightness(b); // Half is inside.
  });
}

/** JPEG makes 254 of 255, and dulls small patches of colour far more. */
LabelKey
Saturated(LabelKey key)
{
  const double margin = Noise * 255;
  std::int32_t rgb = 0;
  for (const double level : ChannelsOf(key))
  {
    if (level < 0 || level > 255)
    {
      return key;
    }
    rgb = rgb << 8 | (level <= margin ? 0 : level >= 255 - margin ? 255 : static_cast<std::int32_t>(level));
  }
  return KeyOfColour(rgb);
}
} // namespace

SoftEdges::SoftEdges(std::map<LabelKey, Index> totals, bool lossy)
  : m_Totals(std::move(totals))
  , m_Lossy(lossy)
{
  m_Totals.erase(NoLabel);
  if (m_Totals.size() >= (lossy ? 3 : 5)) // Two drawn values, and enough others to judge by.
  {
    const bool colours = IsColour(m_Totals.begin()->first);
    m_Range = colours ? 255 : Distance(m_Totals.begin()->first, m_Totals.rbegin()->first);
  }
}

bool
SoftEdges::WantsSample() const
{
  return m_Range >= LeastRange && m_Edges < EnoughEdgePixels;
}

void
SoftEdges::AddSample(PixelSource & labels, const KeyRule & rule)
{
  const Vec3 &          size = labels.Shape().size;
  const Index           width = size[0];
  std::vector<LabelKey> keys;
  for (const Box & piece : Split(Box::OfSize(size), { width, std::max<Index>((1 << 18) / width, 8), 1 }))
  {
    if (!WantsSample())
    {
      return;
    }
    const PixelBuffer pixels = labels.Fetch(piece);
    keys.resize(piece.Count());
    ForEachRow(piece,
               [&](Index y, Index z) { rule.ReadRow(pixels, { 0, y, z }, width, &keys[(y - piece.lo[1]) * width]); });
    Surroundings * counts = nullptr;
    for (Index i = 0; i < piece.Count(); ++i)
    {
      const LabelKey key = keys[i];
      const Index    x = i % width;
      bool           flat = true;
      bool           darker = false;
      bool           brighter = false;
      for (const Index at : { x > 0 ? i - 1 : i,
                              x + 1 < width ? i + 1 : i,
                              i >= width ? i - width : i,
                              i + width < piece.Count() ? i + width : i })
      {
        if (keys[at] != key)
        {
          flat = false;
          (Brightness(keys[at]) < Brightness(key) ? darker : brighter) = true;
        }
      }
      counts = i > 0 && key == keys[i - 1] ? counts : &m_Sample[key];
      ++counts->pixels;
      counts->flat += flat;
      counts->sloping += darker && brighter;
      m_Edges += !flat;
    }
  }
}

std::vector<LabelKey>
SoftEdges::FindDrawnKeys() const
{
  std::vector<std::pair<Index, LabelKey>> commonest;
  commonest.reserve(m_Totals.size());
  for (const auto & [key, pixels] : m_Totals)
  {
    commonest.emplace_back(pixels, key);
  }
  std::sort(commonest.rbegin(), commonest.rend());
  commonest.resize(std::min<std::size_t>(commonest.size(), 512));

  // A drawn value fills areas, or else is the peak of a noisy heap.
  const double noise = Noise * m_Range;
  const auto   isPeak = [&](LabelKey key) {
    std::array<Index, 2> rings{};
    int                  variants = 0;
    for (const auto & [pixels, other] : commonest)
    {
      if (const double distance = Distance(key, other); distance <= 2 * noise)
      {
        rings[distance > noise] += pixels;
        variants += distance <= noise / 3;
      }
    }
    return variants >= 6 && rings[0] >= 5 * rings[1] && rings[0] >= 64;
  };
  std::vector<LabelKey> drawn;
  for (const auto & [pixels, key] : commonest)
  {
    const auto seen = m_Sample.find(key);
    const bool fills = seen != m_Sample.end() && seen->second.flat >= 4 && 5 * seen->second.flat >= seen->second.pixels;
    if (drawn.empty() || (Distance(key, NearestOf(drawn, key)) > 2 * noise && (fills || isPeak(key))))
    {
      drawn.push_back(key);
    }
  }
  if (drawn.size() == 1) // Thin lines fill no area.
  {
    drawn.push_back(std::max_element(commonest.begin(), commonest.end(), [&](const auto & a, const auto & b) {
                      return Distance(a.second, drawn[0]) < Distance(b.second, drawn[0]);
                    })->second);
  }
  return drawn;
}

std::map<LabelKey, LabelKey>
SoftEdges::Cut() const
{
  const std::vector<LabelKey> drawn = m_Sample.empty() ? std::vector<LabelKey>() : FindDrawnKeys();
  if (drawn.empty() || drawn.size() > MostDrawnKeys)
  {
    return {};
  }
  Surroundings            close;
  Surroundings            between;
  std::map<LabelKey, int> variants;
  int                     steps = 0;
  Index                   all = 0;
  for (const auto & [key, seen] : m_Sample)
  {
    all += key == NoLabel ? 0 : seen.pixels;
    if (const LabelKey nearest = NearestOf(drawn, key); key != nearest && key != NoLabel)
    {
      const bool     isClose = Distance(key, nearest) <= Noise * m_Range;
      Surroundings & sum = isClose ? close : between;
      ++(isClose ? variants[nearest] : steps);
      sum.pixels += seen.pixels;
      sum.flat += seen.flat;
      sum.sloping += seen.sloping;
    }
  }
  // Classes and objects fill areas, and thin strokes are peaks. Soft edges are slopes, and JPEG scatters around each
  // value.
  const bool slopes = steps >= 3 && 2 * between.sloping >= between.pixels;
  const bool scatter = 10 * close.flat <= close.pixels && between.pixels <= 2 * close.pixels &&
                       std::all_of(drawn.begin(), drawn.end(), [&](LabelKey key) { return variants[key] >= 2; });
  std::map<LabelKey, LabelKey> cut;
  if (m_Lossy || ((slopes || scatter) && 4 * between.flat <= between.pixels && 2 * close.flat <= close.pixels &&
                  5 * between.pixels <= 3 * all))
  {
    for (const auto & entry : m_Totals)
    {
      cut[entry.first] = Saturated(NearestOf(drawn, entry.first));
    }
  }
  return cut;
}
} // namespace stackseg
