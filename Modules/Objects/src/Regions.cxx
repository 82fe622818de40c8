// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Regions.h"

#include <limits>

namespace stackseg
{
namespace
{
constexpr float Far = std::numeric_limits<float>::infinity();

/** The first pass, along y, as a sweep down and a sweep up whole rows. */
void
ColumnDistances(float * values, Index width, Index height, RegionId * carried)
{
  const auto relax = [=](Index y, Index from) {
    float *       row = values + y * width;
    const float * other = values + from * width;
    for (Index x = 0; x < width; ++x)
    {
      carried[y * width + x] = carried[(other[x] + 1 < row[x] ? from : y) * width + x];
    }
    for (Index x = 0; x < width; ++x)
    {
      row[x] = std::min(row[x], other[x] + 1);
    }
  };
  for (Index y = 1; y < height; ++y)
  {
    relax(y, y - 1);
  }
  for (Index y = height - 2; y >= 0; --y)
  {
    relax(y, y + 1);
  }
  std::transform(values, values + width * height, values, [](float rows) { return rows * rows; });
}

/** The second pass, over one row: the lower envelope of a parabola at each voxel (Felzenszwalb and Huttenlocher). */
class Envelope
{
public:
  explicit Envelope(Index length)
    : m_Parabolas(length)
  {}

  void
  Apply(const float * values, RegionId * carried)
  {
    const auto length = static_cast<Index>(m_Parabolas.size());
    Index      count = 0;
    for (Index i = 0; i < length; ++i)
    {
      if (values[i] == Far)
      {
        continue;
      }
      const auto     at = static_cast<double>(i);
      const Parabola next{ at, values[i] + at * at, carried[i] };
      while (count >= 2 && Hides(m_Parabolas[count - 2], m_Parabolas[count - 1], next))
      {
        --count;
      }
      m_Parabolas[count++] = next;
    }
    for (Index i = 0, lowest = 0; count > 0 && i < length; ++i)
    {
      const auto at = static_cast<double>(i);
      while (lowest + 1 < count && Height(m_Parabolas[lowest + 1], at) < Height(m_Parabolas[lowest], at))
      {
        ++lowest;
      }
      carried[i] = m_Parabolas[lowest].carried;
    }
  }

private:
  struct Parabola
  {
    double   vertex;
    double   atZero;
    RegionId carried;
  };

  static double
  Height(const Parabola & parabola, double at)
  {
    return parabola.atZero + at * (at - 2 * parabola.vertex);
  }

  static bool
  Hides(const Parabola & left, const Parabola & middle, const Parabola & right)
  {
    return (middle.atZero - left.atZero) * (right.vertex - middle.vertex) >=
           (right.atZero - middle.atZero) * (middle.vertex - left.vertex);
  }

  std::vector<Parabola> m_Parabolas;
};
} // namespace

void
SeparatePatches(std::vector<RegionId> & section, Index width)
{
  const auto            count = static_cast<Index>(section.size());
  std::vector<RegionId> parents(count);
  for (Index row = 0; row < count; row += width)
  {
    for (Index i = row; i < row + width; ++i)
    {
      const bool continues = i > row && section[i] == section[i - 1];
      parents[i] = continues ? parents[i - 1] : static_cast<RegionId>(i);
      if (row > 0 && section[i] == section[i - width] && !(continues && section[i] == section[i - width - 1]))
      {
        const RegionId here = FindRoot(parents, static_cast<RegionId>(i));
        const RegionId above = FindRoot(parents, static_cast<RegionId>(i - width));
        parents[std::max(here, above)] = std::min(here, above);
      }
    }
  }
  RegionId patches = 0;
  for (Index i = 0; i < count; ++i) // A parent never comes after its child, so it has its id already.
  {
    section[i] = section[i] == 0 ? 0 : parents[i] == i ? ++patches : section[parents[i]];
  }
}

void
FillFromNearest(std::vector<RegionId> & section, Index width)
{
  std::vector<float> distances(section.size());
  std::transform(section.begin(), section.end(), distances.begin(), [](RegionId id) { return id == 0 ? Far : 0; });
  const auto height = static_cast<Index>(section.size()) / width;
  ColumnDistances(distances.data(), width, height, section.data());
  Envelope envelope(width);
  for (Index y = 0; y < height; ++y)
  {
    envelope.Apply(&distances[y * width], &section[y * width]);
  }
}
} // namespace stackseg
