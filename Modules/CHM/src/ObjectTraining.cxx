// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ObjectTraining.h"

#include "stackseg/Cells.h"
#include "stackseg/ObjectLabels.h"
#include "stackseg/Volumes.h"

namespace stackseg
{
namespace
{
/** A background of under this share of the labels is no more than gaps between the objects. */
constexpr double GapShare = 0.01;

/** With over this share, most of an outline faces the background. Leaving that out of the borders lets training dwell
 *  on the few contacts, which gained 0.02 of object F on validation images; but there must be some to learn. */
constexpr double OpenShare = 1.0 / 3;
constexpr double LeastContactShare = 0.003;

TrainedObjects
SurveyObjects(const std::vector<TrainingPair> & pairs, const LabelRules & rules)
{
  const auto idOf = [&rules](std::int64_t value) -> std::int64_t {
    return rules.foregroundKind == ForegroundKind::Value ? value == *rules.foreground
           : value == rules.unlabelled                   ? 0
                                                         : value;
  };
  ObjectSurvey survey;
  for (const TrainingPair & pair : pairs)
  {
    survey.Add(*pair.labels(), idOf);
  }
  return survey.Statistics();
}

double
BackgroundShare(const std::vector<TrainingPair> & pairs, const LabelRules & rules)
{
  LabelCensus census(rules);
  for (const TrainingPair & pair : pairs)
  {
    census.Add(*pair.labels());
  }
  if (census.Counts().count(AnyObject) == 0)
  {
    throw Error(pairs.size() == 1 ? pairs[0].labels()->Shape().name : "the set of labels",
                " has no object: no labelled pixel has an id other than 0.");
  }
  return 1 - static_cast<double>(census.Counts().at(AnyObject)) / static_cast<double>(census.Labelled());
}

/** The share of the objects' voxels that lie at another object. */
double
ContactShare(const std::vector<TrainingPair> & pairs, BorderRule rule)
{
  rule.onlyContacts = true;
  LabelCensus census({});
  for (const TrainingPair & pair : pairs)
  {
    census.Add(*PartsOfObjects(pair.labels(), rule));
  }
  const auto count = [&census](ObjectPart part) {
    const auto found = census.Counts().find(static_cast<int>(part));
    return found == census.Counts().end() ? 0.0 : static_cast<double>(found->second);
  };
  return count(ObjectPart::Border) / (count(ObjectPart::Border) + count(ObjectPart::Inside));
}

ObjectPart
PartAcrossSections(const ImageShape & shape, const TrainedObjects & objects, const TrainingOptions & options)
{
  const auto & voxel = shape.voxelSize;
  if (objects.dimensions == 2 || options.dimensions == Dimensions::Two ||
      (voxel[0] > 0 && voxel[2] > FarthestStep * voxel[0]))
  {
    return ObjectPart::Inside;
  }
  const bool isVolume = ReasonAgainst3D(shape) == nullptr || (voxel[2] <= 0 && options.dimensions == Dimensions::Three);
  return isVolume ? ObjectPart::Border : ObjectPart::SectionBorder;
}

Cascade
TrainOnParts(std::vector<TrainingPair> pairs,
             TrainingOptions           options,
             const Notifier &          notes,
             const ClassTraining &     train)
{
  const double   background = BackgroundShare(pairs, options.labels);
  TrainedObjects objects = SurveyObjects(pairs, options.labels);
  const auto     isSection = [](const TrainingPair & pair) { return pair.image()->Shape().size[2] == 1; };
  objects.dimensions =
    objects.dimensions == 3 && std::any_of(pairs.begin(), pairs.end(), isSection) ? 2 : objects.dimensions;
  BorderRule             rule{ PartAcrossSections(pairs[0].image()->Shape(), objects, options),
                               background > GapShare ? ObjectPart::Background : ObjectPart::Border,
                               options.labels.unlabelled };
  const TrainedObjects * earlier = options.from && options.from->objects ? &*options.from->objects : nullptr;
  objects.bordersAreContacts = rule.onlyContacts =
    options.borders                  ? *options.borders == Borders::Contacts
    : earlier && earlier->hasBorders ? earlier->bordersAreContacts
                                     : background > OpenShare && ContactShare(pairs, rule) > LeastContactShare;
  for (TrainingPair & pair : pairs)
  {
    pair.labels = [rule, ids = pair.labels] { return PartsOfObjects(ids(), rule); };
  }
  options.labels = {};
  options.labelNames.clear();
  options.labels.noneUnlabelled = true;
  if (rule.acrossSections == ObjectPart::SectionBorder)
  {
    options.dimensions = options.dimensions.value_or(Dimensions::Sections);
  }
  notes.Inform("Learning the objects' insides and borders",
               rule.acrossSections == ObjectPart::Inside ? " within each section" : ", also between sections",
               ", with ",
               Option("borders", NameOf(rule.onlyContacts ? Borders::Contacts : Borders::Outlines)),
               ".");

  Cascade    cascade = train(pairs, options);
  const auto has = [&](ObjectPart part) {
    return cascade.classes.IndexOf(static_cast<int>(part)) != Classes::Unlabelled;
  };
  if (!has(ObjectPart::Inside) || !has(ObjectPart::Border))
  {
    throw Error(
      "the labelled objects have no inside or no border to learn. Use ", Option("foreground", "nonzero"), ".");
  }
  objects.hasBorders = true;
  objects.hasBackground = has(ObjectPart::Background);
  objects.hasSectionBorders = has(ObjectPart::SectionBorder);
  objects.voxelSize = cascade.voxelSize;
  cascade.objects = objects;
  cascade.normalisation.backgroundClass = 0; // Padding is no border.
  const std::array names{ "Background", "Inside", "Border", "Border between sections" };
  for (int i = 0; i < cascade.classes.Count(); ++i)
  {
    cascade.styles[i].name = names.at(cascade.classes.values[i]);
  }
  return cascade;
}
} // namespace

Cascade
TrainOnObjects(const std::vector<TrainingPair> & pairs,
               const TrainingOptions &           options,
               const Notifier &                  notes,
               const ClassTraining &             train)
{
  if (options.labels.foregroundKind == ForegroundKind::Objects && !pairs.empty())
  {
    return TrainOnParts(pairs, options, notes, train);
  }
  Cascade cascade = train(pairs, options);
  if (options.from)
  {
    // Corrections don't show whole objects, and nor do strokes.
    cascade.objects = cascade.classes.values == options.from->classes.values ? options.from->objects : std::nullopt;
  }
  else if (options.labels.foreground)
  {
    cascade.objects = cascade.training->strokes ? TrainedObjects() : SurveyObjects(pairs, options.labels);
    cascade.objects->voxelSize = cascade.voxelSize;
  }
  return cascade;
}
} // namespace stackseg
