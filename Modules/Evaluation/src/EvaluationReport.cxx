// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Error.h"
#include "stackseg/Evaluate.h"

#include <nlohmann/json.hpp>

#include <iomanip>

namespace stackseg
{
namespace
{
using Json = nlohmann::ordered_json;

Json
Fields(const ClassScore & score)
{
  const Overlap & overlap = score.overlap;
  Json            fields{ { "f", overlap.FValue() },
                          { "g_mean", overlap.GMean() },
                          { "precision", overlap.Precision() },
                          { "recall", overlap.Recall() } };
  if (score.bestF)
  {
    fields["best_f"] = *score.bestF;
    fields["best_threshold"] = *score.bestThreshold;
  }
  if (score.cluster)
  {
    fields["cluster"] = *score.cluster;
  }
  return fields;
}

Json
Fields(const Evaluation & evaluation)
{
  Json fields;
  for (const auto & [name, kind] : ResultKinds())
  {
    if (kind == evaluation.kind)
    {
      fields["kind"] = name;
    }
  }
  if (evaluation.accuracy)
  {
    fields["pixels"] = evaluation.pixels;
    fields["accuracy"] = *evaluation.accuracy;
  }
  if (evaluation.foreground)
  {
    fields.update(Fields(*evaluation.foreground));
  }
  if (const auto & cells = evaluation.cells)
  {
    fields.update({ { "sections", cells->sections }, { "v_rand", cells->vRand }, { "v_info", cells->vInfo } });
    if (cells->threshold)
    {
      fields["v_rand_threshold"] = *cells->threshold;
    }
  }
  if (const auto & volume = evaluation.volume)
  {
    fields.update({ { "rand_f", volume->randF },
                    { "vi", volume->viSplit + volume->viMerge },
                    { "vi_split", volume->viSplit },
                    { "vi_merge", volume->viMerge } });
  }
  if (const auto & objects = evaluation.objects)
  {
    const Overlap & matches = objects->matches;
    fields.update({ { "object_f", matches.FValue() },
                    { "precision", matches.Precision() },
                    { "recall", matches.Recall() },
                    { "found", matches.found },
                    { "true", matches.real },
                    { "hits", matches.hits },
                    { "splits", objects->splits },
                    { "merges", objects->merges } });
  }
  for (const ClassScore & score : evaluation.classes)
  {
    Json entry{ { "value", score.value }, { "pixels", score.overlap.real } };
    entry.update(Fields(score));
    fields["classes"].push_back(entry);
  }
  return fields;
}

const std::vector<std::pair<const char *, const char *>> Titles{ { "kind", "Scored as" },
                                                                 { "value", "Class" },
                                                                 { "cluster", "Cluster" },
                                                                 { "pixels", "Pixels" },
                                                                 { "accuracy", "Accuracy" },
                                                                 { "f", "F-value" },
                                                                 { "object_f", "Object F" },
                                                                 { "g_mean", "G-mean" },
                                                                 { "precision", "Precision" },
                                                                 { "recall", "Recall" },
                                                                 { "best_f", "Best F" },
                                                                 { "best_threshold", "Best threshold" },
                                                                 { "sections", "Sections" },
                                                                 { "v_rand", "V-Rand" },
                                                                 { "v_info", "V-Info" },
                                                                 { "v_rand_threshold", "V-Rand threshold" },
                                                                 { "rand_f", "Rand F in 3D" },
                                                                 { "vi", "VI in 3D" },
                                                                 { "vi_split", "VI of splits" },
                                                                 { "vi_merge", "VI of merges" },
                                                                 { "found", "Objects found" },
                                                                 { "true", "True objects" },
                                                                 { "hits", "Hits" },
                                                                 { "splits", "Splits" },
                                                                 { "merges", "Merges" } };

std::string
Shown(const Json & fields, const std::string & key)
{
  const Json value = fields.value(key, Json("-"));
  if (value.is_number_float())
  {
    return Text(std::fixed, std::setprecision(key.find("threshold") == std::string::npos ? 4 : 2), value.get<double>());
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string
Table(const Json & rows)
{
  std::vector<std::string> lines(rows.size() + 1);
  for (const auto & [key, title] : Titles)
  {
    if (std::none_of(rows.begin(), rows.end(), [key = key](const Json & row) { return row.contains(key); }))
    {
      continue;
    }
    std::vector<std::string> cells{ title };
    std::size_t              width = cells[0].size();
    for (const Json & row : rows)
    {
      cells.push_back(Shown(row, key));
      width = std::max(width, cells.back().size());
    }
    for (std::size_t i = 0; i < lines.size(); ++i)
    {
      lines[i] += Text(lines[i].empty() ? "" : "  ", std::setw(static_cast<int>(width)), cells[i]);
    }
  }
  std::string text;
  for (const std::string & line : lines)
  {
    text += line + '\n';
  }
  return text;
}
} // namespace

std::string
ToJson(const Evaluation & evaluation)
{
  return Fields(evaluation).dump();
}

std::string
Describe(const Evaluation & evaluation)
{
  const Json  fields = Fields(evaluation);
  std::string text;
  for (const auto & [key, title] : Titles)
  {
    text += fields.contains(key) ? Text(std::left, std::setw(18), title, Shown(fields, key), '\n') : "";
  }
  return fields.contains("classes") ? text + '\n' + Table(fields["classes"]) : text;
}
} // namespace stackseg
