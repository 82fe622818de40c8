// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Resampling.h"

#include "Formats.h"
#include "stackseg/Parallel.h"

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

class ResampledDecoder : public Decoder
{
public:
  ResampledDecoder(ImageReader & image, const Vec3 & size)
    : m_Image(image)
    , m_Resampling{ image.Shape().size, size }
  {
    info = image.Info().Like(ScalarType::Float32, image.Shape().channels);
    info.shape.size = size;
    RequireWithinLimits(info.shape);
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
      m_Resampling.Apply(m_Image.Fetch(m_Resampling.Support(piece)), View(rows, piece), DefaultThreads());
    }
  }

private:
  ImageReader & m_Image;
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
OpenResampled(ImageReader & image, const Vec3 & size)
{
  return std::make_unique<ImageReader>([&image, size] { return std::make_unique<ResampledDecoder>(image, size); });
}
} // namespace stackseg
