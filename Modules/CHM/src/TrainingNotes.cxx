// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TrainingNotes.h"

#include <cmath>

namespace stackseg
{
namespace
{
void
NoteOnLabels(const TrainingSet & set, const Classes & classes, const Notifier & notes)
{
  if (set.share < 1)
  {
    notes.Inform("Training holds ",
                 std::ceil(1000 * set.share) / 10,
                 " % of the labelled pixels, from all classes: as many as the preset and ",
                 Option("memory"),
                 " allow.");
  }
  const auto allBackground = std::count_if(set.crops.begin(), set.crops.end(), [&set](const Crop & crop) {
    return std::all_of(crop.labels.begin(), crop.labels.end(), [&set](std::uint8_t label) {
      return (label & ~Crop::HeldBack) == set.normalisation.backgroundClass;
    });
  });
  if (allBackground > 0 && classes.Count() == 2)
  {
    notes.Warn(allBackground,
               " of ",
               set.crops.size(),
               " sections or crops are labelled as background throughout, and are learnt as such. If they were "
               "never labelled, leave them out with ",
               Option("labelled", "painted"),
               ".");
  }
}

void
NoteOnNormalisation(const TrainingOptions & options, const Normalisation & rules, const Notifier & notes)
{
  if (!options.intensity && rules.intensity == IntensityMode::Absolute)
  {
    notes.Inform(
      "The stored values tell the classes apart, so they are taken as calibrated. For images of any brightness, add ",
      Option("intensity", "local"),
      ".");
  }
  else if (!options.intensity)
  {
    notes.Inform("Grey levels are measured against their surroundings. For calibrated values, add ",
                 Option("intensity", "absolute"),
                 ".");
  }
  if (!options.constantAreas && rules.constantAreas != ConstantAreas::Hidden)
  {
    notes.Inform(
      rules.constantAreas == ConstantAreas::Content
        ? "The labels show that areas of one value are content, and not padding."
        : "The objects are bright and may be saturated, so only very dark areas of one value count as padding.",
      " To hide them all, add ",
      Option("constant-areas", "hidden"),
      ".");
  }
}
} // namespace

void
NoteChoices(const TrainingOptions & options,
            const LabelSurvey &     survey,
            const TrainingSet &     set,
            const Notifier &        notes)
{
  notes.Inform(survey.dimensionsNote);
  if (!survey.fromTeaches) // Its crops are mostly unlabelled.
  {
    NoteOnLabels(set, survey.classes, notes);
  }
  if (!survey.from)
  {
    NoteOnNormalisation(options, set.normalisation, notes);
  }
  else if (!survey.fromTeaches)
  {
    notes.Warn(
      "The images have another voxel size than the model, so its answers are not kept: the new model is for their "
      "size alone.");
  }
  if (survey.from && survey.classes.Count() > survey.from->classes.Count())
  {
    notes.Inform("The labels add ", survey.classes.Count() - survey.from->classes.Count(), " to the model's classes.");
  }
  if (survey.strokes)
  {
    notes.Inform("The labels are strokes, so none are held back for scoring. If they are whole areas, add ",
                 Option("label-kind", "areas"),
                 ".");
  }
  else if (set.HoldsBack() && !set.heldBackApart)
  {
    notes.Inform("Too few sections are labelled to hold whole ones back, so the held-back F is optimistic.");
  }
}
} // namespace stackseg
