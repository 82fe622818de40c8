#include "Commands.h"

#include "stackseg/ClassNames.h"
#include "stackseg/CascadeTraining.h"
#include "stackseg/Document.h"
#include "stackseg/Quantities.h"

#include <nlohmann/json.hpp>

#include <deque>
#include <iomanip>

namespace stackseg::cli
{
namespace
{
using Path = std::filesystem::path;

struct TrainArguments
{
  std::vector<Path> images;
  std::vector<Path> labels;
  std::vector<Path> masks;
  InputOptions      input;
  Path              model;
  TrainingOptions   training;
};

/** The files behind the training pairs. */
class TrainingFiles
{
public:
  TrainingFiles(const TrainArguments & arguments, const CommonOptions & common)
  {
    for (std::size_t i = 0; i < arguments.images.size(); ++i)
    {
      InputOptions options = arguments.input;
      options.image = arguments.images[i];
      options.mask = arguments.masks.empty() ? Path() : arguments.masks[i];
      const InputSet & inputs = m_Inputs.emplace_back(options);
      const Dimensions unstated = options.read.voxelSize[2] > 0 ? Dimensions::Three : Dimensions::Two;
      if (arguments.training.dimensions.value_or(unstated) != Dimensions::Two)
      {
        inputs.RequireStatedMode("a model with depth looks at neighbouring sections");
      }
      const Companions & labels = m_Labels.emplace_back(inputs.Pair(arguments.labels[i]));
      if (labels.Missing() > 0)
      {
        Log(common,
            Text(labels.Missing(),
                 " of the images in ",
                 options.image.string(),
                 " have no labels, and count as unlabelled."));
      }
      for (std::size_t image = 0; image < inputs.Count(); ++image)
      {
        Add(inputs, labels, image, arguments.training.labels);
      }
    }
  }

  std::vector<TrainingPair> pairs;
  std::vector<Segment>      segments;
  Index                     readerBytes = 0;

private:
  void
  Add(const InputSet & inputs, const Companions & companions, std::size_t i, const LabelRules & rules)
  {
    const auto      image = inputs.OpenImage(i);
    const ImageInfo info = image->Info();
    const auto      labels = inputs.OpenLabels(companions, i, info, rules);
    if (!labels)
    {
      return;
    }
    const auto mask = inputs.OpenMask(i, info);
    readerBytes =
      std::max(readerBytes, image->WorkingBytes() + labels->WorkingBytes() + (mask ? mask->WorkingBytes() : 0));
    segments.insert(segments.end(), labels->Info().segments.begin(), labels->Info().segments.end());
    pairs.push_back({ [&inputs, i] { return inputs.OpenImage(i); },
                      [&inputs, &companions, &rules, i, info] { return inputs.OpenLabels(companions, i, info, rules); },
                      [&inputs, i, info] { return inputs.OpenMask(i, info); } });
  }

