#include "Commands.h"
#include "stackseg/Convert.h"
#include "stackseg/Quantities.h"

#include <nlohmann/json.hpp>

namespace stackseg::cli
{
namespace
{
struct ConvertOptions
{
  /** The inputs, then the output. */
  std::vector<std::filesystem::path> paths;
  InputOptions                       input;
  std::string                        region;
  bool                               asLabels = false;
  bool                               compress = false;
};

/** A segment for each value that occurs. */
std::vector<Segment>
FindSegments(ImageReader & labels)
{
  RequireCovers(labels.Shape(), labels.Shape());
  LabelCensus census({});
  census.Add(labels);
  labels.Release();
  if (census.Counts().size() > MaxClasses)
  {
    throw Error(labels.Shape().name, " has over ", MaxClasses, " values, too many for segments. Use a plain .nrrd.");
  }
  std::vector<Segment> segments;
  for (const auto & entry : census.Counts())
  {
    segments.push_back({ entry.first, "", {} });
  }
  return segments;
}

void
Convert(ConvertOptions options, const CommonOptions & common)
{
  const std::filesystem::path output = options.paths.back();
  options.paths.pop_back();
  RequireDistinct(options.paths, { output });
  const bool joining = options.paths.size() > 1;
  if (joining && IsFolderOutput(output))
  {
    throw UsageError("parts are joined into one file, but ", output.string(), " is a folder.");
  }
  options.input.image = options.paths[0];
  options.input.read.content = options.asLabels || IsSegmentationName(output) ? Content::Labels : Content::Image;
  const InputSet inputs(options.input);
  OutputSet      outputs(output, inputs, { common.overwrite, options.compress });

  Index bytes = 0;
  {
    ProgressBar bar(common, "Converting");
    const auto  count = static_cast<double>(inputs.Count());
    for (std::size_t i = 0; i < inputs.Count(); ++i)
    {
      const auto reader = joining ? JoinParts(options.paths, options.input.read) : inputs.OpenImage(i);
      const Box  region = ParseRegion(options.region, reader->Shape().size);
      ImageInfo  info = reader->Info().Cut(region);
      common.EngineMemory(reader->WorkingBytes(), CopyingBytes(info));
      if (IsSegmentationName(output) && info.segments.empty())
      {
        info.segments = FindSegments(*reader);
      }
      if (i == 0 && info.format.find("palette") != std::string::npos && options.input.read.content == Content::Image)
      {
        Log(common, info.shape.name + " has a palette, whose colours are written. For its indices, add --as-labels.");
      }
      ImageWriter & writer = outputs.Begin(i, info);
      common.EngineMemory(reader->WorkingBytes() + writer.WorkingBytes(), CopyingBytes(info));
      CopyImage(*reader, region, writer, PartOf(bar.Callback(), i / count, (i + 1) / count));
      bytes += info.Bytes();
    }
  }
  outputs.Commit();
  if (common.json)
  {
    PrintResult(common, { { "output", output.string() }, { "images", inputs.Count() }, { "bytes", bytes } });
  }
}
} // namespace

void
AddConvertCommand(CLI::App & app)
{
  const auto options = std::make_shared<ConvertOptions>();
  CLI::App & command = AddCommand(app,
                                  "convert",
                                  "Copy an image into another format, or join the parts that --region made",
                                  [options](const CommonOptions & common) { Convert(*options, common); });
  command.add_option("PATHS", options->paths, "The input file or folder, or several parts; then the output")
    ->required()
    ->expected(2, -1)
    ->type_name("")
    ->option_text("IN... OUT");
  AddRegionOption(command, options->region);
  AddSpacingOption(command, options->input.read.voxelSize);
  AddFolderOption(command, options->input.folder);
  AddCompressOption(command, options->compress);
  command.add_flag("--as-labels", options->asLabels, "Keep a palette's indices, and merge a segmentation's layers");
}
} // namespace stackseg::cli
