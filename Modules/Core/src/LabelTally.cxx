// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LabelTally.h"

#include "stackseg/Error.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index PixelsPerFetch = Index{ 1 } << 20;

/** Numbers beyond these are object ids, unless they are the greys of 16 bits; colours are a photograph. */
constexpr std::size_t MostNumbers = 4096;
constexpr std::size_t MostColours = 1 << 18;

/** A file that is clean so far is not read on, since that would double the time of scoring or masking it. */
constexpr Index CleanPixels = Index{ 1 } << 26;

/** JPEG tints greys by up to about this much. */
constexpr double GreyChroma = 24;

constexpr LabelKey FirstColour = INT64_MIN;

struct Extremes
{
  double least = 0;
  double greatest = 0;
  double greatestAlpha = 0;
  bool   fractions = false;
  bool   colours = false;
};

Extremes
FindExtremes(PixelSource & labels)
{
  const ImageShape & shape = labels.Shape();
  const int          shown = shape.channels >= 3 ? 3 : 1;
  Extremes           found;
  for (const Box & piece : SplitInStorageOrder(Box::OfSize(shape.size), PixelsPerFetch))
  {
    const PixelBuffer pixels = labels.Fetch(piece);
    VisitType(pixels.type, [&](auto zero) {
      ForEachRow(piece, [&](Index y, Index z) {
        const auto * pixel = static_cast<const decltype(zero) *>(pixels.At(0, y, z));
        for (Index x = 0; x < shape.size[0]; ++x, pixel += shape.channels)
        {
          for (int channel = 0; channel < shown; ++channel)
          {
            const auto value = static_cast<double>(pixel[channel]);
            found.least = value == NoLabel ? found.least : std::min(found.least, std::isnan(value) ? -1 : value);
            found.greatest = std::max(found.greatest, value);
            found.fractions = found.fractions || value != std::floor(value);
            found.colours = found.colours || pixel[channel] != pixel[0];
          }
          found.greatestAlpha = std::max(found.greatestAlpha, static_cast<double>(pixel[shape.channels - 1]));
        }
      });
    });
  }
  return found;
}

/** Returns false if the pixels can be no labels, which is for their user to say. */
bool
ChooseScale(PixelSource & labels, KeyRule & rule)
{
  const ImageShape & shape = labels.Shape();
  const bool         real = shape.type >= ScalarType::Float32;
  if (shape.channels > 4 || (shape.channels == 1 && !real))
  {
    return shape.channels == 1;
  }
  const Extremes found = FindExtremes(labels);
  if (shape.channels == 1 && !found.fractions)
  {
    return std::max(-found.least, found.greatest) < 1e18;
  }
  const bool oneHot = !real && shape.channels == 4 && found.colours && found.greatestAlpha <= 1;
  if (!(found.least >= 0 && found.greatest <= UINT16_MAX) || oneHot)
  {
    return false;
  }
  rule.leastAlpha = shape.channels % 2 == 0 ? found.greatestAlpha / 2 : 0;
  rule.scale = real && found.greatest <= 1 && (found.fractions || shape.channels > 1) ? 255
               : found.colours && found.greatest > 255                                ? 1 / 257.0
                                                                                      : 1;
  return true;
}
} // namespace

LabelKey
KeyOfColour(std::int32_t rgb)
{
  return rgb < 0 ? NoLabel : rgb % 0x010101 == 0 ? rgb & 255 : FirstColour + rgb;
}

bool
IsColour(LabelKey key)
{
  return key < FirstColour + (1 << 24);
}

std::array<double, 3>
ChannelsOf(LabelKey key)
{
  const auto channel = [key](int shift) { return static_cast<double>(IsColour(key) ? key >> shift & 255 : key); };
  return { channel(16), channel(8), channel(0) };
}

double
Brightness(LabelKey key)
{
  const auto [red, green, blue] = ChannelsOf(key);
  return IsColour(key) ? 0.299 * red + 0.587 * green + 0.114 * blue : red;
}

double
Chroma(LabelKey key)
{
  const auto [red, green, blue] = ChannelsOf(key);
  return std::max({ red, green, blue }) - std::min({ red, green, blue });
}

