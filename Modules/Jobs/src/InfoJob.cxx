// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "JobContext.h"
#include "stackseg/Document.h"
#include "stackseg/LDNNModel.h"
#include "stackseg/Predictor.h"

#include <iomanip>

namespace stackseg
{
namespace
{
using Path = std::filesystem::path;

std::string
DescribeValue(const Json & value)
{
  if (!value.is_structured())
  {
    return value.is_string()         ? value.get<std::string>()
           : value.is_number_float() ? Text(value.get<double>())
                                     : value.dump();
  }
  std::string text;
  for (const auto & item : value.items())
  {
    const std::string part = DescribeValue(item.value());
    text += Text(text.empty() ? "" : ", ",
                 value.is_object() ? item.key() + " " : "",
                 item.value().is_structured() ? "(" + part + ")" : part);
  }
  return text;
}

/** A line for each key. */
std::string
Tabulate(const Json & facts)
{
  std::size_t width = 0;
  for (const auto & item : facts.items())
  {
    width = std::max(width, item.key().size());
  }
  std::string text;
  for (const auto & item : facts.items())
  {
    std::string key = item.key();
    std::replace(key.begin(), key.end(), '_', ' ');
    text += Text(std::left, std::setw(static_cast<int>(width) + 2), key, DescribeValue(item.value()), '\n');
  }
  return text;
}

/** A saved model, by the kind that its first line states. */
Json
DescribeDocument(Index programBytes, const Path & path, const std::string & kind)
{
  if (kind == "chm")
  {
    Json        summary = Json::parse(Predictor::Load(path)->Summary());
    const Index least = summary["least_memory_bytes"].get<Index>() + programBytes;
    summary["least_memory_bytes"] = least;
    summary["least_memory"] = DescribeBytes(least) + " for sections of 1024×1024";
    return summary;
  }
  if (kind == "ldnn")
  {
    const LDNNModel model = LDNNModel::Decode(ReadDocumentBytes(path), path.string());
    return { { "format", "LDNN classifier" },
             { "features", model.network.inputs },
             { "label_values", model.classes.values },
             { "network", { model.network.shape.groups, model.network.shape.groupSize } } };
  }
  if (kind == "pflicm")
  {
    return Json::parse(Predictor::Load(path)->Summary());
  }
  throw Error(path.string(), " is a StackSeg file of the kind \"", kind, "\", which this version can't describe.");
}

Json
DescribeImage(bool forScripts, const ImageInfo & info)
{
  const ImageShape & shape = info.shape;
  Json               result = { { "format", info.format } };
  result["size"] = forScripts ? Json(shape.size) : Json(Describe(shape.size));
  result["channels"] = shape.channels;
  result["type"] = NameOf(shape.type);
  if (forScripts)
  {
    for (const double size : shape.voxelSize)
    {
      result["voxel_size_nm"].push_back(size > 0 ? Json(size) : Json());
    }
  }
  else
  {
    result["voxel_size"] = DescribeVoxelSize(shape.voxelSize);
  }
  result["bytes"] = forScripts ? Json(info.Bytes()) : Json(DescribeBytes(info.Bytes()));
  if (forScripts || info.geometry.origin != Triple{} || info.geometry.direction != Geometry().direction)
  {
    for (const double position : info.geometry.origin)
    {
      result["origin_mm"].push_back(position * (info.geometry.unit / NanometresPerMillimetre));
    }
    result["direction"] = info.geometry.direction;
  }
  if (info.IsTimeSeries())
  {
    result["z_axis"] = "time";
  }
  if (info.conventions.dataBarRows > 0)
  {
    result["data_bar_rows"] = info.conventions.dataBarRows;
  }
  if (!info.channelValues.empty())
  {
    result["channel_values"] = info.channelValues;
  }
  for (const Segment & segment : info.segments)
  {
    result["segments"].push_back({ { "value", segment.value }, { "name", segment.name } });
    if (segment.colour && forScripts)
    {
      result["segments"].back()["colour"] = *segment.colour;
    }
  }
  if (info.part)
  {
    result["part"] = { { "offset", info.part->offset }, { "of", info.part->wholeSize } };
  }
  return result;
}

Json
DescribeImages(bool forScripts, const InputSet & images)
{
  if (!images.Separate())
  {
    return DescribeImage(forScripts, images.OpenImage(0)->Info());
  }
  Json result;
  for (std::size_t i = 0; i < images.Count(); ++i)
  {
    result[images.Files()[i].filename().string()] = DescribeImage(forScripts, images.OpenImage(i)->Info());
  }
  return result;
}

class InfoJob : public Job
{
public:
  InfoJob()
  {
    Options().AddPath("file", OptionType::Text, m_Input.image, "Image, folder or model").Positional().Required();
    AddFolderOption(Options(), m_Input.folder);
  }

private:
  void
  Work(JobContext & context) override
  {
    m_Input.notes = context.notes;
    const std::string kind = std::filesystem::is_regular_file(m_Input.image) ? DocumentKind(m_Input.image) : "";
    context.result = kind.empty() ? DescribeImages(context.host.showsJson, InputSet(m_Input))
                                  : DescribeDocument(context.host.programBytes, m_Input.image, kind);
    context.summary = Tabulate(context.result);
  }

  InputOptions m_Input;
};
} // namespace

std::unique_ptr<Job>
MakeInfoJob()
{
  return std::make_unique<InfoJob>();
}
} // namespace stackseg
