// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ScaledImage.h"

#include "LevelKernels.h"
#include "SectionSurvey.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index BandRows = 8 * LevelBlock;

/** Where most blocks hold only noise, the contrast is at least this share of that of the blocks with objects. */
constexpr float ContrastFloor = 1.0F / 8;

/** A second median, of the first, evens out what the tissue itself does to that. */
constexpr Vec3 MedianReach{ LevelRadius, LevelRadius, 0 };
constexpr Vec3 BothReach{ 2 * LevelRadius, 2 * LevelRadius, 0 };

/** It changes the first by at most this share of the contrast. More would be another material's doing. */
constexpr float MostEvenedOut = 0.3F;

/** In normalised values: a rim's pixel that lies further out is blended, and a constant area is padding. */
constexpr float BlendedBeyond = 2.5F;
constexpr float FarDarker = -3;

/** The block whose centre is at or before a pixel. */
Index
NodeBefore(Index position)
{
  return (position + LevelBlock / 2) / LevelBlock - 1;
}

float
ShareOfNextNode(Index position)
{
  return (static_cast<float>((position + LevelBlock / 2) % LevelBlock) + 0.5F) / LevelBlock;
}

Box
BlocksOf(const Box & box)
{
  return { { box.lo[0] / LevelBlock, box.lo[1] / LevelBlock, box.lo[2] },
           { CeilDivide(box.hi[0], LevelBlock), CeilDivide(box.hi[1], LevelBlock), box.hi[2] } };
}

/** The blocks between whose centres a box lies. */
Box
NodesAround(const Box & box, const Vec3 & imageSize)
{
  return Intersect({ { NodeBefore(box.lo[0]), NodeBefore(box.lo[1]), box.lo[2] },
                     { NodeBefore(box.hi[0] - 1) + 2, NodeBefore(box.hi[1] - 1) + 2, box.hi[2] } },
                   BlocksOf(Box::OfSize(imageSize)));
}

/** The pixels whose grey levels a box depends on. */
Box
Surveyed(const Normalisation & rules, const Vec3 & imageSize, const Box & box)
{
  if (rules.intensity != IntensityMode::Local)
  {
    return box;
  }
  const Box blocks = Grow(NodesAround(box, imageSize), BothReach);
  return Intersect({ { blocks.lo[0] * LevelBlock, blocks.lo[1] * LevelBlock, box.lo[2] },
                     { blocks.hi[0] * LevelBlock, blocks.hi[1] * LevelBlock, box.hi[2] } },
                   Box::OfSize(imageSize));
}

/** Interpolates a row of nodes along x. */
void
Expand(const Plane & nodes, Index nodeRow, const Box & box, float * values)
{
  static const auto shares = [] {
    std::array<float, LevelBlock> all{};
    for (Index i = 0; i < LevelBlock; ++i)
    {
      all[i] = ShareOfNextNode(LevelBlock / 2 + i);
    }
    return all;
  }();
  const Index y = std::clamp(nodeRow, nodes.box.lo[1], nodes.box.hi[1] - 1);
  const auto  at = [&](Index node) {
    return *nodes.At(std::clamp(node, nodes.box.lo[0], nodes.box.hi[0] - 1), y, box.lo[2]);
  };
  for (Index x = box.lo[0]; x < box.hi[0];)
  {
    const Index first = (x + LevelBlock / 2) % LevelBlock;
    const Index count = std::min(LevelBlock - first, box.hi[0] - x);
    const float start = at(NodeBefore(x));
    const float step = at(NodeBefore(x) + 1) - start;
    values = std::transform(
      &shares[first], &shares[first] + count, values, [start, step](float share) { return start + share * step; });
    x += count;
  }
}
} // namespace

Box
ScaledImage::InputBox(const Normalisation & rules, const Vec3 & imageSize, const Box & box)
{
  const Index reach = rules.constantAreas == ConstantAreas::Content ? 0 : ConstantAreaReach;
  return Intersect(Grow(Surveyed(rules, imageSize, box), { reach, reach, 0 }), Box::OfSize(imageSize));
}

