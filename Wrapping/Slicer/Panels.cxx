// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// What each module's parameters, which its XML file describes, mean to stackseg.
#include "Panel.h"

#include "stackseg/Cascade.h"
#include "stackseg/Document.h"
#include "stackseg/Error.h"
#include "stackseg/ImageReader.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include <iomanip>

namespace stackseg::slicer
{
namespace
{
/** Slicer shows segments' names and hides their values, so a name is looked up. A label map has only values. */
void
LookUpSegment(Values & values)
{
  if (values.count("segment") == 0 || values.count("labels") == 0)
  {
    return;
  }
  const std::string &        wanted = values.at("segment");
  const std::vector<Segment> segments = ImageReader(values.at("labels")).Info().segments;
  if (segments.empty())
  {
    return;
  }
  std::vector<std::string> matches;
  std::string              names;
  for (const Segment & segment : segments)
  {
    names += Text(names.empty() ? "" : ", ", segment.name);
    if (segment.name == wanted)
    {
      matches.push_back(Text(segment.value));
    }
  }
  if (matches.size() != 1)
  {
    throw Error(Option("foreground"), " must name exactly one segment. The segmentation has: ", names, ".");
  }
  values["segment"] = matches[0];
}

std::string
NamesOfClasses(const std::string & model)
{
  const Cascade cascade = Cascade::Decode(ReadDocumentBytes(model), model);
  std::string   names;
  for (int which = 0; which < cascade.classes.Count(); ++which)
  {
    const std::string & name = cascade.styles[which].name;
    const std::int64_t  value = cascade.classes.values[which];
    names += Text(which == 0 ? "" : ", ", !name.empty() ? name : value == 0 ? "background" : Text("Class ", value));
  }
  return names;
}

Values
ReportTraining(const Values & values, const std::string & text)
{
  const auto   result = nlohmann::json::parse(text);
  const auto & score = result.at("held_back_f");
  return { { "classes", NamesOfClasses(values.at("model")) },
           { "heldBackScore",
             score.is_null() ? "too few labels to hold any back"
                             : Text(std::fixed, std::setprecision(3), score.get<double>()) } };
}

/** Nodes are always replaced, but a report is the user's own file. */
void
SpareReport(Values & values)
{
  if (values.count("report") != 0 && values.count("replaceReport") == 0 && std::filesystem::exists(values.at("report")))
  {
    throw Error(values.at("report"), " already exists. Choose another name, or tick \"Replace the report file\".");
  }
}

std::function<Values(const Values &, const std::string &)>
ReportCount(const char * key)
{
  return [key](const Values &, const std::string & result) {
    return Values{ { "count", nlohmann::json::parse(result).at(key).dump() } };
  };
}

std::vector<Panel::Parameter>
WithMeasureOutputs(std::vector<Panel::Parameter> parameters)
{
  parameters.insert(parameters.end(),
                    { { "table", "table", "Table" },
                      { "mesh", "mesh", "Surfaces" },
                      { "report", "report", "Report file" },
                      { "replaceReport", "", "Replace the report file" } });
  return parameters;
}

std::vector<Panel::Parameter>
ProbabilityToIds()
{
  return { { "probability", "probability", "Probability" },
           { "model", "model", "Model file" },
           { "labels", "labels", "Label map" } };
}
} // namespace

Panel
ObjectsPanel()
{
  return { "objects", WithMeasureOutputs(ProbabilityToIds()), {}, true, SpareReport, ReportCount("objects") };
}

Panel
CellsPanel()
{
  return { "cells", ProbabilityToIds(), {}, true, {}, ReportCount("cells") };
}

Panel
MeasurePanel()
{
  return { "measure",   WithMeasureOutputs({ { "labels", "labels", "Segmentation" }, { "image", "image", "Volume" } }),
           {},          true,
           SpareReport, ReportCount("objects") };
}

Panel
TrainPanel()
{
  return { "train",
           { { "image", "image", "Volume" },
             { "labels", "labels", "Segmentation" },
             { "model", "model", "Model file" },
             { "overwrite", "overwrite", "Replace the model file" },
             { "preset", "preset", "Effort" },
             { "unlabelled", "unlabelled", "Unlabelled value" },
             { "segment", "foreground", "Only this segment" },
             { "mask", "mask", "Mask" },
             { "dimensions", "dimensions", "Dimensions" },
             { "seed", "seed", "Seed" } },
           {},
           false,
           LookUpSegment,
           ReportTraining };
}

Panel
PredictPanel()
{
  return { "predict",
           { { "image", "image", "Volume" },
             { "model", "model", "Model file" },
             { "labels", "labels", "Segmentation" },
             { "probability", "probability", "Probability" },
             { "uncertainty", "uncertainty", "Uncertainty" },
             { "mask", "mask", "Mask" },
             { "resample", "resample", "Resample" },
             { "ignoreSpacing", "ignore-spacing", "Ignore spacing" } },
           { "feature-image", "membership", "typicality", "product", "superpixels" },
           true,
           {},
           [](const Values & values, const std::string &) {
             return Values{ { "classes", NamesOfClasses(values.at("model")) } };
           } };
}

Panel
ClusterPanel()
{
  return { "cluster",
           { { "image", "image", "Volume" },
             { "clusters", "clusters", "Clusters" },
             { "findCount", "", "Find the number" },
             { "look_for", "look-for", "Look for" },
             { "labels", "labels", "Segmentation" },
             { "membership", "membership", "Membership" },
             { "typicality", "typicality", "Typicality" },
             { "mask", "mask", "Mask" },
             { "method", "method", "Method" },
             { "features", "features", "Features" },
             { "dimensions", "dimensions", "Dimensions" },
             { "seed", "seed", "Seed" } },
           { "model", "ignore-spacing" },
           true,
           [](Values & values) {
             if (values.count("labels") + values.count("membership") + values.count("typicality") == 0)
             {
               throw Error(
                 "choose an output: ", Option("labels"), ", ", Option("membership"), " or ", Option("typicality"), ".");
             }
             if (values.count("findCount") != 0)
             {
               values["clusters"] = "auto";
             }
           },
           [](const Values &, const std::string & result) {
             const auto  json = nlohmann::json::parse(result);
             std::string shares;
             for (const double share : json.at("shares"))
             {
               shares += Text(shares.empty() ? "" : ", ", std::round(1000 * share) / 10, " %");
             }
             return Values{ { "clustersFound", json.at("clusters").dump() },
                            { "verdict", json.at("verdict").get<std::string>() },
                            { "shares", shares } };
           } };
}
} // namespace stackseg::slicer
