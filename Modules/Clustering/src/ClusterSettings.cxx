// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// The checks on settings, and the report as text.
#include "stackseg/ClusterFit.h"
#include "stackseg/Error.h"

#include <nlohmann/json.hpp>

namespace stackseg
{
namespace
{
/** Two equal Gaussians overlap this much when 1 % of their points lie on the wrong side. */
constexpr double WellSeparatedBelow = 0.045;

void
RequireRange(const char * name, double value, double least, double most)
{
  if (!(value >= least && value <= most))
  {
    throw UsageError(name, Text(" must be from ", least, " to ", most, ", not ", value, "."));
  }
}

nlohmann::ordered_json
ParametersOf(const CMeansSettings & settings)
{
  return { { "a", settings.a }, { "b", settings.b }, { "m", settings.m }, { "q", settings.q } };
}
} // namespace

const std::vector<std::string> &
LookForNames()
{
  static const std::vector<std::string> names{ "auto", "textures", "phases" };
  return names;
}

std::ostream &
operator<<(std::ostream & stream, LookFor lookFor)
{
  return stream << LookForNames()[static_cast<int>(lookFor)];
}

const std::vector<std::string> &
FeatureSelectionNames()
{
  static const std::vector<std::string> names{ "auto", "xb", "vxb", "none" };
  return names;
}

std::ostream &
operator<<(std::ostream & stream, FeatureSelection selection)
{
  return stream << FeatureSelectionNames()[static_cast<int>(selection)];
}

void
ClusterSettings::Validate() const
{
  cmeans.Validate();
  RequireRange("the number of clusters", clusters == 0 ? mostClusters : clusters, 2, MaxClusters);
  RequireRange("the superpixel size", superpixelSize == 0 ? 1 : superpixelSize, 1, MaxSuperpixelSize);
  RequireRange("the smoothing", smoothing == 0 ? 1 : smoothing, MinFeatureScale, MaxSmoothing);
  RequireRange("the compactness", compactness, 0, 1000);
  RequireRange("the window", window, 0, MaxWindow);
  RequireRange("the number of sweeps", sweeps, 0, MaxSweeps);
  RequireRange("the sample size", static_cast<double>(sampleSize), 0, 1 << 24);
  for (const int size : givenFeatureSizes)
  {
    RequireRange("a feature's size", size, 1, MaxComponents);
  }
}

Message
ClusterFit::Verdict() const
{
  if (model.clusters.Count() < 2)
  {
    return Message("There is nothing to tell apart: the image is the same throughout.");
  }
  const bool    phases = report.lookFor == LookFor::Phases;
  const Message fewer = model.channels > 2 ? Message("a lower ", Option("clusters"), ", ") : Message();
  const Message other(Option("look-for", phases ? "textures" : "phases"),
                      " if the regions differ in ",
                      phases ? "pattern" : "brightness");
  const Message advice(" If the result is wrong, try ", fewer, other, ", or train on a few painted strokes.");
  if (report.coherence < LeastCoherence)
  {
    return Message("The clusters are poorly separated: they are scattered specks rather than regions.", advice);
  }
  if (report.overlap < WellSeparatedBelow)
  {
    return Message("The clusters are well separated.");
  }
  if (report.overlap < MostOverlap)
  {
    return Message("The clusters are fairly well separated: most pixels are clear, but check the outlines.");
  }
  return Message("The clusters are poorly separated: two or more blend into each other.", advice);
}

std::string
ClusterFit::Json(const Spelling & spelling) const
{
  std::vector<std::string> notes;
  notes.reserve(report.notes.size());
  for (const Note & note : report.notes)
  {
    notes.push_back(note.message.Spelled(spelling));
  }
  nlohmann::ordered_json json = { { "look_for", Text(report.lookFor) },
                                  { "verdict", Verdict().Spelled(spelling) },
                                  { "shares", report.shares },
                                  { "distinctness", report.distinctness },
                                  { "coherence", report.coherence },
                                  { "overlap", report.overlap },
                                  { "method", Text(model.clusters.settings.method) },
                                  { "parameters", ParametersOf(model.clusters.settings) },
                                  { "clusters", model.clusters.Count() },
                                  { "dimensions", model.grid.dimensions },
                                  { "superpixel_size", model.superpixels.Cell() },
                                  { "superpixels_fitted", report.points },
                                  { "sampled", report.sampled },
                                  { "iterations", report.iterations },
                                  { "converged", report.converged },
                                  { "xb", report.validity.xb },
                                  { "vxb", report.validity.vxb },
                                  { "xb_numerator", report.validity.numerator },
                                  { "xb_denominator", report.validity.denominator },
                                  { "notes", notes } };
  if (report.otherDistinctness)
  {
    json[report.lookFor == LookFor::Phases ? "distinctness_of_textures" : "distinctness_of_phases"] =
      *report.otherDistinctness;
  }
  if (model.phases)
  {
    json["smoothing"] = model.features[0].scale;
    json["evened_between_edges"] = model.phases->edgeGradient > 0;
  }
  for (const FeatureStack::Group & feature : report.features)
  {
    bool used = false;
    for (int i = 0; i < feature.components; ++i)
    {
      json["components"].push_back(feature.components > 1 ? Text(feature.name, '[', i, ']') : feature.name);
      used |= std::binary_search(report.chosen.begin(), report.chosen.end(), feature.first + i);
    }
    if (used)
    {
      json["chosen_features"].push_back(feature.name);
    }
  }
  json["chosen_components"] = report.chosen;
  json["relevance"] = report.relevance;
  json["centres"] = report.centres;
  json["progression"] = json["grid_search"] = json["cluster_counts"] = nlohmann::ordered_json::array();
  for (const SelectionStep & step : report.progression)
  {
    json["progression"].push_back({ { "feature", report.features[step.feature].name },
                                    { "index", step.score.mean },
                                    { "deviation", step.score.deviation } });
  }
  for (const GridTrial & trial : report.grid)
  {
    json["grid_search"].push_back({ { "parameters", ParametersOf(trial.settings) },
                                    { "index", trial.score.mean },
                                    { "deviation", trial.score.deviation } });
  }
  for (const CountTrial & trial : report.counts)
  {
    json["cluster_counts"].push_back({ { "clusters", trial.clusters },
                                       { "index", trial.index },
                                       { "overlap", trial.overlap },
                                       { "cohesion", trial.cohesion } });
  }
  return json.dump(2) + '\n';
}
} // namespace stackseg
