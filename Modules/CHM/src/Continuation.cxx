// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Continuation.h"

namespace stackseg
{
namespace
{
/** The model's class of this name: its own, or the one that interfaces give to a class without. */
std::optional<int>
ClassNamed(const Cascade & model, const std::string & name)
{
  for (int which = 0; which < model.classes.Count() && !name.empty(); ++which)
  {
    const std::string usual = !model.classes.foreground ? Text("Class ", model.classes.values[which])
                              : which == 1              ? "Foreground"
                                                        : "Background";
    if (name == model.styles[which].name || (name == usual && model.styles[which].name.empty()))
    {
      return which;
    }
  }
  return std::nullopt;
}

std::optional<int>
ClassByName(const TrainingOptions & options, std::int64_t value)
{
  const auto name = options.labelNames.find(value);
  return name == options.labelNames.end() ? std::nullopt : ClassNamed(*options.from, name->second);
}

bool
AnyNameMatches(const TrainingOptions & options)
{
  return std::any_of(options.labelNames.begin(), options.labelNames.end(), [&](const auto & entry) {
    return ClassNamed(*options.from, entry.second).has_value();
  });
}

/** The value that a label's class has in the model's results. A new class keeps its own, if that is free. */
std::int64_t
ResultValue(const TrainingOptions & options, std::int64_t value, const std::vector<std::int64_t> & taken)
{
  const Cascade & model = *options.from;
  if (const std::optional<int> which = ClassByName(options, value))
  {
    return model.classes.values[*which];
  }
  if (model.classes.foreground)
  {
    return model.classes.values[0]; // The foreground was matched by its name.
  }
  // Where both have names and those differ, equal values are a coincidence.
  const auto         name = options.labelNames.find(value);
  const std::uint8_t which = model.classes.IndexOf(value);
  const bool         isTaken = std::count(taken.begin(), taken.end(), value) > 0;
  const bool         other = which == Classes::Unlabelled
                               ? isTaken
                               : name != options.labelNames.end() && !name->second.empty() && AnyNameMatches(options);
  return other ? *std::max_element(taken.begin(), taken.end()) + 1 : value;
}
} // namespace

LabelRules
RulesToGoOn(const TrainingOptions & options)
{
  LabelRules rules = options.labels;
  if (options.from && !rules.foreground && !AnyNameMatches(options))
  {
    rules.foreground = options.from->classes.foreground;
    rules.foregroundKind = options.from->classes.foregroundKind;
  }
  return rules;
}

MatchedClasses
MatchClasses(const TrainingOptions & options, const LabelCensus & census, const std::string & labelsName)
{
  const Classes &    known = options.from->classes;
  const LabelRules & rules = census.Rules();
  const auto &       counts = census.Counts();
  MatchedClasses     matched{ {}, known, {} };
  if (rules.foreground && known.Count() > 2)
  {
    throw UsageError("the model to go on from has ", known.Count(), " classes. Leave out ", Option("foreground"), ".");
  }
  if (census.Labelled() == 0)
  {
    throw Error(labelsName, " has no labelled pixel.");
  }
  if (!rules.foreground && counts.count(0) > 0 && !rules.noneUnlabelled && !ClassByName(options, 0) &&
      (known.foreground || known.IndexOf(0) == Classes::Unlabelled))
  {
    throw Error(labelsName,
                " has the value 0, which is none of the model's classes. Leave it out with ",
                Option("unlabelled", 0),
                ", or learn it with ",
                Option("unlabelled", "none"),
                ".");
  }
  if (counts.size() > 1 && (rules.foreground || counts.size() > MaxClasses))
  {
    matched.stored = Classes::Resolve(census, labelsName);
  }
  else if (rules.foreground)
  {
    matched.stored.values = { 0, 255 };
    matched.stored.foreground = rules.foreground;
    matched.stored.foregroundKind = rules.foregroundKind;
  }
  matched.stored.unlabelled = rules.unlabelled;
  if (rules.foreground)
  {
    // A model of two classes may have the foreground's value as its first.
    const bool first =
      !known.foreground && rules.foregroundKind == ForegroundKind::Value && rules.foreground == known.values[0];
    matched.classOf = { first ? 1 : 0, first ? 0 : 1 };
    return matched;
  }

  std::vector<std::int64_t>   results;
  std::vector<std::int64_t> & values = matched.classes.values;
  for (const auto & entry : counts)
  {
    matched.stored.values.push_back(entry.first);
    results.push_back(ResultValue(options, entry.first, values));
    if (!std::binary_search(values.begin(), values.end(), results.back()))
    {
      values.insert(std::upper_bound(values.begin(), values.end(), results.back()), results.back());
    }
  }
  if (values.size() > MaxClasses)
  {
    throw Error(
      labelsName, " and the model have ", values.size(), " classes together, but the most is ", MaxClasses, ".");
  }
  for (const std::int64_t result : results)
  {
    matched.classOf.push_back(
      static_cast<int>(std::lower_bound(values.begin(), values.end(), result) - values.begin()));
  }
  return matched;
}

std::vector<int>
PlacesAmong(const Classes & earlier, const Classes & later)
{
  std::vector<int> places;
  places.reserve(earlier.values.size());
  for (const std::int64_t value : earlier.values)
  {
    places.push_back(
      static_cast<int>(std::find(later.values.begin(), later.values.end(), value) - later.values.begin()));
  }
  return places;
}

LearnedCascade
StartFrom(const LearnedCascade & earlier, const LearnedShape & shape)
{
  LearnedCascade             start{ shape, earlier.layers };
  std::vector<std::int8_t> & first = start.layers[0].weights; // Added sections come last, and count for nothing yet.
  first.resize(first.size() / earlier.shape.sections.size() * shape.sections.size());
  start.layers.resize(start.layers.size() - (shape.outputs != earlier.shape.outputs));
  return start;
}
} // namespace stackseg
