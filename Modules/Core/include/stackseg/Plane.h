// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Plane_h
#define stackseg_Plane_h

#include "stackseg/Box.h"

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace stackseg
{
/** The most floats that a kernel holds in one vector. */
constexpr Index MaxLanes = 16;

/** A view of one channel of floats over a box, addressed in image coordinates.
 *
 * Kernels work in whole vectors: they may read and write up to MaxLanes - 1 values past the last x that they were
 * asked for. Planes from an Arena have room for that after every row. Threads that write to one plane must therefore
 * cut it at multiples of MaxLanes from a common x. */
struct Plane
{
  float * data = nullptr; // The value at box.lo.
  Box     box;
  Index   rowStride = 0;
  Index   sectionStride = 0;

  float *
  At(Index x, Index y, Index z) const
  {
    return data + (x - box.lo[0]) + (y - box.lo[1]) * rowStride + (z - box.lo[2]) * sectionStride;
  }

  Index
  Stride(int axis) const
  {
    return axis == 0 ? 1 : axis == 1 ? rowStride : sectionStride;
  }
};

/** Working memory that is taken in order and given back by scope, so that hot loops neither allocate nor fault pages.
 *  One thread uses an arena at a time. */
class Arena
{
public:
  /** Gives back, when it ends, all that was taken since it began. */
  class Scope
  {
  public:
    explicit Scope(Arena & arena)
      : m_Arena(arena)
      , m_Chunk(arena.m_Current)
      , m_Used(arena.m_Used)
    {}
    Scope(const Scope &) = delete;
    Scope &
    operator=(const Scope &) = delete;
    ~Scope()
    {
      m_Arena.m_Current = m_Chunk;
      m_Arena.m_Used = m_Used;
    }

  private:
    Arena &     m_Arena;
    std::size_t m_Chunk;
    std::size_t m_Used;
  };

  /** Uninitialised values on a cache-line boundary, with MaxLanes floats of room after them. */
  template <typename T = float>
  T *
  Take(Index count)
  {
    return static_cast<T *>(TakeBytes(count * sizeof(T)));
  }

  Plane
  TakePlane(const Box & box);

  /** What TakePlane(box) uses up. */
  static std::size_t
  PlaneBytes(const Box & box);

  /** Makes an empty arena hold this much in one piece, so that it never grows to more than a job needs. */
  void
  Reserve(std::size_t bytes);

private:
  struct Chunk
  {
    std::unique_ptr<void, void (*)(void *)> memory;
    std::size_t                             size;
  };

  void *
  TakeBytes(std::size_t bytes);

  void
  AddChunk(std::size_t bytes);

  std::vector<Chunk> m_Chunks;
  std::size_t        m_Current = 0;
  std::size_t        m_Used = 0;
};

/** The index in [0, size) that stands for i when an image is mirrored at its edges: ... 1 0 | 0 1 ... */
inline Index
Mirror(Index i, Index size)
{
  const Index folded = (i < 0 ? -i - 1 : i) % (2 * size);
  return folded < size ? folded : 2 * size - 1 - folded;
}

/** Fills the part of a plane that lies outside an image of this size by mirroring the part inside. The plane must hold
 *  the mirrored voxels, as it does if its box is a region of the image grown by a radius. */
void
MirrorMargins(const Plane & plane, const Vec3 & imageSize);

void
Fill(const Plane & plane, const Box & box, float value);

void
Copy(const Plane & from, const Plane & to, const Box & box);
} // namespace stackseg

#endif
