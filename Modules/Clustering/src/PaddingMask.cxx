// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Padding.h"

#include "stackseg/ConstantAreas.h"

#include <utility>

namespace stackseg
{
namespace
{
/** An image that fetches enough around each box for a PaddingMask, so that fetching the mask next leaves its pixels
 *  valid. */
class WidenedImage : public PixelSource
{
public:
  WidenedImage(std::shared_ptr<PixelSource> image, const Vec3 & reach)
    : m_Image(std::move(image))
    , m_Reach(reach)
  {}

  const ImageShape &
  Shape() const override
  {
    return m_Image->Shape();
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    m_LastBox = box;
    return m_LastPixels = m_Image->Fetch(Intersect(Grow(box, m_Reach), Box::OfSize(Shape().size)));
  }

  PixelBuffer
  FetchForMask(const Box & box)
  {
    const PixelBuffer pixels = m_LastBox == box ? m_LastPixels : Fetch(box);
    m_LastBox = {};
    return pixels;
  }

private:
  std::shared_ptr<PixelSource> m_Image;
  Vec3                         m_Reach;
  Box                          m_LastBox;
  PixelBuffer                  m_LastPixels;
};

/** 0 on padding and its blended rim, and where the user's mask is. */
class PaddingMask : public PixelSource
{
public:
  PaddingMask(std::shared_ptr<WidenedImage> image, std::shared_ptr<PixelSource> given, Padding padding)
    : m_Image(std::move(image))
    , m_Given(std::move(given))
    , m_Padding(std::move(padding))
    , m_Shape{ m_Image->Shape().size, 1, ScalarType::UInt8, {}, (m_Given ? m_Given->Shape() : m_Image->Shape()).name }
  {}

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const PixelBuffer  given = m_Given ? m_Given->Fetch(box) : PixelBuffer();
    const PixelBuffer  mask = m_Store.Shape(ScalarType::UInt8, 1, box);
    std::vector<float> row(box.Size(0), 1);
    ForEachRow(box, [&](Index y, Index z) {
      if (given.data)
      {
        ReadRow(given, { box.lo[0], y, z }, box.Size(0), 0, row.data());
      }
      const bool inBar = y < m_Padding.top || y >= m_Shape.size[1] - m_Padding.bottom;
      std::transform(row.begin(), row.end(), static_cast<std::uint8_t *>(mask.At(box.lo[0], y, z)), [=](float inside) {
        return inside != 0 && !inBar;
      });
    });
    if (!m_Padding.values.empty())
    {
      const PixelBuffer pixels = m_Image->FetchForMask(box);
      for (Index z = box.lo[2]; z < box.hi[2]; ++z)
      {
        ClearPadding(pixels, box.Section(z), mask);
      }
    }
    return mask;
  }

private:
  void
  ClearPadding(const PixelBuffer & pixels, const Box & box, const PixelBuffer & mask) const
  {
    const Box                       around = Intersect(Grow(box, { 1, 1, 0 }), Box::OfSize(m_Shape.size));
    const Index                     width = around.Size(0);
    const std::vector<ConstantMark> marks = MarkConstantAreas(pixels, m_Shape.size, around);
    std::vector<float>              rows(pixels.channels * width);
    ForEachRow(marks.empty() ? Box() : around, [&](Index y, Index z) {
      for (int channel = 0; channel < pixels.channels; ++channel)
      {
        ReadRow(pixels, { around.lo[0], y, z }, width, channel, &rows[channel * width]);
      }
      const ConstantMark * mark = &marks[(y - around.lo[1]) * width];
      for (const std::vector<float> & value : m_Padding.values)
      {
        const auto isPadding = [&](Index i) {
          bool equal = i < width && mark[i] == ConstantMark::Constant;
          for (int channel = 0; equal && channel < pixels.channels; ++channel)
          {
            equal = rows[channel * width + i] == value[channel];
          }
          return equal;
        };
        for (Index from = 0, to = 0; from < width; from = ++to)
        {
          while (isPadding(to))
          {
            ++to;
          }
          if (to > from)
          {
            const Box run = around.With(0, around.lo[0] + from, around.lo[0] + to).With(1, y, y + 1);
            const Box withRim = Intersect(Grow(run, { 1, 1, 0 }), box);
            ForEachRow(withRim, [&](Index row, Index) {
              std::fill_n(static_cast<std::uint8_t *>(mask.At(withRim.lo[0], row, z)), withRim.Size(0), 0);
            });
          }
        }
      }
    });
  }

  std::shared_ptr<WidenedImage> m_Image;
  std::shared_ptr<PixelSource>  m_Given;
  Padding                       m_Padding;
  ImageShape                    m_Shape;
  PixelStore                    m_Store;
};
} // namespace

Vec3
ReachOf(const Padding & padding)
{
  return padding.values.empty() ? Vec3{} : Vec3{ ConstantAreaReach + 1, ConstantAreaReach + 1, 0 };
}

ClusterInput
WithoutPadding(ClusterInput input, const Padding & padding)
{
  if (!padding.Empty())
  {
    const auto image = std::make_shared<WidenedImage>(input.image, ReachOf(padding));
    input.image = image;
    input.mask = std::make_shared<PaddingMask>(image, input.mask, padding);
  }
  return input;
}
} // namespace stackseg