ScaledImage::ScaledImage(const RawImage & raw, const Box & box, const ThreadTeam & team)
  : m_Raw(raw)
  , m_Surveyed(Surveyed(raw.rules, raw.shape.size, box))
{
  const bool local = raw.rules.intensity == IntensityMode::Local;
  const Box  nodes = NodesAround(box, raw.shape.size);
  const Box  blocks = Grow(nodes, BothReach);
  m_Memory.Reserve(local ? 6 * box.Size(2) * raw.channels * Arena::PlaneBytes(blocks.Section(0)) : 0);
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (int channel = 0; channel < raw.channels; ++channel)
    {
      const ChannelScaling scaling = ScalingOf(raw, z, channel);
      Levels &             levels = m_Levels.emplace_back();
      levels.origin = scaling.origin;
      levels.level = scaling.level;
      levels.contrast = scaling.contrast;
      if (local)
      {
        for (Plane * plane : { &levels.means, &levels.spreads, &levels.nearLevels, &levels.nearContrasts })
        {
          Fill(*plane = m_Memory.TakePlane(blocks.Section(z)), blocks.Section(z), HUGE_VALF);
        }
        levels.levels = m_Memory.TakePlane(nodes.Section(z));
        levels.contrasts = m_Memory.TakePlane(nodes.Section(z));
      }
    }
  }

  const std::vector<Box> bands = Split(m_Surveyed, { m_Surveyed.Size(0), BandRows, 1 });
  m_Marks.resize(bands.size());
  team.ForEach(bands, [&](const Box & band, Arena & scratch) {
    if (raw.rules.constantAreas != ConstantAreas::Content)
    {
      m_Marks[BandOf(band.lo[1], band.lo[2])] = MarkConstantAreas(raw.pixels, raw.shape.size, band, raw.mask);
    }
    if (local)
    {
      MeasureBand(band, scratch);
    }
  });
  if (local)
  {
    const Box near = Intersect(Grow(nodes, MedianReach), BlocksOf(m_Surveyed));
    team.ForEach(Split(near, { near.Size(0), 16, 1 }),
                 [this](const Box & part, Arena & scratch) { TakeFirstMedians(part, scratch); });
    team.ForEach(Split(nodes, { nodes.Size(0), 16, 1 }),
                 [this](const Box & part, Arena & scratch) { TakeSecondMedians(part, scratch); });
  }
}

Index
ScaledImage::BandOf(Index y, Index z) const
{
  return (z - m_Surveyed.lo[2]) * CeilDivide(m_Surveyed.Size(1), BandRows) + (y - m_Surveyed.lo[1]) / BandRows;
}

const ConstantMark *
ScaledImage::MarksFrom(const Vec3 & start) const
{
  const std::vector<ConstantMark> & marks = m_Marks[BandOf(start[1], start[2])];
  const Index offset = (start[1] - m_Surveyed.lo[1]) % BandRows * m_Surveyed.Size(0) + start[0] - m_Surveyed.lo[0];
  return marks.empty() ? nullptr : &marks[offset];
}

void
ScaledImage::ReadLevelRow(const Vec3 & start, Index count, int channel, float * values) const
{
  const double origin = LevelsOf(start[2], channel).origin;
  if (ReadLevels(m_Raw.pixels, start, count, channel, origin, values))
  {
    return;
  }
  for (Vec3 at = start; at[0] < start[0] + count; ++at[0])
  {
    float value = 1;
    if (m_Raw.mask.data)
    {
      ReadRow(m_Raw.mask, at, 1, 0, &value);
    }
    if (value != 0 && !ReadLevels(m_Raw.pixels, at, 1, channel, origin, &value))
    {
      RefuseNonFinite(m_Raw.shape.name, at);
    }
  }
}

const float *
ScaledImage::Weights(const Box & part, bool withConstantAreas, Arena & scratch) const
{
  if (withConstantAreas ? !m_Raw.mask.data : !MayHide(part))
  {
    return nullptr;
  }
  const Index   width = part.Size(0);
  float * const weights = scratch.Take(part.Count());
  ForEachRow(part, [&](Index y, Index z) {
    const ConstantMark * marks = withConstantAreas ? nullptr : MarksFrom({ part.lo[0], y, z });
    float * const        row = weights + (y - part.lo[1]) * width;
    m_Raw.mask.data ? ReadRow(m_Raw.mask, { part.lo[0], y, z }, width, 0, row) : std::fill(row, row + width, 1.0F);
    for (Index x = 0; x < width; ++x)
    {
      row[x] = row[x] != 0 && (!marks || marks[x] == ConstantMark::None) ? 1 : 0;
    }
  });
  return weights;
}

