#ifndef stackseg_Watershed_h
#define stackseg_Watershed_h

#include "stackseg/Cells.h"
#include "stackseg/Feature.h"

namespace stackseg
{
/** Voxels above this probability count as membrane. */
constexpr float MembraneLevel = 0.5F;

/** A region's id for each voxel of a box, in storage order. Ids run from 1 as they first appear. */
struct RegionMap
{
  RegionId * ids = nullptr;
  Index      voxels = 0;
  RegionId   count = 0;
};

/** Basins of a relief that rises with the probability and falls with the distance from the membranes. They end at
 *  every narrowing, so a gap in a membrane parts two basins too. The plane's box starts at 0. The ids lie in
 *  `scratch`. */
RegionMap
FindBasins(const Plane & probability, const FeatureGrid & grid, double smoothing, int threads, Arena & scratch);

/** What FindBasins takes from its arena. */
Index
BasinScratchBytes(const Box & box, const FeatureGrid & grid, double smoothing);

/** Joins neighbours, weakest border first. A gap is a small share of its border, which therefore holds. */
void
JoinBasins(const Plane & probability, const CellOptions & options, RegionMap & basins);
} // namespace stackseg

#endif
