// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// 3D Slicer's segmentations: NRRD files with notes that name their segments.
#include "Nrrd.h"
#include "stackseg/Labels.h"

#include <cmath>
#include <set>

namespace stackseg
{
namespace
{
/** Where a segment's pixels are stored. Before Slicer 4.11 each had a layer of its own, and no particular value. */
struct StoredSegment
{
  Index                layer = 0;
  std::optional<Index> value;
};

/** Turns layers, whose segments may share values, into one image with a value for each segment. */
class MergingDecoder : public Decoder
{
public:
  MergingDecoder(std::unique_ptr<Decoder>           layers,
                 const std::vector<StoredSegment> & stored,
                 std::optional<std::int64_t>        prevailing)
    : m_Layers(std::move(layers))
    , m_Prevailing(prevailing)
  {
    info = m_Layers->info;
    std::vector<std::int64_t> values;
    for (std::size_t i = 0; i < stored.size(); ++i)
    {
      m_Segments[{ stored[i].layer, stored[i].value.value_or(0) }] = &info.segments[i];
      values.push_back(info.segments[i].value);
    }
    info.shape.channels = 1;
    info.shape.type = LabelType(values);
    workingBytes = m_Layers->workingBytes + MiB + m_Layers->info.RowBytes() + 16 * info.shape.size[0];
  }

  void
  Read(const PixelBuffer & rows) override
  {
    const ImageShape &           shape = m_Layers->info.shape;
    std::vector<const Segment *> merged(shape.size[0]);
    std::vector<std::int64_t>    stored(shape.size[0]);
    for (const Box & piece : SplitInStorageOrder(rows.box, MiB / (shape.channels * SizeOf(shape.type))))
    {
      const PixelBuffer layers = m_Store.Shape(shape.type, shape.channels, piece);
      m_Layers->Read(layers);
      ForEachRow(piece, [&](Index y, Index z) {
        std::fill(merged.begin(), merged.end(), nullptr);
        for (Index layer = 0; layer < shape.channels; ++layer)
        {
          PixelBuffer one = layers;
          one.data = static_cast<char *>(layers.data) + layer * SizeOf(shape.type);
          ReadLabelRow(one, { 0, y, z }, shape.size[0], stored.data());
          for (Index x = 0; x < shape.size[0]; ++x)
          {
            merged[x] = stored[x] == 0 ? merged[x] : Choose(merged[x], Find(layer, stored[x]), { x, y, z });
          }
        }
        VisitType(rows.type, [&](auto zero) {
          std::transform(merged.begin(), merged.end(), static_cast<decltype(zero) *>(rows.At(0, y, z)), [](auto * in) {
            return static_cast<decltype(zero)>(in ? in->value : 0);
          });
        });
      });
    }
  }

private:
  const Segment *
  Find(Index layer, Index value) const
  {
    auto found = m_Segments.find({ layer, value });
    found = found == m_Segments.end() ? m_Segments.find({ layer, 0 }) : found;
    return found == m_Segments.end() ? nullptr : found->second;
  }

  const Segment *
  Choose(const Segment * before, const Segment * now, const Vec3 & voxel) const
  {
    if (before != nullptr && now != nullptr && !m_Prevailing)
    {
      throw Error(info.shape.name,
                  Text(": the segments ", Quoted(before->name), " and ", Quoted(now->name), " overlap at ("),
                  Joined(voxel, ", "),
                  "), but a pixel has one class. Remove the overlap in Slicer, or name one segment's value with ",
                  Option("foreground"),
                  ".");
    }
    return now == nullptr || (before != nullptr && before->value == m_Prevailing) ? before : now;
  }

