#include "TrainingSet.h"

#include "stackseg/Error.h"

#include "stackseg/Random.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
using Patch = LabelSurvey::Patch;

constexpr Index HeldBackEvery = 12;
constexpr float NoiseHeadroom = 1.25F;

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
    shape = survey.dimensions == Dimensions::Three ? CropShape{ { 96, 96, 96 }, { 16, 16, 16 } }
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
  CropReader(const TrainingPair & pair, const LabelSurvey & survey)
    : m_Survey(survey)
    , m_Image(pair.image())
    , m_Labels(pair.labels())
    , m_Mask(pair.mask ? pair.mask() : nullptr)
  {}

  Crop
  Read(const Box & box, const Box & labelled)
  {
    Crop crop;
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
    crop.labels.assign(box.Count(), Classes::Unlabelled);
    for (const Box & piece : SplitInStorageOrder(labelled, Index{ 1 } << 20))
    {
      const PixelBuffer pixels = m_Labels->Fetch(piece);
      ForEachRow(piece, [&](Index y, Index z) {
        std::uint8_t * row = &crop.labels[crop.Offset(piece.lo[0] - box.lo[0], y - box.lo[1], z - box.lo[2])];
        m_Survey.classes.ReadRow(pixels, { piece.lo[0], y, z }, piece.Size(0), row);
      });
    }
    return crop;
  }

private:
  const IntensityStatistics &
  StatisticsOf(Index section)
  {
    const bool  volume = m_Survey.dimensions == Dimensions::Three;
    const Index first = volume ? 0 : section;
    if (m_Statistics.count(first) == 0)
    {
      m_Statistics[first] =
        MeasureIntensity(*m_Image, m_Mask.get(), first, volume ? m_Image->Shape().size[2] : first + 1);
    }
    return m_Statistics[first];
  }

  const LabelSurvey &                  m_Survey;
  std::unique_ptr<PixelSource>         m_Image;
  std::unique_ptr<PixelSource>         m_Labels;
  std::unique_ptr<PixelSource>         m_Mask;
  std::map<Index, IntensityStatistics> m_Statistics;
};

float
Median(std::vector<float> values, float otherwise)
{
  std::sort(values.begin(), values.end());
  return values.empty() ? otherwise : values[values.size() / 2];
}

/** Calls visit(label, state) for each labelled pixel that is not ordinary. */
template <typename TVisit>
void
ForEachUnseenLabel(std::vector<Crop> & crops, const Normalisation & rules, TVisit && visit)
{
  Arena scratch;
  for (Crop & crop : crops)
  {
    for (const Box & band : Split(crop.Whole(), { crop.shape.size[0], 256, 1 }))
    {
      const Arena::Scope scope(scratch);
      const PixelState * states = crop.Normalised(rules).States(band, scratch);
      std::uint8_t *     labels = &crop.labels[crop.Offset(0, band.lo[1], band.lo[2])];
      for (Index i = 0; states && i < band.Count(); ++i)
      {
        if (states[i] != PixelState::Ordinary && labels[i] != Classes::Unlabelled)
        {
          visit(labels[i], states[i]);
        }
      }
    }
  }
}

Index
Sum(const std::vector<Index> & counts)
{
  return std::accumulate(counts.begin(), counts.end(), Index{ 0 });
}
} // namespace