void
ScaledImage::MeasureBand(const Box & band, Arena & scratch) const
{
  // A few pixels say little of a block, unless the image has no more.
  constexpr Index Blocks = 8;
  const Index     sectionPixels = m_Raw.shape.size[0] * m_Raw.shape.size[1];
  const auto      leastPixels = static_cast<float>(std::clamp<Index>(sectionPixels / 16, 1, 16));
  for (const Box & part : Split(band, { Blocks * LevelBlock, LevelBlock, 1 }))
  {
    const Arena::Scope  scope(scratch);
    const Index         width = part.Size(0);
    float * const       values = scratch.Take(part.Count());
    const float * const weights = Weights(part, false, scratch);
    const Box           blocks = BlocksOf(part);
    for (int channel = 0; channel < m_Raw.channels; ++channel)
    {
      ForEachRow(part, [&](Index y, Index z) {
        ReadLevelRow({ part.lo[0], y, z }, width, channel, values + (y - part.lo[1]) * width);
      });
      const Levels & levels = LevelsOf(part.lo[2], channel);
      float * const  means = levels.means.At(blocks.lo[0], blocks.lo[1], blocks.lo[2]);
      float * const  spreads = levels.spreads.At(blocks.lo[0], blocks.lo[1], blocks.lo[2]);
      MeasureBlocks(values, weights, width, part.Size(1), leastPixels, means, spreads);
      if (!weights || m_Raw.rules.constantAreas != ConstantAreas::DarkHidden)
      {
        continue;
      }
      // A clipped background or a saturated object hardly moves the block's mean, and counts. Padding does not.
      const Arena::Scope        channelScope(scratch);
      std::array<float, Blocks> wholeMeans{};
      std::array<float, Blocks> wholeSpreads{};
      MeasureBlocks(
        values, Weights(part, true, scratch), width, part.Size(1), leastPixels, wholeMeans.data(), wholeSpreads.data());
      for (Index i = 0; i < blocks.Size(0); ++i)
      {
        if (std::isfinite(means[i]) && std::abs(wholeMeans[i] - means[i]) <= -FarDarker * spreads[i])
        {
          means[i] = wholeMeans[i];
          spreads[i] = wholeSpreads[i];
        }
      }
    }
  }
}

void
ScaledImage::TakeFirstMedians(const Box & nodes, Arena & scratch) const
{
  const Index   count = nodes.Size(0);
  float * const medians = scratch.Take(count);
  float * const highs = scratch.Take(count);
  for (int channel = 0; channel < m_Raw.channels; ++channel)
  {
    const Levels & levels = LevelsOf(nodes.lo[2], channel);
    ForEachRow(nodes, [&](Index y, Index z) {
      WindowMedians(levels.means.At(nodes.lo[0], y, z), levels.means.rowStride, count, medians, highs);
      std::copy_n(medians, count, levels.nearLevels.At(nodes.lo[0], y, z));
      WindowMedians(levels.spreads.At(nodes.lo[0], y, z), levels.spreads.rowStride, count, medians, highs);
      std::transform(
        medians, medians + count, highs, levels.nearContrasts.At(nodes.lo[0], y, z), [](float median, float high) {
          return std::max(median, ContrastFloor * high);
        });
    });
  }
}

void
ScaledImage::TakeSecondMedians(const Box & nodes, Arena & scratch) const
{
  const Index   count = nodes.Size(0);
  float * const unused = scratch.Take(count);
  for (int channel = 0; channel < m_Raw.channels; ++channel)
  {
    const Levels & levels = LevelsOf(nodes.lo[2], channel);
    ForEachRow(nodes, [&](Index y, Index z) {
      const float * const nearLevels = levels.nearLevels.At(nodes.lo[0], y, z);
      const float * const nearContrasts = levels.nearContrasts.At(nodes.lo[0], y, z);
      float * const       level = levels.levels.At(nodes.lo[0], y, z);
      float * const       contrast = levels.contrasts.At(nodes.lo[0], y, z);
      WindowMedians(nearLevels, levels.nearLevels.rowStride, count, level, unused);
      WindowMedians(nearContrasts, levels.nearContrasts.rowStride, count, contrast, unused);
      for (Index x = 0; x < count; ++x)
      {
        const bool  tissue = std::isfinite(nearLevels[x]);
        const float leeway = MostEvenedOut * nearContrasts[x];
        level[x] = tissue ? std::clamp(level[x], nearLevels[x] - leeway, nearLevels[x] + leeway) : 0;
        contrast[x] = tissue ? std::clamp(contrast[x], nearContrasts[x] - leeway, nearContrasts[x] + leeway) : 0;
      }
    });
  }
}