void
KeyRule::ReadRow(const PixelBuffer & pixels, const Vec3 & start, Index count, LabelKey * keys) const
{
  if (scale == 0)
  {
    ReadLabelRow(pixels, start, count, keys);
    for (Index x = 0; x < count && !palette.empty(); ++x)
    {
      keys[x] = keys[x] >= 0 && keys[x] < static_cast<Index>(palette.size()) ? KeyOfColour(palette[keys[x]]) : keys[x];
    }
  }
  else
  {
    VisitType(pixels.type, [&](auto zero) {
      const auto * pixel = static_cast<const decltype(zero) *>(pixels.At(start[0], start[1], start[2]));
      for (Index x = 0; x < count; ++x, pixel += pixels.channels)
      {
        const auto level = [&](int channel) {
          return static_cast<std::int32_t>(std::lround(static_cast<double>(pixel[channel]) * scale));
        };
        const bool grey = pixels.channels < 3 || (pixel[0] == pixel[1] && pixel[0] == pixel[2]);
        keys[x] = leastAlpha > 0 && static_cast<double>(pixel[pixels.channels - 1]) < leastAlpha ? NoLabel
                  : grey ? level(0)
                         : KeyOfColour((level(0) & 255) << 16 | (level(1) & 255) << 8 | (level(2) & 255));
      }
    });
  }
  for (Index x = 0; x < count && dropGrey; ++x)
  {
    const auto channels = ChannelsOf(keys[x]);
    const auto grey =
      static_cast<LabelKey>(std::clamp(*std::min_element(channels.begin(), channels.end()), 0.0, 255.0));
    keys[x] = keys[x] == NoLabel ? NoLabel : Chroma(keys[x]) < GreyChroma ? 0 : keys[x] - grey * 0x010101;
  }
}

void
LabelTally::Count(PixelSource & labels)
{
  shape = labels.Shape();
  entries.clear();
  complete = ChooseScale(labels, rule);
  std::vector<LabelKey> keys(shape.size[0]);
  const bool            plain = rule.scale == 0 && rule.palette.empty();
  Index                 done = 0;
  for (const Box & piece : SplitInStorageOrder(Box::OfSize(shape.size), PixelsPerFetch))
  {
    const bool ids = plain && entries.size() > MostNumbers && entries.count(UINT16_MAX) == 0;
    complete = complete && !ids && entries.size() <= MostColours &&
               !(plain && done >= CleanPixels && !mustComplete && (entries.size() <= 4 || SizeOf(shape.type) > 1));
    if (!complete)
    {
      entries.clear();
      return;
    }
    const PixelBuffer pixels = labels.Fetch(piece);
    ForEachRow(piece, [&](Index y, Index z) {
      rule.ReadRow(pixels, { 0, y, z }, shape.size[0], keys.data());
      for (auto start = keys.begin(), end = start; start != keys.end(); start = end)
      {
        end = std::find_if(start, keys.end(), [key = *start](LabelKey other) { return other != key; });
        const Box run{ { start - keys.begin(), y, z }, { end - keys.begin(), y + 1, z + 1 } };
        Entry &   entry = entries.try_emplace(*start, Entry{ 0, run, *start }).first->second;
        entry.pixels += end - start;
        for (int axis = 0; axis < 3; ++axis)
        {
          entry.bounds.lo[axis] = std::min(entry.bounds.lo[axis], run.lo[axis]);
          entry.bounds.hi[axis] = std::max(entry.bounds.hi[axis], run.hi[axis]);
        }
      }
    });
    done += piece.Count();
  }
}

bool
IsPaintedOver(const std::map<LabelKey, Index> & totals)
{
  // Middle greys, since black and white may be the noise of a JPEG mask.
  constexpr int          Margin = 25;
  std::array<Index, 256> greys{};
  Index                  all = 0;
  Index                  middle = 0;
  Index                  painted = 0;
  for (const auto & [key, pixels] : totals)
  {
    all += pixels;
    painted += Chroma(key) >= 2 * GreyChroma ? pixels : 0;
    if (const double level = Brightness(key); Chroma(key) < GreyChroma && level >= Margin && level <= 255 - Margin)
    {
      greys[std::lround(level)] += pixels;
      middle += pixels;
    }
  }
  // A grey class, even a noisy one, has most of its pixels close to its commonest level.
  const auto * commonest = &*std::max_element(greys.begin() + Margin, greys.end() - Margin + 1);
  Index        close = 0;
  std::for_each(commonest - 4, commonest + 5, [&](Index pixels) { close += pixels; });
  const auto levels = std::count_if(greys.begin(), greys.end(), [](Index pixels) { return pixels > 0; });
  return painted > 0 && levels > static_cast<Index>(MaxClasses) && 20 * middle > all && 5 * close < 4 * middle;
}
} // namespace stackseg
