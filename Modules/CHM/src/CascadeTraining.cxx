// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/CascadeTraining.h"

#include "ObjectTraining.h"
#include "Continuation.h"
#include "CropAnswers.h"
#include "GreedyTraining.h"
#include "HoldingBack.h"
#include "LearnedTraining.h"
#include "TrainingNotes.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** The most pixels that a learned cascade alone trains on; fewer if a teacher has to answer for them first. */
constexpr Index MostLearnedPixels = 48000000;
constexpr Index MostTaughtPixels = 16000000;

/** Scoring and teaching go through the crops a few sections at a time. */
constexpr Index AnsweringMemory = 512 * MiB;

/** A learned cascade is scored at this share of its steps. The rest learn from the held-back labels too. */
constexpr double ScoredAt = 0.75;

/** Which cascades a preset trains on these labels, cut down to fit in memory. */
struct TrainingPlan
{
  TrainingPlan(const TrainingOptions & options, const LabelSurvey & survey, const Resources & resources)
    : pixels(survey.fromTeaches ? MostTaughtPixels : MostLearnedPixels)
    , threads(resources.threads)
  {
    const Preset preset = options.ChosenPreset();
    learns = preset == Preset::Standard || preset == Preset::Accurate || survey.from;

    // The greedy cascade's 3D features see thin sheets that lie between the sections, and learned ones hardly do.
    const bool sheets = survey.dimensions == Dimensions::Three && !survey.strokes && HasThinObjects(survey);
    keepsGreedy = !survey.from && (preset != Preset::Standard || sheets);
    if (keepsGreedy || (survey.strokes && !survey.fromTeaches))
    {
      greedy = MakeRecipe(options, survey);
      threads = FitToMemory(*greedy, survey, resources);
      pixels = greedy->pixels;
    }
    if (learns)
    {
      FitLearned(options, survey, resources.memory);
    }
    answering = { threads, std::min(resources.memory / 4, AnsweringMemory) };
  }

  void
  FitLearned(const TrainingOptions & options, LabelSurvey survey, Index memory)
  {
    if (survey.strokes) // The objects' size isn't known yet.
    {
      survey.finestWidth = survey.objectWidth = 1000;
    }
    const auto [shared, perThread] = LearnedTrainer::Bytes(DesignLearned(options, survey));
    const Index perPixel = survey.shapes[0].channels * (SizeOf(survey.shapes[0].type) + 2) + 4;
    const Index least = shared + perThread + perPixel * std::min(LeastTrainingPixels, survey.allPixels);
    if (memory < least)
    {
      throw TooLittleMemory(least);
    }
    // A quarter of the rest is set aside for threads, however many there are, so that they can't change the model.
    threads = static_cast<int>(std::clamp<Index>(threads, 1, 1 + (memory - least) / 4 / perThread));
    pixels = std::min(pixels, LeastTrainingPixels + (memory - least) / 2 / perPixel);
  }

  std::optional<Recipe> greedy;
  bool                  keepsGreedy; // Otherwise it only teaches the learned cascade what lies between strokes.
  bool                  learns;
  Index                 pixels;
  int                   threads;
  Resources             answering;
};

/** Strokes give the rare classes far more than their share, and they come out too thick. */
std::vector<float>
StrokeFactors(const TrainingSet & set)
{
  constexpr float    Rare = 0.6F;
  std::vector<Index> counts(set.trainingCounts.size());
  for (const Crop & crop : set.crops)
  {
    std::for_each(crop.taught.begin(), crop.taught.end(), [&](Crop::Answer answer) { ++counts[answer.which]; });
  }
  const auto commonest = std::max_element(counts.begin(), counts.end()) - counts.begin();
  if (counts.size() == 2)
  {
    return { commonest == 0 ? Rare : 1 / Rare };
  }
  std::vector<float> factors(counts.size(), Rare);
  factors[commonest] = 1;
  return factors;
}

class CascadeTrainer
{
public:
  CascadeTrainer(const std::vector<TrainingPair> & pairs,
                 const TrainingOptions &           options,
                 const Resources &                 resources,
                 const TrainingObserver &          observer)
    : m_Options(options)
    , m_Observer(observer)
    , m_Survey(pairs, options)
    , m_Plan(options, m_Survey, resources)
    , m_Set(pairs, m_Survey, options, m_Plan.pixels, m_Plan.threads)
    , m_Cascade(m_Survey.Blank())
  {
    m_Cascade.normalisation = m_Set.normalisation;
  }

