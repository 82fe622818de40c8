#include "Commands.h"
#include "stackseg/CascadeSummary.h"
#include "stackseg/ClusterModel.h"
#include "stackseg/LDNNModel.h"
#include "stackseg/Document.h"

#include <nlohmann/json.hpp>

namespace stackseg::cli
{
namespace
{
using Json = nlohmann::ordered_json;
using Path = std::filesystem::path;

/** A saved model, by the kind that its first line states. */
Json
DescribeDocument(const CommonOptions & common, const Path & path, const std::string & kind)
{
  if (kind == "chm")
  {
    Json        summary = Json::parse(Summary(Cascade::Decode(ReadDocumentBytes(path), path.string())));
    const Index least = summary["least_memory_bytes"].get<Index>() + (common.memory - common.EngineMemory(0));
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
    return Json::parse(ClusterModel::Load(path).Summary());
  }
  throw Error(path.string(), " is a StackSeg file of the kind \"", kind, "\", which this version can't describe.");
}

Json
DescribeImage(const CommonOptions & common, const ImageInfo & info)
{
  const ImageShape & shape = info.shape;
  Json               result = { { "format", info.format } };
  result["size"] = common.json ? Json(shape.size) : Json(Describe(shape.size));
  result["channels"] = shape.channels;
  result["type"] = NameOf(shape.type);
  if (common.json)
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
  result["bytes"] = common.json ? Json(info.Bytes()) : Json(DescribeBytes(info.Bytes()));
  if (common.json || info.geometry.origin != Triple{} || info.geometry.direction != Geometry().direction)
  {
    for (const double position : info.geometry.origin)
    {
      result["origin_mm"].push_back(position * (info.geometry.unit / NanometresPerMillimetre));
    }
    result["direction"] = info.geometry.direction;
  }
  if (!info.channelValues.empty())
  {
    result["channel_values"] = info.channelValues;
  }
  for (const Segment & segment : info.segments)
  {
    result["segments"].push_back({ { "value", segment.value }, { "name", segment.name } });
    if (segment.colour && common.json)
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
DescribeImages(const CommonOptions & common, const InputSet & images)
{
  if (!images.Separate())
  {
    return DescribeImage(common, images.OpenImage(0)->Info());
  }
  Json result;
  for (std::size_t i = 0; i < images.Count(); ++i)
  {
    result[images.Files()[i].filename().string()] = DescribeImage(common, images.OpenImage(i)->Info());
  }
  return result;
}
} // namespace

void
AddInfoCommand(CLI::App & app)
{
  const auto input = std::make_shared<InputOptions>();
  CLI::App & command = AddCommand(app, "info", "Describe an image, a folder or a model", [input](const auto & common) {
    const std::string kind = std::filesystem::is_regular_file(input->image) ? DocumentKind(input->image) : "";
    PrintResult(common,
                kind.empty() ? DescribeImages(common, InputSet(*input)) : DescribeDocument(common, input->image, kind));
  });
  command.add_option("FILE", input->image, "Image, folder or model")->required()->type_name("");
  AddFolderOption(command, input->folder);
}
} // namespace stackseg::cli
