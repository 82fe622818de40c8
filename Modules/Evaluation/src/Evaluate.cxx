// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ScoredRows.h"

#include "stackseg/Error.h"
#include "stackseg/Probabilities.h"

#include <set>

namespace stackseg
{
namespace
{
/** A result with more values holds object ids or intensities, and its table could fill the memory. */
constexpr std::size_t MaxResultValues = 1024;

/** Unless told the kind, values are taken at their word only if renaming them would gain less accuracy than this. */
constexpr double DoubtfulGain = 0.05;

/** The share of the job that a first look at the values takes. */
constexpr double CensusShare = 0.3;

using Match = std::map<std::int64_t, std::int64_t>;

void
ReadClasses(const Classes & classes, const ScoredRow & row, std::vector<std::uint8_t> & indices)
{
  indices.resize(row.width);
  const PixelBuffer values{
    const_cast<std::int64_t *>(row.truth), ScalarType::Int64, 1, Box::OfSize({ row.width, 1, 1 })
  };
  classes.ReadRow(values, {}, row.width, indices.data());
}

/** The table has class indices against found labels; `match` has the found label that stands for each class. */
Evaluation
ScoreTable(const Contingency & table, const Match & match, const Classes & classes, ResultKind kind)
{
  Evaluation evaluation;
  evaluation.kind = kind;
  evaluation.pixels = table.Pixels();
  auto  found = table.FoundCounts();
  Index hits = 0;
  for (const auto & [index, real] : table.TrueCounts())
  {
    ClassScore score{ classes.values[index], { 0, 0, real, evaluation.pixels }, {}, {}, {} };
    if (const auto label = match.find(index); label != match.end())
    {
      const auto both = table.Counts().find(*label);
      score.overlap.hits = both == table.Counts().end() ? 0 : both->second;
      score.overlap.found = found[label->second];
      score.cluster = kind == ResultKind::Clusters ? std::optional(label->second) : std::nullopt;
    }
    hits += score.overlap.hits;
    evaluation.classes.push_back(score);
  }
  evaluation.accuracy = static_cast<double>(hits) / static_cast<double>(evaluation.pixels);
  if (classes.foreground)
  {
    evaluation.foreground = evaluation.classes.back();
    evaluation.foreground->value = *classes.foreground;
    evaluation.classes.clear();
  }
  return evaluation;
}

Match
MatchByValue(const Classes & classes)
{
  Match match;
  for (int index = 0; index < classes.Count(); ++index)
  {
    match[index] = classes.foreground ? index : classes.values[index];
  }
  return match;
}

/** With a foreground, masks and classes are first cut down to 1 for the foreground and 0 for the rest. */
Contingency
CountLabels(const ScoredImages & images, const Classes & classes, ResultKind kind, const Progress & progress)
{
  Contingency               table;
  std::vector<std::uint8_t> truth;
  std::vector<std::int64_t> found;
  ForEachScoredRow(images, progress, [&](const ScoredRow & row) {
    ReadClasses(classes, row, truth);
    found.resize(row.width);
    row.ReadLabels(found.data());
    if (classes.foreground && kind != ResultKind::Clusters)
    {
      std::transform(found.begin(), found.end(), found.begin(), [&](std::int64_t value) {
        return kind == ResultKind::Mask ? value != 0 : value == *classes.foreground;
      });
    }
    table.Add(truth.data(), found.data(), row.width, Classes::Unlabelled);
    if (table.Counts().size() > MaxResultValues * classes.Count())
    {
      throw Error(images.resultName,
                  Text(" has over ", MaxResultValues, " values, too many for classes or clusters."),
                  " Score object ids with ",
                  Option("kind", "cells"),
                  ", and a probability with ",
                  Option("probability"),
                  ".");
    }
  });
  return table;
}

[[noreturn]] void
AskForKind(const ScoredImages & images, const Message & doubt)
{
  throw Error(images.resultName,
              Message(' ',
                      doubt,
                      ". Say what it holds: ",
                      Option("kind", "mask"),
                      " (non-zero is the ",
                      Option("foreground"),
                      "), classes (the values of "),
              images.truthName,
              "), clusters (any values) or cells (object ids).");
}

ResultKind
GuessKind(const ScoredImages & images, const LabelCensus & truth, const LabelCensus & result, bool resultIsBytes)
{
  const auto & values = result.Counts();
  if (values.size() > MaxClasses)
  {
    if (resultIsBytes)
    {
      AskForKind(images, Message("has many 8-bit values, as a ", Option("probability"), " has"));
    }
    return ResultKind::Cells;
  }
  if (!truth.Rules().foreground)
  {
    return ResultKind::Classes;
  }
  const bool isTruthValue = std::all_of(values.begin(), values.end(), [&](const auto & entry) {
    return truth.Counts().count(entry.first) != 0 || entry.first == truth.Rules().unlabelled;
  });
  if (values.size() - values.count(0) <= 1)
  {
    return ResultKind::Mask;
  }
  if (!isTruthValue || truth.Counts().size() > MaxClasses)
  {
    AskForKind(images, Message("is no mask, and its values are not those of the truth"));
  }
  return ResultKind::Classes;
}

/** The class of each channel; a single channel is the foreground's. */
std::vector<std::int64_t>
ChannelValues(const ScoredImages & images, const EvaluationOptions & options, const LabelCensus & truth, int channels)
{
  if (channels == 1)
  {
    if (!options.rules.foreground)
    {
      throw UsageError(images.resultName,
                       " has one channel. Say with ",
                       Option("foreground"),
                       " which value of ",
                       images.truthName,
                       " it is for.");
    }
    return { *options.rules.foreground };
  }
  std::vector<std::int64_t> values = options.channelValues;
  if (values.empty())
  {
    for (const auto & entry : truth.Counts())
    {
      values.push_back(entry.first);
    }
  }
  if (static_cast<int>(values.size()) != channels)
  {
    throw Error(Text(images.resultName, " has ", channels, " channels, but there are ", values.size(), " classes."),
                " Give the class of each channel with ",
                Option("classes"),
                ".");
  }
  if (std::set(values.begin(), values.end()).size() != values.size())
  {
    throw UsageError(
      Option("classes"), " names a value twice. Give one value for each channel of ", images.resultName, ".");
  }
  return values;
}

/** Counts each class's channel at all thresholds, and the most probable class of each pixel. */
class ProbabilityTally
{
public:
  ProbabilityTally(const Classes & classes, std::vector<std::int64_t> channelValues)
    : m_Classes(classes)
    , m_Values(std::move(channelValues))
    , m_Tallies(m_Values.size())
  {}

