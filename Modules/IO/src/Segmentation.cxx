// 3D Slicer's segmentations: NRRD files with notes that name their segments.
#include "Nrrd.h"
#include "stackseg/Labels.h"

#include <cmath>
#include <numeric>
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
    reference = m_Layers->reference;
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

/** The size of the image that was segmented, and the place in it of the segmentation's first voxel. */
std::optional<Part>
ReferenceOf(const Notes & notes)
{
  const std::string parameters = ValueOf(notes, "Segmentation_ConversionParameters");
  const auto        offset = ToIntegers(ValueOf(notes, "Segmentation_ReferenceImageExtentOffset"));
  for (const std::string_view parameter : Words(parameters, "&"))
  {
    const auto fields = Words(parameter, "|");
    if (fields.size() < 2 || fields[0] != "Reference image geometry" || offset.size() != 3)
    {
      continue;
    }
    // A 4×4 matrix, then the first and last index along each axis.
    const auto numbers = ToReals(fields[1], ";");
    Part       reference;
    for (int axis = 0; axis < 3 && numbers.size() == 22; ++axis)
    {
      const double first = numbers[16 + 2 * axis];
      const double last = numbers[17 + 2 * axis];
      if (std::max({ std::abs(first), std::abs(last), std::abs(static_cast<double>(offset[axis])) }) > MaxAxisLength)
      {
        return std::nullopt;
      }
      reference.offset[axis] = offset[axis] - static_cast<Index>(first);
      reference.wholeSize[axis] = static_cast<Index>(last - first) + 1;
    }
    return reference;
  }
  return std::nullopt;
}

/** Along each axis, the segmentation's voxel i is the image's voxel first + i × step. */
struct Placement
{
  Vec3 first{};
  Vec3 step{ 1, 1, 1 };
};

