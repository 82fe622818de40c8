// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ProbabilitySample.h"

#include "RunMasks.h"

#include <set>

namespace stackseg
{
namespace
{
constexpr Index SampledSections = 8;
constexpr Index SampledPixels = Index{ 1 } << 21;
constexpr Index BandsPerSection = 16;

/** Calls visit(values, box) with the probability of the objects or membranes, along evenly spread rows. */
template <typename TVisit>
void
ForEachSampledRow(PixelSource & source, const ProbabilityChannel & channel, const TVisit & visit)
{
  const ImageShape & shape = source.Shape();
  const auto [width, height, depth] = shape.size;
  const Index        sections = std::min(depth, SampledSections);
  const Index        rows = std::clamp<Index>(SampledPixels / sections / width, 1, height);
  const Index        bands = rows == height ? 1 : std::min(rows, BandsPerSection);
  std::vector<float> values(width);
  std::vector<float> room(width);
  for (Index section = 0; section < sections; ++section)
  {
    const Index z = (2 * section + 1) * depth / (2 * sections);
    for (Index band = 0; band < bands; ++band)
    {
      const Index top = (2 * band + 1) * height / (2 * bands) - rows / bands / 2;
      const Box   box = Intersect({ { 0, top, z }, { width, top + rows / bands, z + 1 } }, Box::OfSize(shape.size));
      const PixelBuffer pixels = source.Fetch(box);
      ForEachRow(box, [&](Index y, Index) {
        // What is no probability is refused later, where the mask is known.
        channel.ReadObjects(
          pixels, { 0, y, z }, box.Size(0), shape.name, values.data(), room.data(), [](auto &) { return true; });
        visit(values.data(), box);
      });
    }
  }
}
} // namespace

double
SampleRadius(PixelSource & probability, const ProbabilityChannel & channel, float threshold)
{
  ChordTally chords;
  RunRows    rows;
  ForEachSampledRow(probability, channel, [&](const float * values, const Box & box) {
    rows.Clear();
    AddRowAbove(values, box, threshold, rows);
    for (const Run & run : rows.runs)
    {
      chords.Add(run.Length());
    }
  });
  return chords.Radius();
}

bool
ZeroIsBlank(PixelSource & probability, const ProbabilityChannel & channel)
{
  constexpr std::size_t DrawnLevels = 8;
  constexpr Index       ShortestPadding = 4;
  constexpr float       Faint = 0.1F;
  std::set<float>       levels;
  Index                 specks = 0; // Short runs of zeros.
  Index                 fading = 0; // Ends of longer ones at a faint pixel.
  Index                 abrupt = 0; // Those at a brighter one: membranes run straight into padding.
  RunRows               rows;
  ForEachSampledRow(probability, { channel.ZeroChannel() }, [&](const float * values, const Box & box) {
    for (Index x = 0; x < box.hi[0] && levels.size() <= DrawnLevels; ++x)
    {
      levels.insert(values[x]);
    }
    rows.Clear();
    AddRowAbove(values, box, 0, rows);
    const auto countEnd = [&](Index x) { ++(values[x] > Faint ? abrupt : fading); };
    Index      zerosFrom = 0;
    for (const Run & run : rows.runs)
    {
      if (zerosFrom > 0 && run.begin - zerosFrom < ShortestPadding)
      {
        ++specks;
      }
      else if (run.begin > 0)
      {
        countEnd(run.begin);
        countEnd(zerosFrom > 0 ? zerosFrom - 1 : run.begin);
      }
      zerosFrom = run.end;
    }
    if (zerosFrom > 0 && zerosFrom < box.hi[0])
    {
      countEnd(zerosFrom - 1);
    }
  });
  return levels.size() > DrawnLevels && 4 * specks <= fading + abrupt && fading <= 20 * abrupt;
}
} // namespace stackseg
