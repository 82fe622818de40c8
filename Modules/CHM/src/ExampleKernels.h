// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ExampleKernels_h
#define stackseg_ExampleKernels_h

#include "stackseg/Box.h"

#include <cmath>

/** The pixel loops that make a training example. */
namespace stackseg
{
/** A plane's height above each pixel of an example: start + x · alongX + y · alongY. */
struct Ramp
{
  float start = 0;
  float alongX = 0;
  float alongY = 0;
};

/** Where each pixel of a square example lies in a section. */
struct Footprint
{
  Index side;

  std::int32_t * corners; // Of the 2×2 pixels around it.
  std::int32_t * nearest; // Or -1 beyond the section.
  float *        across;
  float *        down;
};

void
Locate(const Ramp & x, const Ramp & y, Index width, Index height, const Footprint & footprint);

/** Interpolates linearly. A row and two values after the section must be readable. */
void
Resample(const std::int16_t * section, Index width, float unit, const Footprint & footprint, float * values);

/** What a microscope may do to normalised values. */
struct Disturbance
{
  float bend = 0; // Like a gamma.
  float gain = 1;
  Ramp  shading;
  float noise = 0;

  /** Where `edge` is from 0 to `edgeWidth`, the result is instead beyondGain · itself + beyondLevel, with this noise.
   */
  Ramp  edge{ -1 };
  float edgeWidth = 0;
  float beyondGain = 1;
  float beyondLevel = 0;
  float beyondNoise = 0;

  /** From this height of `edge` on, there is only this noise: the local level has followed what lies there. */
  float farStart = HUGE_VALF;
  float farNoise = 0;
};

/** `normals` has a random number for each pixel. Pixels beyond the section become 0. */
void
Disturb(const Disturbance & disturbance, const float * normals, const Footprint & footprint, float * values);
} // namespace stackseg

#endif