double
Dot(const Triple & a, const Triple & b)
{
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/** Empty unless all voxels lie on the image's grid, once the segmentation's lengths are multiplied by `scale`. */
std::optional<Placement>
PlaceByPosition(const ImageInfo & segmentation, const Geometry & image, double scale)
{
  constexpr double Tolerance = 0.1; // Voxels.
  const Geometry & own = segmentation.geometry;
  Placement        placement;
  Triple           shift{};
  for (int i = 0; i < 3; ++i)
  {
    shift[i] = own.origin[i] * scale - image.origin[i];
  }
  for (int axis = 0; axis < 3; ++axis)
  {
    const double cosine = Dot(own.direction[axis], image.direction[axis]);
    const double stretch = own.spacing[axis] * scale / image.spacing[axis];
    const double first = Dot(shift, image.direction[axis]) / image.spacing[axis];
    if (!(std::abs(cosine) > 1 - 1e-6 && std::abs(stretch - 1) * (segmentation.shape.size[axis] - 1) < Tolerance &&
          std::abs(first - std::round(first)) < Tolerance && std::abs(first) < MaxAxisLength))
    {
      return std::nullopt;
    }
    placement.first[axis] = std::llround(first);
    placement.step[axis] = cosine > 0 ? 1 : -1;
  }
  return placement;
}

/** Whether the image that was segmented had no position in Slicer. */
bool
StartsAtZero(const Geometry & own, const Part & reference)
{
  bool atZero = own.direction == Geometry().direction;
  for (int axis = 0; axis < 3; ++axis)
  {
    atZero =
      atZero && std::abs(own.origin[axis] / own.spacing[axis] - static_cast<double>(reference.offset[axis])) < 0.1;
  }
  return atZero;
}

Placement
Place(const Decoder & segmentation, const ImageInfo & image)
{
  const ImageInfo & own = segmentation.info;
  const bool        drawnOnIt = segmentation.reference && segmentation.reference->wholeSize == image.shape.size;
  const bool        positioned = image.geometry.origin != Triple{} || image.geometry.direction != Geometry().direction;
  // Slicer reads no position from a TIFF, not even ours, and seldom a voxel size, so only the indices can be trusted.
  if (drawnOnIt && (!positioned || StartsAtZero(own.geometry, *segmentation.reference)))
  {
    return { segmentation.reference->offset };
  }
  // Slicer drops a NRRD's unit and keeps its numbers.
  for (const double scale : { own.geometry.unit / image.geometry.unit, 1.0 })
  {
    if (const auto placement = PlaceByPosition(own, image.geometry, scale))
    {
      return *placement;
    }
  }
  const bool aligned = own.geometry.direction == image.geometry.direction;
  if (aligned && drawnOnIt)
  {
    return { segmentation.reference->offset };
  }
  if ((aligned || !positioned) && own.shape.size == image.shape.size)
  {
    return {};
  }
  throw Error(own.shape.name,
              Text(" does not lie on the voxel grid of ", image.shape.name, "."),
              " In Slicer, set the segmentation's geometry from that image, and save it again.");
}

class PlacedDecoder : public Decoder
{
public:
  PlacedDecoder(std::unique_ptr<Decoder> segmentation, const ImageInfo & image, bool outsideUnlabelled)
    : m_Own(std::move(segmentation))
    , m_Outside(outsideUnlabelled ? NoLabel : 0)
  {
    const ImageInfo & own = m_Own->info;
    info = image.Like(outsideUnlabelled ? ScalarType::Int32 : own.shape.type);
    info.shape.name = own.shape.name;
    info.segments = own.segments;
    info.format = own.format;
    workingBytes = m_Own->workingBytes + 2 * MiB + 16 * own.shape.size[0];
    if (own.shape.size == Vec3{ 1, 1, 1 } && image.shape.size != own.shape.size) // How Slicer saves an empty one.
    {
      return;
    }
    m_Placement = Place(*m_Own, image);
    for (int axis = 0; axis < 3; ++axis)
    {
      const Index last = m_Placement.first[axis] + (own.shape.size[axis] - 1) * m_Placement.step[axis];
      m_Covered.lo[axis] = std::min(m_Placement.first[axis], last);
      m_Covered.hi[axis] = std::max(m_Placement.first[axis], last) + 1;
    }
    info.clipped = !Box::OfSize(image.shape.size).Contains(m_Covered);
    if (Intersect(m_Covered, Box::OfSize(image.shape.size)).Empty())
    {
      throw Error(own.shape.name, " lies wholly outside ", image.shape.name, ". Was it drawn on another image?");
    }
  }

  void
  Read(const PixelBuffer & rows) override
  {
    const ImageShape &        own = m_Own->info.shape;
    const Box                 covered = Intersect(rows.box, m_Covered);
    std::vector<std::int64_t> values(own.size[0]);
    VisitType(rows.type, [&](auto zero) {
      using T = decltype(zero);
      std::fill_n(static_cast<T *>(rows.data), rows.box.Count(), static_cast<T>(m_Outside));
      for (const Box & piece : Split(covered, { MaxAxisLength, std::max<Index>(MiB / m_Own->info.RowBytes(), 1), 1 }))
      {
        const auto [top, bottom] = std::minmax({ OwnIndex(1, piece.lo[1]), OwnIndex(1, piece.hi[1] - 1) });
        const Index       z = OwnIndex(2, piece.lo[2]);
        const PixelBuffer stored =
          m_Store.Shape(own.type, 1, Box::OfSize(own.size).With(1, top, bottom + 1).Section(z));
        m_Own->Read(stored);
        for (Index y = piece.lo[1]; y < piece.hi[1]; ++y)
        {
          ReadLabelRow(stored, { 0, OwnIndex(1, y), z }, own.size[0], values.data());
          T * row = static_cast<T *>(rows.At(0, y, piece.lo[2]));
          for (Index x = piece.lo[0]; x < piece.hi[0]; ++x)
          {
            const std::int64_t value = values[OwnIndex(0, x)];
            row[x] = static_cast<T>(value == 0 ? m_Outside : value);
          }
        }
      }
    });
  }

private:
  Index
  OwnIndex(int axis, Index imageIndex) const
  {
    return (imageIndex - m_Placement.first[axis]) * m_Placement.step[axis];
  }

  std::unique_ptr<Decoder> m_Own;
  std::int64_t             m_Outside;
  Placement                m_Placement;
  Box                      m_Covered;
  PixelStore               m_Store;
};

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
  layers->reference = ReferenceOf(notes);
  if (options.content == Content::Image)
  {
    return layers;
  }
  return std::make_unique<MergingDecoder>(std::move(layers), stored, options.prevailingSegment);
}

std::unique_ptr<Decoder>
PlaceSegmentation(std::unique_ptr<Decoder> segmentation, const ImageInfo & image, bool outsideUnlabelled)
{
  return std::make_unique<PlacedDecoder>(std::move(segmentation), image, outsideUnlabelled);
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
