// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Cells.h"

#include "ProbabilitySample.h"
#include "RegionChecks.h"
#include "ImageRegions.h"

#include "stackseg/Volumes.h"

namespace stackseg
{
namespace
{
constexpr double LeastSmoothing = 1;
constexpr double MostSmoothing = 32;

/** Half of the probability of a border towards another section counts as membrane. That raises all borders, so the
 *  threshold goes this share of its way to 1. */
constexpr double RiseWithSectionBorders = 0.25;

/** Warns if nearly everything between the membranes is one cell, as the background of separate objects is, or if a
 *  model of ids leaves most of the image as background. */
void
WarnOfSeparateObjects(const ImageRegions & found,
                      const ImageShape &   shape,
                      const TerrainRule &  rule,
                      const Notifier &     notes)
{
  const Index voxels = Box::OfSize(shape.size).Count();
  const Index unit = rule.grid.dimensions == 3 ? voxels : voxels / shape.size[2];
  Index       inCells = 0;
  Index       inBackground = 0;
  for (const Region & region : found.regions)
  {
    inCells += region.size;
    inBackground += 2 * region.size > unit ? region.size : 0;
  }
  if (rule.channel.HasBorders() && rule.channel.channel > 0 && 5 * inCells < 2 * voxels)
  {
    notes.Warn(
      "Most of ",
      shape.name,
      " is background, which cells shares out among the objects. To keep it, give the probability to objects.");
  }
  else if (found.highest > MembraneLevel && 100 * inBackground > 95 * inCells)
  {
    notes.Warn("Nearly all of ",
               shape.name,
               " is one cell. If it is the probability of separate objects, such as nuclei or "
               "mitochondria, rather than of membranes, give it to objects in place of cells.");
  }
}
} // namespace

bool
FindsCellsIn3D(const ImageShape & shape, const RegionOptions & options)
{
  if (shape.size[2] == 1 || options.dimensions != 0)
  {
    return shape.size[2] > 1 && options.dimensions == 3;
  }
  if (ChannelFor(options).HasBorders())
  {
    return options.trained->dimensions == 3 && StepsOf(shape)[2] <= FarthestStep;
  }
  return ReasonAgainst3D(shape) == nullptr;
}

FoundObjects
FindCells(PixelSource & probability, PixelSource * mask, const CellOptions & options)
{
  const ImageShape & shape = probability.Shape();
  const int          dimensions = FindsCellsIn3D(shape, options) ? 3 : 2;
  const auto         steps = StepsOf(shape);
  const bool         isVolume = dimensions == 3 && steps[2] <= FarthestStep;
  TerrainRule        rule;
  rule.isObjects = false;
  rule.channel = ChannelFor(options);
  rule.grid = { isVolume ? 3 : 2, steps };
  rule.reach = isVolume ? 16 : 64;
  rule.reliefSmoothing = options.smoothing != 0 ? options.smoothing : !isVolume ? 2 : steps[2] > 2.002 ? 1.5 : 1;
  const double threshold =
    options.threshold + (rule.channel.parts > 2 ? RiseWithSectionBorders * (1 - options.threshold) : 0);
  RequireSensible(options, shape, options.threshold, options.minSize);
  if (!(rule.reliefSmoothing >= LeastSmoothing && rule.reliefSmoothing <= MostSmoothing))
  {
    throw UsageError(Option("smoothing"),
                     " is ",
                     rule.reliefSmoothing,
                     ", but must be from ",
                     LeastSmoothing,
                     " to ",
                     MostSmoothing,
                     ".");
  }
  rule.zeroIsBlank = ZeroIsBlank(probability, rule.channel);
  const JoinRule joining{ static_cast<float>(threshold), options.minSize,       0, isVolume,
                          rule.grid.dimensions,          VoxelVolume(rule.grid) };

  ImageRegions found = FindRegions(rule, joining, probability, mask, options.threads, options.memory, options.progress);
  if (!options.trained)
  {
    RequireFullScale(double{ found.highest } * FullScale(shape.type), shape.type, shape.name);
  }
  WarnOfSeparateObjects(found, shape, rule, options.notes);
  if (dimensions == 3 && !isVolume)
  {
    found.Reduce(LinkSections(found, false));
    options.notes.Warn("The sections of ",
                       shape.name,
                       " lie ",
                       steps[2],
                       " pixels apart, too far to follow most cells. Only "
                       "profiles that share most of their area are linked.");
  }
  const auto count = static_cast<RegionId>(found.regions.size() - 1);
  return { { std::move(found.ids), count, dimensions, {}, {}, {} }, rule.reliefSmoothing, options.minSize };
}
} // namespace stackseg