  void
  Add(const ScoredRow & row)
  {
    const ImageShape & shape = row.resultShape;
    if (shape.channels != static_cast<int>(m_Values.size()))
    {
      throw Error(
        shape.name, " has ", shape.channels, " channels, but the images before it have ", m_Values.size(), ".");
    }
    ReadClasses(m_Classes, row, m_Truth);
    m_Probability.resize(row.width);
    m_Highest.assign(row.width, -1);
    m_Winners.resize(row.width);
    for (int channel = 0; channel < shape.channels; ++channel)
    {
      ReadProbabilityRow(row.result, row.start, row.width, channel, shape.name, m_Probability.data());
      const std::uint8_t index = m_Classes.IndexOf(m_Values[channel]);
      for (Index x = 0; x < row.width; ++x)
      {
        if (m_Truth[x] != Classes::Unlabelled)
        {
          m_Tallies[channel].Add(m_Probability[x], m_Truth[x] == index);
        }
        m_Winners[x] = m_Probability[x] > m_Highest[x] ? m_Values[channel] : m_Winners[x];
        m_Highest[x] = std::max(m_Highest[x], m_Probability[x]);
      }
    }
    if (!m_Classes.foreground)
    {
      m_Table.Add(m_Truth.data(), m_Winners.data(), row.width, Classes::Unlabelled);
    }
  }

  Evaluation
  Scores(const std::string & name) const
  {
    if (m_Classes.foreground)
    {
      const ThresholdTally & tally = m_Tallies[ChannelOf(*m_Classes.foreground, m_Values, name)];
      ClassScore             score{ *m_Classes.foreground, tally.At(ThresholdTally::Steps / 2), {}, {}, {} };
      AddBestThreshold(tally, score);
      return { ResultKind::Mask, score.overlap.pixels, score.overlap.Accuracy(), score, {}, {} };
    }
    Evaluation evaluation = ScoreTable(m_Table, MatchByValue(m_Classes), m_Classes, ResultKind::Classes);
    for (ClassScore & score : evaluation.classes)
    {
      if (const auto found = std::find(m_Values.begin(), m_Values.end(), score.value); found != m_Values.end())
      {
        AddBestThreshold(m_Tallies[found - m_Values.begin()], score);
      }
    }
    return evaluation;
  }

private:
  static void
  AddBestThreshold(const ThresholdTally & tally, ClassScore & score)
  {
    score.bestF = tally.At(tally.BestStep()).FValue();
    score.bestThreshold = static_cast<double>(tally.BestStep()) / ThresholdTally::Steps;
  }

  const Classes &             m_Classes;
  std::vector<std::int64_t>   m_Values;
  std::vector<ThresholdTally> m_Tallies;
  Contingency                 m_Table;

