// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Format1Image.h"
#include "ScaledImage.h"

#include "stackseg/Error.h"

#include <cstring>

namespace stackseg
{
const char *
NameOf(IntensityMode mode)
{
  return std::array{ "local", "section", "stack", "absolute" }[static_cast<int>(mode)];
}

const char *
NameOf(ConstantAreas rule)
{
  return std::array{ "hidden", "dark-hidden", "content" }[static_cast<int>(rule)];
}

void
RawImage::RequireGrey(const Box & box, Arena & scratch) const
{
  if (channels == shape.channels)
  {
    return;
  }
  const Index   width = box.Size(0);
  float * const first = scratch.Take(width);
  float * const other = scratch.Take(width);
  ForEachRow(box, [&](Index y, Index z) {
    for (int channel = 0; channel < shape.channels; ++channel)
    {
      ReadRow(pixels, { box.lo[0], y, z }, width, channel, channel == 0 ? first : other);
      if (channel > 0 && std::memcmp(first, other, width * sizeof(float)) != 0)
      {
        throw Error(
          shape.name,
          " has 3 channels that differ, but the model was trained on 1. Convert it to grey, or train on colour.");
      }
    }
  });
}

void
RawImage::MarkMasked(const Box & box, PixelState * states, Arena & scratch) const
{
  if (!mask.data)
  {
    return;
  }
  const Index   width = box.Size(0);
  float * const row = scratch.Take(width);
  ForEachRow(box, [&](Index y, Index z) {
    PixelState * const line = states + (y - box.lo[1]) * width;
    ReadRow(mask, { box.lo[0], y, z }, width, 0, row);
    std::transform(row, row + width, line, line, [](float inside, PixelState state) {
      return inside == 0 ? PixelState::Masked : state;
    });
  });
}

std::unique_ptr<NormalisedImage>
NormalisedImage::Over(const RawImage & raw, const Box & box, const ThreadTeam & team)
{
  if (raw.rules.format1)
  {
    return std::make_unique<Format1Image>(raw);
  }
  return std::make_unique<ScaledImage>(raw, box, team);
}

Box
NormalisedImage::InputBox(const Normalisation & rules, const Vec3 & imageSize, const Box & box)
{
  return rules.format1 ? Format1Image::InputBox(rules, imageSize, box) : ScaledImage::InputBox(rules, imageSize, box);
}
} // namespace stackseg
