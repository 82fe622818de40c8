// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/VoxelSize.h"

#include "stackseg/Error.h"

#include <cmath>

namespace stackseg
{
double
FittingUnit(const Triple & voxelSize)
{
  const double leading = voxelSize[0] > 0 ? voxelSize[0] : std::max(voxelSize[1], voxelSize[2]);
  return leading >= 1e5 ? 1e6 : leading >= 100 ? 1e3 : 1;
}

std::string
DescribeVoxelSize(const Triple & nanometres)
{
  if (nanometres == Triple{})
  {
    return "unknown";
  }
  const double unit = FittingUnit(nanometres);
  const auto   along = [&](int axis) { return nanometres[axis] > 0 ? Text(nanometres[axis] / unit) : "?"; };
  return Text(along(0), "×", along(1), "×", along(2), unit == 1 ? " nm" : unit == 1e3 ? " µm" : " mm");
}

bool
VoxelSizeSuits(const Triple & image, const Triple & model, int dimensions)
{
  constexpr double Tolerance = 0.2 + 1e-6; // So that rounding in a file can't refuse exactly 20 %.
  for (int axis = 0; axis < dimensions; ++axis)
  {
    if (image[axis] > 0 && model[axis] > 0 && std::abs(image[axis] / model[axis] - 1) > Tolerance)
    {
      return false;
    }
  }
  return true;
}

void
RequireVoxelSize(const ImageShape & image, const Triple & model, int dimensions, const Message & wayOut)
{
  if (VoxelSizeSuits(image.voxelSize, model, dimensions))
  {
    return;
  }
  const Message usual("Resample it or use a coarser or finer copy, correct its ",
                      Option("spacing"),
                      ", or run the model as it is with ",
                      Switch("ignore-spacing"),
                      ".");
  throw Error(Text(image.name, " has voxels of ", DescribeVoxelSize(image.voxelSize)),
              Text(", but the model was made for ", DescribeVoxelSize(model), ". "),
              wayOut.Parts().empty() ? usual : wayOut);
}
} // namespace stackseg
