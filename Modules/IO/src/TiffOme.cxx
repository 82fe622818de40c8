// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Follows the OME-TIFF specification, https://ome-model.readthedocs.io/en/stable/ome-tiff/specification.html.
#include "Array.h"
#include "TiffDescription.h"

#include <expat.h>

#include <set>

namespace stackseg
{
namespace
{
/** The little that matters here of an OME-XML document. */
struct OmeDocument
{
  bool isOme = false;
  bool binaryOnly = false;

  /** Where a file without a description of its own says that it is. */
  std::string metadataFile;

  /** The attributes of each image's Pixels, and the rest of the first image only. */
  std::vector<Notes>    pixels;
  std::vector<Notes>    tiffData;
  std::set<std::string> fileNames;
  std::string           description;
  bool                  inDescription = false;
};

void
StartElement(void * context, const char * qualifiedName, const char ** pairs)
{
  auto &                 document = *static_cast<OmeDocument *>(context);
  const std::string_view qualified = qualifiedName;
  const std::string_view name = qualified.substr(qualified.rfind(':') + 1);
  const auto             attributes = [pairs] {
    Notes all;
    for (const char ** pair = pairs; *pair != nullptr; pair += 2)
    {
      all[pair[0]] = pair[1];
    }
    return all;
  };
  document.isOme = document.isOme || name == "OME";
  document.binaryOnly = document.binaryOnly || name == "BinaryOnly";
  document.metadataFile = name == "BinaryOnly" ? ValueOf(attributes(), "MetadataFile") : document.metadataFile;
  document.inDescription = name == "Description" && document.pixels.empty();
  if (name == "Pixels")
  {
    document.pixels.push_back(attributes());
  }
  else if (name == "TiffData" && document.pixels.size() == 1)
  {
    document.tiffData.push_back(attributes());
  }
  else if (name == "UUID" && document.pixels.size() == 1)
  {
    document.fileNames.insert(ValueOf(attributes(), "FileName"));
    if (!document.tiffData.empty())
    {
      document.tiffData.back()["FileName"] = ValueOf(attributes(), "FileName");
    }
  }
}

OmeDocument
Parse(const TiffContents & contents)
{
  OmeDocument                                                   document;
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
  XML_SetUserData(parser.get(), &document);
  XML_SetElementHandler(parser.get(), StartElement, [](void * context, const char *) {
    static_cast<OmeDocument *>(context)->inDescription = false;
  });
  XML_SetCharacterDataHandler(parser.get(), [](void * context, const char * text, int length) {
    auto & self = *static_cast<OmeDocument *>(context);
    self.description.append(text, self.inDescription ? length : 0);
  });
  const std::string & text = contents.description;
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), 1) != XML_STATUS_OK &&
      (document.isOme || text.find("<OME ") != std::string::npos))
  {
    throw Damaged(contents.name, "in its OME-XML, ", XML_ErrorString(XML_GetErrorCode(parser.get())));
  }
  return document;
}

Index
Attribute(const TiffContents & contents, const Notes & element, const std::string & name, Index absent, Index least)
{
  const auto value = element.count(name) == 0 ? absent : ToInteger(ValueOf(element, name));
  if (!value || *value < least || *value > MaxAxisLength)
  {
    throw Damaged(contents.name, "its OME-XML has ", name, "=", Quoted(ValueOf(element, name)));
  }
  return *value;
}

struct PlaneLocation
{
  Index page = -1;

  /** Empty for the describing file itself. */
  std::string file;
};

/** In the order of TiffDescription::pages. */
std::vector<PlaneLocation>
LocatePlanes(const TiffContents & contents, const OmeDocument & document, const std::map<char, Index> & sizes)
{
  const std::string order = ValueOf(document.pixels[0], "DimensionOrder");
  if (order.size() != 5 || !std::is_permutation(order.begin() + 2, order.end(), "ZCT"))
  {
    throw Damaged(contents.name, "its OME-XML has DimensionOrder=", Quoted(order));
  }
  std::map<char, Index> strides;
  Index                 planes = 1;
  for (const char axis : order.substr(2))
  {
    strides[axis] = planes;
    planes *= sizes.at(axis);
  }
  std::vector<PlaneLocation> pages(planes);
  Index                      assigned = 0;
  for (const Notes & data : document.tiffData.empty() ? std::vector<Notes>(1) : document.tiffData)
  {
    Index first = 0;
    for (const auto & [axis, stride] : strides)
    {
      first += Attribute(contents, data, Text("First", axis), 0, 0) * stride;
    }
    const Index page = Attribute(contents, data, "IFD", 0, 0);
    const Index count = Attribute(contents, data, "PlaneCount", data.count("IFD") != 0 ? 1 : contents.pageCount, 0);
    for (Index i = 0; i < count && first + i < planes && page + i < contents.pageCount && assigned++ < 2 * planes; ++i)
    {
      const auto along = [&](char axis) { return (first + i) / strides[axis] % sizes.at(axis); };
      pages[(along('Z') + along('T')) * sizes.at('C') + along('C')] = { page + i, ValueOf(data, "FileName") };
    }
  }
  if (std::any_of(pages.begin(), pages.end(), [](const PlaneLocation & plane) { return plane.page < 0; }))
  {
    throw Damaged(contents.name, "its OME-XML gives some planes no page");
  }
  return pages;
}

