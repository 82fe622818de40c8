// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LearnedDesign.h"

#include "LayerGraph.h"

#include "stackseg/Error.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Objects narrower than this, in pixels, need the smallest cells; those wider than that do with the largest. */
constexpr double ThinWidth = 8;
constexpr double WideWidth = 32;

/** In sections. */
constexpr double BlendedThickness = 12;

/** Multiply-adds for the simplest task. With half as many, membranes lose 0.005 of F. */
constexpr double BasicWork = 750e9;
constexpr Index  LeastSteps = 200;

/** Fewer pixels than this are learnt in fewer steps. */
constexpr double ManyPixels = 2.5e5;

/** Those that a stack's model reads: near ones for thin objects, and further ones for thick ones. */
std::vector<int>
SectionsToRead(const LabelSurvey & survey, int cellSize)
{
  if (survey.dimensions != Dimensions::Three)
  {
    return survey.dimensions == Dimensions::Two ? std::vector{ 0 } : std::vector{ 0, -1, 1 };
  }
  return cellSize == 2 ? std::vector{ 0, -1, 1, -2, 2, -4, 4 } : std::vector{ 0, -2, 2, -4, 4 };
}

/** In a few seconds, many steps of a small cascade gain more than few of a large one. */
LearnedShape
ChooseShape(const TrainingOptions & options, const LabelSurvey & survey)
{
  const bool   large = options.ChosenPreset() == Preset::Accurate;
  LearnedShape shape;
  shape.cellSize = options.cellSize.value_or(survey.finestWidth < ThinWidth            ? 2
                                             : survey.finestWidth < WideWidth || large ? 4
                                                                                       : 8);
  const auto spanning = static_cast<int>(std::ceil(std::log2(0.6 * survey.objectWidth / shape.cellSize))) + 1;
  const int  levels = options.levels.value_or(std::clamp(spanning, 3, 4) + large);
  for (int level = 0; level < levels; ++level)
  {
    shape.widths.push_back(large ? (level < 2 ? 48 : 64) : (level < 2 ? 32 : 48));
  }
  shape.depth = large ? 2 : 1;
  shape.sections = SectionsToRead(survey, shape.cellSize);
  return shape;
}

/** On validation sections of a volume, pairs gained 0.007 of F and turns 0.012. Blending would wear thin objects away.
 */
Mirroring
ChooseMirroring(const TrainingOptions & options, const LabelSurvey & survey)
{
  if (options.mirroring == Mirroring::InTurns && survey.dimensions == Dimensions::Two)
  {
    throw UsageError(Option("mirroring", "turns"), " blends sections, so it needs ", Option("dimensions", 3), ".");
  }
  if (options.mirroring)
  {
    return *options.mirroring;
  }
  const bool volume = survey.dimensions == Dimensions::Three;
  if (volume && survey.finestWidth >= BlendedThickness * survey.Blank().sectionStep)
  {
    return Mirroring::InTurns;
  }
  const bool worthTwice = volume || options.ChosenPreset() == Preset::Accurate;
  return worthTwice && options.ChosenSymmetry() != Symmetry::None ? Mirroring::InPairs : Mirroring::None;
}

/** In multiply-adds. */
double
WorkFor(Preset preset, const LabelSurvey & survey, const LearnedShape & shape, bool continued)
{
  const Index  pixels = survey.strokes || survey.fromTeaches ? survey.allPixels : survey.labelledPixels;
  const double work = BasicWork * std::pow(std::min(pixels / ManyPixels, 1.0), 0.8);
  if (preset != Preset::Standard)
  {
    return preset == Preset::Accurate ? 15 * work : work / 6;
  }
  // A step shows few wide objects, and the smallest cells cover few pixels. Strokes have little more to teach.
  const double forObjects = continued                 ? 0.6
                            : survey.strokes          ? 1.15
                            : shape.cellSize == 2     ? 2.2
                            : survey.objectWidth > 16 ? 1.75
                                                      : 1;
  return work * forObjects * (survey.classes.Count() > 2 ? 1.6 : 1);
}
} // namespace

bool
HasThinObjects(const LabelSurvey & survey)
{
  return survey.finestWidth < ThinWidth;
}

LearnedDesign
DesignLearned(const TrainingOptions & options, const LabelSurvey & survey)
{
  LearnedDesign  design;
  LearnedShape & shape = design.shape = ChooseShape(options, survey);

  // At another voxel size, the earlier features help only if the objects still suit their cells.
  const bool resumed = design.resumes = survey.from && survey.from->learned &&
                                        (survey.fromTeaches || survey.from->learned->shape.cellSize == shape.cellSize);
  const bool continued = resumed && survey.fromTeaches;
  shape = resumed ? survey.from->learned->shape : shape;
  if (resumed && survey.from->dimensions == Dimensions::Two)
  {
    shape.sections = SectionsToRead(survey, shape.cellSize);
  }
  shape.channels = survey.shapes[0].channels;
  shape.outputs = OutputsFor(survey.classes.Count());
  design.symmetry = options.ChosenSymmetry();
  design.mirroring = ChooseMirroring(options, survey);
  design.side = RoundUp(std::clamp(8 * shape.Levels() - 8, 16, 32), Index{ 1 } << (shape.Levels() - 1));
  const double perStep = 3 * MultiplyAdds(shape) * std::pow(shape.cellSize * design.side, 2) * design.batch;
  design.steps = std::max(static_cast<Index>(WorkFor(options.ChosenPreset(), survey, shape, continued) / perStep),
                          continued ? LeastSteps / 2 : LeastSteps);
  design.pace = continued ? 0.4 : 1;
  // With less, strokes on a model's hardest mistakes are learnt by heart, and spoil the rest.
  design.taughtWeight = survey.fromTeaches ? 0.02F : 0.08F;
  return design;
}
} // namespace stackseg