  Cascade
  Train()
  {
    NoteChoices(m_Options, m_Survey, m_Set, m_Observer.notes);
    const double first = !m_Plan.learns ? 0.95 : m_Plan.greedy ? 0.15 : 0.02;
    if (m_Plan.greedy)
    {
      TrainGreedy(PartOf(m_Observer.progress, 0, first));
    }
    if (m_Survey.fromTeaches)
    {
      Teach(*m_Survey.from,
            PlacesAmong(m_Survey.from->classes, m_Survey.classes),
            m_Set,
            m_Plan.answering,
            PartOf(m_Observer.progress, 0, first));
    }
    std::optional<double> score;
    if (m_Plan.learns)
    {
      score = TrainLearned(PartOf(m_Observer.progress, first, 0.98));
    }
    m_Cascade.training = { m_Options.ChosenPreset(), m_Options.ChosenSymmetry(), m_Survey.strokes, {}, false };
    const std::optional<double> finalScore = Calibrate();
    score = m_Plan.learns ? score : finalScore;
    m_Cascade.training->heldBackScore = score;
    m_Cascade.training->optimistic = score && !m_Set.heldBackApart;
    m_Observer.progress(1);
    return std::move(m_Cascade);
  }

private:
  void
  TrainGreedy(const Progress & progress)
  {
    // A few objects can't tell a worse stage from a better one.
    const bool evident = HoldsBackManyObjects(m_Set, m_Survey.objectWidth) || m_Options.minimumGain > 0;
    Recipe &   recipe = *m_Plan.greedy;
    recipe.cascade.normalisation = m_Set.normalisation;
    if (!m_Options.stages && recipe.cascade.classifiers.size() == 1)
    {
      m_Observer.notes.Inform(
        "So many classes get a single greedy classifier. For a cascade, add ", Option("stages", 2), ".");
    }
    const auto report = [this](const ClassifierReport & each) {
      m_Stages = each.stage;
      m_Observer.report(each);
    };
    TrainGreedily(recipe,
                  m_Set,
                  evident ? m_Options.minimumGain : -1,
                  m_Options.seed,
                  m_Plan.threads,
                  { progress, report, m_Observer.notes });
    if (m_Plan.learns && m_Survey.strokes)
    {
      Teach(recipe.cascade,
            PlacesAmong(m_Survey.classes, m_Survey.classes),
            m_Set,
            m_Plan.answering,
            PartOf(progress, 1, 1));
    }
    if (m_Plan.keepsGreedy)
    {
      m_Cascade = std::move(recipe.cascade);
    }
  }

  /** Returns the held-back score. */
  std::optional<double>
  TrainLearned(const Progress & progress)
  {
    if (m_Survey.strokes || m_Survey.fromTeaches) // Few labels don't show how large the objects are.
    {
      std::tie(m_Survey.finestWidth, m_Survey.objectWidth) = TaughtWidths(m_Set, m_Survey.classes);
    }
    if (m_Survey.strokes && !m_Survey.fromTeaches)
    {
      SharpenTeaching(m_Set);
    }
    const LearnedDesign           design = DesignLearned(m_Options, m_Survey);
    std::optional<LearnedCascade> start;
    if (design.resumes)
    {
      start = StartFrom(*m_Survey.from->learned, design.shape);
    }
    else
    {
      m_Observer.notes.Inform("The learned cascade follows the objects' size, with ",
                              Option("cell-size", design.shape.cellSize),
                              ", ",
                              Option("levels", design.shape.Levels()),
                              " and ",
                              Option("mirroring", NameOf(design.mirroring)),
                              ".");
    }
    LearnedTrainer trainer(design, m_Set, start ? &*start : nullptr, m_Options.seed, m_Plan.threads);
    trainer.Train(ScoredAt, false, progress);
    std::optional<double> score;
    if (m_Set.HoldsBack())
    {
      Cascade alone = m_Survey.Blank();
      alone.normalisation = m_Set.normalisation;
      alone.learned = trainer.Result();
      const ScoredPixels heldBack = ScoreLabels(alone, m_Set, 0, m_Plan.answering);
      score = heldBack.Score(heldBack.BestFactors());
    }
    m_Observer.report({ m_Stages + 1, 1, true, score, true });
    trainer.Train(1, true, progress);
    m_Cascade.learned = trainer.Result();
    m_Cascade.mirroring = design.mirroring;
    m_Cascade.greedyShare = m_Options.ChosenPreset() == Preset::Accurate ? 0.3F : 0.45F;
    return score;
  }

  /** Makes the likeliest class the best guess. Returns the held-back score. */
  std::optional<double>
  Calibrate()
  {
    std::vector<float>    factors(OutputsFor(m_Survey.classes.Count()), 1);
    std::optional<double> score;
    if (!m_Survey.strokes && !m_Survey.fromTeaches) // Strokes say nothing of how common a class is.
    {
      // Sections that were held back are few, but more like new ones; they count about as much as all the others.
      const ScoredPixels pixels = ScoreLabels(m_Cascade, m_Set, m_Set.heldBackApart ? 0.15F : 1, m_Plan.answering);
      factors = pixels.BestFactors();
      score = pixels.OnlyHeldBack().Score(factors);
    }
    else if (m_Plan.learns && !m_Survey.fromTeaches)
    {
      factors = StrokeFactors(m_Set);
    }
    m_Cascade.oddsFactors = factors;
    return score;
  }

  const TrainingOptions & m_Options;
  const TrainingObserver  m_Observer;
  LabelSurvey             m_Survey;
  TrainingPlan            m_Plan;
  TrainingSet             m_Set;
  Cascade                 m_Cascade;
  int                     m_Stages = 0;
};
} // namespace

Cascade
TrainCascade(const std::vector<TrainingPair> & pairs,
             const TrainingOptions &           options,
             const Resources &                 resources,
             const TrainingObserver &          observer)
{
  options.Validate();
  const TrainingObserver listener{ PartOf(observer.progress, 0, 1),
                                   observer.report ? observer.report : [](const ClassifierReport &) {},
                                   observer.notes };
  return TrainOnObjects(pairs, options, observer.notes, [&](const auto & ofClasses, const TrainingOptions & chosen) {
    return CascadeTrainer(ofClasses, chosen, resources, listener).Train();
  });
}
} // namespace stackseg
