// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LabelCoverage.h"

#include "stackseg/LabelViews.h"

namespace stackseg
{
namespace
{
constexpr Index PixelsPerFetch = Index{ 1 } << 20;

/** A new image is black or white. */
constexpr std::array<std::int64_t, 2> Canvases{ 0, 255 };

/** The part of a row from its first painted pixel to its last. */
Box
PaintedPart(const std::vector<std::int64_t> & values, const Box & row, std::int64_t blank)
{
  const auto painted = [blank](std::int64_t value) { return value != blank && value != NoLabel; };
  const auto first = std::find_if(values.begin(), values.end(), painted);
  const auto end = std::find_if(values.rbegin(), std::make_reverse_iterator(first), painted).base();
  return row.With(0, first - values.begin(), end - values.begin());
}

Index
PaintedArea(const std::vector<LabelCoverage::Section> & sections)
{
  Index area = 0;
  for (const LabelCoverage::Section & section : sections)
  {
    area += section.painted.Count();
  }
  return area;
}

template <typename TCount>
double
ShareOf(const std::vector<LabelCoverage::Section> & sections, const TCount & count)
{
  Index part = 0;
  Index all = 1;
  for (const LabelCoverage::Section & section : sections)
  {
    part += count(section);
    all += section.labelled;
  }
  return static_cast<double>(part) / all;
}
} // namespace

bool
LabelCoverage::Section::HasMargin() const
{
  // Objects that are strewn over a whole section seldom leave a third of it outside their bounding box.
  return !painted.Empty() && 3 * painted.Count() < 2 * labelled;
}

LabelCoverage::LabelCoverage(const std::vector<TrainingPair> & pairs, const LabelRules & rules)
  : census(rules)
{
  std::array<std::vector<Section>, Canvases.size()> byCanvas;
  for (std::size_t pair = 0; pair < pairs.size(); ++pair)
  {
    const ImageShape shape = pairs[pair].image()->Shape();
    const auto       labels = pairs[pair].labels();
    const auto       mask = pairs[pair].mask ? pairs[pair].mask() : nullptr;
    RequireCovers(labels->Shape(), shape);
    RequireCovers(mask ? mask->Shape() : labels->Shape(), shape);
    labelsName = pairs.size() == 1 ? labels->Shape().name : "the set of labels";
    stacks = stacks && shape.size[2] > 1;
    squares = squares && shape.size[0] == shape.size[1];

    std::vector<std::int64_t> values(shape.size[0]);
    std::vector<float>        inside(mask ? values.size() : 0);
    for (Index z = 0; z < shape.size[2]; ++z)
    {
      const Box                        whole = Box::OfSize(shape.size).Section(z);
      std::array<Box, Canvases.size()> painted{};
      Index                            labelled = 0;
      for (const Box & piece : SplitInStorageOrder(whole, PixelsPerFetch))
      {
        const PixelBuffer pixels = labels->Fetch(piece);
        const PixelBuffer maskPixels = mask ? mask->Fetch(piece) : PixelBuffer();
        for (Index y = piece.lo[1]; y < piece.hi[1]; ++y)
        {
          const Box row = whole.With(1, y, y + 1);
          ReadLabelRowOf(*labels, pixels, row, values.data());
          if (mask)
          {
            ReadRow(maskPixels, row.lo, row.Size(0), 0, inside.data());
            std::transform(inside.begin(), inside.end(), values.begin(), values.begin(), [](float in, auto value) {
              return in != 0 ? value : NoLabel;
            });
          }
          census.Add(values.data(), row.Size(0));
          labelled += row.Size(0) - std::count(values.begin(), values.end(), NoLabel);
          for (std::size_t canvas = 0; canvas < Canvases.size(); ++canvas)
          {
            painted[canvas] = Enclose(painted[canvas], PaintedPart(values, row, Canvases[canvas]));
          }
        }
      }
      for (std::size_t canvas = 0; canvas < Canvases.size() && labelled > 0; ++canvas)
      {
        byCanvas[canvas].push_back({ pair, whole, labelled, painted[canvas] });
      }
    }
  }
  const bool white = PaintedArea(byCanvas[1]) < PaintedArea(byCanvas[0]);
  blankValue = Canvases[white];
  sections = std::move(byCanvas[white]);
}

double
LabelCoverage::ShareOfBlankSections() const
{
  return ShareOf(sections, [](const Section & section) { return section.painted.Empty() ? section.labelled : 0; });
}

double
LabelCoverage::ShareOfMargins() const
{
  return ShareOf(sections, [](const Section & section) {
    return section.HasMargin() ? section.labelled - section.painted.Count() : 0;
  });
}
} // namespace stackseg