  std::vector<std::uint8_t> m_Truth;
  std::vector<float>        m_Probability;
  std::vector<float>        m_Highest;
  std::vector<std::int64_t> m_Winners;
};
} // namespace

const std::map<std::string, ResultKind> &
ResultKinds()
{
  static const std::map<std::string, ResultKind> kinds{ { "mask", ResultKind::Mask },
                                                        { "classes", ResultKind::Classes },
                                                        { "clusters", ResultKind::Clusters },
                                                        { "cells", ResultKind::Cells },
                                                        { "objects", ResultKind::Objects } };
  return kinds;
}

Evaluation
EvaluateLabels(const ScoredImages & images, const EvaluationOptions & options)
{
  if (options.kind == ResultKind::Mask && !options.rules.foreground)
  {
    throw UsageError(Option("kind", "mask"),
                     " needs ",
                     Option("foreground"),
                     ": the value of ",
                     images.truthName,
                     " that the mask marks.");
  }
  if (options.kind == ResultKind::Objects)
  {
    return { ResultKind::Objects, 0, {}, {}, {}, {}, {}, ScoreObjects(images, options) };
  }
  LabelCensus               truth(options.rules);
  bool                      isStack = false;
  LabelCensus               result({});
  bool                      resultIsBytes = true;
  std::vector<std::int64_t> found;
  ForEachScoredRow(images, PartOf(options.progress, 0, CensusShare), [&](const ScoredRow & row) {
    truth.Add(row.truth, row.width);
    found.resize(row.width);
    row.ReadLabels(found.data());
    result.Add(found.data(), row.width);
    isStack = isStack || row.start[2] > 0;
    resultIsBytes = resultIsBytes && SizeOf(row.result.type) == 1;
  });

  const ResultKind kind = options.kind ? *options.kind : GuessKind(images, truth, result, resultIsBytes);
  const Progress   progress = PartOf(options.progress, CensusShare, 1);
  if (kind == ResultKind::Cells)
  {
    const bool hasIds = TruthHasIds(images, truth);
    Evaluation evaluation;
    evaluation.kind = kind;
    if (options.dimensions != 3)
    {
      evaluation.cells = ScoreCells(images, options, truth, std::nullopt, PartOf(progress, 0, 0.8));
    }
    if (options.dimensions == 3 || (options.dimensions == 0 && hasIds && isStack))
    {
      evaluation.volume = ScoreVolumes(images, options, hasIds, PartOf(progress, 0.8, 1));
    }
    return evaluation;
  }
  const Classes     classes = Classes::Resolve(truth, images.truthName);
  const Contingency table = CountLabels(images, classes, kind, progress);
  Evaluation        matched = ScoreTable(table, table.BestMatch(), classes, ResultKind::Clusters);
  if (kind == ResultKind::Clusters)
  {
    return matched;
  }
  Evaluation stated = ScoreTable(table, MatchByValue(classes), classes, kind);
  if (!options.kind && *matched.accuracy > *stated.accuracy + DoubtfulGain && result.Counts().size() > 1)
  {
    AskForKind(images, Message("fits the truth better with its values exchanged"));
  }
  return stated;
}

Evaluation
EvaluateProbability(const ScoredImages & images, const EvaluationOptions & options)
{
  const bool cells = options.kind == ResultKind::Cells;
  if (options.kind && !cells)
  {
    throw UsageError("the only ",
                     Option("kind"),
                     " for a probability is cells. Leave it out, or give the result as ",
                     Option("labels"),
                     ".");
  }
  if (cells && !options.rules.foreground)
  {
    throw UsageError(Option("kind", "cells"),
                     " on a probability needs ",
                     Option("foreground"),
                     ": the membranes' value in ",
                     images.truthName,
                     ".");
  }
  if (options.dimensions == 3)
  {
    throw UsageError(
      "a probability is scored section by section. Find its cells first, and give those as ", Option("labels"), ".");
  }
  LabelCensus        truth(options.rules);
  int                channels = 0;
  float              highestInteger = 0;
  ScalarType         type = ScalarType::Float32;
  std::vector<float> values;
  ForEachScoredRow(images, PartOf(options.progress, 0, CensusShare), [&](const ScoredRow & row) {
    truth.Add(row.truth, row.width);
    channels = channels == 0 ? row.result.channels : channels;
    values.resize(row.width);
    type = row.result.type;
    for (int c = 0; c < row.result.channels && !ShowsFullScale(highestInteger, type); ++c)
    {
      ReadRow(row.result, row.start, row.width, c, values.data());
      highestInteger = std::max(highestInteger, *std::max_element(values.begin(), values.end()));
    }
  });
  RequireFullScale(highestInteger, type, images.resultName);

  const Classes                   classes = Classes::Resolve(truth, images.truthName);
  const std::vector<std::int64_t> channelValues = ChannelValues(images, options, truth, channels);
  const int        channel = classes.foreground ? ChannelOf(*classes.foreground, channelValues, images.resultName) : 0;
  const double     counted = cells ? CensusShare + 0.05 : 1;
  ProbabilityTally tally(classes, channelValues);
  ForEachScoredRow(
    images, PartOf(options.progress, CensusShare, counted), [&](const ScoredRow & row) { tally.Add(row); });
  Evaluation evaluation = tally.Scores(images.resultName);
  if (cells)
  {
    evaluation.kind = ResultKind::Cells;
    evaluation.cells = ScoreCells(images, options, truth, channel, PartOf(options.progress, counted, 1));
  }
  return evaluation;
}
} // namespace stackseg
