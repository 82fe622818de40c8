// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// A clipped background, a saturated object and a noise-free phase are as constant as padding. What differs is the
// border: padding cuts the specimen off abruptly, along a simple outline.
#include "Padding.h"

#include "stackseg/ConstantAreas.h"
#include "stackseg/Random.h"

#include <cmath>
#include <map>
#include <numeric>

namespace stackseg
{
namespace
{
/** A larger image is judged by this many strips. */
constexpr Index MostStrips = 48;
constexpr Vec3  StripSize{ 4096, 64, 1 };

/** How far from a constant area the specimen is looked at: past the blended rim, and as far again. */
constexpr Index Near = 3;
constexpr Index Far = 2 * Near;

/** A drawing has countless constant values, and none is padding. */
constexpr std::size_t MostValues = 64;

constexpr Index LowestBar = 8;
constexpr Index HighestBar = 512;

using Value = std::vector<float>;

/** Sums over the places where constant areas of one value end. */
struct Border
{
  double ends = 0;
  double equalNearby = 0; // The value turns up again beside the area.
  double flatBeyond = 0;  // There is no noise beside it.
  double abrupt = 0;      // The step from it is over twice the next one.
  double brighter = 0;

  /** Of ends along x alone: those of runs that start at the image's edge, or that line up with the rows nearby. */
  double rowEnds = 0;
  double simpleRowEnds = 0;

  bool
  IsOfPadding() const
  {
    const bool clipped = equalNearby > 0.1 * ends;
    const bool drawn = flatBeyond > 0.75 * ends;
    const bool inMidRange = std::min(brighter, ends - brighter) > 0.15 * ends; // Then it can't be saturation.
    const bool holdsObjects = simpleRowEnds < 0.7 * rowEnds;
    return ends >= ConstantRun && !clipped && !drawn && !holdsObjects && (inMidRange || abrupt > 0.6 * ends);
  }
};

/** Part of a section with its marks. */
class Strip
{
public:
  Strip(const ClusterInput & input, const Box & box)
    : m_Size(input.Shape().size)
    , m_Box(Intersect(Grow(box, { Far, Far, 0 }), Box::OfSize(m_Size)))
    , m_Pixels(
        input.image->Fetch(Intersect(Grow(m_Box, { ConstantAreaReach, ConstantAreaReach, 0 }), Box::OfSize(m_Size))))
    , m_Marks(MarkConstantAreas(m_Pixels, m_Size, m_Box))
    , m_Mask(input.mask && !m_Marks.empty() ? input.mask->Fetch(m_Box) : PixelBuffer())
  {}

  /** Adds the borders within `box`, and returns how many of its pixels are constant. */
  Index
  AddBorders(const Box & box, std::map<Value, Border> & borders) const
  {
    Index constant = 0;
    ForEachRow(m_Marks.empty() ? Box() : box, [&](Index y, Index z) {
      for (Index x = box.lo[0]; x < box.hi[0]; ++x)
      {
        const Vec3 at{ x, y, z };
        const bool marked = IsConstant(at);
        constant += marked;
        for (int side = 0; marked && side < 4; ++side)
        {
          AddEnd(at, side / 2, side % 2 == 0 ? -1 : 1, borders);
        }
      }
    });
    return constant;
  }

private:
  static Vec3
  Moved(Vec3 at, int axis, Index steps)
  {
    at[axis] += steps;
    return at;
  }

  bool
  Holds(const Vec3 & at) const
  {
    return at[0] >= m_Box.lo[0] && at[0] < m_Box.hi[0] && at[1] >= m_Box.lo[1] && at[1] < m_Box.hi[1];
  }

  bool
  IsConstant(const Vec3 & at) const
  {
    return Holds(at) && m_Marks[(at[1] - m_Box.lo[1]) * m_Box.Size(0) + at[0] - m_Box.lo[0]] == ConstantMark::Constant;
  }

  /** Empty if it is masked, NaN or infinite. */
  Value
  ValueAt(const Vec3 & at) const
  {
    float inside = 1;
    if (m_Mask.data)
    {
      ReadRow(m_Mask, at, 1, 0, &inside);
    }
    Value value(m_Pixels.channels);
    for (int channel = 0; channel < m_Pixels.channels; ++channel)
    {
      ReadRow(m_Pixels, at, 1, channel, &value[channel]);
    }
    return inside != 0 && AllFinite(value.data(), m_Pixels.channels) ? value : Value();
  }

  void
  AddEnd(const Vec3 & at, int axis, Index direction, std::map<Value, Border> & borders) const
  {
    const auto ahead = [&](Index steps) { return Moved(at, axis, steps * direction); };
    if (IsConstant(ahead(1)) || !Holds(ahead(Far)))
    {
      return;
    }
    const Value value = ValueAt(at);
    const Value nearby = ValueAt(ahead(Near));
    const Value beyond = ValueAt(ahead(Far));
    if (value.empty() || nearby.empty() || beyond.empty() || (borders.size() >= MostValues && !borders.count(value)))
    {
      return;
    }
    double step = 0;
    double next = 0;
    for (std::size_t k = 0; k < value.size(); ++k)
    {
      step += std::abs(static_cast<double>(nearby[k]) - value[k]);
      next += std::abs(static_cast<double>(beyond[k]) - nearby[k]);
    }
    Border & border = borders[value];
    border.ends += 1;
    border.equalNearby += step == 0;
    border.flatBeyond += next == 0;
    border.abrupt += step > 2 * next;
    border.brighter += nearby >= value;
    if (axis == 0)
    {
      Index length = 1;
      while (IsConstant(ahead(-length)))
      {
        ++length;
      }
      const auto endsToo = [&](Index rows) {
        return IsConstant(Moved(at, 1, rows)) && !IsConstant(Moved(ahead(1), 1, rows));
      };
      border.rowEnds += 1;
      border.simpleRowEnds += !Holds(ahead(-length)) || endsToo(-Far) || endsToo(Far);
    }
  }

