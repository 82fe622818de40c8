// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Meshes_h
#define stackseg_Meshes_h

#include "stackseg/Measurements.h"
#include "stackseg/Resources.h"

#include <filesystem>
#include <ostream>

namespace stackseg
{
/** One object's closed surface. Triangles run anticlockwise as seen from outside. */
struct Mesh
{
  std::vector<std::array<float, 3>>         vertices;
  std::vector<std::array<std::uint32_t, 3>> triangles;
};

/** Where a mesh's voxels lie: in the image's own space and unit if its voxel size is known, else at their indices. */
Geometry
MeshGeometry(const Measurements & measured);

/** Makes each object's mesh, by marching cubes and Taubin's smoothing, which keeps the volume and moves no vertex by
 *  half a voxel. `prepare` gets the meshes on any thread and in any order, and may turn each into bytes; `take` then
 *  gets those in the order of the ids. Throws unless the objects are 3D, or if one's mesh doesn't fit in the memory. */
void
MakeMeshes(const ObjectMap &                                          objects,
           const Measurements &                                       measured,
           const Resources &                                          resources,
           const std::function<std::string(RegionId, const Mesh &)> & prepare,
           const std::function<void(RegionId, const std::string &)> & take,
           const Progress &                                           progress = {});

/** Throws unless the name ends in .ply, .stl or .obj. */
void
RequireMeshName(const std::filesystem::path & name);

/** Writes all the meshes into a binary stream that can seek back, in the format that `name` ends in. */
void
WriteMeshes(const ObjectMap &             objects,
            const Measurements &          measured,
            std::ostream &                stream,
            const std::filesystem::path & name,
            const Resources &             resources,
            const Progress &              progress = {});

/** Red, green and blue. Ids that follow each other differ clearly. */
std::array<std::uint8_t, 3>
ColourOfId(std::int64_t id);
} // namespace stackseg

#endif
