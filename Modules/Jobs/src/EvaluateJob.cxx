// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "JobContext.h"
#include "stackseg/Evaluate.h"

namespace stackseg
{
namespace
{
class EvaluateJob : public Job
{
public:
  EvaluateJob()
  {
    OptionTable & table = Options();
    table.AddPath("truth", OptionType::InputLabels, m_Truth, "True labels; a folder's files pair with the result's")
      .Required();
    table.AddPath("probability",
                  OptionType::InputImage,
                  m_Probability,
                  Message("Probability of the ", Option("foreground"), ", or of each class"));
    table.AddPath("labels", OptionType::InputLabels, m_Labels, "Labels to score").Excludes("probability");
    table.AddChoice<ResultKind>(
      "kind",
      m_Evaluation.kind,
      { ResultKinds().begin(), ResultKinds().end() },
      "What the labels hold, if their values don't tell: mask (non-zero is foreground), classes (the truth's values), "
      "clusters (any values), cells (ids that fill the image) or objects (ids or a mask, on a background of 0). With a "
      "probability, cells adds V-Rand and V-Info");
    table
      .AddChoice<int>("dimensions",
                      m_Evaluation.dimensions,
                      { { "2", 2 }, { "3", 3 } },
                      "Score cells section by section, or over the whole volume")
      .Default("both for a stack of true ids, else 2");
    AddLabelOptions(table, m_Evaluation.rules);
    AddClassesOption(table, m_Evaluation.channelValues);
  }

private:
  void
  Work(JobContext & context) override
  {
    if (LabelRules & rules = m_Evaluation.rules;
        m_Evaluation.kind == ResultKind::Cells && rules.foregroundKind != ForegroundKind::Value)
    {
      rules = { {}, rules.unlabelled.value_or(0) }; // The truth holds ids, and its foreground is no membrane.
    }
    const bool isProbability = !m_Probability.empty();
    if (!isProbability && m_Labels.empty())
    {
      throw UsageError("give the result to score as ", Option("probability"), " or ", Option("labels"), ".");
    }
    InputOptions input;
    input.image = isProbability ? m_Probability : m_Labels;
    input.read.content = isProbability ? Content::Image : Content::Labels;
    input.labels = m_Truth;
    InputImages &        results = context.storage.OpenImages(input);
    const PairedImages & truths = results.Pair(m_Truth);
    if (truths.Missing() > 0)
    {
      context.notes.Inform(truths.Missing(), " of ", truths.Wanted(), " files have no truth and are not scored.");
    }
    std::vector<std::size_t>               scored;
    std::vector<std::vector<StoredLabels>> stored;
    for (std::size_t i = 0; i < results.Count(); ++i)
    {
      if (truths.Has(i))
      {
        scored.push_back(i);
        stored.push_back({ truths.Stored(i, m_Evaluation.rules) });
      }
    }
    LabelRules reading = m_Evaluation.rules;
    // However small, an object is no stray value.
    if (m_Evaluation.kind == ResultKind::Cells || m_Evaluation.kind == ResultKind::Objects)
    {
      reading.foregroundKind = ForegroundKind::Nonzero;
    }
    const LabelSet truthSet(std::move(stored), reading, context.notes);
    m_Evaluation.rules.noneUnlabelled = truthSet.Rules().noneUnlabelled;

    Index      memoryLeft = 0;
    const auto open = [&](Index i) -> TruthAndResult {
      auto result = results.Open(scored.at(i));
      auto truth = truthSet.Open(i, result->Info());
      RequireCovers(truth->Shape(), result->Shape());
      memoryLeft = context.budget.Holding(result->WorkingBytes() + truth->WorkingBytes()).Left().memory;
      return { std::move(truth), std::move(result) };
    };
    open(0);
    m_Evaluation.memory = memoryLeft;
    if (m_Evaluation.channelValues.empty())
    {
      m_Evaluation.channelValues = results.Open(scored[0])->Info().channelValues;
    }
    m_Evaluation.progress = context.Stage("Scoring");

    const ScoredImages images{ static_cast<Index>(scored.size()), open, m_Truth.string(), input.image.string() };
    const Evaluation   evaluation = (isProbability ? EvaluateProbability : EvaluateLabels)(images, m_Evaluation);
    context.result = Json::parse(ToJson(evaluation));
    context.summary = Describe(evaluation);
  }

  std::filesystem::path m_Truth;
  std::filesystem::path m_Probability;
  std::filesystem::path m_Labels;
  EvaluationOptions     m_Evaluation;
};
} // namespace

std::unique_ptr<Job>
MakeEvaluateJob()
{
  return std::make_unique<EvaluateJob>();
}
} // namespace stackseg
