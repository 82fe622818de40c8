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

/** The voxels whose ids decide whether one is a border: a stretch of each of some rows. */
struct NeighbourRow
{
  Index      down;
  Index      deep;
  Index      reach; // Along the row.
  ObjectPart part;
};

/** Those within the section come last, since their part prevails. */
std::vector<NeighbourRow>
NeighbourRows(const BorderRule & rule)
{
  const Index radius = rule.onlyContacts ? 2 : 1;
  const Index depth =
    rule.acrossSections == ObjectPart::Border ? radius : rule.acrossSections == ObjectPart::SectionBorder;
  std::vector<NeighbourRow> rows;
  for (Index deep = 1; deep <= depth; ++deep)
  {
    rows.insert(rows.end(), { { 0, -deep, 0, rule.acrossSections }, { 0, deep, 0, rule.acrossSections } });
  }
  for (Index down = -radius; down <= radius; ++down)
  {
    rows.push_back({ down, 0, radius - std::abs(down), ObjectPart::Border });
  }
  return rows;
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
    const std::vector<NeighbourRow> neighbours = NeighbourRows(m_Rule);
    const Index                     radius = neighbours.back().down;
    const Index                     depth = m_Rule.acrossSections != ObjectPart::Inside ? radius : 0;
    const Box                       around = Intersect(Grow(box, { radius, radius, depth }), Box::OfSize(m_Shape.size));
    const PixelBuffer               ids = m_Ids->Fetch(around);
    const PixelBuffer               parts = m_Store.Shape(m_Shape.type, 1, box);

    // With more voxels at both ends. The image's edge repeats, and is no border.
    const Index width = box.Size(0);
    const auto  read = [&](std::vector<std::int64_t> & row, Index y, Index z) {
      row.resize(width + 2 * radius);
      const auto first = row.begin() + around.lo[0] - box.lo[0] + radius;
      const auto end = first + around.Size(0);
      const Vec3 start{ around.lo[0],
                        std::clamp(y, around.lo[1], around.hi[1] - 1),
                        std::clamp(z, around.lo[2], around.hi[2] - 1) };
      ReadLabelRow(ids, start, around.Size(0), &*first);
      std::fill(row.begin(), first, *first);
      std::fill(end, row.end(), end[-1]);
      if (m_Rule.unlabelled)
      {
        std::replace(row.begin(), row.end(), *m_Rule.unlabelled, std::int64_t{ NoLabel });
      }
      return &row[radius];
    };
    const std::int64_t        harmless = m_Rule.onlyContacts ? 0 : NoLabel;
    std::vector<std::int64_t> ownRow;
    std::vector<std::int64_t> otherRow;
    ForEachRow(box, [&](Index y, Index z) {
      auto * const         out = static_cast<std::int32_t *>(parts.At(box.lo[0], y, z));
      const std::int64_t * own = read(ownRow, y, z);
      std::fill_n(out, width, static_cast<std::int32_t>(ObjectPart::Inside));
      for (const auto & [down, deep, reach, part] : neighbours)
      {
        const std::int64_t * row = down == 0 && deep == 0 ? own : read(otherRow, y + down, z + deep);
        for (const std::int64_t * other = row - reach; other <= row + reach; ++other)
        {
          for (Index x = 0; x < width; ++x)
          {
            if (other[x] != own[x] && other[x] != NoLabel && other[x] != harmless)
            {
              out[x] = static_cast<std::int32_t>(part);
            }
          }
        }
      }
      for (Index x = 0; x < width; ++x)
      {
        out[x] = own[x] == NoLabel ? NoLabel : own[x] == 0 ? static_cast<std::int32_t>(m_Rule.background) : out[x];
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
