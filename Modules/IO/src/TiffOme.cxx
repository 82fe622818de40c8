// Follows the OME-TIFF specification, https://ome-model.readthedocs.io/en/stable/ome-tiff/specification.html.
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

/** The page of each plane, in the order of TiffDescription::pages. */
std::vector<Index>
AssignPages(const TiffContents & contents, const OmeDocument & document, const std::map<char, Index> & sizes)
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
  std::vector<Index> pages(planes, -1);
  Index              assigned = 0;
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
      pages[(along('Z') + along('T')) * sizes.at('C') + along('C')] = page + i;
    }
  }
  if (std::count(pages.begin(), pages.end(), -1) > 0)
  {
    throw Damaged(contents.name, "its OME-XML gives some planes no page");
  }
  return pages;
}
} // namespace

std::optional<TiffDescription>
InterpretOme(const TiffContents & contents)
{
  const OmeDocument document = Parse(contents);
  if (!document.isOme || (document.pixels.empty() && !document.binaryOnly))
  {
    return std::nullopt;
  }
  TiffDescription result{ "OME", 1, { 0 }, 1, {}, ParseNotes(document.description), false };
  result.partOfSeries = document.pixels.empty() || document.fileNames.size() > 1;
  const Notes pixels = document.pixels.empty() ? Notes() : document.pixels[0];
  const auto  size = [&](const Notes & image, char axis) {
    return Attribute(contents, image, Text("Size", axis), 1, 1);
  };
  const Index channels = CeilDivide(size(pixels, 'C'), contents.page.samples);
  const Index sections = SectionsOrTimePoints(contents, size(pixels, 'Z'), size(pixels, 'T'));
  for (int axis = 0; axis < (size(pixels, 'T') > 1 ? 2 : 3); ++axis)
  {
    const std::string key = Text("PhysicalSize", "XYZ"[axis]);
    const double      unit = pixels.count(key + "Unit") != 0 ? NanometresIn(ValueOf(pixels, key + "Unit")) : 1e3;
    result.voxelSize[axis] = ToReal(ValueOf(pixels, key)).value_or(0) * unit;
  }
  if (result.partOfSeries)
  {
    if (channels > 1 || contents.pageCount > 1)
    {
      throw Error(contents.name,
                  " is one of several files of an OME series, and they are not simply its sections."
                  " Join them into one file, as with Bio-Formats' bfconvert or Fiji.");
    }
    return result;
  }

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
  if (channels * sections > contents.pageCount)
  {
    throw PagesMissing(contents, static_cast<double>(channels * sections));
  }
  result.channels = channels;
  result.sections = sections;
  result.pages =
    AssignPages(contents, document, { { 'Z', size(pixels, 'Z') }, { 'C', channels }, { 'T', size(pixels, 'T') } });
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
  text += R"(<Pixels ID="Pixels:0" DimensionOrder="XYCZT" SizeT="1")" + attribute("Type", type);
  text += attribute("SizeC", shape.channels) + attribute("BigEndian", MachineIsBigEndian() ? "true" : "false");
  for (int axis = 0; axis < 3; ++axis)
  {
    text += attribute(Text("Size", "XYZ"[axis]), shape.size[axis]);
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
