// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Plane.h"

#include <new>

namespace stackseg
{
namespace
{
constexpr std::size_t CacheLine = 64;
constexpr std::size_t SmallestChunk = std::size_t{ 4 } << 20;

/** An odd number of cache lines, so that the rows of a stencil fall into different cache sets. */
Index
RowStride(const Box & box)
{
  return ((CeilDivide(box.Size(0), MaxLanes) + 1) | 1) * MaxLanes;
}

std::size_t
WithSlack(std::size_t bytes)
{
  return RoundUp(bytes, CacheLine) + MaxLanes * sizeof(float);
}
} // namespace

void
Arena::AddChunk(std::size_t bytes)
{
  // Zeroed, so that the lanes past a row's end start out as ordinary numbers.
  Chunk chunk{ { std::calloc(bytes + CacheLine, 1), &std::free }, bytes };
  if (!chunk.memory)
  {
    throw std::bad_alloc();
  }
  m_Chunks.push_back(std::move(chunk));
}

void
Arena::Reserve(std::size_t bytes)
{
  if (m_Current == 0 && m_Used == 0 && (m_Chunks.empty() || m_Chunks.front().size < bytes))
  {
    m_Chunks.clear();
    AddChunk(bytes);
  }
}

void *
Arena::TakeBytes(std::size_t bytes)
{
  bytes = WithSlack(bytes);
  while (m_Current < m_Chunks.size() && m_Used + bytes > m_Chunks[m_Current].size)
  {
    ++m_Current;
    m_Used = 0;
  }
  if (m_Current == m_Chunks.size())
  {
    AddChunk(std::max(bytes, SmallestChunk));
  }
  void *      start = m_Chunks[m_Current].memory.get();
  std::size_t space = CacheLine;
  void *      taken = static_cast<char *>(std::align(CacheLine, 0, start, space)) + m_Used;
  m_Used += bytes;
  return taken;
}

Plane
Arena::TakePlane(const Box & box)
{
  const Index sectionStride = RowStride(box) * box.Size(1);
  return { Take(sectionStride * box.Size(2)), box, RowStride(box), sectionStride };
}

std::size_t
Arena::PlaneBytes(const Box & box)
{
  return WithSlack(RowStride(box) * box.Size(1) * box.Size(2) * sizeof(float));
}

void
MirrorMargins(const Plane & plane, const Vec3 & imageSize)
{
  const Box & box = plane.box;
  const Box   inside = Intersect(box, Box::OfSize(imageSize));
  for (const auto & [from, to] : { std::pair{ box.lo[0], inside.lo[0] }, std::pair{ inside.hi[0], box.hi[0] } })
  {
    std::vector<Index> sources;
    for (Index x = from; x < to; ++x)
    {
      sources.push_back(Mirror(x, imageSize[0]) - from);
    }
    ForEachRow(inside, [&, from = from](Index y, Index z) {
      float * margin = plane.At(from, y, z);
      for (std::size_t i = 0; i < sources.size(); ++i)
      {
        margin[i] = margin[sources[i]];
      }
    });
  }
  ForEachRow(box, [&](Index y, Index z) {
    if (y < 0 || y >= imageSize[1] || z < 0 || z >= imageSize[2])
    {
      const float * source = plane.At(box.lo[0], Mirror(y, imageSize[1]), Mirror(z, imageSize[2]));
      std::copy_n(source, box.Size(0), plane.At(box.lo[0], y, z));
    }
  });
}

void
Fill(const Plane & plane, const Box & box, float value)
{
  ForEachRow(box, [&](Index y, Index z) { std::fill_n(plane.At(box.lo[0], y, z), box.Size(0), value); });
}

void
Copy(const Plane & from, const Plane & to, const Box & box)
{
  ForEachRow(box,
             [&](Index y, Index z) { std::copy_n(from.At(box.lo[0], y, z), box.Size(0), to.At(box.lo[0], y, z)); });
}
} // namespace stackseg
