// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Volumes_h
#define stackseg_Volumes_h

#include "stackseg/Pixels.h"

namespace stackseg
{
/** Why an image is worked on section by section unless the user says otherwise; null if it is taken as a volume. An
 *  unknown spacing is never taken for isotropic. */
inline const char *
ReasonAgainst3D(const ImageShape & shape)
{
  if (shape.size[2] < 16)
  {
    return "there are under 16 sections";
  }
  if (shape.voxelSize[0] <= 0 || shape.voxelSize[2] <= 0)
  {
    return "the z step is unknown";
  }
  return shape.voxelSize[2] > 2.002 * shape.voxelSize[0] ? "the z step is over twice the pixel size" : nullptr;
}
} // namespace stackseg

#endif
