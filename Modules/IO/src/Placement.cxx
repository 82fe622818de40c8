// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Placement.h"

#include "Formats.h"
#include "IndexMap.h"
#include "stackseg/Labels.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index PiecePixels = MiB / 4;

class PlacedDecoder : public ReaderDecoder
{
public:
  PlacedDecoder(const std::shared_ptr<ImageReader> & companion,
                const ImageInfo &                    image,
                const IndexMap &                     map,
                bool                                 outsideUnlabelled)
    : ReaderDecoder(companion)
    , m_Map(map)
    , m_Own(Box::OfSize(info.shape.size))
    , m_Unlabelled(outsideUnlabelled)
    , m_ZeroIsOutside(outsideUnlabelled && info.zeroIsEmpty)
  {
    const ImageInfo & own = companion->Info();
    const bool        wide = SizeOf(own.shape.type) > 2 && own.shape.type != ScalarType::Int32;
    info = image.Like(!outsideUnlabelled ? own.shape.type
                      : wide             ? ScalarType::Int64
                                         : ScalarType::Int32,
                      own.shape.channels);
    info.shape.name = own.shape.name;
    info.channelValues = own.channelValues;
    info.segments = own.segments;
    info.format = own.format;
    info.remarks = own.remarks;
    info.clipped = !map.OnGrid(image.shape.size) || !map.Around(Box::OfSize(image.shape.size)).Contains(m_Own);

    // Files are read in rows, so a companion whose axes run across the image's is held along them.
    const auto crosses = [&](int axis, int ownAxis) {
      return std::abs(map.steps[axis][ownAxis]) * static_cast<double>(image.shape.size[axis] - 1) >= 0.5;
    };
    m_HoldsAll = crosses(0, 2) || crosses(1, 2);
    m_HoldsSection = m_HoldsAll || crosses(0, 1);
    const Index pieceRows = std::max<Index>(PiecePixels / image.shape.size[0], 1);
    const auto  bandRows = static_cast<Index>(std::min<double>(std::abs(map.steps[1][1]) * pieceRows + 2, m_Own.hi[1]));
    workingBytes += own.RowBytes() * (m_HoldsSection ? m_Own.hi[1] : bandRows) * (m_HoldsAll ? m_Own.hi[2] : 2) +
                    2 * MiB + 16 * image.shape.size[0];
  }

  void
  Read(const PixelBuffer & rows) override
  {
    const ImageShape & own = m_Source->Shape();
    for (const Box & piece : Split(rows.box, { MaxAxisLength, std::max<Index>(PiecePixels / rows.box.Size(0), 1), 1 }))
    {
      Box needed = Intersect(m_Map.Around(piece), m_Own);
      if (!needed.Empty())
      {
        needed = m_HoldsAll ? m_Own : m_HoldsSection ? m_Own.With(2, needed.lo[2], needed.hi[2]) : needed;
      }
      const PixelBuffer source = needed.Empty() ? PixelBuffer() : m_Source->Fetch(needed);
      const PixelBuffer target = m_Unlabelled ? m_Store.Shape(own.type, 1, piece) : View(rows, piece);
      m_Inside.resize(piece.Size(0));
      ForEachRow(piece, [&](Index y, Index z) {
        VisitType(own.type, [&](auto zero) { Sample<decltype(zero)>(source, needed, y, z, target); });
        if (m_Unlabelled)
        {
          MarkUnlabelled(target, y, z, rows);
        }
      });
    }
  }

private:
  template <typename T>
  void
  Sample(const PixelBuffer & source, const Box & held, Index y, Index z, const PixelBuffer & target)
  {
    const Triple   start = m_Map.At({ 0, y, z });
    const Triple & step = m_Map.steps[0];
    const Index    width = source.box.Size(0);
    const Index    height = source.box.Size(1);
    T *            out = static_cast<T *>(target.At(0, y, z));
    for (Index x = 0; x < target.box.Size(0); ++x, out += target.channels)
    {
      Vec3 at{};
      bool inside = true;
      for (int axis = 0; axis < 3; ++axis)
      {
        at[axis] = Nearest(start[axis] + static_cast<double>(x) * step[axis]);
        inside = inside && at[axis] >= held.lo[axis] && at[axis] < held.hi[axis];
        at[axis] -= source.box.lo[axis];
      }
      m_Inside[x] = inside;
      for (int channel = 0; channel < target.channels; ++channel)
      {
        out[channel] = inside ? static_cast<const T *>(
                                  source.data)[((at[2] * height + at[1]) * width + at[0]) * target.channels + channel]
                              : 0;
      }
    }
  }

  void
  MarkUnlabelled(const PixelBuffer & sampled, Index y, Index z, const PixelBuffer & rows)
  {
    m_Values.resize(rows.box.Size(0));
    ReadLabelRow(sampled, { 0, y, z }, rows.box.Size(0), m_Values.data());
    for (std::size_t x = 0; x < m_Values.size(); ++x)
    {
      m_Values[x] = m_Inside[x] == 0 || (m_ZeroIsOutside && m_Values[x] == 0) ? NoLabel : m_Values[x];
    }
    WriteValues(m_Values, rows, y, z);
  }

