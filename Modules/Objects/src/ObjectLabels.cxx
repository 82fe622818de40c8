// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ObjectLabels.h"

#include "stackseg/Error.h"
#include "stackseg/Labels.h"

#include <numeric>

namespace stackseg
{
namespace
{
/** Fewer objects that the edge doesn't cut say less than all do. */
constexpr std::size_t LeastWholeObjects = 5;

/** More says nothing new of the objects' sizes. */
constexpr Index SurveyedVoxels = Index{ 1 } << 26;

/** The middle of an image, of at most SurveyedVoxels. */
class Middle : public PixelSource
{
public:
  explicit Middle(PixelSource & whole)
    : m_Whole(whole)
    , m_Shape(whole.Shape())
  {
    while (Box::OfSize(m_Shape.size).Count() > SurveyedVoxels)
    {
      *std::max_element(m_Shape.size.begin(), m_Shape.size.end()) /= 2;
    }
  }

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    PixelBuffer pixels = m_Whole.Fetch(Shifted(box, 1));
    pixels.box = Shifted(pixels.box, -1);
    return pixels;
  }

private:
  Box
  Shifted(Box box, Index sign) const
  {
    for (int axis = 0; axis < 3; ++axis)
    {
      const Index shift = sign * ((m_Whole.Shape().size[axis] - m_Shape.size[axis]) / 2);
      box = box.With(axis, box.lo[axis] + shift, box.hi[axis] + shift);
    }
    return box;
  }

  PixelSource & m_Whole;
  ImageShape    m_Shape;
};

/** Whether a quarter of the objects' voxels have their own object in the next section. Those of sections that were
 *  numbered one by one hardly ever do. */
bool
GoOnAcrossSections(const ObjectMap & objects)
{
  Index goingOn = 0;
  for (const auto & [a, b, voxels] : Overlaps(objects.ids, objects.ids, Box::OfSize(objects.ids.Size()), 1))
  {
    goingOn += a == b ? voxels : 0;
  }
  const std::vector<Index> sizes = SizesOf(objects.ids, objects.count);
  return 4 * goingOn > std::accumulate(sizes.begin(), sizes.end(), Index{ 0 });
}

class PartSource : public PixelSource
{
public:
  PartSource(std::unique_ptr<PixelSource> ids, const BorderRule & rule)
    : m_Ids(std::move(ids))
    , m_Rule(rule)
    , m_Shape(m_Ids->Shape())
  {
    RequireCovers(m_Shape, m_Shape); // Only its single channel is in question.
    m_Shape.type = ScalarType::Int32;
  }

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const Index       depth = m_Rule.acrossSections != ObjectPart::Inside ? 1 : 0;
    const Box         around = Intersect(Grow(box, { 1, 1, depth }), Box::OfSize(m_Shape.size));
    const PixelBuffer ids = m_Ids->Fetch(around);
    const PixelBuffer parts = m_Store.Shape(m_Shape.type, 1, box);

