// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Quantities_h
#define stackseg_Quantities_h

#include "stackseg/ImageInfo.h"

/** Sizes and places as people type them. Each function throws a UsageError that shows the right form. */
namespace stackseg
{
/** Decimal, whatever zeros lead. */
std::int64_t
ParseInteger(const std::string & text);

/** With a point before any decimals. */
double
ParseReal(const std::string & text);

/** "512M", "1.5 GB" or "4gib", in powers of 1024. */
Index
ParseBytes(const std::string & text);

/** "4x4x50nm", "4,4,50 nm" or "0.2um" in nanometres. One number serves x and y; z is 0 unless given. */
Triple
ParseVoxelSize(const std::string & text);

/** A number of voxels, or a length, area or volume. */
struct TypedSize
{
  double amount = 0;     // In voxels, or in a power of nanometres.
  int    dimensions = 0; // That power; 0 for voxels.
};

/** "500", "20nm", "0.5 µm²" or "0.01um3". */
TypedSize
ParseSize(const std::string & text);

/** "X0:X1,Y0:Y1,Z0:Z1" or "z=Z0:Z1" within an image of `size`, from 0 and without the end. Omitted ends are the
 * image's.
 */
Box
ParseRegion(const std::string & text, const Vec3 & size);
} // namespace stackseg

#endif
