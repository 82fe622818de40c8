// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TrainingSet.h"

#include "HoldingBack.h"
#include "NormalisationChoice.h"
#include "SectionSurvey.h"

#include "stackseg/Error.h"
#include "stackseg/Random.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
using Patch = LabelSurvey::Patch;

/** How crops are cut: the most that one labels, and the context around that. */
struct CropShape
{
  Vec3 cell;
  Vec3 margin;
};

/** Large crops where all will fit, since margins cost time; else small ones, so that they come from many places. */
CropShape
ChooseCropShape(const LabelSurvey & survey, Index maxPixels)
{
  const bool roomy = survey.allPixels <= maxPixels;
  CropShape  shape{ { 512, 512, 1 }, { 64, 64, 0 } };
  if (survey.dimensions != Dimensions::Two)
  {
    shape = survey.dimensions == Dimensions::Three ? CropShape{ { 192, 192, 32 }, { 32, 32, 8 } }
                                                   : CropShape{ { 384, 384, 8 }, { 48, 48, 2 } };
  }
  const int axes = survey.dimensions == Dimensions::Two ? 2 : 3;
  for (int axis = 0; roomy && axis < axes; ++axis)
  {
    shape.cell[axis] = maxPixels;
  }
  while (!roomy &&
         Grow(Box::OfSize(shape.cell), shape.margin).Count() > maxPixels / std::max(8, survey.classes.Count()))
  {
    for (int axis = 0; axis < 3; ++axis)
    {
      shape.cell[axis] = CeilDivide(shape.cell[axis], 2);
      shape.margin[axis] = CeilDivide(shape.margin[axis], 2);
    }
  }
  return shape;
}

/** Takes patches at random for each class in turn, those with more of the class sooner, until the budget is spent. */
std::vector<bool>
ChoosePatches(const std::vector<Patch> & patches, const std::vector<Box> & boxes, Index maxPixels, std::uint64_t seed)
{
  Random                                           random(seed, 77);
  std::vector<std::pair<std::size_t, std::size_t>> queue; // Rank within a class, and patch.
  for (std::size_t which = 0; which < patches[0].counts.size(); ++which)
  {
    std::vector<std::pair<double, std::size_t>> arrivals;
    for (std::size_t i = 0; i < patches.size(); ++i)
    {
      if (patches[i].counts[which] > 0)
      {
        arrivals.emplace_back(-std::log(1 - random.Uniform()) / std::sqrt(patches[i].counts[which]), i);
      }
    }
    std::sort(arrivals.begin(), arrivals.end());
    for (std::size_t rank = 0; rank < arrivals.size(); ++rank)
    {
      queue.emplace_back(rank, arrivals[rank].second);
    }
  }
  for (std::size_t i = 0; i < patches.size(); ++i) // Those with only a teacher's answers come last.
  {
    queue.emplace_back(patches.size() + random.Below(INT32_MAX), i);
  }
  std::sort(queue.begin(), queue.end());
  std::vector<bool> chosen(patches.size());
  for (const auto & [rank, i] : queue)
  {
    if (!chosen[i] && (boxes[i].Count() <= maxPixels || rank == 0))
    {
      chosen[i] = true;
      maxPixels -= boxes[i].Count();
    }
  }
  return chosen;
}

/** Copies a box into a buffer that starts at the origin. */
PixelBuffer
CopyOut(PixelSource & source, const Box & box, PixelStore & store)
{
  PixelBuffer copy = store.Shape(source.Shape().type, source.Shape().channels, box);
  for (const Box & piece : SplitInStorageOrder(box, Index{ 1 } << 20))
  {
    CopyPixels(source.Fetch(piece), copy, piece);
  }
  copy.box = Box::OfSize(box.Size());
  return copy;
}

/** Reads the crops of one image. */
class CropReader
{
public:
  CropReader(const TrainingPair & pair, const LabelSurvey & survey, bool wholeStack)
    : m_Survey(survey)
    , m_WholeStack(wholeStack)
    , m_Image(pair.image())
    , m_Labels(pair.labels())
    , m_Mask(pair.mask ? pair.mask() : nullptr)
  {}

