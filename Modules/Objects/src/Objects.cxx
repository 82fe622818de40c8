// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Objects.h"

#include "ProbabilitySample.h"
#include "RegionChecks.h"
#include "ImageRegions.h"

#include "stackseg/Error.h"

#include <numeric>

namespace stackseg
{
namespace
{
/** In pixels, where the sample of the probability has no objects. */
constexpr double FallbackRadius = 4;

constexpr double MostSmoothing = 32;

// These were chosen on held-back halves of training sets, of nuclei and of mitochondria.

/** The strength from which a border parts two objects: the probability of a learnt border, or else a neck's narrowing.
 */
constexpr float LearntBorder = 0.43F;
constexpr float LearntContact = 0.7F;
constexpr float Narrowing = 0.05F;

/** A speck has under this share of the size of the small training objects. */
constexpr double SmallestTrainedShare = 1.0 / 3;

/** Or it is so many times narrower than the typical object in the probability, and has less than this probability. */
constexpr double DoubtfulWidthRatio = 3.5;
constexpr float  SureProbability = 0.9F;

/** Or it is so many times smaller than that object, and less probable than it by this much. */
constexpr Index SmallSizeRatio = 8;
constexpr float SmallShortfall = 0.11F;

/** Without training objects, it is a speck at any probability if it is so many times narrower. */
constexpr double SpeckWidthRatio = 7;

/** How many of this image's voxels along an axis one of the training images' spans. */
double
ScaleFromTraining(const TrainedObjects & trained, const ImageShape & shape, int axis)
{
  const bool isKnown = trained.voxelSize[axis] > 0 && shape.voxelSize[axis] > 0;
  return isKnown ? trained.voxelSize[axis] / shape.voxelSize[axis] : 1;
}

/** Sections are near enough for shapes to be judged in 3D if an object spans several. */
bool
SuitsShapesIn3D(const ImageShape & shape, const ObjectOptions & options, double radius)
{
  if (shape.voxelSize[0] <= 0 || shape.voxelSize[2] <= 0)
  {
    return options.dimensions == 3;
  }
  return StepsOf(shape)[2] <= std::max(2.002, radius / 3);
}

TerrainRule
ChooseTerrain(const ImageShape &         shape,
              const ObjectOptions &      options,
              const ProbabilityChannel & channel,
              double                     radius,
              bool                       isVolume)
{
  TerrainRule rule;
  rule.channel = channel;
  const bool isShaped = isVolume && SuitsShapesIn3D(shape, options, radius);
  rule.grid = { isShaped ? 3 : 2, StepsOf(shape) };
  rule.reach = isShaped ? std::clamp(1.5 * radius, 12.0, 32.0) : std::clamp(4 * radius, 32.0, 120.0);
  rule.threshold = static_cast<float>(options.threshold);
  // More would close the narrow gaps between objects, and take away the thinnest.
  rule.smoothing = options.smoothing.value_or(std::min(radius / 8, isShaped ? 1 : 0.5));
  rule.reliefSmoothing = channel.HasBorders() && options.split ? 1 : 0;
  rule.splits = options.split;
  rule.fillsHoles = options.fillHoles;
  return rule;
}

/** 0 if the training objects were not measured as these are. */
Index
MinSizeFromTraining(const std::optional<TrainedObjects> & trained, const ImageShape & shape, int dimensions)
{
  if (!trained || trained->dimensions != dimensions)
  {
    return 0;
  }
  double size = trained->smallSize * SmallestTrainedShare;
  for (int axis = 0; axis < dimensions; ++axis)
  {
    size *= ScaleFromTraining(*trained, shape, axis);
  }
  return static_cast<Index>(std::ceil(std::min(size, 1e15)));
}

/** The object that the middle one of all the objects' voxels lies in, by size. */
Region
TypicalObject(const std::vector<Region> & regions)
{
  std::vector<RegionId> order(regions.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(
    order.begin(), order.end(), [&](RegionId a, RegionId b) { return regions[a].size < regions[b].size; });
  Index left = std::accumulate(
                 regions.begin(), regions.end(), Index{ 0 }, [](Index sum, auto & each) { return sum + each.size; }) /
               2;
  auto  typical = order.begin();
  while ((left -= regions[*typical].size) > 0)
  {
    ++typical;
  }
  return regions[*typical];
}

float
MeanProbability(const Region & region)
{
  return std::min(region.probability / static_cast<float>(region.size), 1.0F);
}

/** `minSize` is that of the user or of the training objects, if any. Returns the size under which all were dropped. */
Index
DropSpecks(ImageRegions & found, int dimensions, std::optional<Index> minSize, const ObjectOptions & options)
{
  const Region typical = TypicalObject(found.regions);
  const auto   narrower = [&](double times) { return static_cast<Index>(typical.size / std::pow(times, dimensions)); };
  const Index  least = minSize.value_or(narrower(SpeckWidthRatio));
  const Index  doubtful = options.minSize ? 0 : narrower(DoubtfulWidthRatio);
  const Index  small = options.minSize ? 0 : typical.size / SmallSizeRatio;
  std::vector<RegionId> eachAlone(found.regions.size());
  std::iota(eachAlone.begin(), eachAlone.end(), 0);
  found.Reduce(std::move(eachAlone), [&](const Region & region) {
    return region.size < least || (region.size < doubtful && MeanProbability(region) < SureProbability) ||
           (region.size < small && MeanProbability(region) < MeanProbability(typical) - SmallShortfall);
  });
  return least;
}

JoinRule
ChooseJoining(const TerrainRule & rule, double radius, std::optional<Index> minSize, bool ofContacts)
{
  if (!rule.splits)
  {
    return {};
  }
  const float  voxel = VoxelVolume(rule.grid);
  const double sliver = std::pow(std::min(radius, rule.reach) / 2, rule.grid.dimensions) / voxel;
  return { !rule.channel.HasBorders() ? Narrowing
           : ofContacts               ? LearntContact
                                      : LearntBorder,
           minSize.value_or(static_cast<Index>(sliver)),
           1,
           false,
           rule.grid.dimensions,
           voxel };
}

void
RequireSensible(const ObjectOptions & options, const ImageShape & shape)
{
  RequireSensible(options, shape, options.threshold, options.minSize.value_or(0));
  if (const double smoothing = options.smoothing.value_or(0); !(smoothing >= 0 && smoothing <= MostSmoothing))
  {
    throw UsageError(Option("smoothing"), " is ", smoothing, ", but must be from 0 to ", MostSmoothing, ".");
  }
}

FoundObjects
FindWith(const ProbabilityChannel & channel,
         PixelSource &              probability,
         PixelSource *              mask,
         const ObjectOptions &      options)
{
  const ImageShape & shape = probability.Shape();
  const int          dimensions = shape.size[2] > 1 && options.dimensions != 2 ? 3 : 2;
  double radius = options.trained ? options.trained->radius * ScaleFromTraining(*options.trained, shape, 0) : 0;
  radius = radius > 0 ? radius : SampleRadius(probability, channel, static_cast<float>(options.threshold));
  radius = radius > 0 ? radius : FallbackRadius;
  const TerrainRule rule = ChooseTerrain(shape, options, channel, radius, dimensions == 3);

  std::optional<Index> minSize = options.minSize;
  if (const Index trained = MinSizeFromTraining(options.trained, shape, dimensions); !minSize && trained > 0)
  {
    minSize = trained;
  }
  const JoinRule joining = ChooseJoining(rule,
                                         radius,
                                         rule.grid.dimensions == dimensions ? minSize : std::nullopt,
                                         options.trained && options.trained->bordersAreContacts);
  ImageRegions found = FindRegions(rule, joining, probability, mask, options.threads, options.memory, options.progress);
  const double highest = std::round(double{ found.highest } * FullScale(shape.type));
  if (!options.trained && channel.top == 0 && highest != 1)
  {
    RequireFullScale(highest, shape.type, shape.name);
  }
  else if (!options.trained && channel.top == 0 && shape.type < ScalarType::Float32 && shape.channels == 1)
  {
    options.notes.Inform(shape.name,
                         " holds nothing above 1, so it is taken as a mask. If it is a probability from 0 to ",
                         FullScale(shape.type),
                         ", it has no objects.");
    return FindWith({ channel.channel, 1, 1 }, probability, mask, options);
  }
  if (found.highest > 0 && found.highest <= rule.threshold)
  {
    options.notes.Warn(shape.name,
                       " is nowhere above the ",
                       Option("threshold"),
                       ", so it has no objects. If it holds labels or a mask, and no probability, use measure.");
  }
  if (dimensions > rule.grid.dimensions)
  {
    found.Reduce(LinkSections(found, true));
    options.notes.Inform("Objects are found in each section and linked by their overlap, as ",
                         shape.voxelSize[2] > 0 && shape.voxelSize[0] > 0
                           ? Message("the sections lie far apart.")
                           : Message("the z step is unknown. Give it with ", Option("spacing"), "."));
  }

  const std::size_t  pieces = found.regions.size();
  const Index        least = DropSpecks(found, dimensions, minSize, options);
  std::vector<float> probabilities(found.regions.size());
  for (std::size_t id = 1; id < probabilities.size(); ++id)
  {
    probabilities[id] = MeanProbability(found.regions[id]);
  }
  const auto count = static_cast<RegionId>(probabilities.size() - 1);
  return { { std::move(found.ids), count, dimensions, {}, {}, std::move(probabilities) },
           rule.smoothing,
           least,
           static_cast<Index>(pieces - count - 1) };
}
} // namespace

FoundObjects
FindObjects(PixelSource & probability, PixelSource * mask, const ObjectOptions & options)
{
  RequireSensible(options, probability.Shape());
  return FindWith(ChannelFor(options), probability, mask, options);
}
} // namespace stackseg
