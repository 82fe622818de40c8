// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/CascadeSummary.h"

#include "stackseg/CascadeTraining.h"

#include <nlohmann/json.hpp>

#include <set>

namespace stackseg
{
namespace
{
using Json = nlohmann::ordered_json;

void
DescribeGreedy(const Cascade & cascade, Json & result)
{
  int                   stages = -1;
  int                   levels = 0;
  std::set<std::string> features;
  for (const Classifier & classifier : cascade.classifiers)
  {
    stages += classifier.level == 0;
    levels = std::max(levels, classifier.level + 1);
    for (const Term & term : classifier.terms)
    {
      if (term.feature && term.map.source == MapId::Image)
      {
        features.insert(Describe(*term.feature));
      }
    }
  }
  const NetworkShape & last = cascade.classifiers.back().network.shape;
  result["stages"] = stages;
  result["levels"] = levels;
  result["classifiers"] = cascade.classifiers.size();
  result["network"] = { last.groups, last.groupSize };
  result["features"] = features;
}
} // namespace

std::string
Summary(const Cascade & cascade)
{
  Json result{ { "format", "CHM model" },
               { "version", cascade.FormatVersion() },
               { "dimensions", NameOf(cascade.dimensions) },
               { "channels", cascade.channels } };
  for (const double size : cascade.voxelSize)
  {
    result["voxel_size_nm"].push_back(size > 0 ? Json(size) : Json());
  }
  result["foreground"] = cascade.classes.foreground ? Json(*cascade.classes.foreground) : Json();
  result["label_values"] = cascade.classes.values;
  if (std::any_of(
        cascade.styles.begin(), cascade.styles.end(), [](const ClassStyle & style) { return !style.name.empty(); }))
  {
    for (const ClassStyle & style : cascade.styles)
    {
      result["class_names"].push_back(style.name);
    }
  }

  if (const auto & record = cascade.training)
  {
    result["preset"] = NameOf(record->preset);
    result["symmetry"] = NameOf(record->symmetry);
    result["label_kind"] = record->strokes ? "strokes" : "areas";
    result["held_back_f"] = record->heldBackScore ? Json(*record->heldBackScore) : Json();
    result["held_back_f_is_optimistic"] = record->optimistic;
  }
  if (cascade.objects && cascade.objects->hasBorders)
  {
    result["borders"] = NameOf(cascade.objects->bordersAreContacts ? Borders::Contacts : Borders::Outlines);
  }
  result["intensity"] = NameOf(cascade.normalisation.intensity);
  result["constant_areas"] = NameOf(cascade.normalisation.constantAreas);
  if (cascade.learned)
  {
    const LearnedShape & shape = cascade.learned->shape;
    result["mirroring"] = NameOf(cascade.mirroring);
    result["cell_size"] = shape.cellSize;
    result["learned_features"] = shape.widths;
    result["sections_read"] = shape.sections;
    result["levels"] = shape.Levels();
  }
  if (!cascade.classifiers.empty())
  {
    DescribeGreedy(cascade, result);
  }
  result["multiply_adds_per_pixel"] = static_cast<Index>(cascade.MultiplyAdds());
  result["halo"] = Halo(cascade);

  const ImageShape typical{ { 1024, 1024, 1024 }, cascade.channels };
  result["least_memory_bytes"] =
    Segmenter(cascade, typical).LeastMemory(Box::OfSize(typical.size), { ScalarType::UInt8, {}, {} });
  return result.dump(-1, ' ', false, Json::error_handler_t::replace);
}
} // namespace stackseg
