// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ClassNames.h"
#include "LabelledImages.h"
#include "stackseg/LabelReview.h"
#include "stackseg/Predictor.h"

#include <iomanip>

namespace stackseg
{
namespace
{
using Path = std::filesystem::path;

void
Report(const ClassifierReport & report, JobContext & context)
{
  const std::optional<double> & score = report.heldBackScore;
  context.Log(Text(report.learned
                     ? "With the learned cascade"
                     : Text("Stage ", report.stage, ", ", report.topDown ? "top-down" : Text("level ", report.level)),
                   ": ",
                   score ? Text("held-back F ", std::fixed, std::setprecision(4), *score) : "trained"));
  Json & classifiers = context.result["classifiers"];
  if (!classifiers.empty() && classifiers[0]["stage"] == report.stage && classifiers[0]["level"] == report.level &&
      classifiers[0]["top_down"] == report.topDown)
  {
    classifiers.clear(); // Training has started again, on flipped labels.
  }
  classifiers.push_back({ { "stage", report.stage },
                          { "level", report.level },
                          { "top_down", report.topDown },
                          { "held_back_f", score ? Json(*score) : Json() } });
}

class TrainJob : public Job
{
public:
  TrainJob()
  {
    OptionTable & table = Options();
    table.AddPath("image", OptionType::InputImage, m_Inputs.images, "Image or folder; repeat it for several")
      .Required();
    table
      .AddPath("labels",
               OptionType::InputLabels,
               m_Inputs.labels,
               "The labels of each image, in which every value is a class; or a mask for each class")
      .Required();
    table.AddPath("model", OptionType::OutputFile, m_Model, "The model file to write").Required();
    table.AddPath("mask", OptionType::InputLabels, m_Inputs.masks, "For each image, where to look (not 0)");
    AddFolderOption(table, m_Inputs.options.folder);
    AddSpacingOption(table, m_Inputs.options.read.voxelSize);
    AddLabelOptions(table, m_Training.labels);
    AddReviewOptions(table);
    table.AddPath(
      "from", OptionType::InputModel, m_From, "A model to go on from; it keeps what the new labels don't correct");
    table
      .AddEnum<Preset>(
        "preset",
        m_Training.preset,
        PresetNames(),
        "standard trains in seconds, fast in one, accurate in two minutes, and paper as in the CHM paper")
      .Default("standard, or fast with an option of the greedy cascade");
    table
      .AddEnum<IntensityMode>(
        "intensity",
        m_Training.intensity,
        IntensityNames(),
        "Measure grey levels against their surroundings, the section or the stack, or take them as calibrated")
      .Or("auto", [] {})
      .Default("absolute where the labels show that the values matter, else local");
    table
      .AddEnum<ConstantAreas>(
        "constant-areas", m_Training.constantAreas, ConstantAreasNames(), "Whether areas of one value are padding")
      .Default("hidden, unless the labels show otherwise");
    table
      .AddEnum<LabelKind>(
        "label-kind", m_Training.labelKind, LabelKindNames(), "Whether labels fill areas or only mark them")
      .Default("strokes if under a quarter is labelled and classes seldom touch");
    table
      .AddEnum<Dimensions>("dimensions",
                           m_Training.dimensions,
                           DimensionsNames(),
                           "Each section alone, with context from its neighbours, or as a volume")
      .Default("3 for near-isotropic volumes, else 2");
    table.AddEnum<Symmetry>("symmetry", m_Training.symmetry, SymmetryNames(), "Flips and turns that leave labels true")
      .Default("all; mirror suits upright photographs");
    table.Add("levels", m_Training.levels, "Levels of the pyramid, from 1 to 8; each doubles how far context reaches");
    table.Add("cell-size", m_Training.cellSize, "Pixels across a learned cascade's finest cells: 2, 4 or 8");
    table
      .AddEnum<Mirroring>("mirroring",
                          m_Training.mirroring,
                          MirroringNames(),
                          "Average a learned cascade with a mirror image, or let those take turns by section")
      .Default("turns for thick objects in a volume, pairs for thin ones and for accurate, else none");
    table
      .AddEnum<Borders>("borders",
                        m_Training.borders,
                        BordersNames(),
                        "Of objects with ids, learn whole outlines, or only where two touch")
      .Default("contacts for objects in open background, if some touch");
    table.Add("seed", m_Training.seed, "The same seed gives the same model");
    table.BeginGroup("The greedy cascade of fast, accurate and paper");
    table.Add("stages", m_Training.stages, "Stages of the cascade, from 0 (one classifier) to 8");
    table.Add("groups", m_Training.groups, "Conjunctions in each network (N)");
    table.Add("group-size", m_Training.groupSize, "Half-spaces in each conjunction (M)");
    table.Add("features", m_Training.features, "Replaces the preset's, as in patch:10,hog,gabor");
    table.Add("min-gain", m_Training.minimumGain, "Stop at a stage that gains less held-back F");
  }

private:
  void
  AddReviewOptions(OptionTable & table)
  {
    const auto addRegion = [this](const std::string & region) { m_Inputs.regions.push_back(region); };
    table
      .AddParsed("labelled",
                 OptionType::Region,
                 "Where the labels are complete: in a region such as z=3 or 0:200,0:200,3:4 (repeat it for several), "
                 "everywhere, or in the painted part of each section",
                 addRegion)
      .Or("all", [this] { m_Review.extent = LabelExtent::All; })
      .Or("painted", [this] { m_Review.extent = LabelExtent::Painted; })
      .Repeatable()
      .Default("blank parts are left out if objects turn up in them");
    table.AddEnum<Flip>("flip", m_Review.flip, FlipNames(), "What makes the labels fit their image; y is upside down")
      .Default("flips are tried if little is learnt");
    table.Add("keep-chance-model", m_Review.keepsChanceModel, "Write the model even if it does no better than chance");
  }