/** The size along z, and what is known of the axes. */
TiffDescription
DescribeAxes(const TiffContents & contents, const OmeDocument & document)
{
  TiffDescription result{ "OME", 1, { 0 }, 1, {}, ParseNotes(document.description), false };
  const Notes     pixels = document.pixels.empty() ? Notes() : document.pixels[0];
  const Index     frames = Attribute(contents, pixels, "SizeT", 1, 1);
  result.channels = CeilDivide(Attribute(contents, pixels, "SizeC", 1, 1), contents.page.samples);
  result.sections = SectionsOrTimePoints(contents, Attribute(contents, pixels, "SizeZ", 1, 1), frames);
  for (int axis = 0; axis < (frames > 1 ? 2 : 3); ++axis)
  {
    const std::string key = Text("PhysicalSize", "XYZ"[axis]);
    const double      unit = pixels.count(key + "Unit") != 0 ? NanometresIn(ValueOf(pixels, key + "Unit")) : 1e3;
    result.voxelSize[axis] = ToReal(ValueOf(pixels, key)).value_or(0) * unit;
  }
  if (frames > 1)
  {
    result.frameSeconds =
      ToReal(ValueOf(pixels, "TimeIncrement")).value_or(0) * SecondsIn(ValueOf(pixels, "TimeIncrementUnit"));
  }
  return result;
}

std::map<char, Index>
SizesOf(const TiffDescription & axes)
{
  return { { 'Z', axes.frameSeconds ? 1 : axes.sections },
           { 'C', axes.channels },
           { 'T', axes.frameSeconds ? axes.sections : 1 } };
}

/** Planes that lie in several files. */
class SeriesDecoder : public Decoder
{
public:
  SeriesDecoder(const Path & path, Content content)
    : m_Path(path)
    , m_Content(content)
  {
    const File   file(path);
    TiffContents contents{ file.Name(), "", {}, MaxPages };
    contents.description = FormatOf(path) == Format::Tiff
                             ? TiffFile(file).Tag<const char *>(TIFFTAG_IMAGEDESCRIPTION, "")
                             : file.ReadText(0, 16 * MaxHeaderBytes);
    const OmeDocument document = Parse(contents);
    if (document.pixels.size() != 1 || document.fileNames.empty())
    {
      throw Error(file.Name(),
                  " does not describe one series of TIFF files. Save each image as a file, as with Bio-Formats' "
                  "bfconvert or Fiji.");
    }
    for (const std::string & name : document.fileNames)
    {
      dataFiles.push_back(DataFileOf(path, name));
    }
    const auto first = OpenTiffPages(dataFiles[0], content);
    m_Plane = first->info.shape;
    contents.page.samples = m_Plane.channels;
    const TiffDescription axes = DescribeAxes(contents, document);
    if (axes.channels * axes.sections > MaxPages)
    {
      throw Error(file.Name(), " has more than the ", MaxPages, " planes that a series may have. Split it.");
    }
    m_Planes = LocatePlanes(contents, document, SizesOf(axes));
    info.shape = { { m_Plane.size[0], m_Plane.size[1], axes.sections },
                   static_cast<int>(std::min<Index>(axes.channels * m_Plane.channels, INT32_MAX)),
                   m_Plane.type,
                   {},
                   file.Name() };
    RequireWithinLimits(info.shape);
    info.SetVoxelSize(axes.voxelSize);
    info.conventions.frameSeconds = axes.frameSeconds;
    info.format = Text("OME series of ", dataFiles.size(), " TIFF files");
    seriesFile = path;
    m_Open.resize(std::min<Index>(axes.channels, 32));
    workingBytes = static_cast<Index>(m_Open.size()) * first->workingBytes + MiB + info.RowBytes() +
                   static_cast<Index>(256 * m_Planes.size());
  }

  void
  Read(const PixelBuffer & rows) override
  {
    const Index channels = rows.channels / m_Plane.channels;
    for (const Box & piece : Split(rows.box, { MaxAxisLength, CeilDivide(MiB, info.RowBytes()), 1 }))
    {
      for (Index channel = 0; channel < channels; ++channel)
      {
        const PlaneLocation & plane = m_Planes[piece.lo[2] * channels + channel];
        const PixelBuffer     stored = m_Store.Shape(rows.type, m_Plane.channels, piece.Section(plane.page));
        Open(plane, channel).Read(stored);
        const Index bytes = stored.PixelBytes();
        CopyStrided(stored.data,
                    bytes,
                    static_cast<char *>(View(rows, piece).data) + channel * bytes,
                    rows.PixelBytes(),
                    piece.Count(),
                    bytes);
      }
    }
  }

private:
  Decoder &
  Open(const PlaneLocation & plane, Index channel)
  {
    auto & [name, decoder] = m_Open[channel % m_Open.size()];
    if (!decoder || name != plane.file)
    {
      decoder = OpenTiffPages(plane.file.empty() ? m_Path : DataFileOf(m_Path, plane.file), m_Content);
      name = plane.file;
    }
    const ImageShape & shape = decoder->info.shape;
    if (shape.size[0] != m_Plane.size[0] || shape.size[1] != m_Plane.size[1] || shape.size[2] <= plane.page ||
        shape.type != m_Plane.type || shape.channels != m_Plane.channels)
    {
      throw Damaged(shape.name, "it lacks a plane that ", info.shape.name, " describes");
    }
    return *decoder;
  }

