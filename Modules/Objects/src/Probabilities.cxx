// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Probabilities.h"

#include "stackseg/Error.h"

#include <cmath>
#include <limits>

namespace stackseg
{
float
FullScale(ScalarType type)
{
  return VisitType(type, [](auto zero) {
    return std::is_integral_v<decltype(zero)> ? static_cast<float>(std::numeric_limits<decltype(zero)>::max()) : 1.0F;
  });
}

bool
ShowsFullScale(double highest, ScalarType type)
{
  return type >= ScalarType::Float32 || highest > (SizeOf(type) > 1 ? 255.5 : 1.5);
}

void
RequireFullScale(double highest, ScalarType type, const std::string & name)
{
  if (highest < 0.5 || ShowsFullScale(highest, type))
  {
    return;
  }
  throw Error(name,
              highest < 1.5 ? " holds only 0 and 1"
                            : Text(" is ", NameOf(type), " and reaches only ", std::round(highest)),
              ", but a probability in whole numbers spans its type's range. Save it as uint8 from 0 to 255, or as "
              "floats from 0 to 1.");
}

void
ReadProbabilityRow(const PixelBuffer & pixels,
                   const Vec3 &        start,
                   Index               count,
                   int                 channel,
                   const std::string & name,
                   float *             values,
                   float               top,
                   const IsExcused &   isExcused)
{
  constexpr float Rounding = 1e-3F; // Resampling and sums of classes overshoot a little.
  top = top > 0 ? top : FullScale(pixels.type);
  const auto isOutside = [top](float value) { return !((value >= -Rounding) & (value <= top + Rounding)); };
  ReadRow(pixels, start, count, channel, values);
  if (pixels.type == ScalarType::UInt8 && top == 255) // No such pixel can be out of range.
  {
    std::transform(values, values + count, values, [](float value) { return value / 255; });
    return;
  }
  const bool anyOutside = std::count_if(values, values + count, isOutside) > 0;
  for (Index i = 0; anyOutside && i < count; ++i)
  {
    const Vec3 at{ start[0] + i, start[1], start[2] };
    if (isOutside(values[i]) && !(isExcused && isExcused(at)))
    {
      throw Error(name,
                  Text(" is no probability: the pixel at (", at[0], ", ", at[1], ", ", at[2]),
                  Text(") is ", values[i], ". Scale it to lie from 0 to ", top, "."));
    }
    values[i] = isOutside(values[i]) ? 0 : values[i];
  }
  std::transform(values, values + count, values, [top](float value) { return std::clamp(value / top, 0.0F, 1.0F); });
}

int
ChannelOf(std::int64_t value, const std::vector<std::int64_t> & channelValues, const std::string & name)
{
  const auto found = std::find(channelValues.begin(), channelValues.end(), value);
  if (found == channelValues.end())
  {
    std::string classes;
    for (const std::int64_t other : channelValues)
    {
      classes += Text(classes.empty() ? "" : ", ", other);
    }
    throw Error(
      name, " has no channel for the ", Option("foreground"), " value ", value, ". Its classes are ", classes, ".");
  }
  return static_cast<int>(found - channelValues.begin());
}

int
ForegroundChannel(const ImageShape &                shape,
                  std::optional<std::int64_t>       foreground,
                  const std::vector<std::int64_t> & channelValues)
{
  if (shape.channels == 1)
  {
    return 0;
  }
  if (!foreground)
  {
    throw UsageError(shape.name,
                     " has ",
                     shape.channels,
                     " channels. Say with ",
                     Option("foreground"),
                     " which class to take, or, if it was trained on ids, give the ",
                     Option("model"),
                     ".");
  }
  if (static_cast<int>(channelValues.size()) != shape.channels)
  {
    throw Error(shape.name, " has ", shape.channels, " channels. Give the class of each with ", Option("classes"), ".");
  }
  return ChannelOf(*foreground, channelValues, shape.name);
}

void
ProbabilityChannel::ReadObjects(const PixelBuffer & pixels,
                                const Vec3 &        start,
                                Index               count,
                                const std::string & name,
                                float *             values,
                                float *             room,
                                const IsExcused &   isExcused) const
{
  ReadProbabilityRow(pixels, start, count, channel, name, values, top, isExcused);
  for (int part = 1; part < parts; ++part)
  {
    ReadProbabilityRow(pixels, start, count, channel + part, name, room, top, isExcused);
    std::transform(
      values, values + count, room, values, [](float sum, float more) { return std::min(sum + more, 1.0F); });
  }
}

void
ProbabilityChannel::ReadBorders(const PixelBuffer & pixels,
                                const Vec3 &        start,
                                Index               count,
                                const std::string & name,
                                float *             values,
                                float *             room,
                                const IsExcused &   isExcused) const
{
  ReadProbabilityRow(pixels, start, count, channel, name, values, top, isExcused);
  if (HasBorders())
  {
    std::transform(values, values + count, values, [](float inside) { return 1 - inside; });
  }
  if (parts == 3) // Such a voxel has a border towards one of its two neighbouring sections, as a rule.
  {
    ReadProbabilityRow(pixels, start, count, channel + 2, name, room, top, isExcused);
    std::transform(values, values + count, room, values, [](float border, float across) {
      return std::max(border - across / 2, 0.0F);
    });
  }
}
} // namespace stackseg