  Cascade
  Train(const LabelledImages & labelled, JobContext & context) const
  {
    const Budget           budget = context.budget.Holding(labelled.readerBytes);
    const TrainingObserver observer{ context.Stage("Training"),
                                     [&context](const ClassifierReport & report) { Report(report, context); },
                                     context.notes };
    return budget.Spend(
      [&](const Resources & left) { return ReviewAndTrain(labelled.pairs, m_Training, m_Review, left, observer); });
  }

  void
  Work(JobContext & context) override
  {
    m_Training.from = m_From.empty() ? nullptr : context.storage.LoadModel(m_From)->AsCascade();
    if (!m_From.empty() && !m_Training.from)
    {
      throw UsageError(Option("from"), " takes a trained model, and not a cluster fit.");
    }
    m_Training.Validate();
    std::string & file = context.storage.ClaimFile(m_Model, context.write.overwrite);
    context.result["model"] = m_Model.string();

    if (!m_Inputs.regions.empty() && !m_Review.extent)
    {
      m_Review.extent = LabelExtent::All; // Of what the regions leave.
    }
    m_Review.Complete(m_Training.labels);
    const LabelledImages labelled(m_Inputs, m_Training, context);
    m_Review.flipIsLikely = labelled.flipIsLikely;
    for (const Segment & segment : labelled.segments)
    {
      m_Training.labelNames[segment.value] = segment.name;
    }
    Cascade cascade = Train(labelled, context);
    if (!m_Training.from) // Otherwise the labels' values need not be the classes'.
    {
      NameClasses(cascade, labelled.segments);
    }
    file = cascade.Encode();
    context.result["classifiers_kept"] = cascade.classifiers.size() + cascade.learned.has_value();
    context.result["held_back_f"] = cascade.training->heldBackScore ? Json(*cascade.training->heldBackScore) : Json();
    context.result["dimensions"] = NameOf(cascade.dimensions);
    context.summary = Text("Wrote ", m_Model.string(), ".");
  }

  TrainingInputs  m_Inputs;
  Path            m_Model;
  TrainingOptions m_Training;
  Path            m_From;
  LabelReview     m_Review;
};
} // namespace

std::unique_ptr<Job>
MakeTrainJob()
{
  return std::make_unique<TrainJob>();
}
} // namespace stackseg
