// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TiffDescription.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
std::vector<Index>
InOrder(Index count)
{
  std::vector<Index> pages(count);
  std::iota(pages.begin(), pages.end(), 0);
  return pages;
}

/** Most programs put a resolution for print or screen here, which says nothing of the specimen. */
double
PixelSizeFromTags(const TiffContents & contents, double resolution)
{
  constexpr double NanometresPerInch = 2.54e7;
  constexpr double FinestPrint = 1e4; // Dots per inch.
  switch (resolution > 0 ? contents.resolutionUnit : 0)
  {
    case RESUNIT_INCH: // ITK writes every spacing so, even the 1 mm that stands for none.
      return resolution > FinestPrint || (contents.writtenByItk && !IsBareOne(resolution / 25.4))
               ? NanometresPerInch / resolution
               : 0;
    case RESUNIT_CENTIMETER:
      for (const double dotsPerInch :
           { 2.54, 72., 96., 100., 120., 144., 150., 180., 200., 240., 300., 400., 600., 1200. })
      {
        if (std::abs(resolution * 2.54 / dotsPerInch - 1) < 1e-3 || resolution == std::round(dotsPerInch / 2.54))
        {
          return 0;
        }
      }
      return 1e7 / resolution;
    case 4:
      return 1e6 / resolution;
    case 5:
      return 1e3 / resolution;
    default:
      return 0;
  }
}

Triple
VoxelSizeFromTags(const TiffContents & contents)
{
  return { Tidied(PixelSizeFromTags(contents, contents.resolution[0])),
           Tidied(PixelSizeFromTags(contents, contents.resolution[1])),
           0 };
}

TiffDescription
Plain(const TiffContents & contents)
{
  return { "", 1, InOrder(contents.pageCount), contents.pageCount, VoxelSizeFromTags(contents), {}, false };
}

TiffDescription
InterpretImageJ(const TiffContents & contents)
{
  TiffDescription result = Plain(contents);
  result.dialect = "ImageJ";
  result.notes = ParseNotes(contents.description);
  const auto note = [&](const char * key) { return ValueOf(result.notes, key); };
  const auto count = [&](const char * key, Index absent) {
    const auto value = note(key).empty() ? absent : ToInteger(note(key));
    if (!value || *value < 1 || *value > MaxPages)
    {
      throw Damaged(contents.name, "its ImageJ description has ", Quoted(Text(key, "=", note(key))));
    }
    return *value;
  };

  Index       channels = count("channels", 1);
  Index       slices = count("slices", 1);
  const Index frames = count("frames", 1);
  const Index images = count("images", contents.pageCount);
  if (channels == contents.page.samples && slices * frames == images) // Bio-Formats counts RGB as channels.
  {
    channels = 1;
  }
  if (channels * slices * frames == 1)
  {
    slices = images;
  }
  if (contents.pageCount == 1 && images > 1 && contents.extensible)
  {
    result.pages.clear();
  }
  else if (contents.pageCount > 1 && images > contents.pageCount)
  {
    throw PagesMissing(contents, static_cast<double>(images));
  }
  // Where the counts disagree, another program has split or joined pages and kept the description.
  if (channels * slices * frames == images && (images == contents.pageCount || result.pages.empty()))
  {
    result.channels = channels;
    result.sections = SectionsOrTimePoints(contents, slices, frames);
  }
  else if (result.pages.empty() || (channels > 1 && contents.pageCount > 1))
  {
    throw Damaged(contents.name, "its ImageJ description's channels, slices and frames don't match its pages");
  }

  if (frames > 1)
  {
    result.frameSeconds = std::abs(ToReal(note("finterval")).value_or(0)) * SecondsIn(note("tunit"));
  }
  if (!note("unit").empty())
  {
    const auto unit = [&](const char * key) { return NanometresIn(note(key).empty() ? note("unit") : note(key)); };
    // For this one pair of units, ImageJ converts the resolution.
    const bool perCentimetre = contents.resolutionUnit == RESUNIT_CENTIMETER && note("unit") == "um";
    for (int axis = 0; axis < 2; ++axis)
    {
      const double resolution = contents.resolution[axis];
      const double length = perCentimetre ? 1e7 : unit(axis == 0 ? "unit" : "yunit");
      result.voxelSize[axis] = resolution > 0 ? Tidied(length / resolution) : 0;
    }
    // ImageJ leaves out a step of 1.
    const bool stepOfOne = result.sections > 1 && result.voxelSize[0] > 0 && note("stackseg_z_step").empty();
    result.voxelSize[2] =
      frames > 1 ? 0 : std::abs(ToReal(note("spacing")).value_or(stepOfOne ? 1 : 0)) * unit("zunit");
    result.imageJUnit = unit("unit");
  }
  return result;
}

