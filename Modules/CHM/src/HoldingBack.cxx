// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "HoldingBack.h"

#include "stackseg/Random.h"

#include <set>

namespace stackseg
{
namespace
{
constexpr Index       HeldBackEvery = 12;
constexpr std::size_t LeastSections = 6;

/** An image, and a section of it. */
using Section = std::pair<std::size_t, Index>;

void
Mark(Crop & crop, const Box & box)
{
  ForEachRow(box, [&](Index y, Index z) {
    std::uint8_t * row = &crop.labels[crop.Offset(box.lo[0], y, z)];
    std::transform(row, row + box.Size(0), row, [](std::uint8_t label) { return label | Crop::HeldBack; });
  });
}

/** Keeps the marks if they leave each class enough, and hold two classes or more. */
bool
KeepIfSound(TrainingSet & set)
{
  set.Count();
  const std::vector<Index> & held = set.heldBackCounts;
  if (std::equal(held.begin(),
                 held.end(),
                 set.trainingCounts.begin(),
                 [](Index some, Index kept) { return 3 * some <= kept; }) &&
      held.size() - std::count(held.begin(), held.end(), 0) >= 2)
  {
    return true;
  }
  for (Crop & crop : set.crops)
  {
    std::transform(crop.labels.begin(), crop.labels.end(), crop.labels.begin(), [](std::uint8_t label) {
      return label == Classes::Unlabelled ? label : label & ~Crop::HeldBack;
    });
  }
  set.Count();
  return false;
}

std::vector<Section>
LabelledSections(const TrainingSet & set)
{
  std::set<Section> sections;
  for (const Crop & crop : set.crops)
  {
    for (Index z = 0; z < crop.shape.size[2]; ++z)
    {
      const auto first = crop.labels.begin() + crop.Offset(0, 0, z);
      if (std::any_of(
            first, first + crop.Offset(0, 0, 1), [](std::uint8_t label) { return label != Classes::Unlabelled; }))
      {
        sections.emplace(crop.pair, crop.firstSection + z);
      }
    }
  }
  return { sections.begin(), sections.end() };
}

/** Of a stack, sections at one end, since those in between resemble both their neighbours. Of images, some throughout.
 */
bool
HoldBackSections(TrainingSet & set)
{
  const std::vector<Section> sections = LabelledSections(set);
  const std::size_t          count = std::max<std::size_t>(sections.size() / HeldBackEvery, 1);
  const bool                 images = std::all_of(set.crops.begin(), set.crops.end(), [](const Crop & crop) {
    return crop.shape.size[2] == 1 && crop.firstSection == 0;
  });
  for (std::size_t attempt = 0; attempt < 2 && sections.size() >= LeastSections; ++attempt)
  {
    std::set<Section> chosen;
    for (std::size_t i = 0; i < count; ++i)
    {
      const std::size_t place = images ? i * HeldBackEvery : i;
      chosen.insert(sections[attempt == 0 ? sections.size() - 1 - place : place]);
    }
    for (Crop & crop : set.crops)
    {
      for (Index z = 0; z < crop.shape.size[2]; ++z)
      {
        Mark(crop, chosen.count({ crop.pair, crop.firstSection + z }) > 0 ? crop.Whole().Section(z) : Box());
      }
    }
    if (KeepIfSound(set))
    {
      return true;
    }
  }
  return false;
}
} // namespace

void
HoldBack(TrainingSet & set, Dimensions dimensions)
{
  set.heldBackApart = HoldBackSections(set);
  if (set.heldBackApart)
  {
    return;
  }
  // Whole cells, as a pixel next to a training pixel would be too easy.
  const Vec3 cellSize = dimensions == Dimensions::Three ? Vec3{ 32, 32, 32 } : Vec3{ 64, 64, 1 };
  Random     random(0);
  Index      countdown = HeldBackEvery / 2;
  for (Crop & crop : set.crops)
  {
    for (const Box & cell : Split(crop.Whole(), cellSize))
    {
      if (--countdown == 0)
      {
        countdown = HeldBackEvery / 2 + random.Below(HeldBackEvery + 1);
        Mark(crop, cell);
      }
    }
  }
  KeepIfSound(set);
}

bool
HoldsBackManyObjects(const TrainingSet & set, double objectWidth)
{
  constexpr double Many = 100;
  return set.heldBackApart && std::all_of(set.heldBackCounts.begin(), set.heldBackCounts.end(), [=](Index pixels) {
           return pixels >= Many * objectWidth * objectWidth;
         });
}
} // namespace stackseg
