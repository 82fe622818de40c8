// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "JobContext.h"
#include "stackseg/Convert.h"
#include "stackseg/Quantities.h"

namespace stackseg
{
namespace
{
using Path = std::filesystem::path;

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

class ConvertJob : public Job
{
public:
  ConvertJob()
  {
    OptionTable & table = Options();
    table
      .AddPath("paths",
               OptionType::Text,
               m_Paths,
               Message("The input file or folder, or the parts that ", Option("region"), " made; then the output"))
      .Positional()
      .Required();
    AddRegionOption(table, m_Region);
    AddSpacingOption(table, m_Input.read.voxelSize);
    AddFolderOption(table, m_Input.folder);
    table.Add("as-labels", m_AsLabels, "Keep a palette's indices, and merge a segmentation's layers");
    AddCompressOption();
  }

private:
  void
  Work(JobContext & context) override
  {
    if (m_Paths.size() < 2)
    {
      throw UsageError("name the input, and then the output.");
    }
    const Path              target = m_Paths.back();
    const std::vector<Path> sources(m_Paths.begin(), m_Paths.end() - 1);
    context.storage.Protect(sources, { target });
    const bool joining = sources.size() > 1;
    if (joining && IsFolderOutput(target))
    {
      throw UsageError("parts are joined into one file, but ", target.string(), " is a folder.");
    }
    m_Input.image = sources[0];
    m_Input.read.content = m_AsLabels || IsSegmentationName(target) ? Content::Labels : Content::Image;
    InputImages &  inputs = context.storage.OpenImages(m_Input);
    OutputImages & output = inputs.Claim(target, context.write);

    const Progress progress = context.Stage("Converting");
    Index          bytes = 0;
    for (std::size_t i = 0; i < inputs.Count(); ++i)
    {
      const auto   reader = joining ? JoinParts(sources, m_Input.read) : inputs.Open(i);
      const Box    region = ParseRegion(m_Region, reader->Shape().size);
      ImageInfo    info = reader->Info().Cut(region);
      const Budget budget = context.budget.Holding(reader->WorkingBytes());
      budget.Left(CopyingBytes(info));
      if (IsSegmentationName(target) && info.segments.empty())
      {
        info.segments = FindSegments(*reader);
      }
      if (i == 0 && info.format.find("palette") != std::string::npos && m_Input.read.content == Content::Image)
      {
        context.notes.Inform(info.shape.name,
                             " has a palette, whose colours are written. For its indices, add ",
                             Switch("as-labels"),
                             ".");
      }
      if (info.shape.type == ScalarType::Float64 && output.StoredType(info.shape.type) == ScalarType::Float32)
      {
        context.notes.Inform(
          target.string(), " holds float32, since ImageJ opens nothing wider. To keep float64, use .ome.tif or .nrrd.");
      }
      output.Begin(i, info);
      budget.Holding(output.WorkingBytes()).Left(CopyingBytes(info));
      CopyImage(
        *reader,
        region,
        [&output](const PixelBuffer & piece) { output.Write(piece); },
        StepOf(progress, i, inputs.Count()));
      bytes += info.Bytes();
    }
    context.result = { { "output", target.string() }, { "images", inputs.Count() }, { "bytes", bytes } };
  }

  /** The inputs, then the output. */
  std::vector<Path> m_Paths;
  InputOptions      m_Input;
  std::string       m_Region;
  bool              m_AsLabels = false;
};
} // namespace

std::unique_ptr<Job>
MakeConvertJob()
{
  return std::make_unique<ConvertJob>();
}
} // namespace stackseg
