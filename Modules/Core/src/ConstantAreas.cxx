// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ConstantAreas.h"

#include <cstring>

namespace stackseg
{
namespace
{
constexpr Index RimWidth = ConstantAreaReach + 1 - ConstantRun;

/** Every run holds a whole stretch of this length from any lattice of that step, so only those are probed. */
constexpr Index Probe = ConstantRun / 2;

/** Calls found(from, to) for the run through the stretch at `at`, if it is long enough. Returns where to go on. */
template <typename TBytes, typename TFound>
Index
FollowRun(const char * line, Index stride, TBytes bytes, Index at, Index length, TFound && found)
{
  const auto same = [=](Index i) { return std::memcmp(line + i * stride, line + at * stride, bytes) == 0; };
  if (!same(at + Probe - 1) || !same(at + Probe / 2))
  {
    return at;
  }
  Index from = at;
  Index to = at + 1;
  while (from > 0 && same(from - 1))
  {
    --from;
  }
  while (to < length && same(to))
  {
    ++to;
  }
  if (to - from >= ConstantRun)
  {
    found(from, to);
  }
  return to;
}

/** Marks the runs within `around`. TBytes is a compile-time number where it can be, which makes a comparison one step.
 */
template <typename TBytes>
std::vector<ConstantMark>
MarkRuns(const PixelBuffer & pixels, TBytes bytes, const Box & around)
{
  const Index               width = around.Size(0);
  const Index               height = around.Size(1);
  const Index               rowBytes = pixels.box.Size(0) * bytes;
  const char * const        first = static_cast<const char *>(pixels.At(around.lo[0], around.lo[1], around.lo[2]));
  std::vector<ConstantMark> marks;
  const auto                mark = [&](Index start, Index stride, Index from, Index to) {
    marks.resize(around.Count());
    for (Index i = from; i < to; ++i)
    {
      marks[start + i * stride] = ConstantMark::Constant;
    }
  };
  for (Index y = 0; y < height; ++y)
  {
    for (Index x = 0, done = 0; x + Probe <= width; x += Probe)
    {
      const auto found = [&](Index from, Index to) { mark(y * width, 1, from, to); };
      done = x < done ? done : FollowRun(first + y * rowBytes, bytes, bytes, x, width, found);
    }
  }
  std::vector<Index> done(width);
  for (Index y = 0; y + Probe <= height; y += Probe)
  {
    for (Index x = 0; x < width; ++x)
    {
      const auto found = [&](Index from, Index to) { mark(x, width, from, to); };
      done[x] = y < done[x] ? done[x] : FollowRun(first + x * bytes, rowBytes, bytes, y, height, found);
    }
  }
  return marks;
}

/** Gives each pixel the mark below the highest of its eight neighbours', unless its own is higher. */
void
AddRim(std::vector<ConstantMark> & marks, Index width, Index height)
{
  auto * const                    bytes = reinterpret_cast<std::uint8_t *>(marks.data());
  const std::vector<std::uint8_t> before(bytes, bytes + marks.size());
  std::vector<std::uint8_t>       columns(width + 2);
  std::uint8_t * const            highest = columns.data();
  for (Index y = 0; y < height; ++y)
  {
    const std::uint8_t * above = &before[std::max<Index>(y - 1, 0) * width];
    const std::uint8_t * below = &before[std::min(y + 1, height - 1) * width];
    std::uint8_t *       row = bytes + y * width;
    for (Index x = 0; x < width; ++x)
    {
      highest[x + 1] = std::max(row[x], std::max(above[x], below[x]));
    }
    for (Index x = 0; x < width; ++x)
    {
      const std::uint8_t nearby = std::max(std::max(highest[x], highest[x + 1]), highest[x + 2]);
      row[x] = std::max<std::uint8_t>(row[x] + 1, nearby) - 1;
    }
  }
}
} // namespace

std::vector<ConstantMark>
MarkConstantAreas(const PixelBuffer & pixels, const Vec3 & imageSize, const Box & box, const PixelBuffer & mask)
{
  const Box   around = Intersect(Grow(box, { ConstantAreaReach, ConstantAreaReach, 0 }), Box::OfSize(imageSize));
  const Index bytes = pixels.PixelBytes();
  std::vector<ConstantMark> marks = bytes == 1   ? MarkRuns(pixels, std::integral_constant<Index, 1>(), around)
                                    : bytes == 2 ? MarkRuns(pixels, std::integral_constant<Index, 2>(), around)
                                    : bytes == 4 ? MarkRuns(pixels, std::integral_constant<Index, 4>(), around)
                                                 : MarkRuns(pixels, bytes, around);
  if (marks.empty())
  {
    return marks;
  }
  std::vector<float> inMask(mask.data ? around.Size(0) : 0);
  for (Index y = 0; mask.data && y < around.Size(1); ++y)
  {
    const auto row = marks.begin() + y * around.Size(0);
    ReadRow(mask, { around.lo[0], around.lo[1] + y, around.lo[2] }, around.Size(0), 0, inMask.data());
    std::transform(inMask.begin(), inMask.end(), row, row, [](float in, ConstantMark mark) {
      return in != 0 ? mark : ConstantMark::None;
    });
  }
  for (Index step = 0; step < RimWidth; ++step)
  {
    AddRim(marks, around.Size(0), around.Size(1));
  }
  std::vector<ConstantMark> inside;
  inside.reserve(box.Count());
  ForEachRow(box, [&](Index y, Index) {
    const auto row = marks.begin() + (y - around.lo[1]) * around.Size(0) + box.lo[0] - around.lo[0];
    inside.insert(inside.end(), row, row + box.Size(0));
  });
  const bool none = std::all_of(inside.begin(), inside.end(), [](auto mark) { return mark == ConstantMark::None; });
  return none ? std::vector<ConstantMark>() : inside;
}
} // namespace stackseg
