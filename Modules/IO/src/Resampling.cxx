// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Resampling.h"

#include "Formats.h"
#include "stackseg/Parallel.h"
#include "stackseg/SourceReader.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index PieceBytes = 4 * MiB;

struct Taps
{
  Index              first;
  std::vector<float> weights;
};

Taps
TapsOf(Index position, Index from, Index to)
{
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  const double centre = (static_cast<double>(position) + 0.5) * scale - 0.5;
  const double radius = std::max(scale, 1.0);
  Taps         taps{ std::max<Index>(static_cast<Index>(std::floor(centre - radius)) + 1, 0), {} };
  double       sum = 0;
  for (Index i = taps.first; i < from && static_cast<double>(i) < centre + radius; ++i)
  {
    sum += taps.weights.emplace_back(radius - std::abs(static_cast<double>(i) - centre));
  }
  for (float & weight : taps.weights)
  {
    weight = static_cast<float>(weight / sum);
  }
  return taps;
}

ImageInfo
ResampledInfo(const ImageReader & image, const Vec3 & size)
{
  ImageInfo info = image.Info().Like(ScalarType::Float32, image.Shape().channels);
  info.shape.size = size;
  RequireWithinLimits(info.shape);
  return info;
}

/** For an image in memory, of which no more may be at hand than a box's support. */
class ResampledSource : public PixelSource
{
public:
  ResampledSource(ImageReader & image, const Vec3 & size, const int & threads)
    : m_Image(image)
    , m_Shape(ResampledInfo(image, size).shape)
    , m_Threads(threads)
  {}

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const Resampling  resampling{ m_Image.Shape().size, m_Shape.size };
    const PixelBuffer pixels = m_Store.Shape(m_Shape.type, m_Shape.channels, box);
    resampling.Apply(m_Image.Fetch(resampling.Support(box)), pixels, m_Threads);
    return pixels;
  }

private:
  ImageReader & m_Image;
  ImageShape    m_Shape;
  const int &   m_Threads;
  PixelStore    m_Store;
};

/** For a file, which is read in whole rows, a few at a time. */
class ResampledDecoder : public Decoder
{
public:
  ResampledDecoder(ImageReader & image, const Vec3 & size, const int & threads)
    : m_Image(image)
    , m_Threads(threads)
    , m_Resampling{ image.Shape().size, size }
  {
    info = ResampledInfo(image, size);
    const auto  taps = [&](int axis) { return 2 * CeilDivide(image.Shape().size[axis], size[axis]); };
    const Index bytesPerRow = image.Info().RowBytes() * taps(1) * (size[2] == image.Shape().size[2] ? 1 : taps(2));
    m_Rows = CeilDivide(PieceBytes, bytesPerRow);
    workingBytes = (m_Rows + 1) * bytesPerRow + 100 * size[0];
  }

  void
  Read(const PixelBuffer & rows) override
  {
    for (const Box & piece : Split(rows.box, { MaxAxisLength, m_Rows, 1 }))
    {
      m_Resampling.Apply(m_Image.Fetch(m_Resampling.Support(piece)), View(rows, piece), m_Threads);
    }
  }

private:
  ImageReader & m_Image;
  const int &   m_Threads;
  Resampling    m_Resampling;
  Index         m_Rows = 1;
};
} // namespace

Box
Resampling::Support(const Box & box) const
{
  Box support;
  for (int axis = 0; axis < 3; ++axis)
  {
    const Taps last = TapsOf(box.hi[axis] - 1, from[axis], to[axis]);
    support.lo[axis] = TapsOf(box.lo[axis], from[axis], to[axis]).first;
    support.hi[axis] = last.first + static_cast<Index>(last.weights.size());
  }
  return support;
}

void
Resampling::Apply(const PixelBuffer & source, const PixelBuffer & target, int threads) const
{
  const Box &       box = target.box;
  const Box         support = Support(box);
  const Index       width = support.Size(0);
  std::vector<Taps> columns;
  for (Index x = box.lo[0]; x < box.hi[0]; ++x)
  {
    columns.push_back(TapsOf(x, from[0], to[0]));
  }
  // Weights multiply differences from the first tap, so that their rounding can't disturb constant padding.
  ParallelFor(box.Size(1) * box.Size(2), threads, [&](Index i, int) {
    const Index        y = box.lo[1] + i % box.Size(1);
    const Index        z = box.lo[2] + i / box.Size(1);
    const Taps         rows = TapsOf(y, from[1], to[1]);
    const Taps         sections = TapsOf(z, from[2], to[2]);
    std::vector<float> base(width);
    std::vector<float> row(width);
    for (int channel = 0; channel < target.channels; ++channel)
    {
      ReadRow(source, { support.lo[0], rows.first, sections.first }, width, channel, base.data());
      std::vector<float> mixed = base;
      for (std::size_t tap = 1; tap < rows.weights.size() * sections.weights.size(); ++tap)
      {
        const auto  dy = static_cast<Index>(tap % rows.weights.size());
        const auto  dz = static_cast<Index>(tap / rows.weights.size());
        const float weight = rows.weights[dy] * sections.weights[dz];
        ReadRow(source, { support.lo[0], rows.first + dy, sections.first + dz }, width, channel, row.data());
        for (Index x = 0; x < width; ++x)
        {
          mixed[x] += weight * (row[x] - base[x]);
        }
      }
      float * out = static_cast<float *>(target.At(box.lo[0], y, z)) + channel;
      for (const Taps & column : columns)
      {
        const float * values = &mixed[column.first - support.lo[0]];
        float         sum = values[0];
        for (std::size_t tap = 1; tap < column.weights.size(); ++tap)
        {
          sum += column.weights[tap] * (values[tap] - values[0]);
        }
        *out = sum;
        out += target.channels;
      }
    }
  });
}

std::unique_ptr<ImageReader>
OpenResampled(ImageReader & image, const Vec3 & size, const int & threads)
{
  if (image.InMemory())
  {
    const auto source = std::make_shared<ResampledSource>(image, size, threads);
    return std::make_unique<SourceReader>(ResampledInfo(image, size), source, false);
  }
  return std::make_unique<ImageReader>(
    [&image, size, &threads] { return std::make_unique<ResampledDecoder>(image, size, threads); });
}
} // namespace stackseg
