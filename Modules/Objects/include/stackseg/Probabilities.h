// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Probabilities_h
#define stackseg_Probabilities_h

#include "stackseg/Pixels.h"

#include <optional>

namespace stackseg
{
/** Whether a pixel may hold anything, as one outside a mask may. */
using IsExcused = std::function<bool(const Vec3 & pixel)>;

/** Reads one channel of a row as numbers from 0 to 1. Integer pixels span 0 to their type's maximum. Throws, naming
 *  the image, at a value that is no probability, unless it is excused and reads as 0. A `top` other than 0 stands for
 * certainty in place of that. */
void
ReadProbabilityRow(const PixelBuffer & pixels,
                   const Vec3 &        start,
                   Index               count,
                   int                 channel,
                   const std::string & name,
                   float *             values,
                   float               top = 0,
                   const IsExcused &   isExcused = {});

/** Whether a pixel as high as `highest` rules out that the image is a mask, or bytes in a wider type. */
bool
ShowsFullScale(double highest, ScalarType type);

/** Throws if `highest`, the highest pixel of a whole image, shows it to be a mask or bytes in a wider type. Taken over
 *  the type's range, either would read as no probability anywhere. */
void
RequireFullScale(double highest, ScalarType type, const std::string & name);

/** The pixel that stands for certainty. */
float
FullScale(ScalarType type);

/** Which channel is that of a class. `channelValues` has the class of each channel. */
int
ChannelOf(std::int64_t value, const std::vector<std::int64_t> & channelValues, const std::string & name);

/** The channel of the class `foreground` in a probability whose channels stand for `channelValues`. */
int
ForegroundChannel(const ImageShape &                shape,
                  std::optional<std::int64_t>       foreground,
                  const std::vector<std::int64_t> & channelValues);

/** Reads objects or membranes from a probability, a row at a time. Each `room` takes `count` values. */
struct ProbabilityChannel
{
  int channel = 0;

  /** With 2, `channel` is ObjectPart::Inside and the next one ObjectPart::Border. With 3, SectionBorder follows. */
  int parts = 1;

  /** As for ReadProbabilityRow. */
  float top = 0;

  /** The channel that `predict` leaves at exactly 0 where it hides a pixel, and nowhere else. */
  int
  ZeroChannel() const
  {
    return HasBorders() ? channel + 1 : channel;
  }

  bool
  HasBorders() const
  {
    return parts > 1;
  }

  /** The probability of lying in an object, its border included. */
  void
  ReadObjects(const PixelBuffer & pixels,
              const Vec3 &        start,
              Index               count,
              const std::string & name,
              float *             values,
              float *             room,
              const IsExcused &   isExcused) const;

  /** The probability of a membrane, or of lying anywhere but inside an object. */
  void
  ReadBorders(const PixelBuffer & pixels,
              const Vec3 &        start,
              Index               count,
              const std::string & name,
              float *             values,
              float *             room,
              const IsExcused &   isExcused) const;
};
} // namespace stackseg

#endif