    // A row and its four neighbours, each with a voxel more at both ends. The image's edge repeats, and is no border.
    const Index                              width = box.Size(0);
    std::array<std::vector<std::int64_t>, 5> rows;
    const auto                               read = [&](std::vector<std::int64_t> & row, Index y, Index z) {
      row.resize(width + 2);
      const Index first = around.lo[0] - box.lo[0] + 1;
      const Vec3  start{ around.lo[0],
                         std::clamp(y, around.lo[1], around.hi[1] - 1),
                         std::clamp(z, around.lo[2], around.hi[2] - 1) };
      ReadLabelRow(ids, start, around.Size(0), &row[first]);
      row.front() = row[first];
      row.back() = row[first + around.Size(0) - 1];
      if (m_Rule.unlabelled)
      {
        std::replace(row.begin(), row.end(), *m_Rule.unlabelled, std::int64_t{ NoLabel });
      }
    };
    ForEachRow(box, [&](Index y, Index z) {
      std::rotate(rows.begin(), rows.begin() + 1, rows.begin() + 3);
      for (Index i = y == box.lo[1] ? 0 : 2; i < 3; ++i)
      {
        read(rows[i], y + i - 1, z);
      }
      for (Index i = 0; i < 2 * depth; ++i)
      {
        read(rows[3 + i], y, z + 2 * i - 1);
      }
      auto * const out = static_cast<std::int32_t *>(parts.At(box.lo[0], y, z));
      for (Index x = 1; x <= width; ++x)
      {
        const std::int64_t id = rows[1][x];
        const auto         differs = [id](std::int64_t other) { return other != id && other != NoLabel; };
        const bool         inSection =
          differs(rows[1][x - 1]) || differs(rows[1][x + 1]) || differs(rows[0][x]) || differs(rows[2][x]);
        const bool       across = depth > 0 && (differs(rows[3][x]) || differs(rows[4][x]));
        const ObjectPart part = id == 0     ? m_Rule.background
                                : inSection ? ObjectPart::Border
                                : across    ? m_Rule.acrossSections
                                            : ObjectPart::Inside;
        out[x - 1] = id == NoLabel ? NoLabel : static_cast<std::int32_t>(part);
      }
    });
    return parts;
  }

private:
  std::unique_ptr<PixelSource> m_Ids;
  BorderRule                   m_Rule;
  ImageShape                   m_Shape;
  PixelStore                   m_Store;
};
} // namespace

void
ObjectSurvey::Add(PixelSource & labels, const std::function<std::int64_t(std::int64_t)> & idOf)
{
  if (m_Voxels >= SurveyedVoxels)
  {
    return;
  }
  Middle             middle(labels);
  const ImageShape & shape = middle.Shape();
  ObjectReading      reading;
  reading.kind = ValueKind::Classes;
  reading.translate = idOf;
  ObjectMap objects = ReadObjects(middle, reading);
  if (objects.dimensions == 3 && !GoOnAcrossSections(objects))
  {
    reading.dimensions = 2;
    objects = ReadObjects(middle, reading);
  }
  std::vector<Index> sizes(std::size_t{ objects.count } + 1);
  std::vector<bool>  isCut(sizes.size());
  RunRows            rows;
  for (const Box & band : objects.ids.Bands())
  {
    objects.ids.Read(band, rows);
    ForEachRow(band, [&](Index y, Index z) {
      const bool isEdgeRow =
        y == 0 || y + 1 == shape.size[1] || (objects.dimensions == 3 && (z == 0 || z + 1 == shape.size[2]));
      for (const Run & run : rows[y - band.lo[1]])
      {
        sizes[run.id] += run.Length();
        isCut[run.id] = isCut[run.id] || isEdgeRow || run.begin == 0 || run.end == shape.size[0];
        m_Chords.Add(run.Length());
      }
    });
  }
  for (RegionId id = 1; id <= objects.count; ++id)
  {
    (isCut[id] ? m_CutSizes : m_WholeSizes).push_back(sizes[id]);
  }
  m_VoxelSize = m_Voxels == 0 ? shape.voxelSize : m_VoxelSize;
  m_Voxels += Box::OfSize(shape.size).Count();
  m_Dimensions = std::max(m_Dimensions, objects.dimensions);
}

TrainedObjects
ObjectSurvey::Statistics() const
{
  std::vector<Index> sizes = m_WholeSizes;
  if (sizes.size() < LeastWholeObjects)
  {
    sizes.insert(sizes.end(), m_CutSizes.begin(), m_CutSizes.end());
  }
  std::sort(sizes.begin(), sizes.end());
  const double small = sizes.empty() ? 0 : static_cast<double>(sizes[sizes.size() / 10]);
  return { false, true, false, m_Dimensions, small, m_Chords.Radius(), m_VoxelSize };
}

std::unique_ptr<PixelSource>
PartsOfObjects(std::unique_ptr<PixelSource> ids, const BorderRule & rule)
{
  return std::make_unique<PartSource>(std::move(ids), rule);
}
} // namespace stackseg
