// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Format1Image.h"

#include <cfloat>
#include <cmath>
#include <cstring>

namespace stackseg
{
namespace
{
/** Padding is a run of the padding's value that is this long, or that reaches the image's edge. Saturated tissue seldom
 *  is. */
constexpr Index PaddingRun = 32;

/** Hot pixels must not swamp the features around them. */
constexpr float LargestValue = 32;
constexpr Index ShortestRunAtEdge = 3;

bool
IsBlank(const IntensityStatistics & statistics, const Normalisation & rules)
{
  const auto & channels = statistics.channels;
  return statistics.structure < rules.format1->leastStructure ||
         std::all_of(channels.begin(), channels.end(), [](const auto & channel) { return channel.spread == 0; });
}

/** The offset and the gain. */
std::pair<float, float>
Scaling(const IntensityStatistics & statistics, const Normalisation & rules, int channel)
{
  IntensityStatistics::Channel levels = statistics.channels[channel];
  if (rules.format1->jointChannels)
  {
    levels = {};
    for (const IntensityStatistics::Channel & each : statistics.channels)
    {
      levels.mean += each.mean / statistics.channels.size();
      levels.spread += each.spread / statistics.channels.size();
      levels.noise += each.noise / statistics.channels.size();
      levels.bulk += each.bulk / statistics.channels.size();
    }
  }
  // Where most pixels vary by noise alone, the spread is low for want of objects, and the gain must not make up for it.
  // Where they vary by more, the tissue is merely noisy, and needs its contrast.
  const float beyondNoise = levels.noise > 0 ? levels.bulk * std::sqrt(2.0F) / levels.noise : 0;
  const float maxNoise = rules.format1->maxNoise * std::clamp(1 + 3 * (beyondNoise - 1.1F), 1.0F, 1.6F);
  return { levels.mean, levels.spread > FLT_MIN ? 1 / std::max(levels.spread, levels.noise / maxNoise) : 0 };
}

/** Sets to 1 the pixels that have this value in every channel. Returns whether any has. */
bool
MarkEqual(const PixelBuffer &        pixels,
          const std::vector<float> & value,
          const Box &                box,
          std::uint8_t *             marks,
          Arena &                    scratch)
{
  const Index   width = box.Size(0);
  float * const row = scratch.Take(width);
  std::fill_n(marks, box.Count(), 1);
  ForEachRow(box, [&](Index y, Index z) {
    std::uint8_t * const line = marks + (y - box.lo[1]) * width;
    for (int channel = 0; channel < pixels.channels; ++channel)
    {
      ReadRow(pixels, { box.lo[0], y, z }, width, channel, row);
      std::transform(row, row + width, line, line, [wanted = value[channel]](float x, std::uint8_t mark) {
        return static_cast<std::uint8_t>(mark & (x == wanted));
      });
    }
  });
  return std::memchr(marks, 1, box.Count()) != nullptr;
}

/** Sets bit 2 in the runs of bit 1 that are padding, along a line that covers `from` to `to` of an axis of `size`.
 * Calls reflect(i, step) for their pixels that have a mirror image, `step` further on, in the tissue beside the run. */
template <typename TReflect>
void
MarkLongRuns(std::uint8_t * line, Index stride, Index from, Index to, Index size, TReflect && reflect)
{
  const auto mark = [=](Index i) -> std::uint8_t & { return line[(i - from) * stride]; };
  for (Index start = from, end = from; start < to; start = ++end)
  {
    while (end < to && mark(end) != 0)
    {
      ++end;
    }
    if (end - start < (start == 0 || end == size ? ShortestRunAtEdge : PaddingRun))
    {
      continue;
    }
    for (Index i = start; i < end; ++i)
    {
      mark(i) = 3;
    }
    for (Index depth = 0; depth < std::min(end - start, PaddingRun / 2); ++depth)
    {
      if (start - 1 - depth >= from && mark(start - 1 - depth) == 0)
      {
        reflect(start + depth, -2 * depth - 1);
      }
      if (end + depth < to && mark(end + depth) == 0)
      {
        reflect(end - 1 - depth, 2 * depth + 1);
      }
    }
  }
}

/** Finds the padding in a box of one section, and its reflections. */
void
FindPadding(const RawImage &           image,
            const Box &                box,
            PixelState *               states,
            Format1Image::Reflection * reflections,
            Arena &                    scratch)
{
  const Arena::Scope   scope(scratch);
  const Box            around = Format1Image::InputBox(image.rules, image.shape.size, box);
  std::uint8_t * const marks = scratch.Take<std::uint8_t>(around.Count());
  MarkEqual(image.pixels, image.statistics(box.lo[2]).padding, around, marks, scratch);
  std::fill_n(reflections, box.Count(), Format1Image::Reflection());
  const auto keepNearest = [&](Index x, Index y, Index stepX, Index stepY) {
    if (x >= box.lo[0] && x < box.hi[0] && y >= box.lo[1] && y < box.hi[1])
    {
      auto &      kept = reflections[(y - box.lo[1]) * box.Size(0) + x - box.lo[0]];
      const Index distance = std::abs(kept.x + kept.y);
      if (distance == 0 || std::abs(stepX + stepY) < distance)
      {
        kept = { static_cast<std::int8_t>(stepX), static_cast<std::int8_t>(stepY) };
      }
    }
  };
  for (Index x = box.lo[0]; x < box.hi[0]; ++x)
  {
    const auto reflect = [&](Index y, Index step) { keepNearest(x, y, 0, step); };
    MarkLongRuns(marks + x - around.lo[0], around.Size(0), around.lo[1], around.hi[1], image.shape.size[1], reflect);
  }
  ForEachRow(box, [&](Index y, Index) {
    std::uint8_t * const line = marks + (y - around.lo[1]) * around.Size(0);
    const auto           reflect = [&](Index x, Index step) { keepNearest(x, y, step, 0); };
    MarkLongRuns(line, 1, around.lo[0], around.hi[0], image.shape.size[0], reflect);
    const std::uint8_t * first = line + box.lo[0] - around.lo[0];
    std::transform(first, first + box.Size(0), states + (y - box.lo[1]) * box.Size(0), [](std::uint8_t mark) {
      return mark == 3 ? PixelState::Background : PixelState::Ordinary;
    });
  });
}

} // namespace

Box
Format1Image::InputBox(const Normalisation & rules, const Vec3 & imageSize, const Box & box)
{
  const Index reach = rules.format1->hidePadding ? PaddingRun - 1 : 0;
  return Intersect(Grow(box, { reach, reach, 0 }), Box::OfSize(imageSize));
}

PixelState *
Format1Image::States(const Box & box, Arena & scratch, const Reflection ** reflections) const
{
  const IntensityStatistics & section = statistics(box.lo[2]);
  PixelState * const          states = scratch.Take<PixelState>(box.Count());
  const bool                  blank = IsBlank(section, rules);
  const bool padded = !blank && rules.format1->hidePadding && !section.padding.empty() &&
                      MarkEqual(pixels, section.padding, box, scratch.Take<std::uint8_t>(box.Count()), scratch);
  if (!blank && !padded && !mask.data)
  {
    return nullptr;
  }

  std::fill_n(states, box.Count(), blank ? PixelState::Background : PixelState::Ordinary);
  if (padded)
  {
    Reflection * const found = scratch.Take<Reflection>(box.Count());
    FindPadding(*this, box, states, found, scratch);
    if (reflections)
    {
      *reflections = found;
    }
  }
  MarkMasked(box, states, scratch);
  return states;
}

float
Format1Image::Raw(const Vec3 & position, int channel) const
{
  float value = 0;
  ReadRow(pixels, position, 1, channel, &value);
  return value;
}

void
Format1Image::Read(const Box & box, const Plane * planes, Arena & scratch) const
{
  const Index width = box.Size(0);
  for (Index section = box.lo[2]; section < box.hi[2]; ++section)
  {
    const Arena::Scope       scope(scratch);
    const Reflection *       reflections = nullptr;
    const PixelState * const states = States(box.Section(section), scratch, &reflections);
    RequireGrey(box.Section(section), scratch);
    for (int channel = 0; channel < channels; ++channel)
    {
      std::pair<float, float> scaling = Scaling(statistics(section), rules, channel);
      scaling.second *= invert ? -1 : 1;
      ForEachRow(box.Section(section), [&](Index y, Index z) {
        float * const      row = planes[channel].At(box.lo[0], y, z);
        const PixelState * line = states ? states + (y - box.lo[1]) * width : nullptr;
        ReadRow(pixels, { box.lo[0], y, z }, width, channel, row);
        const bool finite = AllFinite(row, width);
        Rescale(row, width, scaling.first, scaling.second, LargestValue);
        for (Index x = 0; !finite && x < width; ++x)
        {
          if (!std::isfinite(Raw({ box.lo[0] + x, y, z }, channel)) && !(line && line[x] == PixelState::Masked))
          {
            RefuseNonFinite(shape.name, { box.lo[0] + x, y, z });
          }
        }
        for (Index x = 0; line && x < width; ++x)
        {
          row[x] = line[x] == PixelState::Ordinary ? row[x] : 0;
        }
        for (Index x = 0; reflections && x < width; ++x)
        {
          const Reflection step = reflections[(y - box.lo[1]) * width + x];
          const Vec3       from{ box.lo[0] + x + step.x, y + step.y, z };
          float            inside = step.x + step.y != 0 && line[x] == PixelState::Background;
          if (inside != 0 && mask.data)
          {
            ReadRow(mask, from, 1, 0, &inside);
          }
          if (inside != 0)
          {
            const float value = Raw(from, channel);
            row[x] = std::isfinite(value) ? value : scaling.first;
            Rescale(row + x, 1, scaling.first, scaling.second, LargestValue);
          }
        }
      });
    }
  }
}
} // namespace stackseg
