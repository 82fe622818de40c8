// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_MarchingCubes_h
#define stackseg_MarchingCubes_h

#include "stackseg/LabelRuns.h"
#include "stackseg/Meshes.h"

namespace stackseg
{
/** A run whose x counts from its object's bounds, and whose id is the number of its row in them, in storage order. */
using PlacedRun = Run;

/** The smoothed surface of runs in storage order, which has a vertex for each of their `faces`. Voxels that share only
 *  an edge or a corner are kept apart, so each edge of the mesh has exactly two triangles. */
Mesh
MarchCubes(const std::vector<PlacedRun> & runs, const Box & bounds, Index faces, const Geometry & geometry);
} // namespace stackseg

#endif
