#include "ClassNames.h"
#include "JobContext.h"
#include "stackseg/CascadeTraining.h"

#include <iomanip>

namespace stackseg
{
namespace
{
using Path = std::filesystem::path;

/** The images that have labels. */
struct LabelledImages
{
  std::vector<TrainingPair> pairs;
  std::vector<Segment>      segments;

  /** The most that the readers of one pair hold. */
  Index readerBytes = 0;

  void
  Add(const InputImages & images, const PairedImages & paired, std::size_t i, const LabelRules & rules)
  {
    const auto      image = images.Open(i);
    const ImageInfo info = image->Info();
    const auto      labels = paired.OpenLabels(i, info, rules);
    if (!labels)
    {
      return;
    }
    const auto mask = images.OpenMask(i, info);
    readerBytes =
      std::max(readerBytes, image->WorkingBytes() + labels->WorkingBytes() + (mask ? mask->WorkingBytes() : 0));
    segments.insert(segments.end(), labels->Info().segments.begin(), labels->Info().segments.end());
    pairs.push_back({ [&images, i] { return images.Open(i); },
                      [&paired, &rules, i, info] { return paired.OpenLabels(i, info, rules); },
                      [&images, i, info] { return images.OpenMask(i, info); } });
  }
};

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
    table.AddPath("image", OptionType::InputImage, m_Images, "Image or folder; repeat it for several").Required();
    table.AddPath("labels", OptionType::InputLabels, m_Labels, "The labels of each image; every value is a class")
      .Required();
    table.AddPath("model", OptionType::OutputFile, m_Model, "The model file to write").Required();
    table.AddPath("mask", OptionType::InputLabels, m_Masks, "For each image, where to look (not 0)");
    AddFolderOption(table, m_Input.folder);
    AddSpacingOption(table, m_Input.read.voxelSize);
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
  LabelledImages
  OpenLabelledImages(const JobContext & context) const
  {
    LabelledImages labelled;
    for (std::size_t given = 0; given < m_Images.size(); ++given)
    {
      InputOptions options = m_Input;
      options.image = m_Images[given];
      options.mask = m_Masks.empty() ? Path() : m_Masks[given];
      InputImages &    images = context.storage.OpenImages(options);
      const Dimensions unstated = options.read.voxelSize[2] > 0 ? Dimensions::Three : Dimensions::Two;
      if (m_Training.dimensions.value_or(unstated) != Dimensions::Two)
      {
        images.RequireStatedMode("a model with depth looks at neighbouring sections");
      }
      const PairedImages & labels = images.Pair(m_Labels[given]);
      if (labels.Missing() > 0)
      {
        context.notes.Inform(
          labels.Missing(), " of the images in ", options.image.string(), " have no labels, and count as unlabelled.");
      }
      for (std::size_t i = 0; i < images.Count(); ++i)
      {
        labelled.Add(images, labels, i, m_Training.labels);
      }
    }
    return labelled;
  }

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
    if (m_Labels.size() != m_Images.size() || (!m_Masks.empty() && m_Masks.size() != m_Images.size()))
    {
      throw UsageError(Message("give one ", Option("labels"), " for each ", Option("image"), ", in the same order, "),
                       Message("and one ", Option("mask"), " for each or none at all."));
    }
    m_Training.Validate();
    std::string & file = context.storage.ClaimFile(m_Model, context.write.overwrite);
    context.result["model"] = m_Model.string();

    const LabelledImages labelled = OpenLabelledImages(context);
    Cascade              cascade = Train(labelled, context);
    NameClasses(cascade, labelled.segments);
    file = cascade.Encode();
    context.result["classifiers_kept"] = cascade.classifiers.size();
    context.result["dimensions"] = NameOf(cascade.dimensions);
    context.summary = Text("Wrote ", m_Model.string(), ".");
  }

  std::vector<Path> m_Images;
  std::vector<Path> m_Labels;
  std::vector<Path> m_Masks;
  InputOptions      m_Input;
  Path              m_Model;
  TrainingOptions   m_Training;
};
} // namespace

std::unique_ptr<Job>
MakeTrainJob()
{
  return std::make_unique<TrainJob>();
}
} // namespace stackseg
