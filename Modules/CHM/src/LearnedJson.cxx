// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LearnedJson.h"

#include "LayerGraph.h"

#include <cfloat>
#include <cmath>

namespace stackseg
{
namespace
{
constexpr double LargestNumber = 1e12; // Sums of such weights stay finite.

int
ReadInt(const Json & json, int low, int high)
{
  return static_cast<int>(ReadInteger(json, low, high));
}

LearnedShape
ReadShape(const Json & json, const Cascade & model)
{
  LearnedShape shape;
  shape.channels = model.channels;
  shape.outputs = OutputsFor(model.classes.Count());
  shape.cellSize = ReadInt(json.at("cell_size"), 2, 8);
  shape.depth = ReadInt(json.at("depth"), 1, LearnedShape::MaxDepth);
  for (const Json & width : json.at("widths"))
  {
    shape.widths.push_back(ReadInt(width, 16, LearnedShape::MaxWidth));
  }
  const int reach = model.dimensions == Dimensions::Two ? 0 : LearnedShape::MaxSectionDistance;
  shape.sections.clear();
  for (const Json & section : json.at("sections"))
  {
    shape.sections.push_back(ReadInt(section, -reach, reach));
  }
  if (8 % shape.cellSize != 0 || shape.widths.empty() || shape.Levels() > MaxLevels || shape.sections.empty() ||
      shape.sections.size() > 2 * reach + 1U ||
      std::any_of(shape.widths.begin(), shape.widths.end(), [](int width) { return width % 16 != 0; }))
  {
    throw Error("its learned cascade has no valid shape");
  }
  return shape;
}
} // namespace

Json
WriteLearned(const LearnedCascade & learned, std::vector<float> & numbers)
{
  for (const LearnedLayer & layer : learned.layers)
  {
    numbers.insert(numbers.end(), layer.weights.begin(), layer.weights.end());
    for (const std::vector<float> * values : { &layer.weightUnits, &layer.biases, &layer.featureUnits })
    {
      numbers.insert(numbers.end(), values->begin(), values->end());
    }
  }
  const LearnedShape & shape = learned.shape;
  return { { "cell_size", shape.cellSize },
           { "widths", shape.widths },
           { "depth", shape.depth },
           { "sections", shape.sections } };
}

LearnedCascade
ReadLearned(const Json & json, const Cascade & model, const std::vector<float> & numbers, std::size_t & position)
{
  const auto take = [&](auto & values, std::size_t count, double low, double high) {
    const float * first = numbers.data() + position;
    if (count > numbers.size() - position ||
        std::any_of(first, first + count, [=](float value) { return value < low || value > high; }))
    {
      throw Error("weights are missing or out of range");
    }
    values.assign(first, first + count);
    position += count;
  };
  LearnedCascade learned{ ReadShape(json, model), {} };
  for (const Layer & layer : PredictionLayers(learned.shape))
  {
    LearnedLayer & read = learned.layers.emplace_back();
    constexpr int  Largest = LearnedLayer::LargestWeight;
    take(read.weights, static_cast<std::size_t>(layer.inputs) * layer.sums, -Largest, Largest);
    take(read.weightUnits, layer.sums, 0, LargestNumber);
    take(read.biases, layer.sums, -LargestNumber, LargestNumber);
    take(read.featureUnits, layer.kind == Layer::Kind::Answers ? 0 : layer.features, 1 / LargestNumber, LargestNumber);
  }
  return learned;
}

Json
WriteNormalisation(const Normalisation & rules)
{
  Json json{ { "background_class", rules.backgroundClass } };
  if (rules.format1)
  {
    json.update({ { "joint_channels", rules.format1->jointChannels },
                  { "max_noise", rules.format1->maxNoise },
                  { "least_structure", rules.format1->leastStructure },
                  { "hide_padding", rules.format1->hidePadding } });
    return json;
  }
  json.update({ { "intensity", NameOf(rules.intensity) },
                { "chosen_from_labels", rules.chosenFromLabels },
                { "constant_areas", NameOf(rules.constantAreas) },
                { "calibrations", Json::array() },
                { "familiar", Json::array() } });
  for (const auto & [level, contrast, least, most, mean, spread, noise] : rules.calibrations)
  {
    json["calibrations"].push_back({ level, contrast, least, most, mean, spread, noise });
  }
  for (const Texture & texture : rules.familiar)
  {
    json["familiar"].push_back({ texture.structure, texture.grain, texture.polarity, texture.skew });
  }
  return json;
}

Normalisation
ReadNormalisation(const Json & json, const Cascade & model, int version)
{
  Normalisation rules;
  rules.backgroundClass = ReadInt(json.at("background_class"), 0, model.classes.Count() - 1);
  if (version == 1)
  {
    rules.intensity = model.dimensions == Dimensions::Three ? IntensityMode::Stack : IntensityMode::Section;
    rules.format1 = { json.at("joint_channels").get<bool>(),
                      static_cast<float>(ReadNumber(json.at("max_noise"), 1e-6, 1e6)),
                      static_cast<float>(ReadNumber(json.at("least_structure"), 0, 1)),
                      json.at("hide_padding").get<bool>() };
    rules.constantAreas = rules.format1->hidePadding ? ConstantAreas::Hidden : ConstantAreas::Content;
    return rules;
  }
  rules.intensity = ReadName(json.at("intensity"), IntensityMode::Absolute);
  rules.chosenFromLabels = json.at("chosen_from_labels").get<bool>();
  rules.constantAreas = ReadName(json.at("constant_areas"), ConstantAreas::Content);
  for (const Json & values : json.at("calibrations"))
  {
    const auto at = [&](int i, double low = -FLT_MAX) { return ReadNumber(values.at(i), low, FLT_MAX); };
    rules.calibrations.push_back({ at(0), at(1, 0), at(2), at(3), at(4), at(5, 0), at(6, 0) });
  }
  for (const Json & values : json.at("familiar"))
  {
    const auto at = [&](int i) { return static_cast<float>(ReadNumber(values.at(i), -1, FLT_MAX)); };
    rules.familiar.push_back({ at(0), at(1), at(2), at(3) });
  }
  const std::size_t calibrated = rules.intensity == IntensityMode::Absolute ? model.channels : 0;
  if (rules.calibrations.size() != calibrated || (!rules.familiar.empty() && rules.familiar.size() != 3))
  {
    throw Error("its normalisation is incomplete");
  }
  return rules;
}
} // namespace stackseg