  std::unique_ptr<Decoder>                           m_Layers;
  std::optional<std::int64_t>                        m_Prevailing;
  std::map<std::pair<Index, Index>, const Segment *> m_Segments;
  PixelStore                                         m_Store;
};

std::optional<DrawnOn>
ReferenceOf(const Notes & notes, const ImageInfo & own)
{
  const std::string parameters = ValueOf(notes, "Segmentation_ConversionParameters");
  const auto        offset = ToIntegers(ValueOf(notes, "Segmentation_ReferenceImageExtentOffset"));
  for (const std::string_view parameter : Words(parameters, "&"))
  {
    // A 4×4 matrix, then the first and last index along each axis.
    const auto fields = Words(parameter, "|");
    const auto numbers = fields.size() < 2 ? std::vector<double>() : ToReals(fields[1], ";");
    if (numbers.size() != 22 || fields[0] != "Reference image geometry" || offset.size() != 3)
    {
      continue;
    }
    DrawnOn reference;
    for (int axis = 0; axis < 3; ++axis)
    {
      const double first = numbers[16 + 2 * axis];
      const double last = numbers[17 + 2 * axis];
      if (std::max({ std::abs(first), std::abs(last), std::abs(static_cast<double>(offset[axis])) }) > MaxAxisLength)
      {
        return std::nullopt;
      }
      const double ratio = std::hypot(numbers[axis], numbers[4 + axis], numbers[8 + axis]) / own.geometry.spacing[axis];
      reference.oversampling[axis] = ratio > 0.01 && ratio < 100 && own.shape.size[axis] > 1 ? ratio : 1;
      reference.offset[axis] = static_cast<double>(offset[axis]) - first * reference.oversampling[axis];
      reference.size[axis] = static_cast<Index>(last - first) + 1;
    }
    return reference;
  }
  return std::nullopt;
}

/** Hues a golden angle apart, so that neighbours in the list never look alike. */
Triple
DefaultColour(std::size_t i)
{
  Triple colour{};
  for (int channel = 0; channel < 3; ++channel)
  {
    colour[channel] = std::round(60 + 35 * std::cos(2.4 * static_cast<double>(i) - 2.094 * channel)) / 100;
  }
  return colour;
}
} // namespace

std::unique_ptr<Decoder>
InterpretSegmentation(std::unique_ptr<Decoder> layers, const Notes & notes, const ReadOptions & options)
{
  ImageInfo &                info = layers->info;
  std::vector<StoredSegment> stored;
  std::set<Index>            used;
  for (Index i = 0; notes.count(Text("Segment", i, "_ID")) + notes.count(Text("Segment", i, "_Name")) > 0; ++i)
  {
    const auto note = [&](const char * name) { return ValueOf(notes, Text("Segment", i, "_", name)); };
    const auto value = ToInteger(note("LabelValue"));
    const auto colour = ToReals(note("Color"));
    stored.push_back({ ToInteger(note("Layer")).value_or(value ? 0 : i), value });
    if (stored.back().layer < 0 || stored.back().layer >= info.shape.channels || value == 0 ||
        value.value_or(0) != static_cast<std::int32_t>(value.value_or(0)))
    {
      throw Damaged(info.shape.name, "segment ", i, " has an impossible layer or label value");
    }
    info.segments.push_back(
      { value && used.insert(*value).second ? *value : 0,
        note("Name"),
        colour.size() == 3 ? std::optional(Triple{ colour[0], colour[1], colour[2] }) : std::nullopt });
  }
  if (stored.empty())
  {
    return layers;
  }
  for (Segment & segment : info.segments) // Those whose value another layer has too get the next free ones.
  {
    if (segment.value == 0)
    {
      segment.value = used.empty() ? 1 : std::max<Index>(*used.rbegin(), 0) + 1;
      used.insert(segment.value);
    }
  }
  info.format = "3D Slicer segmentation, " + info.format;
  info.drawnOn = ReferenceOf(notes, info);
  info.zeroIsEmpty = true;
  if (options.content == Content::Image)
  {
    return layers;
  }
  return std::make_unique<MergingDecoder>(std::move(layers), stored, options.prevailingSegment);
}

Notes
SegmentationNotes(const ImageInfo & labels)
{
  const Vec3 & size = labels.shape.size;
  // Slicer 5.3 renamed "master" to "source", and reads both.
  Notes       notes = { { "Segmentation_MasterRepresentation", "Binary labelmap" },
                        { "Segmentation_ContainedRepresentationNames", "Binary labelmap|" },
                        { "Segmentation_ReferenceImageExtentOffset", "0 0 0" } };
  std::size_t count = 0;
  for (const Segment & segment : labels.segments)
  {
    if (segment.value == 0) // Slicer's background.
    {
      continue;
    }
    const std::string key = Text("Segment", count, "_");
    notes[key + "ID"] = Text("Segment_", segment.value);
    notes[key + "Name"] = segment.name.empty() ? Text("Class ", segment.value) : segment.name;
    notes[key + "Color"] = Joined(segment.colour.value_or(DefaultColour(count)));
    notes[key + "LabelValue"] = Text(segment.value);
    notes[key + "Layer"] = "0";
    notes[key + "Extent"] = Text("0 ", size[0] - 1, " 0 ", size[1] - 1, " 0 ", size[2] - 1);
    ++count;
  }
  return notes;
}
} // namespace stackseg
