// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ImageSurvey_h
#define stackseg_ImageSurvey_h

#include "stackseg/Lattice.h"
#include "stackseg/Message.h"

#include <optional>

namespace stackseg
{
/** The parts of an image that show no specimen. */
struct Padding
{
  /** Constant areas of these pixel values, each with a number for every channel. */
  std::vector<std::vector<float>> values;

  /** The rows that a data bar takes at the top and at the bottom of each section. */
  Index top = 0;
  Index bottom = 0;

  bool
  Empty() const
  {
    return values.empty() && top == 0 && bottom == 0;
  }

  /** Tells the user what is left out of the image of this name. */
  Message
  Describe(const std::string & name) const;
};

/** Uneven brightness in one channel: a true value x is seen as x + f (offset + slope x), where the field f is a
 *  polynomial of the position whose mean over the image is 0. */
struct Shading
{
  static constexpr int Degree = 4;

  /** No correction raises the contrast by more than the inverse of this. */
  static constexpr float LeastGain = 0.4F;

  using Polynomials = std::array<float, Degree + 1>;

  /** Of the products of Legendre polynomials along z, y and x. */
  float field[Degree + 1][Degree + 1][Degree + 1] = {};
  float offset = 1;
  float slope = 0;

  /** At a position along an axis of this length. */
  static Polynomials
  Legendre(Index position, Index length);

  /** The factors of the polynomials along x. */
  Polynomials
  InRow(Index y, Index z, const Vec3 & imageSize) const;

  float
  At(const Vec3 & position, const Vec3 & imageSize) const;

  /** The true values of those that were seen where the field has these heights. */
  void
  Remove(const float * seen, const float * heights, Index count, float * values) const;
};

/** What belongs to one image rather than to a fit, and can't be told from a region of it. */
struct ImageSurvey
{
  Padding padding;

  /** For each channel; empty if the image is even, or the fit takes no account of shading. */
  std::vector<Shading> shading;
};

/** What is known of an image already, so that ClusterSegmenter needn't work it out again. */
struct PreparedImage
{
  std::optional<ImageSurvey> survey;

  /** Its projected grains, if textures were fitted to the whole of it. */
  Lattice grains;
};
} // namespace stackseg

#endif
