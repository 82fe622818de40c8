// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Cells_h
#define stackseg_Cells_h

#include "stackseg/Objects.h"

namespace stackseg
{
/** In pixels. Beyond this z step a membrane shifts by far more than its width from one section to the next, and no
 *  longer shows whether two profiles are one cell. */
constexpr double FarthestStep = 8;

struct CellOptions : RegionOptions
{
  /** Neighbours are joined while the mean probability along their shared border is below this. */
  double threshold = 0.5;

  /** Sigma, in pixels, of the relief that the watershed floods. 0 takes 2, and 1 in 3D. */
  double smoothing = 0;

  /** Cells with fewer pixels that are not membrane join the neighbour with the weakest border. */
  Index minSize = 20;
};

/** Whether FindCells follows cells from one section to the next. */
bool
FindsCellsIn3D(const ImageShape & shape, const RegionOptions & options);

/** Turns a membrane probability into cells. Every voxel gets an id, except for barriers: where `mask`, which may be
 *  null, is 0, and the padding and blank areas that `predict` leaves at exactly 0. It reads the probability once, and
 *  the result doesn't depend on the threads or the memory. */
FoundObjects
FindCells(PixelSource & probability, PixelSource * mask, const CellOptions & options);
} // namespace stackseg

#endif