void
ScaledImage::Normalise(const Box & box, int channel, const Plane & plane, Arena & scratch) const
{
  const Arena::Scope scope(scratch);
  const Levels &     found = LevelsOf(box.lo[2], channel);
  const Index        width = box.Size(0);
  float * const      levels[2] = { scratch.Take(width), scratch.Take(width) };
  float * const      contrasts[2] = { scratch.Take(width), scratch.Take(width) };
  const auto         prepare = [&](float * const rows[2], const Plane & nodes, float everywhere, Index y) {
    if (!nodes.data)
    {
      std::fill_n(rows[0], width, everywhere);
      std::fill_n(rows[1], width, 0.0F);
      return;
    }
    Expand(nodes, NodeBefore(y), box, rows[0]);
    Expand(nodes, NodeBefore(y) + 1, box, rows[1]);
    std::transform(rows[1], rows[1] + width, rows[0], rows[1], std::minus<>());
  };
  ForEachRow(box, [&](Index y, Index z) {
    if (y == box.lo[1] || NodeBefore(y) != NodeBefore(y - 1))
    {
      prepare(levels, found.levels, found.level, y);
      prepare(contrasts, found.contrasts, found.contrast, y);
    }
    float * const row = plane.At(box.lo[0], y, z);
    ReadLevelRow({ box.lo[0], y, z }, width, channel, row);
    Level(row, width, levels, contrasts, ShareOfNextNode(y), m_Raw.invert ? -1 : 1);
  });
}

bool
ScaledImage::MayHide(const Box & box) const
{
  const auto first = m_Marks.begin() + BandOf(box.lo[1], box.lo[2]);
  const auto last = m_Marks.begin() + BandOf(box.hi[1] - 1, box.lo[2]);
  return m_Raw.mask.data || std::any_of(first, last + 1, [](const auto & marks) { return !marks.empty(); });
}

std::pair<PixelState *, const bool *>
ScaledImage::Hide(const Box & box, const Plane & first, Arena & scratch) const
{
  const Index        width = box.Size(0);
  const bool         onlyDark = m_Raw.rules.constantAreas == ConstantAreas::DarkHidden;
  PixelState * const states = scratch.Take<PixelState>(box.Count());
  bool * const       unread = scratch.Take<bool>(box.Count());
  std::fill_n(states, box.Count(), PixelState::Ordinary);
  std::fill_n(unread, box.Count(), false);
  ForEachRow(box, [&](Index y, Index z) {
    const ConstantMark * marks = MarksFrom({ box.lo[0], y, z });
    const float *        values = first.At(box.lo[0], y, z);
    for (Index x = 0, i = (y - box.lo[1]) * width; marks && x < width; ++x, ++i)
    {
      // Where there is nothing but constant areas, their values are at the very limit.
      const bool shown = onlyDark && values[x] > FarDarker && values[x] < LargestLevel && values[x] != 0;
      if (marks[x] != ConstantMark::None && !shown)
      {
        const bool noTissue = marks[x] == ConstantMark::Constant || std::abs(values[x]) > BlendedBeyond;
        states[i] = noTissue ? PixelState::Background : PixelState::Ordinary;
        unread[i] = noTissue || marks[x] == ConstantMark::InnerRim;
      }
    }
  });
  m_Raw.MarkMasked(box, states, scratch);
  std::transform(states, states + box.Count(), unread, unread, [](PixelState state, bool hidden) {
    return hidden || state == PixelState::Masked;
  });
  return { states, unread };
}

const PixelState *
ScaledImage::States(const Box & box, Arena & scratch) const
{
  if (!MayHide(box))
  {
    return nullptr;
  }
  const Plane first = scratch.TakePlane(box);
  Normalise(box, 0, first, scratch);
  return Hide(box, first, scratch).first;
}

void
ScaledImage::Read(const Box & box, const Plane * planes, Arena & scratch) const
{
  for (Index section = box.lo[2]; section < box.hi[2]; ++section)
  {
    const Arena::Scope scope(scratch);
    const Box          part = box.Section(section);
    m_Raw.RequireGrey(part, scratch);
    for (int channel = 0; channel < m_Raw.channels; ++channel)
    {
      Normalise(part, channel, planes[channel], scratch);
    }
    if (!MayHide(part))
    {
      continue;
    }
    const bool * unread = Hide(part, planes[0], scratch).second;
    ForEachRow(part, [&](Index y, Index z) {
      for (int channel = 0; channel < m_Raw.channels; ++channel)
      {
        float * const row = planes[channel].At(box.lo[0], y, z);
        std::transform(
          row, row + box.Size(0), unread, row, [](float value, bool hidden) { return hidden ? 0 : value; });
      }
      unread += box.Size(0);
    });
  }
}
} // namespace stackseg
