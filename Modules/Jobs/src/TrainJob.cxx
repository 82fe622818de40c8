#include "ClassNames.h"
#include "LabelledImages.h"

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
  context.Log(Text("Stage ",
                   report.stage,
                   ", ",
                   report.topDown ? "top-down" : Text("level ", report.level),
                   ": ",
                   score ? Text("held-back F ", std::fixed, std::setprecision(4), *score) : "trained"));
  context.result["classifiers"].push_back({ { "stage", report.stage },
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
    table.AddEnum<Preset>("preset",
                          m_Training.preset,
                          PresetNames(),
                          "fast trains in seconds, accurate in a minute, and paper as in the CHM paper");
    table
      .AddEnum<Dimensions>("dimensions",
                           m_Training.dimensions,
                           DimensionsNames(),
                           "Each section alone, with context from its neighbours, or as a volume")
      .Default("3 for near-isotropic volumes, else 2");
    table.AddEnum<Symmetry>("symmetry", m_Training.symmetry, SymmetryNames(), "Flips and turns that leave labels true")
      .Default("mirror for upright photographs, else all");
    table.Add("stages", m_Training.stages, "Stages of the cascade, from 0 (one classifier) to 8");
    table.Add("levels", m_Training.levels, "Levels of the pyramid, from 1 to 8; each doubles how far context reaches");
    table.Add("groups", m_Training.groups, "Conjunctions in each network (N)");
    table.Add("group-size", m_Training.groupSize, "Half-spaces in each conjunction (M)");
    table.Add("features", m_Training.features, "Replaces the preset's, as in patch:10,hog,gabor");
    table.Add("min-gain", m_Training.minimumGain, "Stop at a stage that gains less held-back F");
    table.Add("seed", m_Training.seed, "The same seed gives the same model");
  }

private:
  Cascade
  Train(const LabelledImages & labelled, JobContext & context) const
  {
    const Budget           budget = context.budget.Holding(labelled.readerBytes);
    const TrainingObserver observer{ context.Stage("Training"),
                                     [&context](const ClassifierReport & report) { Report(report, context); },
                                     context.notes };
    return budget.Spend(
      [&](const Resources & left) { return TrainCascade(labelled.pairs, m_Training, left, observer); });
  }

  void
  Work(JobContext & context) override
  {
    m_Training.Validate();
    std::string & file = context.storage.ClaimFile(m_Model, context.write.overwrite);
    context.result["model"] = m_Model.string();

    const LabelledImages labelled(m_Inputs, m_Training, context);
    Cascade              cascade = Train(labelled, context);
    NameClasses(cascade, labelled.segments);
    file = cascade.Encode();
    context.result["classifiers_kept"] = cascade.classifiers.size();
    context.result["dimensions"] = NameOf(cascade.dimensions);
    context.summary = Text("Wrote ", m_Model.string(), ".");
  }

  TrainingInputs  m_Inputs;
  Path            m_Model;
  TrainingOptions m_Training;
};
} // namespace

std::unique_ptr<Job>
MakeTrainJob()
{
  return std::make_unique<TrainJob>();
}
} // namespace stackseg
