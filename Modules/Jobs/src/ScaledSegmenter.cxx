// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ScaledSegmenter.h"

#include <cmath>
#include <utility>

namespace stackseg
{
namespace
{
/** Beyond this factor, one of the two sizes is surely wrong. */
constexpr double GreatestFactor = 32;

constexpr Index LeastRows = 32;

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
  Vec3       size = image.size;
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
    m_ScaledImage = OpenResampled(image, size, m_Threads);
    m_ScaledMask = mask ? OpenResampled(*mask, size, m_Threads) : nullptr; // Inside wherever any pixel under it is.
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

Resampling
ScaledSegmenter::Forth() const
{
  return { m_Image.Shape().size, SeenImage().Shape().size };
}

Resampling
ScaledSegmenter::Back() const
{
  return { SeenImage().Shape().size, m_Image.Shape().size };
}

Box
ScaledSegmenter::SeenSections(const Prediction::Unit & unit) const
{
  return Box::OfSize(SeenImage().Shape().size).With(2, unit.first, unit.second);
}

OutputTypes
ScaledSegmenter::SeenTypes(const OutputTypes & types) const
{
  // The uncertainty of format 1 follows from its probability alone.
  const bool ownUncertainty = types.uncertainty && m_Cascade.FormatVersion() > 1;
  return { ScalarType::Float32, {}, ownUncertainty ? std::optional(ScalarType::Float32) : std::nullopt };
}

Box
ScaledSegmenter::InputBox(const Box & region) const
{
  return Enclose(region, Forth().Support(m_Segmenter->InputBox(Back().Support(region))));
}

std::vector<Prediction::Unit>
ScaledSegmenter::UnitsToMeasure(const Box & region) const
{
  std::vector<Prediction::Unit> units;
  for (const Box & unit : m_Segmenter->UnitsToMeasure(Back().Support(region)))
  {
    units.emplace_back(unit.lo[2], unit.hi[2]);
  }
  return units;
}

std::vector<Box>
ScaledSegmenter::BoxesToMeasure(const Prediction::Unit & unit) const
{
  // Format 1 reads all rows if the mask leaves it too little of the usual ones.
  const bool       allRows = m_Mask != nullptr && m_Cascade.FormatVersion() == 1;
  std::vector<Box> boxes = allRows ? std::vector{ SeenSections(unit) } : MeasuredBands(SeenSections(unit));
  std::transform(boxes.begin(), boxes.end(), boxes.begin(), [this](const Box & box) { return Forth().Support(box); });
  return boxes;
}

IntensityStatistics
ScaledSegmenter::Measure(const Prediction::Unit & unit)
{
  return Segmenter::MeasureUnit(m_Cascade, SeenImage(), SeenMask(), SeenSections(unit));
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
  const Index floats = 4 * channels + size(SeenTypes(types).uncertainty);
  const Index perPixel = floats + channels * size(types.probability) + size(types.labels) + size(types.uncertainty) +
                         (m_Mask ? SizeOf(m_Mask->Shape().type) : 0);
  // Another piece's support may be a little thicker.
  const Box   support = Back().Support(piece);
  const Index deeper = SeenImage().Shape().size[2] == m_Image.Shape().size[2] ? 0 : 1;
  return piece.Count() * perPixel + Grow(support, { 0, 1, deeper }).Count() * floats;
}

Index
ScaledSegmenter::LeastMemory(const Box & region, const OutputTypes & types) const
{
  if (!m_ScaledImage)
  {
    return m_Segmenter->LeastMemory(region, types, m_Mask);
  }
  return ReaderBytes() + PieceBytes(SmallestPiece(region), types) +
         m_Segmenter->LeastMemory(Back().Support(region), SeenTypes(types), SeenMask());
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
  m_Threads = resources.threads;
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

  const OutputTypes               seenTypes = SeenTypes(types);
  std::array<ClassOutputStore, 3> stores;
  double                          done = 0;
  for (const Box & piece : Split(region, largest.Size()))
  {
    const ClassOutputs seen = stores[0].Shape(seenTypes, m_Cascade.classes, Back().Support(piece));
    const auto         keep = [&](const ClassOutputs & outputs, const Box & box) {
      CopyPixels(outputs.probability, seen.probability, box);
      if (seenTypes.uncertainty)
      {
        CopyPixels(outputs.uncertainty, seen.uncertainty, box);
      }
    };
    const double before = std::exchange(done, done + static_cast<double>(piece.Count()) / region.Count());
    m_Segmenter->Stream(
      SeenImage(), SeenMask(), seen.probability.box, seenTypes, keep, resources, PartOf(progress, before, done));

    const ClassOutputs resampled = stores[1].Shape(seenTypes, m_Cascade.classes, piece);
    const ClassOutputs outputs = stores[2].Shape(types, m_Cascade.classes, piece);
    Back().Apply(seen.probability, resampled.probability, m_Threads);
    if (seenTypes.uncertainty)
    {
      Back().Apply(seen.uncertainty, resampled.uncertainty, m_Threads);
    }
    WriteAnswers(resampled, outputs);
    sink(outputs, piece);
  }
}

void
ScaledSegmenter::WriteAnswers(const ClassOutputs & resampled, const ClassOutputs & outputs) const
{
  const PixelBuffer & probability = resampled.probability;
  const Box &         box = probability.box;
  const Index         width = box.Size(0);
  const int           count = OutputsFor(m_Cascade.classes.Count());
  const PixelBuffer   mask = m_Mask ? m_Mask->Fetch(box) : PixelBuffer();
  ParallelFor(box.Size(1) * box.Size(2), m_Threads, [&](Index i, int) {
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
    std::vector<float> doubts(resampled.uncertainty.data ? width : 0);
    if (!doubts.empty())
    {
      ReadRow(resampled.uncertainty, start, width, 0, doubts.data());
    }
    WriteClassRow(
      { start, width, rows.data(), mask.data ? states.data() : nullptr, 0, doubts.empty() ? nullptr : doubts.data() },
      m_Cascade.classes,
      outputs);
  });
}
} // namespace stackseg
