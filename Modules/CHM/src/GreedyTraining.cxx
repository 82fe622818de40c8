// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "GreedyTraining.h"

#include "Augmentation.h"
#include "HeldBackScore.h"
#include "Sampling.h"

#include "stackseg/Error.h"

#include "stackseg/Memory.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index LeastSamples = 20000;

/** Small tables are learnt by heart after about this many passes, flips and turns included. */
constexpr double MostEpochs = 60;

/** What training holds for a pixel. Small crops cost more, for their margins and their bookkeeping. */
double
BytesPerPixel(const ClassifierInputs & classifierInputs, const LabelSurvey & survey)
{
  constexpr Index Bookkeeping = 1024; // For each map.
  const Vec3      typical = survey.dimensions == Dimensions::Two
                              ? Vec3{ 256, 256, 1 }
                              : Vec3{ 96, 96, survey.dimensions == Dimensions::Three ? 48 : 8 };
  double          bytes = 0;
  for (const ImageShape & shape : survey.shapes)
  {
    const Box         crop = Intersect(Box::OfSize(typical), Box::OfSize(shape.size));
    const CascadePlan plan(classifierInputs, crop.hi, crop);
    const double      maps = static_cast<double>(plan.Bytes() + Bookkeeping * plan.Maps().size()) / crop.Count();
    bytes += (maps + shape.channels * (SizeOf(shape.type) + 2) + 2) * Box::OfSize(shape.size).Count();
  }
  return bytes / survey.allPixels;
}

/** Each classifier's start, and the last one's end, as shares of the work. */
std::vector<double>
Milestones(const Recipe & recipe)
{
  std::vector<double> milestones{ 0 };
  for (std::size_t i = 0; i < recipe.schedules.size(); ++i)
  {
    const double work =
      static_cast<double>(recipe.schedules[i].samplesSeen) * recipe.cascade.Inputs(recipe.cascade.classifiers[i]);
    milestones.push_back(milestones.back() + work);
  }
  const double total = milestones.back();
  for (double & milestone : milestones)
  {
    milestone /= total;
  }
  return milestones;
}

/** The state of Algorithm 1 between classifiers. */
class Trainer
{
public:
  Trainer(Recipe & recipe, const TrainingSet & set, int threads)
    : m_Recipe(recipe)
    , m_Set(set)
    , m_Inputs(recipe.cascade)
    , m_Scratch(threads)
    , m_Team{ m_Scratch.data(), threads }
  {
    m_Views.reserve(set.crops.size());
    for (const Crop & crop : set.crops)
    {
      m_Views.emplace_back(m_Inputs, crop);
    }
    m_Team.Share(static_cast<Index>(m_Views.size()), [&](Index i, const ThreadTeam & team, int) {
      m_Views[i].run.LoadImage(
        [&](const Box & block, const Plane * planes, Arena &) { m_Views[i].crop->Read(block, planes); }, team);
    });
  }

  /** Equation 1 or 3. */
  void
  Learn(int i, const Progress & progress)
  {
    const ClassifierSchedule & schedule = m_Recipe.schedules[i];
    Classifier &               classifier = m_Recipe.cascade.classifiers[i];
    DrawSamples(
      m_Inputs, m_Set, m_Views, { i, schedule.samples, m_Prevalence, schedule.network.seed }, m_Team, m_Table);
    NetworkOptions options = schedule.network;
    options.epochs = std::min(static_cast<double>(schedule.samplesSeen) / m_Table.Rows(), MostEpochs);
    const Symmetries symmetries = InputSymmetries(m_Recipe.cascade, classifier, m_Recipe.symmetry);
    classifier.network =
      TrainNetwork(m_Table, classifier.network.shape.outputs, options, symmetries, m_Team.count, progress);
  }

  /** Equation 2 or 4. Returns the held-back score. */
  std::optional<double>
  Infer(int i)
  {
    HeldBackScore score(m_Recipe.cascade, m_Inputs.NativeLevel(i));
    m_Team.Share(static_cast<Index>(m_Views.size()), [&](Index view, const ThreadTeam & team, int) {
      const Crop & crop = *m_Views[view].crop;
      if (crop.IsCopy())
      {
        m_Views[view].run.Classify(i, nullptr, team);
        return;
      }
      m_Views[view].run.Classify(
        i, [&](const Box & block, const Plane * outputs, Arena &) { score.Add(crop, block, outputs); }, team);
    });
    if (m_Set.strokes && i == 0)
    {
      m_Prevalence = score.Prevalence();
    }
    return score.Value();
  }

private:
  Recipe &            m_Recipe;
  const TrainingSet & m_Set;
  ClassifierInputs    m_Inputs;
  std::vector<Arena>  m_Scratch;
  ThreadTeam          m_Team;
  std::vector<View>   m_Views;
  SampleTable         m_Table;

