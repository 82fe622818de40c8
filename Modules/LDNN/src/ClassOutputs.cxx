// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ClassOutputs.h"

#include "stackseg/Error.h"

#include <cstring>

namespace stackseg
{
namespace
{
constexpr Index Piece = 256;

/** One class's probability for `count` pixels from `first`. */
void
ClassProbability(const ClassRow & row, int classes, int which, Index first, Index count, float * values)
{
  const float * output = row.values[classes == 2 ? 0 : which] + first;
  if (classes == 2 && which == 0)
  {
    std::transform(output, output + count, values, [](float p) { return 1 - p; });
  }
  else
  {
    std::copy_n(output, count, values);
  }
  for (Index i = 0; row.states && i < count; ++i)
  {
    const PixelState state = row.states[first + i];
    values[i] =
      state == PixelState::Ordinary ? values[i] : state == PixelState::Background && which == row.backgroundClass;
  }
}

void
WriteDecisions(const ClassRow & row, const Classes & classes, Index first, Index count, const ClassOutputs & outputs)
{
  const Vec3                      start{ row.start[0] + first, row.start[1], row.start[2] };
  std::array<float, Piece>        values;
  std::array<float, Piece>        best{};
  std::array<float, Piece>        second{};
  std::array<std::uint8_t, Piece> winner{};
  for (int which = 0; which < classes.Count(); ++which)
  {
    ClassProbability(row, classes.Count(), which, first, count, values.data());
    for (Index i = 0; i < count; ++i)
    {
      winner[i] = values[i] > best[i] ? which : winner[i];
      second[i] = std::max(second[i], std::min(best[i], values[i]));
      best[i] = std::max(best[i], values[i]);
    }
  }
  if (outputs.labels.data)
  {
    WriteLabelRow(winner.data(), classes.values, start, count, outputs.labels);
    for (Index i = 0; row.states && i < count; ++i)
    {
      if (row.states[first + i] == PixelState::Masked)
      {
        std::memset(outputs.labels.At(start[0] + i, start[1], start[2]), 0, outputs.labels.PixelBytes());
      }
    }
  }
  if (outputs.uncertainty.data)
  {
    for (Index i = 0; i < count; ++i)
    {
      const float least = row.doubts ? std::min(row.doubts[first + i], 1.0F) : 0;
      values[i] = best[i] > 0 ? std::max(1 - (best[i] - second[i]), least) : 0;
    }
    WriteFractionRow(values.data(), start, count, 0, outputs.uncertainty);
  }
}
} // namespace

int
ProbabilityChannels(const Classes & classes)
{
  return classes.foreground ? 1 : classes.Count();
}

ClassOutputs
ClassOutputStore::Shape(const OutputTypes & types, const Classes & classes, const Box & box)
{
  const auto buffer = [&](int store, const std::optional<ScalarType> & type, int channels) {
    return type ? m_Stores[store].Shape(*type, channels, box) : PixelBuffer();
  };
  return { buffer(0, types.probability, ProbabilityChannels(classes)),
           buffer(1, types.labels, 1),
           buffer(2, types.uncertainty, 1) };
}

void
RequireSuitable(const ClassOutputs & outputs, const Classes & classes)
{
  const int channels = outputs.probability.channels;
  if (outputs.probability.data && channels != classes.Count() && !(channels == 1 && classes.Count() == 2))
  {
    throw Error(Text("the model has ", classes.Count(), " classes, but the probability's pixels hold ", channels),
                ". Use an itk::VectorImage for the probability.");
  }
  for (const std::int64_t value : classes.values)
  {
    if (outputs.labels.data && !CanHold(outputs.labels.type, value))
    {
      throw Error(Text("the label value ", value, " does not fit in ", NameOf(outputs.labels.type)),
                  Text(" pixels. Use ", NameOf(LabelType(classes.values)), " for the labels."));
    }
  }
}

void
WriteClassRow(const ClassRow & row, const Classes & classes, const ClassOutputs & outputs)
{
  const int channels = outputs.probability.data ? outputs.probability.channels : 0;
  for (Index first = 0; first < row.count; first += Piece)
  {
    const Index count = std::min(Piece, row.count - first);
    for (int channel = 0; channel < channels; ++channel)
    {
      std::array<float, Piece> values;
      ClassProbability(row, classes.Count(), channels == 1 ? 1 : channel, first, count, values.data());
      WriteFractionRow(
        values.data(), { row.start[0] + first, row.start[1], row.start[2] }, count, channel, outputs.probability);
    }
    if (outputs.labels.data || outputs.uncertainty.data)
    {
      WriteDecisions(row, classes, first, count, outputs);
    }
  }
}
} // namespace stackseg
