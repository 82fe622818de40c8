// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Between the values that a file stores and those that it means.
#include "Formats.h"
#include "Samples.h"

#include <cfloat>
#include <cmath>
#include <limits>

namespace stackseg
{
namespace
{
class DroppingLastChannel : public Decoder
{
public:
  explicit DroppingLastChannel(std::unique_ptr<Decoder> all)
    : Decoder(*all)
    , m_All(std::move(all))
  {
    --info.shape.channels;
    info.remarks.push_back(
      { Message(info.shape.name, " has an alpha channel, which is left out, with any transparency.") });
    workingBytes += MiB + m_All->info.RowBytes();
  }

  void
  Read(const PixelBuffer & rows) override
  {
    for (const Box & piece : SplitInStorageOrder(rows.box, MiB / 2 / rows.PixelBytes()))
    {
      const PixelBuffer all = m_Store.Shape(rows.type, rows.channels + 1, piece);
      m_All->Read(all);
      CopyStrided(
        all.data, all.PixelBytes(), View(rows, piece).data, rows.PixelBytes(), piece.Count(), rows.PixelBytes());
    }
  }

private:
  std::unique_ptr<Decoder> m_All;
  PixelStore               m_Store;
};

class FlippingBits : public Decoder
{
public:
  explicit FlippingBits(std::unique_ptr<Decoder> stored)
    : Decoder(*stored)
    , m_Stored(std::move(stored))
  {
    info.labelFlips = 0;
    info.shape.type = SizeOf(info.shape.type) == 1 ? ScalarType::UInt8 : ScalarType::UInt16;
  }

  void
  Read(const PixelBuffer & rows) override
  {
    m_Stored->Read({ rows.data, m_Stored->info.shape.type, rows.channels, rows.box });
    const auto flip = [&](auto * samples) {
      std::transform(samples, samples + rows.box.Count() * rows.channels, samples, [&](auto sample) {
        return static_cast<decltype(sample)>(sample ^ m_Stored->info.labelFlips);
      });
    };
    rows.type == ScalarType::UInt8 ? flip(static_cast<std::uint8_t *>(rows.data))
                                   : flip(static_cast<std::uint16_t *>(rows.data));
  }

private:
  std::unique_ptr<Decoder> m_Stored;
};

/** Writes double precision as single, unless that would blur the image's contrast. */
class NarrowingEncoder : public Encoder
{
public:
  NarrowingEncoder(std::unique_ptr<Encoder> single, const Path & path, Index rowBytes)
    : m_Single(std::move(single))
    , m_Name(path.string())
  {
    workingBytes = m_Single->workingBytes + MiB + rowBytes;
  }

  void
  Write(const PixelBuffer & rows) override
  {
    for (const Box & piece : SplitInStorageOrder(rows.box, MiB / rows.PixelBytes()))
    {
      const PixelBuffer single = m_Store.Shape(ScalarType::Float32, rows.channels, piece);
      const auto *      values = static_cast<const double *>(View(rows, piece).data);
      std::transform(
        values, values + piece.Count() * rows.channels, static_cast<float *>(single.data), [&](double value) {
          if (!std::isfinite(value))
          {
            return static_cast<float>(value);
          }
          const auto rounded = static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX));
          m_Least = std::min(m_Least, value);
          m_Greatest = std::max(m_Greatest, value);
          m_Error = std::max(m_Error, std::abs(value - rounded));
          return rounded;
        });
      m_Single->Write(single);
    }
  }

  void
  Finish() override
  {
    if (m_Greatest > m_Least && m_Error > (m_Greatest - m_Least) / 65536)
    {
      throw Error(
        m_Name,
        " would hold float32, the widest that ImageJ opens, but these values need float64. Use .ome.tif or .nrrd.");
    }
    m_Single->Finish();
  }

private:
  std::unique_ptr<Encoder> m_Single;
  std::string              m_Name;
  PixelStore               m_Store;
  double                   m_Least = DBL_MAX;
  double                   m_Greatest = -DBL_MAX;
  double                   m_Error = 0;
};

bool
LastChannelIsOpaque(Decoder & decoder, Index y)
{
  const ImageShape & shape = decoder.info.shape;
  PixelStore         store;
  const PixelBuffer row = store.Shape(shape.type, shape.channels, Box::OfSize(shape.size).Section(0).With(1, y, y + 1));
  decoder.Read(row);
  return VisitType(shape.type, [&](auto zero) {
    using T = decltype(zero);
    const T opaque = std::is_floating_point_v<T> ? 1 : std::numeric_limits<T>::max();
    for (Index x = 0; x < shape.size[0]; ++x)
    {
      if (static_cast<const T *>(row.At(x, y, 0))[shape.channels - 1] != opaque)
      {
        return false;
      }
    }
    return true;
  });
}
} // namespace

std::unique_ptr<Decoder>
WithoutOpaqueAlpha(std::unique_ptr<Decoder> decoder)
{
  // The middle row alone, since a rotated image or a montage has transparent corners.
  if (!LastChannelIsOpaque(*decoder, decoder->info.shape.size[1] / 2))
  {
    return decoder;
  }
  return std::make_unique<DroppingLastChannel>(std::move(decoder));
}

std::unique_ptr<Decoder>
WithLabelFlips(std::unique_ptr<Decoder> decoder)
{
  if (decoder->info.labelFlips == 0)
  {
    return decoder;
  }
  return std::make_unique<FlippingBits>(std::move(decoder));
}

void
WriteValues(const std::vector<std::int64_t> & values, const PixelBuffer & rows, Index y, Index z)
{
  VisitType(rows.type, [&](auto zero) {
    std::transform(values.begin(),
                   values.end(),
                   static_cast<decltype(zero) *>(rows.At(0, y, z)),
                   [](std::int64_t value) { return static_cast<decltype(zero)>(value); });
  });
}

std::unique_ptr<Encoder>
NarrowToSingle(std::unique_ptr<Encoder> single, const Path & path, Index rowBytes)
{
  return std::make_unique<NarrowingEncoder>(std::move(single), path, rowBytes);
}
} // namespace stackseg