  Path                                                          m_Path;
  Content                                                       m_Content;
  ImageShape                                                    m_Plane;
  std::vector<PlaneLocation>                                    m_Planes;
  std::vector<std::pair<std::string, std::unique_ptr<Decoder>>> m_Open; // For each channel.
  PixelStore                                                    m_Store;
};
} // namespace

std::unique_ptr<Decoder>
OpenOmeSeries(const Path & path, Content content)
{
  return std::make_unique<SeriesDecoder>(path, content);
}

std::optional<TiffDescription>
InterpretOme(const TiffContents & contents)
{
  const OmeDocument document = Parse(contents);
  if (!document.isOme || (document.pixels.empty() && !document.binaryOnly))
  {
    return std::nullopt;
  }
  TiffDescription result = DescribeAxes(contents, document);
  if (document.pixels.empty() || document.fileNames.size() > 1)
  {
    result.seriesFile = document.pixels.empty() ? document.metadataFile : Path(contents.name).filename().string();
    result.partOfSeries = result.channels == 1 && contents.pageCount == 1;
    result.channels = result.sections = 1;
    return result;
  }

  const Notes & pixels = document.pixels[0];
  const auto    size = [&](const Notes & image, char axis) {
    return Attribute(contents, image, Text("Size", axis), 1, 1);
  };
  const Index sections = result.sections;
  for (std::size_t i = 1; i < document.pixels.size(); ++i)
  {
    const Notes & other = document.pixels[i];
    const Index   depth = size(other, 'Z') * size(other, 'T');
    const bool    preview = size(other, 'X') < size(pixels, 'X') && (depth == 1 || depth == sections) &&
                            size(other, 'C') <= std::max<Index>(size(pixels, 'C'), 4);
    if (!preview)
    {
      throw Error(contents.name,
                  Text(" holds ", document.pixels.size(), " separate images."),
                  " Save each as a file, as with Bio-Formats' bfconvert -series or Fiji.");
    }
  }
  if (result.channels * sections > contents.pageCount)
  {
    throw PagesMissing(contents, static_cast<double>(result.channels * sections));
  }
  result.pages.clear();
  for (const PlaneLocation & plane : LocatePlanes(contents, document, SizesOf(result)))
  {
    result.pages.push_back(plane.page);
  }
  return result;
}

std::string
OmeDescription(const ImageInfo & info, int samples)
{
  const ImageShape & shape = info.shape;
  const auto         attribute = [](const std::string & name, const auto & value) {
    return Text(" ", name, "=\"", value, "\"");
  };
  const std::string type = CNameOf(shape.type);
  std::string       text = R"(<?xml version="1.0" encoding="UTF-8"?>)"
                           R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image ID="Image:0">)";
  text +=
    Text("<Description>", NotesText(NotesOf(info, true)), "</Description>"); // Only numbers, so nothing to escape.
  text += R"(<Pixels ID="Pixels:0" DimensionOrder="XYCZT")" + attribute("Type", type);
  const char * axes = info.IsTimeSeries() ? "XYTZ" : "XYZT";
  text += attribute(Text("Size", axes[3]), 1);
  if (info.IsTimeSeries() && info.conventions.frameSeconds > 0)
  {
    text += attribute("TimeIncrement", ExactText(info.conventions.frameSeconds.value_or(0)));
  }
  text += attribute("SizeC", shape.channels) + attribute("BigEndian", MachineIsBigEndian() ? "true" : "false");
  for (int axis = 0; axis < 3; ++axis)
  {
    text += attribute(Text("Size", axes[axis]), shape.size[axis]);
    if (shape.voxelSize[axis] > 0) // In micrometres, the default.
    {
      text += attribute(Text("PhysicalSize", "XYZ"[axis]), ExactText(shape.voxelSize[axis] / 1e3));
    }
  }
  text += ">";
  for (int channel = 0; channel < shape.channels / samples; ++channel)
  {
    text += Text("<Channel", attribute("ID", Text("Channel:0:", channel)), attribute("SamplesPerPixel", samples), "/>");
  }
  const Index planes = shape.size[2] * (shape.channels / samples);
  return text + Text("<TiffData", attribute("IFD", 0), attribute("PlaneCount", planes), "/></Pixels></Image></OME>");
}
} // namespace stackseg