  Crop
  Read(const Box & box, const Box & labelled)
  {
    Crop crop;
    crop.firstSection = box.lo[2];
    crop.shape = m_Image->Shape();
    crop.shape.size = box.Size();
    if (box.lo != Vec3{}) // Positions in messages then count from here.
    {
      crop.shape.name += Text(", counting from (", box.lo[0], ", ", box.lo[1], ", ", box.lo[2], "),");
    }
    for (Index z = box.lo[2]; z < box.hi[2]; ++z)
    {
      crop.statistics.push_back(StatisticsOf(z));
    }
    crop.pixels = CopyOut(*m_Image, box, crop.pixelStore);
    crop.mask = m_Mask ? CopyOut(*m_Mask, box, crop.maskStore) : PixelBuffer();
    std::vector<float> inside(labelled.Size(0));
    crop.labels.assign(box.Count(), Classes::Unlabelled);
    for (const Box & piece : SplitInStorageOrder(labelled, Index{ 1 } << 20))
    {
      const PixelBuffer pixels = m_Labels->Fetch(piece);
      ForEachRow(piece, [&](Index y, Index z) {
        std::uint8_t * row = &crop.labels[crop.Offset(piece.lo[0] - box.lo[0], y - box.lo[1], z - box.lo[2])];
        m_Survey.ReadLabels(pixels, { piece.lo[0], y, z }, piece.Size(0), row);
        if (crop.mask.data)
        {
          ReadRow(
            crop.mask, { piece.lo[0] - box.lo[0], y - box.lo[1], z - box.lo[2] }, piece.Size(0), 0, inside.data());
          std::transform(inside.begin(), inside.end(), row, row, [](float in, std::uint8_t label) {
            return in != 0 ? label : Classes::Unlabelled;
          });
        }
      });
    }
    return crop;
  }

private:
  const IntensityStatistics &
  StatisticsOf(Index section)
  {
    const Box whole = Box::OfSize(m_Image->Shape().size);
    const Box unit = m_WholeStack ? whole : whole.Section(section);
    if (m_Statistics.count(unit.lo[2]) == 0)
    {
      m_Statistics[unit.lo[2]] = SurveySections(*m_Image, m_Mask.get(), unit);
    }
    return m_Statistics[unit.lo[2]];
  }

  const LabelSurvey &                  m_Survey;
  bool                                 m_WholeStack;
  std::unique_ptr<PixelSource>         m_Image;
  std::unique_ptr<PixelSource>         m_Labels;
  std::unique_ptr<PixelSource>         m_Mask;
  std::map<Index, IntensityStatistics> m_Statistics;
};

Index
Sum(const std::vector<Index> & counts)
{
  return std::accumulate(counts.begin(), counts.end(), Index{ 0 });
}
} // namespace

