// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Predictor.h"

#include "CascadePredictor.h"
#include "ClusterPredictor.h"
#include "stackseg/Cascade.h"
#include "stackseg/Document.h"

namespace stackseg
{
void
AddPredictionOptions(OptionTable & table, PredictionSettings & settings)
{
  table.Add("resample", settings.resample, "Scale an image whose voxel size is over 20 % off a CHM model's");
  table.Add("ignore-spacing", settings.ignoreSpacing, "Run the model as it is, whatever the voxel size")
    .Excludes("resample");
  table.Add("invert", settings.invert, "Read bright as dark, for contrast that is the reverse of a CHM model's images");
}

void
AddMapTypeOption(OptionTable & table, PredictionSettings & settings)
{
  table.AddChoice<ScalarType>(
    "type",
    settings.mapType,
    { { "uint8", ScalarType::UInt8 }, { "uint16", ScalarType::UInt16 }, { "float32", ScalarType::Float32 } },
    "Pixel type of probabilities and other maps; whole numbers span their type, as 0 to 255");
}

Index
PredictionInput::WorkingBytes() const
{
  Index bytes = 0;
  for (const auto & reader : { image, features, mask })
  {
    bytes += reader ? reader->WorkingBytes() : 0;
  }
  return bytes;
}

std::shared_ptr<Predictor>
Predictor::Decode(std::string_view bytes, const std::string & name)
{
  if (bytes.rfind("StackSeg pflicm ", 0) == 0)
  {
    return std::make_shared<ClusterPredictor>(ClusterModel::Decode(bytes, name));
  }
  return MakeCascadePredictor(std::make_shared<Cascade>(Cascade::Decode(bytes, name)),
                              static_cast<Index>(bytes.size()));
}

std::shared_ptr<Predictor>
Predictor::Load(const std::filesystem::path & path)
{
  return Decode(ReadDocumentBytes(path), path.string());
}

std::shared_ptr<Predictor>
Predictor::Of(std::shared_ptr<const Cascade> cascade)
{
  return MakeCascadePredictor(std::move(cascade), 0);
}

std::vector<std::string>
Predictor::OutputsOf(const std::string & kind)
{
  static const std::map<std::string, std::vector<std::string>> outputs{
    { "chm", { "probability", "labels", "uncertainty" } },
    { "pflicm", { "labels", "membership", "typicality", "product", "superpixels" } }
  };
  return outputs.at(kind);
}

void
Predictor::RequireOutput(const std::string & name) const
{
  const std::vector<std::string> names = OutputsOf(Kind());
  if (std::find(names.begin(), names.end(), name) == names.end())
  {
    std::string list;
    for (const std::string & each : names)
    {
      list += (list.empty() ? "" : ", ") + each;
    }
    throw UsageError("this model gives ", list, ", but no ", name, ".");
  }
}
} // namespace stackseg