/** tifffile's {"shape": [...], "axes": "ZCYX"}. */
TiffDescription
InterpretShaped(const TiffContents & contents)
{
  TiffDescription result = Plain(contents);
  const auto      json = nlohmann::json::parse(contents.description, nullptr, false);
  if (!json.is_object() || !json.contains("shape") || !json["shape"].is_array())
  {
    return result;
  }
  const auto & shape = json["shape"];
  std::string  axes = json.contains("axes") && json["axes"].is_string() ? Lowered(json["axes"].get<std::string>()) : "";
  axes = axes.size() == shape.size() ? axes : std::string(shape.size(), '?');

  // Unless it is told otherwise, tifffile stores three or four sections as the planes of one colour page.
  if (contents.pageCount == 1 && contents.page.planar && shape.size() == 3 && shape[0] == contents.page.samples &&
      (axes[0] == 'z' || axes[0] == 't' || (axes[0] == '?' && contents.page.photometric == PHOTOMETRIC_RGB)))
  {
    result.samplesAreSections = true;
    result.sections = contents.page.samples;
  }
  if (axes.find('t') != std::string::npos && axes.find('z') == std::string::npos)
  {
    result.frameSeconds = 0;
  }
  if (result.samplesAreSections)
  {
    return result;
  }

  // The pages' axes are those that are left once the last ones have made up a page.
  const TiffPage &                    page = contents.page;
  std::vector<std::pair<char, Index>> pageAxes; // Fastest first.
  std::vector<double>                 lengths(shape.size());
  double                              inPage = 1;
  double                              planes = 1;
  bool                                channelsInPlane = false;
  for (std::size_t i = shape.size(); i-- > 0;)
  {
    const double length = lengths[i] = shape[i].is_number_unsigned() ? shape[i].get<double>() : 0;
    if (inPage < static_cast<double>(page.width * page.height * page.samples))
    {
      channelsInPlane = channelsInPlane || (axes[i] == 'c' && length > 1 && length != page.samples);
      inPage *= length;
      continue;
    }
    planes *= length;
    if (planes <= MaxPages && planes > 0 && length > 1)
    {
      pageAxes.emplace_back(axes[i], static_cast<Index>(length));
    }
  }
  const bool single = json.contains("truncated") && contents.pageCount == 1 && contents.extensible;
  if (pageAxes.size() == 1 && pageAxes[0].first == 'c' && contents.pageCount % pageAxes[0].second == 0 && !single)
  {
    planes =
      static_cast<double>(contents.pageCount); // Sections that were written one by one describe themselves alone.
  }
  if (inPage != static_cast<double>(page.width * page.height * page.samples) || planes < 1 || planes > MaxPages ||
      (planes != static_cast<double>(contents.pageCount) && !single))
  {
    return result;
  }

  const auto channel = std::find_if(pageAxes.begin(), pageAxes.end(), [](auto axis) { return axis.first == 'c'; });
  result.channels = channel == pageAxes.end() ? 1 : channel->second;
  result.sections = static_cast<Index>(planes) / result.channels;
  const bool channelsLast = pageAxes.size() == 2 && pageAxes[1].first == 'c';
  if (channelsInPlane || pageAxes.size() > (result.channels > 1 ? 2 : 1) || (single && channelsLast))
  {
    throw Error(contents.name,
                Text(" has the shape ", Joined(lengths, "×"), ", and its axes can't be told apart as z and channels."),
                " Save one time point with tifffile's imagej=True and axes ZCYX.");
  }
  for (Index i = 0; channelsLast && i < contents.pageCount; ++i)
  {
    result.pages[i] = i % result.channels * result.sections + i / result.channels;
  }
  if (single)
  {
    result.pages.clear();
  }
  return result;
}
} // namespace

Index
SectionsOrTimePoints(const TiffContents & contents, Index sections, Index timePoints)
{
  if (sections > 1 && timePoints > 1)
  {
    throw Error(contents.name,
                Text(" has ", timePoints, " time points of ", sections, " sections each, but an image is one volume."),
                " Save each time point as a file, as with Fiji's Image > Duplicate.");
  }
  return sections * timePoints;
}

Error
PagesMissing(const TiffContents & contents, double described)
{
  return Error(contents.name,
               Text(" has ", contents.pageCount, " page(s), but its description calls for ", ExactText(described)),
               ". Either it is damaged or incomplete, or it was saved with another file's description: then save it "
               "without that.");
}

TiffDescription
InterpretDescription(const TiffContents & contents)
{
  const std::string & text = contents.description;
  if (text.rfind("ImageJ=", 0) == 0 || text.rfind("SCIFIO=", 0) == 0)
  {
    return InterpretImageJ(contents);
  }
  if (text.rfind('{', 0) == 0)
  {
    return InterpretShaped(contents);
  }
  auto ome = InterpretOme(contents);
  return ome ? std::move(*ome) : Plain(contents);
}

std::string
ImageJDescription(const ImageInfo & info, int samples, double unit, bool perCentimetre)
{
  const ImageShape & shape = info.shape;
  const Index        channels = shape.channels / samples;
  std::string        text = Text("ImageJ=1.11a\nimages=", channels * shape.size[2], "\n");
  text += channels > 1 ? Text("channels=", channels, "\nhyperstack=true\nmode=grayscale\n") : "";
  text += shape.size[2] > 1 ? Text(info.IsTimeSeries() ? "frames=" : "slices=", shape.size[2], "\n") : "";
  if (info.IsTimeSeries() && info.conventions.frameSeconds > 0)
  {
    text += Text("finterval=", ExactText(info.conventions.frameSeconds.value_or(0)), "\n");
  }
  if (shape.voxelSize != Triple{})
  {
    text += Text("unit=", unit == 1e3 && !perCentimetre ? "micron" : NameOfUnit(unit), "\n");
    text += shape.voxelSize[2] > 0 ? Text("spacing=", ExactText(shape.voxelSize[2] / unit), "\n")
                                   : "stackseg_z_step=unknown\n";
  }
  return text + NotesText(NotesOf(info, true));
}
} // namespace stackseg
