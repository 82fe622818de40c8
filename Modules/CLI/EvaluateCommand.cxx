#include "Commands.h"
#include "stackseg/Evaluate.h"

#include <nlohmann/json.hpp>

namespace stackseg::cli
{
namespace
{
struct EvaluateArguments
{
  std::filesystem::path truth;
  std::filesystem::path probability;
  std::filesystem::path labels;
  std::string           kind;
  EvaluationOptions     options;
};

void
Evaluate(const EvaluateArguments & arguments, const CommonOptions & common)
{
  const bool isProbability = !arguments.probability.empty();
  if (!isProbability && arguments.labels.empty())
  {
    throw UsageError("give the result to score as --probability or --labels.");
  }
  InputOptions input;
  input.image = isProbability ? arguments.probability : arguments.labels;
  input.read.content = isProbability ? Content::Image : Content::Labels;
  const InputSet   results(input);
  const Companions truths = results.Pair(arguments.truth);
  if (truths.Missing() > 0)
  {
    Log(common, Text(truths.Missing(), " of ", truths.files.size(), " files have no truth and are not scored."));
  }
  std::vector<std::size_t> scored;
  for (std::size_t i = 0; i < results.Count(); ++i)
  {
    if (!results.Separate() || truths.files.empty() || !truths.files[i].empty())
    {
      scored.push_back(i);
    }
  }

  EvaluationOptions options = arguments.options;
  Index             heldBytes = 0;
  const auto        open = [&](Index i) -> TruthAndResult {
    auto result = results.OpenImage(scored.at(i));
    auto truth = results.OpenLabels(truths, scored[i], result->Info(), options.rules);
    heldBytes = result->WorkingBytes() + truth->WorkingBytes();
    common.EngineMemory(heldBytes);
    return { std::move(truth), std::move(result) };
  };
  open(0);
  options.memory = common.EngineMemory(heldBytes);
  if (options.channelValues.empty())
  {
    options.channelValues = results.OpenImage(scored[0])->Info().channelValues;
  }
  if (!arguments.kind.empty())
  {
    options.kind = ResultKinds().at(arguments.kind);
  }
  ProgressBar bar(common, "Scoring");
  options.progress = bar.Callback();

  const ScoredImages images{ static_cast<Index>(scored.size()), open, arguments.truth.string(), input.image.string() };
  const Evaluation   evaluation = (isProbability ? EvaluateProbability : EvaluateLabels)(images, options);
  PrintResult(common, nlohmann::ordered_json::parse(ToJson(evaluation)), Describe(evaluation));
}
} // namespace

void
AddEvaluateCommand(CLI::App & app)
{
  const auto arguments = std::make_shared<EvaluateArguments>();
  CLI::App & command =
    AddCommand(app, "evaluate", "Score a probability or labels against the truth", [arguments](const auto & common) {
      Evaluate(*arguments, common);
    });
  command
    .add_option("--truth", arguments->truth, "True labels: a file, or a folder that pairs with the result by stem")
    ->required()
    ->type_name("PATH");
  const auto probability =
    command.add_option("--probability", arguments->probability, "Probability of the --foreground, or of each class")
      ->type_name("PATH");
  command.add_option("--labels", arguments->labels, "Labels to score")->type_name("PATH")->excludes(probability);
  command
    .add_option(
      "--kind",
      arguments->kind,
      "What --labels holds, if its values don't tell: mask (non-zero is foreground), classes (the truth's "
      "values), clusters (any values) or cells (object ids). With --probability, cells adds V-Rand and V-Info")
    ->check(CLI::IsMember({ "mask", "classes", "clusters", "cells" }).description(""))
    ->type_name("KIND");
  AddLabelOptions(command, arguments->options.rules);
  AddClassesOption(command, arguments->options.channelValues);
}
} // namespace stackseg::cli
