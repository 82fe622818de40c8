// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/LabelViews.h"

#include "stackseg/Error.h"
#include "stackseg/Labels.h"

#include <cstring>

namespace stackseg
{
namespace
{
Box
Shifted(Box box, const Vec3 & by, int sign)
{
  for (int axis = 0; axis < 3; ++axis)
  {
    box = box.With(axis, box.lo[axis] + sign * by[axis], box.hi[axis] + sign * by[axis]);
  }
  return box;
}

class FlippedSource : public PixelSource
{
public:
  FlippedSource(std::unique_ptr<PixelSource> source, Flip flip)
    : m_Source(std::move(source))
    , m_Reversed{ flip == Flip::X || flip == Flip::XY, flip == Flip::Y || flip == Flip::XY, flip == Flip::Z }
    , m_Transposed(flip == Flip::Transposed)
  {}

  const ImageShape &
  Shape() const override
  {
    return m_Source->Shape();
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const PixelBuffer flipped = m_Store.Shape(Shape().type, Shape().channels, box);
    if (box.Empty())
    {
      return flipped;
    }
    const Box         ends = Enclose(VoxelFor(box.lo), VoxelFor({ box.hi[0] - 1, box.hi[1] - 1, box.hi[2] - 1 }));
    const PixelBuffer stored = m_Source->Fetch(ends);
    const Index       bytes = stored.PixelBytes();
    const Index       step = bytes * (m_Transposed ? stored.box.Size(0) : m_Reversed[0] ? -1 : 1);
    ForEachRow(box, [&](Index y, Index z) {
      const Vec3   first = VoxelFor({ box.lo[0], y, z }).lo;
      const char * from = static_cast<const char *>(stored.At(first[0], first[1], first[2]));
      char *       to = static_cast<char *>(flipped.At(box.lo[0], y, z));
      for (Index x = 0; x < box.Size(0); ++x)
      {
        std::memcpy(to + x * bytes, from + x * step, bytes);
      }
    });
    return flipped;
  }

private:
  /** Where a voxel is stored. */
  Box
  VoxelFor(Vec3 voxel) const
  {
    for (int axis = 0; axis < 3; ++axis)
    {
      voxel[axis] = m_Reversed[axis] ? Shape().size[axis] - 1 - voxel[axis] : voxel[axis];
    }
    return Shifted(Box::OfSize({ 1, 1, 1 }), m_Transposed ? Vec3{ voxel[1], voxel[0], voxel[2] } : voxel, 1);
  }

  std::unique_ptr<PixelSource> m_Source;
  std::array<bool, 3>          m_Reversed;
  bool                         m_Transposed;
  PixelStore                   m_Store;
};

class PartialLabels : public PixelSource
{
public:
  /** The labels' first voxel lies at `corner` of the result, whose `boxes` they fill. */
  PartialLabels(std::unique_ptr<PixelSource> labels, std::vector<Box> boxes, const Vec3 & corner, const Vec3 & size)
    : m_Labels(std::move(labels))
    , m_Boxes(std::move(boxes))
    , m_Corner(corner)
    , m_Shape(m_Labels->Shape())
  {
    RequireCovers(m_Shape, m_Shape); // One channel.
    m_Shape.size = size;
    m_Shape.type = ScalarType::Int64;
  }

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const PixelBuffer result = m_Store.Shape(ScalarType::Int64, 1, box);
    std::fill_n(static_cast<std::int64_t *>(result.data), box.Count(), NoLabel);
    for (const Box & kept : m_Boxes)
    {
      if (const Box shared = Intersect(kept, box); !shared.Empty())
      {
        PixelBuffer stored = m_Labels->Fetch(Shifted(shared, m_Corner, -1));
        stored.box = Shifted(stored.box, m_Corner, 1);
        ForEachRow(shared, [&](Index y, Index z) {
          auto * values = static_cast<std::int64_t *>(result.At(shared.lo[0], y, z));
          ReadLabelRowOf(*m_Labels, stored, shared.Section(z).With(1, y, y + 1), values);
        });
      }
    }
    return result;
  }

private:
  std::unique_ptr<PixelSource> m_Labels;
  std::vector<Box>             m_Boxes;
  Vec3                         m_Corner;
  ImageShape                   m_Shape;
  PixelStore                   m_Store;
};
} // namespace

std::unique_ptr<PixelSource>
Flipped(std::unique_ptr<PixelSource> source, Flip flip)
{
  if (!source || flip == Flip::None)
  {
    return source;
  }
  if (const ImageShape & shape = source->Shape(); flip == Flip::Transposed && shape.size[0] != shape.size[1])
  {
    throw Error(shape.name, " is not square, so ", Option("flip", "transposed"), " can't make it fit its image.");
  }
  return std::make_unique<FlippedSource>(std::move(source), flip);
}

std::unique_ptr<PixelSource>
LabelsWithin(std::unique_ptr<PixelSource> labels, std::vector<Box> boxes)
{
  const Vec3 size = labels->Shape().size;
  return std::make_unique<PartialLabels>(std::move(labels), std::move(boxes), Vec3{}, size);
}

std::unique_ptr<PixelSource>
LabelsPlacedAt(std::unique_ptr<PixelSource> labels, const Vec3 & corner, const Vec3 & size)
{
  const Box place = Shifted(Box::OfSize(labels->Shape().size), corner, 1);
  return std::make_unique<PartialLabels>(std::move(labels), std::vector{ place }, corner, size);
}

void
ReadLabelRowOf(const PixelSource & labels, const PixelBuffer & pixels, const Box & row, std::int64_t * values)
{
  try
  {
    ReadLabelRow(pixels, row.lo, row.Size(0), values);
  }
  catch (const Error & cause)
  {
    throw Error(labels.Shape().name, ": ", MessageOf(cause));
  }
}
} // namespace stackseg
