// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ClusterModel.h"

#include "stackseg/Document.h"
#include "stackseg/Error.h"
#include "stackseg/Labels.h"
#include "stackseg/Memory.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace stackseg
{
namespace
{
using Json = nlohmann::ordered_json;

constexpr const char * Kind = "pflicm";
constexpr int          Version = 2;

void
Expect(bool condition, const char * what)
{
  if (!condition)
  {
    throw Error(what, " is out of range");
  }
}

int
IntegerIn(const Json & json, const char * key, int least, int most)
{
  const double value = json.at(key);
  Expect(value >= least && value <= most, key);
  return static_cast<int>(value);
}

void
ReadGrids(const Json & json, ClusterModel & model)
{
  model.grid = { IntegerIn(json, "dimensions", 2, 3), json.at("step") };
  model.superpixels = { model.grid.dimensions, json.at("grain"), json.at("side") };
  for (int axis = 0; axis < 3; ++axis)
  {
    const Index most = axis < model.grid.dimensions ? 20 : 1;
    const auto  allowed = [most](Index count) { return count >= 1 && count <= most; };
    Expect(model.grid.step[axis] >= 1 && model.grid.step[axis] <= 1e6, "step");
    Expect(allowed(model.superpixels.grain[axis]) && allowed(model.superpixels.side[axis]), "the superpixel size");
  }
}

template <typename TEnum>
TEnum
ChoiceIn(const Json & json, const char * key, const std::vector<std::string> & names)
{
  const auto name = std::find(names.begin(), names.end(), json.at(key).get<std::string>());
  Expect(name != names.end(), key);
  return static_cast<TEnum>(name - names.begin());
}

/** What format 2 added. */
void
ReadPhasesAndBorders(const Json & json, ClusterModel & model)
{
  model.refinesBorders = json.at("refines_borders");
  model.padding = ChoiceIn<PaddingRule>(json, "padding", PaddingRuleNames());
  if (json.contains("phases"))
  {
    const Json & phases = json.at("phases");
    const auto   number = [&](const char * key) {
      const double value = phases.at(key);
      Expect(value >= 0 && value <= 1e30, key);
      return static_cast<float>(value);
    };
    model.phases = { phases.at("corrects_shading"), number("neighbour_cost"), number("edge_gradient") };
    const auto channels = static_cast<int>(model.intensity.size());
    Expect(model.features.size() == 1 && model.Components() == channels && model.projection.Outputs() == channels &&
             model.superpixels.Cell() == Vec3{ 1, 1, 1 },
           "the count of features");
    const std::vector<float> & gains = model.projection.matrix;
    Expect(std::all_of(gains.begin(), gains.end(), [](float gain) { return gain >= 0 && gain <= 1; }), "a gain");
  }
}

CMeansSettings
ReadSettings(const Json & json)
{
  const CMeansSettings settings{ ChoiceIn<ClusterMethod>(json, "method", ClusterMethodNames()),
                                 json.at("a"),
                                 json.at("b"),
                                 json.at("m"),
                                 json.at("q") };
  settings.Validate();
  return settings;
}

ClusterModel
Interpret(const Document & document)
{
  const Json   json = Json::parse(document.json);
  ClusterModel model;
  ReadGrids(json, model);
  for (const Json & feature : json.at("features"))
  {
    model.features.push_back({ feature.at("name"), feature.at("scale") });
  }
  model.pixelType = json.at("pixel_type");
  model.pixelSize = json.at("pixel_size_nm");
  model.givenFeatures = IntegerIn(json, "given_features", 0, MaxComponents);
  model.window = IntegerIn(json, "window", 0, MaxWindow);
  model.sweeps = IntegerIn(json, "sweeps", 0, MaxSweeps);
  model.channels = IntegerIn(json, "clusters", 1, MaxClusters);
  model.clusters.settings = ReadSettings(json);

  auto       next = document.numbers.begin();
  const auto take = [&](Index count) {
    Expect(count <= document.numbers.end() - next, "the count of numbers");
    next += count;
    return std::vector<float>(next - count, next);
  };
  model.intensity.resize(IntegerIn(json, "image_channels", 0, MaxComponents));
  Expect(model.features.size() * model.intensity.size() <= MaxComponents &&
           model.features.empty() == model.intensity.empty(),
         "the count of features");
  for (IntensityStatistics::Channel & channel : model.intensity)
  {
    const std::vector<float> pair = take(2);
    channel = { pair[0], pair[1] };
  }
  const int inputs = model.Components();
  Expect(inputs >= 1 && inputs <= MaxComponents, "the count of features");
  const int axes = IntegerIn(json, "axes", 1, inputs);
  const int filled = IntegerIn(json, "filled_clusters", 1, model.channels);
  model.projection = { take(inputs), take(axes * inputs) };
  model.positionWeight = take(1)[0];
  model.clusters.centres = take(filled * axes);
  model.clusters.gamma = take(filled);
  Expect(next == document.numbers.end(), "the count of numbers");
  const auto & [settings, centres, gamma] = model.clusters;
  Expect(std::all_of(centres.begin(), centres.end(), [](float value) { return std::abs(value) <= 1e13F; }), "a centre");
  Expect(model.positionWeight > 0 && *std::min_element(gamma.begin(), gamma.end()) > 1e-9F, "a weight");
  if (document.version >= 2)
  {
    ReadPhasesAndBorders(json, model);
  }
  return model;
}
} // namespace

const std::vector<std::string> &
PaddingRuleNames()
{
  static const std::vector<std::string> names{ "auto", "constant", "none" };
  return names;
}

std::ostream &
operator<<(std::ostream & stream, PaddingRule rule)
{
  return stream << PaddingRuleNames()[static_cast<int>(rule)];
}

void
ClusterInput::Validate() const
{
  if (!image && !features)
  {
    throw UsageError("clustering needs an image or a feature image.");
  }
  if (Box::OfSize(Shape().size).Empty())
  {
    throw Error(Shape().name, " has no pixels.");
  }
  if (image && features && features->Shape().size != Shape().size)
  {
    throw Error(features->Shape().name,
                Text(" is ", Describe(features->Shape().size), " but ", Shape().name, " is ", Describe(Shape().size)),
                ". Features must cover the image, with one channel each.");
  }
  if (mask)
  {
    RequireCovers(mask->Shape(), Shape());
  }
}

void
ClusterResources::Require(Index bytes) const
{
  if (memory < bytes)
  {
    throw Error("this clustering needs more memory than it was given. Set ",
                Option("memory"),
                " to ",
                DescribeBytes(heldMemory + bytes),
                " or more.");
  }
}

void
ClusterModel::RequireChannelsOf(const ClusterInput & input) const
{
  input.Validate();
  const int imageChannels = input.image && !features.empty() ? input.image->Shape().channels : 0;
  const int featureChannels = input.features ? input.features->Shape().channels : 0;
  if (imageChannels != static_cast<int>(intensity.size()) || featureChannels != givenFeatures)
  {
    throw Error(
      input.Shape().name,
      Text(" comes with ", imageChannels, " image and ", featureChannels, " feature channels, but the fit is for "),
      Text(intensity.size(), " and ", givenFeatures, ". Images that share a fit must have the same channels."));
  }
}

Triple
ClusterModel::VoxelSize() const
{
  const double unit = pixelSize / grid.step[0];
  return { pixelSize, unit * grid.step[1], grid.dimensions == 3 ? unit * grid.step[2] : 0 };
}

void
ClusterModel::RequireSuits(const ClusterInput & input) const
{
  RequireChannelsOf(input);
  const ImageShape & shape = input.Shape();
  if (intensity.empty() || pixelType == NameOf(shape.type))
  {
    return;
  }
  const IntensityStatistics own = MeasureIntensity(*input.image, input.mask.get(), 0, shape.size[2]);
  for (std::size_t i = 0; i < intensity.size(); ++i)
  {
    const float spread = own.channels[i].spread;
    if (std::abs(own.channels[i].mean - intensity[i].mean) > 16 * intensity[i].spread ||
        spread > 16 * intensity[i].spread || 16 * spread < intensity[i].spread)
    {
      throw Error(
        shape.name,
        Text(" is ", NameOf(shape.type), " with values around ", own.channels[i].mean, ", but the fit is for "),
        Text(pixelType, " around ", intensity[i].mean, ". Rescale it to that range, or make a fit of its own."));
    }
  }
}

std::string
ClusterModel::Summary() const
{
  const CMeansSettings & settings = clusters.settings;
  std::string            names;
  for (const FeatureSpec & feature : features)
  {
    names += Text(names.empty() ? "" : ",", Describe(feature));
  }
  return Json{
    { "kind", Kind },
    { "look_for", phases ? "phases" : "textures" },
    { "method", Text(settings.method) },
    { "clusters", channels },
    { "filled_clusters", clusters.Count() },
    { "dimensions", grid.dimensions },
    { "image_channels", intensity.size() },
    { "features", names },
    { "given_features", givenFeatures },
    { "superpixel_size", Describe(superpixels.Cell()) },
    { "window", window },
    { "padding", Text(padding) },
    { "a", settings.a },
    { "b", settings.b },
    { "m", settings.m },
    { "q", settings.q }
  }.dump();
}

std::string
ClusterModel::Encode() const
{
  const CMeansSettings & settings = clusters.settings;
  Json                   json = { { "method", Text(settings.method) },
                                  { "a", settings.a },
                                  { "b", settings.b },
                                  { "m", settings.m },
                                  { "q", settings.q },
                                  { "clusters", channels },
                                  { "filled_clusters", clusters.Count() },
                                  { "window", window },
                                  { "sweeps", sweeps },
                                  { "dimensions", grid.dimensions },
                                  { "step", grid.step },
                                  { "grain", superpixels.grain },
                                  { "side", superpixels.side },
                                  { "pixel_type", pixelType },
                                  { "pixel_size_nm", pixelSize },
                                  { "image_channels", intensity.size() },
                                  { "given_features", givenFeatures },
                                  { "axes", projection.Outputs() },
                                  { "refines_borders", refinesBorders },
                                  { "padding", Text(padding) },
                                  { "features", Json::array() } };
  if (phases)
  {
    json["phases"] = { { "corrects_shading", phases->correctsShading },
                       { "neighbour_cost", phases->neighbourCost },
                       { "edge_gradient", phases->edgeGradient } };
  }
  for (const FeatureSpec & feature : features)
  {
    json["features"].push_back({ { "name", feature.name }, { "scale", feature.scale } });
  }
  std::vector<float> numbers;
  for (const IntensityStatistics::Channel & channel : intensity)
  {
    numbers.insert(numbers.end(), { channel.mean, channel.spread });
  }
  for (const std::vector<float> & part :
       { projection.offset, projection.matrix, { positionWeight }, clusters.centres, clusters.gamma })
  {
    numbers.insert(numbers.end(), part.begin(), part.end());
  }
  return EncodeDocument({ Kind, Version, json.dump(), numbers });
}

ClusterModel
ClusterModel::Decode(std::string_view bytes, const std::string & name)
{
  ClusterModel model;
  DecodeDocument(bytes, name, Kind, Version, [&](const Document & document) { model = Interpret(document); });
  return model;
}

ClusterModel
ClusterModel::Load(const std::filesystem::path & path)
{
  return Decode(ReadDocumentBytes(path), path.string());
}
} // namespace stackseg