  std::deque<InputSet>   m_Inputs;
  std::deque<Companions> m_Labels;
};

std::string
DescribeReport(const ClassifierReport & report)
{
  const std::string place = report.topDown ? "top-down" : Text("level ", report.level);
  return Text("Stage ",
              report.stage,
              ", ",
              place,
              ": ",
              report.heldBackScore ? Text("held-back F ", std::fixed, std::setprecision(4), *report.heldBackScore)
                                   : "trained");
}

void
Train(TrainArguments & arguments, const CommonOptions & common)
{
  const std::size_t count = arguments.images.size();
  if (arguments.labels.size() != count || (!arguments.masks.empty() && arguments.masks.size() != count))
  {
    throw UsageError("give one --labels for each --image, in the same order, and one --mask for each or none at all.");
  }

  arguments.training.Validate();
  for (const std::vector<Path> * inputs : { &arguments.images, &arguments.labels, &arguments.masks })
  {
    RequireDistinct(*inputs, { arguments.model });
  }
  AtomicFile          file(arguments.model, common.overwrite);
  const TrainingFiles files(arguments, common);

  nlohmann::ordered_json result{ { "model", arguments.model.string() } };
  Cascade                cascade;
  try
  {
    ProgressBar bar(common, "Training");
    const auto  report = [&](const ClassifierReport & each) {
      Log(common, DescribeReport(each));
      result["classifiers"].push_back(
        { { "stage", each.stage },
          { "level", each.level },
          { "top_down", each.topDown },
          { "held_back_f",
            each.heldBackScore ? nlohmann::ordered_json(*each.heldBackScore) : nlohmann::ordered_json() } });
    };
    cascade = TrainCascade(
      files.pairs,
      arguments.training,
      { common.threads, common.EngineMemory(0) - files.readerBytes },
      { bar.Callback(), report, Notifier([&](const Note & note) { Log(common, note.message.Spelled(SpellAsFlag)); }) });
  }
  catch (const TooLittleMemory & shortage)
  {
    common.EngineMemory(files.readerBytes, shortage.least); // Names the --memory that would do.
    throw;
  }
  NameClasses(cascade, files.segments);
  WriteBytes(file, cascade.Encode());
  result["classifiers_kept"] = cascade.classifiers.size();
  result["dimensions"] = NameOf(cascade.dimensions);
  PrintResult(common, result, Text("Wrote ", arguments.model.string(), "."));
}

template <typename TValue, typename TTarget>
void
AddChoice(CLI::App &                                          command,
          const std::string &                                 name,
          TTarget &                                           target,
          const std::vector<std::pair<std::string, TValue>> & choices,
          const std::string &                                 description)
{
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto & choice : choices)
  {
    words.push_back(choice.first);
  }
  const auto set = [&target, choices](const std::string & word) {
    target =
      std::find_if(choices.begin(), choices.end(), [&](const auto & choice) { return choice.first == word; })->second;
  };
  command.add_option_function<std::string>(name, set, description)
    ->transform(CLI::IsMember(words, CLI::ignore_case))
    ->type_name("");
}
} // namespace

void
AddTrainCommand(CLI::App & app)
{
  const auto        arguments = std::make_shared<TrainArguments>();
  TrainingOptions & training = arguments->training;
  CLI::App &        command =
    AddCommand(app, "train", "Learn to segment from labelled images", [arguments](const auto & common) {
      Train(*arguments, common);
    });
  command.add_option("--image", arguments->images, "Image or folder; repeat it for several")
    ->required()
    ->type_name("I");
  command.add_option("--labels", arguments->labels, "The labels of each image; every value is a class")
    ->required()
    ->type_name("L");
  command.add_option("--model", arguments->model, "The model file to write")->required()->type_name("OUT");
  command.add_option("--mask", arguments->masks, "For each image, where to look (non-zero)")->type_name("M");
  AddFolderOption(command, arguments->input.folder);
  AddSpacingOption(command, arguments->input.read.voxelSize);
  AddLabelOptions(command, training.labels);
  AddChoice<Preset>(command,
                    "--preset",
                    training.preset,
                    { { "fast", Preset::Fast }, { "accurate", Preset::Accurate }, { "paper", Preset::Paper } },
                    "Trains in seconds (the default), in a minute, or as in the CHM paper");
  AddChoice<Dimensions>(command,
                        "--dimensions",
                        training.dimensions,
                        { { "2", Dimensions::Two }, { "sections", Dimensions::Sections }, { "3", Dimensions::Three } },
                        "Default: 3 for near-isotropic volumes, else 2; sections adds context from the neighbours");
  AddChoice<Symmetry>(command,
                      "--symmetry",
                      training.symmetry,
                      { { "all", Symmetry::All }, { "mirror", Symmetry::Mirror }, { "none", Symmetry::None } },
                      "Flips and turns that leave labels true; default: mirror for upright photographs, else all");
  AddNumberOption(command, "--stages", training.stages, "Stages of the cascade, from 0 (one classifier) to 8");
  AddNumberOption(
    command, "--levels", training.levels, "Levels of the pyramid, from 1 to 8; each doubles how far context reaches");
  AddNumberOption(command, "--groups", training.groups, "Conjunctions in each network (N)");
  AddNumberOption(command, "--group-size", training.groupSize, "Half-spaces in each conjunction (M)");
  command.add_option("--features", training.features, "Replaces the preset's, as in patch:10,hog,gabor")
    ->type_name("F");
  AddNumberOption(
    command, "--min-gain", training.minimumGain, "Stop at a stage that gains less held-back F; default -0.005")
    ->type_name("G");
  AddNumberOption(command, "--seed", training.seed, "The same seed gives the same model; default 0");
  command.footer("Example: stackseg train --image stack.tif --labels labels.tif --foreground 0 --model membranes.chm");
}
} // namespace stackseg::cli
