// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ScaledSegmenter.h"

#include "stackseg/Resampling.h"

#include <cmath>
#include <utility>

namespace stackseg
{
namespace
{
/** Beyond this factor, one of the two sizes is surely wrong. */
constexpr double GreatestFactor = 32;

constexpr Index LeastRows = 32;

const OutputTypes FloatProbability{ ScalarType::Float32, {}, {} };

Box
SmallestPiece(const Box & region)
{
  return region.Section(region.lo[2]).With(1, region.lo[1], std::min(region.lo[1] + LeastRows, region.hi[1]));
}
} // namespace

Vec3
SizeForModel(const Cascade & cascade, const ImageShape & image, const PredictionSettings & settings)
{
  const int dimensions = cascade.Grid().dimensions;
  if (settings.ignoreSpacing || VoxelSizeSuits(image.voxelSize, cascade.voxelSize, dimensions))
  {
    return image.size;
  }
  const auto refuse = [&](const Message & wayOut) { RequireVoxelSize(image, cascade.voxelSize, dimensions, wayOut); };
  if (!settings.canResample)
  {
    refuse(Message());
  }
  Vec3 size = image.size;
  for (int axis = 0; axis < dimensions; ++axis)
  {
    const bool   known = image.voxelSize[axis] > 0 && cascade.voxelSize[axis] > 0;
    const double factor = known ? image.voxelSize[axis] / cascade.voxelSize[axis] : 1;
    if (factor > GreatestFactor || factor < 1 / GreatestFactor)
    {
      refuse(Message(Message("That is too far apart for ", Switch("resample"), "; correct the image's with "),
                     Message(Option("spacing"), ", or add ", Switch("ignore-spacing"), ".")));
    }
    size[axis] = std::max<Index>(std::llround(image.size[axis] * factor), 1);
  }
  if (!settings.resample)
  {
    refuse(Message(Message("Add ", Switch("resample"), " to scale the image to the model, "),
                   Message("or ", Switch("ignore-spacing"), " to run it as it is.")));
  }
  return size;
}

ScaledSegmenter::ScaledSegmenter(const Cascade &           cascade,
                                 ImageReader &             image,
                                 ImageReader *             mask,
                                 const Vec3 &              size,
                                 const PredictionOptions & options)
  : m_Cascade(cascade)
  , m_Image(image)
  , m_Mask(mask)
{
  if (size != image.Shape().size)
  {
    m_ScaledImage = OpenResampled(image, size);
    m_ScaledMask = mask ? OpenResampled(*mask, size) : nullptr; // Inside wherever any pixel under it is.
  }
  m_Segmenter = std::make_unique<Segmenter>(cascade, SeenImage().Shape(), options);
}

ImageReader &
ScaledSegmenter::SeenImage() const
{
  return m_ScaledImage ? *m_ScaledImage : m_Image;
}

ImageReader *
ScaledSegmenter::SeenMask() const
{
  return m_ScaledMask ? m_ScaledMask.get() : m_Mask;
}

Index
ScaledSegmenter::ReaderBytes() const
{
  Index bytes = 0;
  for (const ImageReader * reader : { m_ScaledImage.get(), m_ScaledMask.get() })
  {
    bytes += reader ? reader->WorkingBytes() : 0;
  }
  return bytes;
}

Index
ScaledSegmenter::PieceBytes(const Box & piece, const OutputTypes & types) const
{
  const Index channels = ProbabilityChannels(m_Cascade.classes);
  const auto  size = [](const std::optional<ScalarType> & type) { return type ? SizeOf(*type) : 0; };
  const Index perPixel = channels * (4 + size(types.probability)) + size(types.labels) + size(types.uncertainty) +
                         (m_Mask ? SizeOf(m_Mask->Shape().type) : 0);
  // Another piece's support may be a little thicker.
  const Box   support = Resampling{ SeenImage().Shape().size, m_Image.Shape().size }.Support(piece);
  const Index deeper = SeenImage().Shape().size[2] == m_Image.Shape().size[2] ? 0 : 1;
  return piece.Count() * perPixel + Grow(support, { 0, 1, deeper }).Count() * channels * 4;
}

Index
ScaledSegmenter::LeastMemory(const Box & region, const OutputTypes & types) const
{
  if (!m_ScaledImage)
  {
    return m_Segmenter->LeastMemory(region, types, m_Mask);
  }
  const Box seen = Resampling{ SeenImage().Shape().size, m_Image.Shape().size }.Support(region);
  return ReaderBytes() + PieceBytes(SmallestPiece(region), types) +
         m_Segmenter->LeastMemory(seen, FloatProbability, SeenMask());
}

void
ScaledSegmenter::Stream(const Box &             region,
                        const OutputTypes &     types,
                        const Segmenter::Sink & sink,
                        Resources               resources,
                        const Progress &        progress)
{
  const Index spare = resources.memory - LeastMemory(region, types);
  resources.memory -= ReaderBytes();
  if (!m_ScaledImage)
  {
    m_Segmenter->Stream(m_Image, m_Mask, region, types, sink, resources, progress);
    return;
  }

  // The engine's maps get most of the memory, since they decide how much of the halo is computed twice.
  const Index allowed = PieceBytes(SmallestPiece(region), types) + std::clamp<Index>(spare / 3, 0, 512 * MiB);
  Box         largest = region;
  for (const int axis : { 2, 1 })
  {
    while (largest.Size(axis) > SmallestPiece(region).Size(axis) && PieceBytes(largest, types) > allowed)
    {
      largest.hi[axis] = std::max(largest.lo[axis] + largest.Size(axis) * 7 / 8, SmallestPiece(region).hi[axis]);
    }
  }
  resources.memory -= PieceBytes(largest, types);

  const Resampling          back{ SeenImage().Shape().size, m_Image.Shape().size };
  const int                 channels = ProbabilityChannels(m_Cascade.classes);
  std::array<PixelStore, 5> stores;
  double                    done = 0;
  for (const Box & piece : Split(region, largest.Size()))
  {
    const PixelBuffer seen = stores[0].Shape(ScalarType::Float32, channels, back.Support(piece));
    const auto        keep = [&](const ClassOutputs & outputs, const Box & box) {
      CopyPixels(outputs.probability, seen, box);
    };
    const double before = std::exchange(done, done + static_cast<double>(piece.Count()) / region.Count());
    m_Segmenter->Stream(
      SeenImage(), SeenMask(), seen.box, FloatProbability, keep, resources, PartOf(progress, before, done));

    const auto buffer = [&](int store, const std::optional<ScalarType> & type, int count) {
      return type ? stores[store].Shape(*type, count, piece) : PixelBuffer();
    };
    const PixelBuffer  probability = buffer(1, ScalarType::Float32, channels);
    const ClassOutputs outputs{ buffer(2, types.probability, channels),
                                buffer(3, types.labels, 1),
                                buffer(4, types.uncertainty, 1) };
    back.Apply(seen, probability, resources.threads);
    WriteAnswers(probability, outputs, resources.threads);
    sink(outputs, piece);
  }
}

void
ScaledSegmenter::WriteAnswers(const PixelBuffer & probability, const ClassOutputs & outputs, int threads) const
{
  const Box &       box = probability.box;
  const Index       width = box.Size(0);
  const int         count = OutputsFor(m_Cascade.classes.Count());
  const PixelBuffer mask = m_Mask ? m_Mask->Fetch(box) : PixelBuffer();
  ParallelFor(box.Size(1) * box.Size(2), threads, [&](Index i, int) {
    const Vec3                            start{ box.lo[0], box.lo[1] + i % box.Size(1), box.lo[2] + i / box.Size(1) };
    std::vector<float>                    values(count * width);
    std::vector<PixelState>               states(mask.data ? width : 0);
    std::array<const float *, MaxClasses> rows{};
    if (mask.data)
    {
      ReadRow(mask, start, width, 0, values.data());
      std::transform(values.begin(), values.begin() + width, states.begin(), [](float inside) {
        return inside == 0 ? PixelState::Masked : PixelState::Ordinary;
      });
    }
    for (int output = 0; output < count; ++output) // Of two classes, the second has the one output.
    {
      ReadRow(probability, start, width, probability.channels - count + output, &values[output * width]);
      rows[output] = &values[output * width];
    }
    std::transform(values.begin(), values.end(), values.begin(), [](float p) { return std::clamp(p, 0.0F, 1.0F); });
    WriteClassRow({ start, width, rows.data(), mask.data ? states.data() : nullptr, 0 }, m_Cascade.classes, outputs);
  });
}
} // namespace stackseg