  Vec3                      m_Size;
  Box                       m_Box;
  PixelBuffer               m_Pixels;
  std::vector<ConstantMark> m_Marks;
  PixelBuffer               m_Mask;
};

/** All strips of a small image; else the first, the last, and one from each even run between them. */
std::vector<Box>
PickStrips(const Box & image)
{
  const Vec3       counts = Coarsen(image, StripSize).hi;
  const Index      count = Box::OfSize(counts).Count();
  const Index      wanted = std::min(count, MostStrips);
  Random           random(0);
  std::vector<Box> strips;
  for (Index run = 0; run < wanted; ++run)
  {
    const Index first = run * count / wanted;
    const Index length = (run + 1) * count / wanted - first;
    const Index i = first + (run == 0 ? 0 : run + 1 == wanted ? length - 1 : random.Below(length));
    const Vec3  site{ i % counts[0], i / counts[0] % counts[1], i / (counts[0] * counts[1]) };
    strips.push_back(Intersect(Refine({ site, { site[0] + 1, site[1] + 1, site[2] + 1 } }, StripSize), image));
  }
  return strips;
}

std::vector<Value>
FindPaddingValues(const ClusterInput & input, PaddingRule rule)
{
  std::map<Value, Border> borders;
  Index                   pixels = 0;
  Index                   constant = 0;
  for (const Box & box : PickStrips(Box::OfSize(input.Shape().size)))
  {
    pixels += box.Count();
    constant += Strip(input, box).AddBorders(box, borders);
  }
  const bool         isBackground = 10 * constant > 9 * pixels; // Of a few objects.
  std::vector<Value> values;
  for (const auto & [value, border] : borders)
  {
    if (rule == PaddingRule::Constant || (!isBackground && border.IsOfPadding()))
    {
      values.push_back(value);
    }
  }
  return values;
}

/** A bar is drawn, so most of its pixels equal the next, text or not, and it ends in a plain line against the noisy
 *  specimen. `direction` leads from the edge into the image. */
Index
BarHeight(PixelSource & image, Index z, Index direction)
{
  const Vec3  size = image.Shape().size;
  const Index rows = std::min(size[1] / 4, HighestBar) + 1;
  const Index width = std::min(size[0], StripSize[0]);
  const Index first = direction > 0 ? 0 : size[1] - rows;
  if (rows <= LowestBar || width < ConstantRun)
  {
    return 0;
  }
  const PixelBuffer  pixels = image.Fetch({ { 0, first, z }, { width, first + rows, z + 1 } });
  std::vector<float> row(width);
  double             before = 0;
  for (Index height = 0; height < rows; ++height)
  {
    ReadRow(pixels, { 0, direction > 0 ? height : size[1] - 1 - height, z }, width, 0, row.data());
    const double flat =
      std::inner_product(row.begin() + 1, row.end(), row.begin(), 0.0, std::plus<>(), std::equal_to<>()) / width;
    if (flat < 0.5)
    {
      return height >= LowestBar && before > 0.95 ? height : 0;
    }
    before = flat;
  }
  return 0;
}
} // namespace

Message
Padding::Describe(const std::string & name) const
{
  std::string parts;
  for (const Value & value : values)
  {
    parts += Text(parts.empty() ? "constant areas of value " : " and ", value[0]);
    std::for_each(value.begin() + 1, value.end(), [&](float channel) { parts += Text('/', channel); });
  }
  for (const auto & [rows, side] : { std::pair{ top, "top" }, { bottom, "bottom" } })
  {
    parts += rows > 0 ? Text(parts.empty() ? "" : ", and ", "a bar of ", rows, " rows at the ", side) : "";
  }
  return Message("Left out of ",
                 name,
                 " as padding: ",
                 parts,
                 ". If that is part of the specimen, fit with ",
                 Option("padding", "none"),
                 ".");
}

Padding
FindPadding(const ClusterInput & input, PaddingRule rule)
{
  if (rule == PaddingRule::None || !input.image)
  {
    return {};
  }
  const auto barsIn = [&](Index z) {
    return std::array{ BarHeight(*input.image, z, 1), BarHeight(*input.image, z, -1) };
  };
  const Index sections = input.Shape().size[2];
  const auto  first = barsIn(0);
  const auto  middle = barsIn(sections / 2);
  Padding     padding{ FindPaddingValues(input, rule) };
  const auto  last = barsIn(sections - 1);
  padding.top = first[0] == middle[0] && first[0] == last[0] ? first[0] : 0;
  padding.bottom = first[1] == middle[1] && first[1] == last[1] ? first[1] : 0;
  return padding;
}
} // namespace stackseg
