// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Crop.h"

namespace stackseg
{
void
Crop::Normalise(const Normalisation & rules, const Box & box, Arena & scratch)
{
  const auto image = NormalisedImage::Over(Raw(rules), box, { &scratch, 1 });
  for (const Box & block : Split(box, { std::max(1024 / shape.channels, 32), 32, 1 }))
  {
    const Arena::Scope scope(scratch);
    const Index        width = block.Size(0);
    std::vector<Plane> planes(shape.channels);
    std::generate(planes.begin(), planes.end(), [&] { return scratch.TakePlane(block); });
    image->Read(block, planes.data(), scratch);
    const PixelState * states = image->States(block, scratch);
    ForEachRow(block, [&](Index y, Index z) {
      for (int channel = 0; channel < shape.channels; ++channel)
      {
        const float * row = planes[channel].At(block.lo[0], y, z);
        std::transform(row,
                       row + width,
                       &values[Offset(block.lo[0], y, z * shape.channels + channel)],
                       [](float value) { return static_cast<std::int16_t>(value * (1 / Unit)); });
      }
      std::uint8_t * const row = &labels[Offset(block.lo[0], y, z)];
      for (Index x = 0; states && x < width; ++x, ++states)
      {
        row[x] = *states == PixelState::Ordinary ? row[x] : Classes::Unlabelled;
      }
    });
  }
}

void
Crop::Read(const Box & box, const Plane * planes) const
{
  ForEachRow(box, [&](Index y, Index z) {
    for (int channel = 0; channel < shape.channels; ++channel)
    {
      const std::int16_t * row = Values(z, channel) + Offset(box.lo[0], y, 0);
      std::transform(
        row, row + box.Size(0), planes[channel].At(box.lo[0], y, z), [](std::int16_t value) { return value * Unit; });
    }
  });
}
} // namespace stackseg