  IndexMap                  m_Map;
  Box                       m_Own;
  bool                      m_Unlabelled;
  bool                      m_ZeroIsOutside;
  bool                      m_HoldsAll = false;
  bool                      m_HoldsSection = false;
  PixelStore                m_Store;
  std::vector<std::uint8_t> m_Inside;
  std::vector<std::int64_t> m_Values;
};

/** The image's grid but for an origin of 0, which programs write when they have dropped the real one. */
bool
HasLostOrigin(const ImageInfo & image, const ImageInfo & companion)
{
  const Triple & own = companion.shape.voxelSize;
  const auto     agree = [](double a, double b) { return std::abs(a - b) <= 1e-3 * a; };
  return companion.conventions.statesPosition && !companion.zeroIsEmpty && !companion.part &&
         !image.conventions.positionIsRelative && companion.shape.size == image.shape.size &&
         companion.geometry.origin == Triple{} && image.geometry.origin != Triple{} &&
         companion.geometry.direction == image.geometry.direction && own != Triple{} &&
         std::equal(own.begin(), own.end(), image.shape.voxelSize.begin(), agree);
}
} // namespace

std::unique_ptr<ImageReader>
PlaceOn(const ImageInfo & image, std::unique_ptr<ImageReader> companion, Uncovered uncovered, bool byIndex)
{
  const ImageInfo & own = companion->Info();
  const Vec3 &      size = image.shape.size;
  const bool        sameSize = own.shape.size == size;
  const bool        empty = own.zeroIsEmpty && !sameSize && own.shape.size == Vec3{ 1, 1, 1 }; // As Slicer saves one.
  const bool        lostOrigin = !byIndex && HasLostOrigin(image, own);
  std::optional<IndexMap> map = IndexMap();
  if (empty)
  {
    map->start[2] = 1;
  }
  else if ((!byIndex && !lostOrigin) || (own.zeroIsEmpty && !sameSize))
  {
    map = FindIndexMap(image, own);
  }
  else if (!sameSize)
  {
    return companion;
  }
  const bool labels = uncovered == Uncovered::Unlabelled || uncovered == Uncovered::UnlabelledOrBackground;
  if (!map || (labels && own.shape.channels > 1))
  {
    return companion;
  }

  const Box  reached = map->Around(Box::OfSize(size));
  const bool covers = Box::OfSize(own.shape.size).Contains(reached);
  if (!empty && Intersect(reached, Box::OfSize(own.shape.size)).Empty())
  {
    throw Error(own.shape.name, " lies wholly outside ", image.shape.name, ". Was it made for another image?");
  }
  if (!covers && uncovered == Uncovered::Refused && !own.zeroIsEmpty)
  {
    throw Error(own.shape.name, " covers only a part of ", image.shape.name, ", but is needed for all of it.");
  }
  const bool unlabelled =
    own.zeroIsEmpty ? uncovered == Uncovered::Unlabelled && own.segments.size() > 1 : labels && !covers;
  const bool inPlace = sameSize && map->IsIdentity(size);
  if (inPlace && !unlabelled && !lostOrigin)
  {
    return companion;
  }
  std::vector<Note> remarks;
  if (lostOrigin)
  {
    remarks.push_back({ Message(own.shape.name,
                                " has the grid of ",
                                image.shape.name,
                                " but the origin 0, so they are matched voxel by voxel."),
                        true });
  }
  if (!inPlace && !(own.zeroIsEmpty && map->OnGrid(size)))
  {
    remarks.push_back({ Message(own.shape.name,
                                " is placed on ",
                                image.shape.name,
                                " by its position",
                                map->OnGrid(size) ? "" : ", and resampled to that grid",
                                covers ? "." : "; it covers only a part.") });
  }
  return std::make_unique<ImageReader>(
    [source = std::shared_ptr(std::move(companion)), image, found = *map, unlabelled, remarks] {
      auto decoder = std::make_unique<PlacedDecoder>(source, image, found, unlabelled);
      decoder->info.remarks.insert(decoder->info.remarks.end(), remarks.begin(), remarks.end());
      return decoder;
    });
}

std::unique_ptr<ImageReader>
PlaceCompanion(const ImageInfo & image, std::unique_ptr<ImageReader> companion, Content content)
{
  auto placed = PlaceOn(image, std::move(companion), content == Content::Labels ? Uncovered::Zero : Uncovered::Refused);
  if (placed->Shape().size != image.shape.size)
  {
    throw Error(Text(placed->Shape().name, " is ", Describe(placed->Shape().size)),
                Text(" but ", image.shape.name, " is ", Describe(image.shape.size), ". They must be of one size."));
  }
  return placed;
}
} // namespace stackseg