TrainingSet::TrainingSet(const std::vector<TrainingPair> & pairs,
                         const LabelSurvey &               survey,
                         Index                             maxPixels,
                         std::uint64_t                     seed)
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
  const std::vector<bool>   chosen = ChoosePatches(patches, boxes, maxPixels, seed);
  std::optional<CropReader> reader;
  for (std::size_t i = 0, open = pairs.size(); i < patches.size(); ++i)
  {
    if (chosen[i])
    {
      if (patches[i].pair != open)
      {
        reader.emplace(pairs[open = patches[i].pair], survey);
      }
      crops.push_back(reader->Read(boxes[i], patches[i].box));
    }
  }
  Count();
  share = static_cast<double>(Sum(trainingCounts)) / survey.labelledPixels;

  ChooseNormalisation(survey.classes);
  DropUnseenLabels();
  if (const auto empty = std::find(trainingCounts.begin(), trainingCounts.end(), 0); empty != trainingCounts.end())
  {
    const auto        which = empty - trainingCounts.begin();
    const std::string name = !survey.classes.foreground ? Text("the value ", survey.classes.values[which])
                             : which == 1               ? "the foreground"
                                                        : "the background";
    throw Error(survey.labelsName,
                " marks ",
                name,
                " only where the image is constant or masked out, so there is nothing to learn from.");
  }
  if (!strokes) // They are too few to spare, and too few to score on.
  {
    HoldBack(survey.dimensions);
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
TrainingSet::ChooseNormalisation(const Classes & classes)
{
  std::vector<float> noises;
  std::vector<float> structures;
  std::vector<float> imbalances;
  for (const Crop & crop : crops)
  {
    for (const IntensityStatistics & section : crop.statistics)
    {
      float noise = 0;
      float least = HUGE_VALF;
      float most = 0;
      for (const IntensityStatistics::Channel & channel : section.channels)
      {
        noise = std::max(noise, channel.spread > 0 ? channel.noise / channel.spread : 0);
        least = std::min(least, channel.spread);
        most = std::max(most, channel.spread);
      }
      if (most > 0)
      {
        noises.push_back(noise);
        structures.push_back(section.structure);
        imbalances.push_back(least / most);
      }
    }
  }
  normalisation.jointChannels = crops[0].shape.channels == 3 && Median(imbalances, 0) > 0.5F; // Colour.
  const float usualNoise = Median(noises, 1);
  const float mostNoise = noises.empty() ? usualNoise : *std::max_element(noises.begin(), noises.end());
  normalisation.maxNoise = std::clamp(std::clamp(mostNoise, NoiseHeadroom * usualNoise, 2 * usualNoise), 0.01F, 1e3F);
  // Where labelled sections are themselves close to white noise, that is no sign of a blank one.
  const float structure = Median(structures, 0);
  normalisation.leastStructure = structure > 0.3F ? structure / 8 : 0;
  const auto commonest = std::max_element(trainingCounts.begin(), trainingCounts.end()) - trainingCounts.begin();
  normalisation.backgroundClass = classes.foreground ? 0 : static_cast<int>(commonest);

  // Constant areas that hold objects, or most of the background, are content and not padding.
  Normalisation padding = normalisation;
  padding.leastStructure = 0;
  std::vector<Index> inPadding(classes.Count());
  ForEachUnseenLabel(
    crops, padding, [&](std::uint8_t label, PixelState state) { inPadding[label] += state == PixelState::Background; });
  for (int which = 0; which < classes.Count(); ++which)
  {
    const double allowed = which == normalisation.backgroundClass ? 0.75 : 0.05;
    normalisation.hidePadding &= inPadding[which] <= allowed * trainingCounts[which];
  }
}

void
TrainingSet::DropUnseenLabels()
{
  ForEachUnseenLabel(crops, normalisation, [this](std::uint8_t & label, PixelState) {
    --trainingCounts[label];
    label = Classes::Unlabelled;
  });
}

void
TrainingSet::HoldBack(Dimensions dimensions)
{
  // Whole cells, as a pixel next to a training pixel would be too easy.
  const Vec3 cellSize = dimensions == Dimensions::Three ? Vec3{ 32, 32, 32 } : Vec3{ 64, 64, 1 };
  Random     random(0);
  Index      countdown = HeldBackEvery / 2;
  for (Crop & crop : crops)
  {
    for (const Box & cell : Split(crop.Whole(), cellSize))
    {
      if (--countdown == 0)
      {
        countdown = HeldBackEvery / 2 + random.Below(HeldBackEvery + 1);
        ForEachRow(cell, [&](Index y, Index z) {
          std::uint8_t * row = &crop.labels[crop.Offset(cell.lo[0], y, z)];
          std::transform(row, row + cell.Size(0), row, [](std::uint8_t label) { return label | Crop::HeldBack; });
        });
      }
    }
  }
  Count();
  if (!std::equal(heldBackCounts.begin(), heldBackCounts.end(), trainingCounts.begin(), [](Index held, Index kept) {
        return 3 * held <= kept;
      }))
  {
    for (Crop & crop : crops) // A class has too few labels to spare these.
    {
      std::transform(crop.labels.begin(), crop.labels.end(), crop.labels.begin(), [](std::uint8_t label) {
        return label == Classes::Unlabelled ? label : label & ~Crop::HeldBack;
      });
    }
    Count();
  }
}
} // namespace stackseg