TrainingSet::TrainingSet(const std::vector<TrainingPair> & pairs,
                         const LabelSurvey &               survey,
                         const TrainingOptions &           options,
                         Index                             maxPixels,
                         int                               threads)
  : trainingCounts(survey.classes.Count())
  , strokes(survey.strokes)
{
  const CropShape          shape = ChooseCropShape(survey, maxPixels);
  const std::vector<Patch> patches = survey.FindPatches(pairs, shape.cell);
  std::vector<Box>         boxes;
  boxes.reserve(patches.size());
  for (const Patch & patch : patches)
  {
    boxes.push_back(Intersect(Grow(patch.box, shape.margin), Box::OfSize(survey.shapes[patch.pair].size)));
  }
  const std::vector<bool> chosen = ChoosePatches(patches, boxes, maxPixels, options.seed);
  const bool              wholeStack =
    survey.from ? !survey.from->normalisation.format1 && survey.from->normalisation.intensity == IntensityMode::Stack
                : options.intensity == IntensityMode::Stack;
  std::optional<CropReader> reader;
  for (std::size_t i = 0, open = pairs.size(); i < patches.size(); ++i)
  {
    if (chosen[i])
    {
      if (patches[i].pair != open)
      {
        reader.emplace(pairs[open = patches[i].pair], survey, wholeStack);
      }
      crops.push_back(reader->Read(boxes[i], patches[i].box));
      crops.back().pair = open;
    }
  }
  Count();
  share = static_cast<double>(Sum(trainingCounts)) / survey.labelledPixels;

  normalisation = ChooseNormalisation(*this, survey.classes, options, threads);
  Normalise(threads);
  if (const auto empty = std::find(trainingCounts.begin(), trainingCounts.end(), 0);
      survey.from ? Sum(trainingCounts) == 0 : empty != trainingCounts.end())
  {
    const auto        which = empty - trainingCounts.begin();
    const std::string name = survey.from                  ? "its classes"
                             : !survey.classes.foreground ? Text("the value ", survey.classes.values[which])
                             : which == 1                 ? "the foreground"
                                                          : "the background";
    throw Error(survey.labelsName,
                " marks ",
                name,
                " only where the image is constant or masked out, so there is nothing to learn from.");
  }
  if (!strokes) // They are too few to spare, and too few to score on.
  {
    HoldBack(*this, survey.dimensions);
  }
}

void
TrainingSet::Count()
{
  std::array<Index, 256> counts{};
  for (const Crop & crop : crops)
  {
    for (auto run = crop.labels.begin(), end = run; run != crop.labels.end(); run = end)
    {
      end = std::find_if(run, crop.labels.end(), [label = *run](std::uint8_t other) { return other != label; });
      counts[*run] += end - run;
    }
  }
  trainingCounts.assign(counts.data(), counts.data() + trainingCounts.size());
  heldBackCounts.assign(&counts[Crop::HeldBack], &counts[Crop::HeldBack] + trainingCounts.size());
}

void
TrainingSet::SampleLabels(Index each, const LabelVisitor & visit) const
{
  std::array<Index, 256> steps{};
  std::array<Index, 256> due{}; // How many more pixels of each label pass before the next visit.
  for (std::size_t which = 0; which < trainingCounts.size(); ++which)
  {
    steps[which] = std::max<Index>(trainingCounts[which] / each, 1);
    steps[which + Crop::HeldBack] = std::max<Index>(heldBackCounts[which] / each, 1);
  }
  Random random(0); // Even steps would lock on to the rows.
  for (const Crop & crop : crops)
  {
    const Index width = crop.shape.size[0];
    ForEachRow(crop.IsCopy() ? Box() : crop.Whole(), [&](Index y, Index z) {
      const std::uint8_t * row = &crop.labels[crop.Offset(0, y, z)];
      for (Index x = 0, end = 0; x < width; x = end)
      {
        const std::uint8_t label = row[x];
        end = std::find_if(row + x, row + width, [label](std::uint8_t other) { return other != label; }) - row;
        for (x += due[label]; label != Classes::Unlabelled && x < end; x += 1 + random.Below(2 * steps[label] - 1))
        {
          visit(crop, { x, y, z }, label & ~Crop::HeldBack, Crop::IsHeldBack(label), steps[label]);
        }
        due[label] = std::max<Index>(x - end, 0);
      }
    });
  }
}

void
TrainingSet::Normalise(int threads)
{
  std::vector<std::pair<Crop *, Box>> parts;
  for (Crop & crop : crops)
  {
    crop.AllocateValues();
    for (const Box & part : Split(crop.Whole(), { 2048, 2048, 1 }))
    {
      parts.emplace_back(&crop, part);
    }
  }
  std::vector<Arena> scratch(threads);
  ParallelFor(static_cast<Index>(parts.size()), threads, [&](Index i, int worker) {
    parts[i].first->Normalise(normalisation, parts[i].second, scratch[worker]);
  });
  Count();
}
} // namespace stackseg
