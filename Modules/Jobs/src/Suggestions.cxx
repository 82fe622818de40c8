// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Suggestions.h"

#include "stackseg/Labels.h"

#include <cmath>
#include <utility>

namespace stackseg
{
namespace
{
/** Boxes are tried this many times within their own length. */
constexpr Index CellsPerSide = 4;

/** The image is predicted in tiles of about this side, and for a model with depth, of this many sections. */
constexpr Index TileSide = 1024;
constexpr Index TileDepth = 16;

/** Of each section of a tile, so many boxes are kept, so that asking for more doesn't change the first ones. */
constexpr int LeastCandidates = 64;

/** Boxes near each other tend to teach the same. A box's worth is multiplied by the first for each chosen one in its
 *  section, and by up to the second for each that it lies above or below. */
constexpr double SameSectionDiscount = 0.8;
constexpr double SamePlaceDiscount = 0.25;

/** Of about equal sizes, so that none is too small for a box. */
std::vector<Box>
TilesToPredict(const Box & region, Index side, Index depth, Index mostVoxels)
{
  const auto even = [&](int axis, Index length) {
    return CeilDivide(region.Size(axis), std::max<Index>(region.Size(axis) / length, 1));
  };
  const Vec3  size{ even(0, side), even(1, side), std::min(depth, region.Size(2)) };
  const Vec3  counts{ CeilDivide(region.Size(0), size[0]),
                      CeilDivide(region.Size(1), size[1]),
                      CeilDivide(region.Size(2), size[2]) };
  const Index all = counts[0] * counts[1] * counts[2];
  const Index taken =
    region.Count() <= mostVoxels ? all : std::clamp<Index>(mostVoxels / Box::OfSize(size).Count(), 1, all);
  std::vector<Box> tiles;
  for (Index i = 0; i < taken; ++i)
  {
    // One from each of equal stretches. Golden steps within them keep the tiles from lining up.
    const Index first = i * all / taken;
    const Index length = (i + 1) * all / taken - first;
    const Index number = first + static_cast<Index>(std::fmod(0.5 + 0.6180339887 * static_cast<double>(i), 1) *
                                                    static_cast<double>(length));
    const Vec3  place{ number % counts[0], number / counts[0] % counts[1], number / counts[0] / counts[1] };
    Box         tile;
    for (int axis = 0; axis < 3; ++axis)
    {
      tile.lo[axis] = region.lo[axis] + place[axis] * size[axis];
      tile.hi[axis] = std::min(tile.lo[axis] + size[axis], region.hi[axis]);
    }
    tiles.push_back(tile);
  }
  return tiles;
}

bool
IsBlank(const PixelBuffer & pixels, const Box & box)
{
  const auto * first = static_cast<const char *>(pixels.At(box.lo[0], box.lo[1], box.lo[2]));
  const Index  bytes = pixels.PixelBytes();
  bool         blank = true;
  ForEachRow(box, [&](Index y, Index z) {
    const auto * row = static_cast<const char *>(pixels.At(box.lo[0], y, z));
    blank = blank && std::equal(first, first + bytes, row) && std::equal(row + bytes, row + bytes * box.Size(0), row);
  });
  return blank;
}

/** Sets the uncertainty of labelled pixels to 0. */
void
ClearLabelled(const PixelBuffer & uncertainty, PixelSource & labels, const std::optional<std::int64_t> & unlabelled)
{
  const Box &               box = uncertainty.box;
  const PixelBuffer         pixels = labels.Fetch(box);
  std::vector<std::int64_t> values(box.Size(0));
  ForEachRow(box, [&](Index y, Index z) {
    ReadLabelRow(pixels, { box.lo[0], y, z }, box.Size(0), values.data());
    auto * row = static_cast<std::uint8_t *>(uncertainty.At(box.lo[0], y, z));
    for (Index x = 0; x < box.Size(0); ++x)
    {
      row[x] = values[x] == NoLabel || values[x] == unlabelled ? row[x] : 0;
    }
  });
}

/** A row of the least uncertainty within two pixels along each axis. Outlines are uncertain even where they are right,
 *  and this leaves little of them. */
std::vector<std::uint8_t>
ErodedRow(const PixelBuffer & uncertainty, const Box & section, Index y)
{
  constexpr Index Radius = 2;
  const Index     width = section.Size(0);
  const auto      rowAt = [&](Index row) {
    const Index inside = std::clamp(row, section.lo[1], section.hi[1] - 1);
    return static_cast<const std::uint8_t *>(uncertainty.At(section.lo[0], inside, section.lo[2]));
  };
  const auto                lesser = [](std::uint8_t a, std::uint8_t b) { return std::min(a, b); };
  std::vector<std::uint8_t> padded(width + 2 * Radius, UINT8_MAX);
  std::vector<std::uint8_t> least(width, UINT8_MAX);
  for (Index row = y - Radius; row <= y + Radius; ++row)
  {
    std::transform(rowAt(row), rowAt(row) + width, &padded[Radius], &padded[Radius], lesser);
  }
  for (Index shift = 0; shift <= 2 * Radius; ++shift)
  {
    std::transform(least.begin(), least.end(), &padded[shift], least.begin(), lesser);
  }
  return least;
}

/** Every box that is tried in one section of a tile, with its mean uncertainty. */
std::vector<Suggestion>
ScoreBoxes(const PixelBuffer & uncertainty, const Box & section, Index size)
{
  const Index width = section.Size(0);
  const Index height = section.Size(1);
  // The sums over all that lies above and left of each pixel's corner.
  std::vector<std::uint64_t> sums((width + 1) * (height + 1));
  const auto                 sum = [&](Index x, Index y) -> std::uint64_t & { return sums[y * (width + 1) + x]; };
  for (Index y = 0; y < height; ++y)
  {
    const std::vector<std::uint8_t> row = ErodedRow(uncertainty, section, section.lo[1] + y);
    std::uint64_t                   inRow = 0;
    for (Index x = 0; x < width; ++x)
    {
      inRow += row[x];
      sum(x + 1, y + 1) = sum(x + 1, y) + inRow;
    }
  }
  const Index             across = std::min(size, width);
  const Index             down = std::min(size, height);
  const Index             step = CeilDivide(size, CellsPerSide);
  std::vector<Suggestion> boxes;
  for (Index top = 0; top < height - down + step; top += step)
  {
    for (Index left = 0; left < width - across + step; left += step)
    {
      const Index x = std::min(left, width - across);
      const Index y = std::min(top, height - down);
      const auto  total = sum(x + across, y + down) + sum(x, y) - sum(x + across, y) - sum(x, y + down);
      const Vec3  corner{ section.lo[0] + x, section.lo[1] + y, section.lo[2] };
      boxes.push_back({ { corner, { corner[0] + across, corner[1] + down, corner[2] + 1 } },
                        static_cast<double>(total) / static_cast<double>(UINT8_MAX * across * down) });
    }
  }
  return boxes;
}

/** Adds the best boxes of a section that don't overlap. */
void
AddBest(std::vector<Suggestion> boxes, const PixelBuffer & image, int count, std::vector<Suggestion> & candidates)
{
  std::stable_sort(boxes.begin(), boxes.end(), [](auto & a, auto & b) { return a.uncertainty > b.uncertainty; });
  const auto before = static_cast<Index>(candidates.size());
  for (const Suggestion & each : boxes)
  {
    if (each.uncertainty == 0 || static_cast<Index>(candidates.size()) - before == count)
    {
      return;
    }
    const auto overlaps = [&](const Suggestion & other) { return !Intersect(other.box, each.box).Empty(); };
    if (std::none_of(candidates.begin() + before, candidates.end(), overlaps) && !IsBlank(image, each.box))
    {
      candidates.push_back(each);
    }
  }
}

/** What choosing one box leaves of the worth of another. Sections differ entirely after about a box's length. */
double
Discount(const Box & chosen, const Box & other, double sectionStep)
{
  const double overlap =
    static_cast<double>(Intersect(chosen.Section(0), other.Section(0)).Count()) / static_cast<double>(other.Count());
  const double apart =
    static_cast<double>(std::abs(chosen.lo[2] - other.lo[2])) * sectionStep / static_cast<double>(chosen.Size(0));
  return chosen.lo[2] == other.lo[2] ? SameSectionDiscount
                                     : 1 - (1 - SamePlaceDiscount) * overlap * std::max(1 - apart, 0.0);
}

std::vector<Suggestion>
ChooseVaried(const std::vector<Suggestion> & candidates, int count, const ImageShape & shape)
{
  const auto & size = shape.voxelSize;
  const double sectionStep = size[0] > 0 && size[2] > 0 ? size[2] / size[0] : 1;
  // As logarithms, since a thousand discounts would leave nothing to compare.
  std::vector<double> worth(candidates.size());
  std::transform(
    candidates.begin(), candidates.end(), worth.begin(), [](auto & each) { return std::log(each.uncertainty); });
  std::vector<Suggestion> chosen;
  while (chosen.size() < std::min<std::size_t>(count, candidates.size()))
  {
    const auto best = std::max_element(worth.begin(), worth.end());
    chosen.push_back(candidates[best - worth.begin()]);
    chosen.back().worth = std::exchange(*best, -std::numeric_limits<double>::infinity());
    for (std::size_t i = 0; i < candidates.size(); ++i)
    {
      worth[i] += std::log(Discount(chosen.back().box, candidates[i].box, sectionStep));
    }
  }
  return chosen;
}
} // namespace

std::vector<Suggestion>
SuggestPlaces(const Predictor &         model,
              const PredictionInput &   input,
              PixelSource *             labels,
              const SuggestionOptions & options,
              const Budget &            budget,
              const Progress &          progress,
              const Notifier &          notes)
{
  model.RequireOutput("uncertainty");
  model.RequireSuits(input, options.prediction);
  const auto             prediction = model.Open(input, options.prediction, notes);
  PixelSource &          image = *input.image;
  const Box              region = options.region.value_or(Box::OfSize(image.Shape().size));
  const Index            depth = model.WhyStacksMatter() ? TileDepth : 1;
  const std::vector<Box> tiles =
    TilesToPredict(region, std::max(TileSide, 2 * options.size), depth, options.mostVoxels);
  std::vector<Suggestion> candidates;
  PixelStore              store;
  for (std::size_t i = 0; i < tiles.size(); ++i)
  {
    const Box &       tile = tiles[i];
    const PixelBuffer uncertainty = store.Shape(ScalarType::UInt8, 1, tile);
    const Index held = tile.Count() * (1 + (labels ? SizeOf(labels->Shape().type) : 0)) + 8 * tile.Section(0).Count();
    const auto  share = [&](std::size_t done) { return static_cast<double>(done) / static_cast<double>(tiles.size()); };
    prediction->Run(tile,
                    { { "uncertainty", ScalarType::UInt8, uncertainty, {} } },
                    budget.Holding(held),
                    PartOf(progress, share(i), share(i + 1)));
    if (labels != nullptr)
    {
      ClearLabelled(uncertainty, *labels, options.unlabelled);
    }
    for (Index z = tile.lo[2]; z < tile.hi[2]; ++z)
    {
      AddBest(ScoreBoxes(uncertainty, tile.Section(z), options.size),
              image.Fetch(tile.Section(z)),
              std::max(options.count, LeastCandidates),
              candidates);
    }
  }
  return ChooseVaried(candidates, options.count, image.Shape());
}
} // namespace stackseg
