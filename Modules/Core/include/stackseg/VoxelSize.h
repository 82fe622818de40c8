// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_VoxelSize_h
#define stackseg_VoxelSize_h

#include "stackseg/Message.h"
#include "stackseg/Pixels.h"

/** Voxel sizes run x, y, z in nanometres, with 0 where they are unknown. */
namespace stackseg
{
using Triple = std::array<double, 3>;

/** Nanometres in the one of nm, µm and mm that suits a voxel size. */
double
FittingUnit(const Triple & voxelSize);

/** "4×4×50 nm", "0.2×0.2×? µm" or "unknown". */
std::string
DescribeVoxelSize(const Triple & nanometres);

/** The rule for every model: along each of its `dimensions` where both sizes are known, the image's is within 20 % of
 *  the model's. */
bool
VoxelSizeSuits(const Triple & image, const Triple & model, int dimensions);

/** Throws unless VoxelSizeSuits(). Without a `wayOut`, it advises to resample, or to use the option ignore-spacing. */
void
RequireVoxelSize(const ImageShape & image, const Triple & model, int dimensions, const Message & wayOut = Message());
} // namespace stackseg

#endif