  /** How common each class is. Strokes don't tell, so the first classifier's output is asked. */
  std::vector<Index> m_Prevalence = m_Set.trainingCounts;
};

} // namespace

int
FitToMemory(Recipe & recipe, const LabelSurvey & survey, const Resources & resources)
{
  const Cascade &        cascade = recipe.cascade;
  const ClassifierInputs classifierInputs(cascade);
  const int              outputs = OutputsFor(cascade.classes.Count());
  const double           perPixel = BytesPerPixel(classifierInputs, survey);
  const Index            labelled = survey.labelledPixels * (1 + recipe.copies);
  Index                  fixed = 0;
  Index                  table = 0;
  Index                  leastTable = 0;
  for (std::size_t i = 0; i < recipe.schedules.size(); ++i)
  {
    const Index inputs = cascade.Inputs(cascade.classifiers[i]);
    const Index row = SampleTable::BytesPerRow(inputs, outputs) + 10; // With its pick.
    fixed = std::max(fixed, NetworkTrainingBytes(inputs, outputs, recipe.schedules[i].network));
    table = std::max(table, row * std::min(recipe.schedules[i].samples, labelled));
    leastTable = std::max(leastTable, row * LeastSamples);
  }
  const double pixels = perPixel * std::min(recipe.pixels, survey.allPixels * (1 + recipe.copies));
  const auto   least = static_cast<Index>(fixed + classifierInputs.ScratchBytes() + std::min(table, leastTable) +
                                          std::min(pixels, perPixel * LeastTrainingPixels));
  if (resources.memory < least)
  {
    throw TooLittleMemory(least);
  }

  // Memory for threads is set aside whether or not they are used, so that their number can't change the model.
  const Index  spareThreads = std::min<Index>((resources.memory - least) / 8 / classifierInputs.ScratchBytes(), 255);
  const double room = static_cast<double>(resources.memory - least - spareThreads * classifierInputs.ScratchBytes());
  const double factor = room / (pixels + table);
  if (factor < 1)
  {
    recipe.pixels = LeastTrainingPixels + static_cast<Index>(factor * pixels / perPixel);
    for (ClassifierSchedule & schedule : recipe.schedules)
    {
      schedule.samples = LeastSamples + static_cast<Index>(factor * std::min(schedule.samples, labelled));
    }
  }
  return static_cast<int>(std::clamp<Index>(resources.threads, 1, 1 + spareThreads));
}

void
TrainGreedily(Recipe &                 recipe,
              TrainingSet &            set,
              double                   minimumGain,
              std::uint64_t            seed,
              int                      threads,
              const TrainingObserver & observer)
{
  const std::size_t originals = set.crops.size();
  AddDistortedCopies(set, recipe.copies, recipe.pixels, recipe.symmetry, seed, threads);
  Trainer                   trainer(recipe, set, threads);
  const std::vector<double> milestones = Milestones(recipe);
  std::optional<double>     best;
  int                       kept = 0;
  for (int i = 0; i < static_cast<int>(recipe.schedules.size()); ++i)
  {
    trainer.Learn(i, PartOf(observer.progress, milestones[i], milestones[i + 1]));
    const ClassifierReport report{
      recipe.schedules[i].stage, recipe.cascade.classifiers[i].level + 1, recipe.schedules[i].topDown, trainer.Infer(i)
    };
    observer.report(report);
    if (report.level == 1) // The first classifier, or the end of a stage.
    {
      if (best && report.heldBackScore < *best + minimumGain)
      {
        observer.notes.Inform("Stage ", report.stage, " did not help, so the model ends before it.");
        break;
      }
      best = report.heldBackScore;
      kept = i + 1;
    }
  }
  recipe.cascade.classifiers.resize(kept);
  set.crops.resize(originals);
  set.Count();
}
} // namespace stackseg
