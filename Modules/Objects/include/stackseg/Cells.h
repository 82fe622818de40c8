#ifndef stackseg_Cells_h
#define stackseg_Cells_h

#include "stackseg/Parallel.h"
#include "stackseg/Pixels.h"
#include "stackseg/Regions.h"

#include <limits>
#include <optional>

namespace stackseg
{
struct CellOptions
{
  /** Neighbours are joined while the mean probability along their shared border is below this. */
  double threshold = 0.5;

  /** Sigma, in pixels, of the relief that the watershed floods. */
  double smoothing = 2;

  /** Cells with fewer pixels that are not membrane join the neighbour with the weakest border. */
  Index minSize = 20;

  /** 2 labels each section alone, 3 the volume; 0 leaves it to SuitsCellsIn3D. */
  int dimensions = 0;

  /** The channel of the membranes. */
  int channel = 0;

  int   threads = 1;
  Index memory = std::numeric_limits<Index>::max();
};

/** Whether the image states a z step within twice the pixel size, and has enough sections to follow cells through. */
bool
SuitsCellsIn3D(const ImageShape & shape);

/** The channel of the class `membrane` in a probability whose channels stand for `channelValues`. */
int
MembraneChannel(const ImageShape &                shape,
                std::optional<std::int64_t>       membrane,
                const std::vector<std::int64_t> & channelValues);

/** Turns a membrane probability into cells. Every voxel gets an id; ids run from 1 in storage order, through all
 *  sections. */
class CellLabeller
{
public:
  /** Throws if an option is out of range, or if a section (in 3D, the volume) doesn't fit in the memory. */
  CellLabeller(const CellOptions & options, const ImageShape & shape);

  int
  Dimensions() const
  {
    return m_Options.dimensions;
  }

  /** The whole sections, or the volume, that the labels of a box depend on. */
  Box
  Enclosing(const Box & box) const;

  /** Hands Enclosing(box) to `write`, piece by piece in storage order. Earlier sections are read too, to count their
   *  cells, unless an earlier call has seen them. `write` may be called on another thread, one call at a time. */
  void
  Label(PixelSource &                                    probability,
        const Box &                                      box,
        const std::function<void(const PixelBuffer &)> & write,
        const Progress &                                 progress = {});

  /** The number of cells in the sections seen so far. */
  Index
  Count() const
  {
    return m_CellsBefore.back();
  }

private:
  struct Slot;

  void
  Allocate(Slot & slot) const;

  void
  CountCells(Index unit, RegionId cells, const std::string & name);

  /** A unit's ids, numbered on from the units before it. A copy outlives the slot's next use. */
  PixelBuffer
  FinalIds(Index unit, Slot & slot, bool asCopy) const;

  CellOptions           m_Options;
  Box                   m_Whole;
  std::array<double, 3> m_Step{ 1, 1, 1 };

  /** The sections in a unit, which is labelled as one. */
  Index              m_Depth = 1;
  Index              m_UnitsAtOnce = 1;
  bool               m_WritesBehind = false; // While the next sections are labelled.
  std::vector<Index> m_CellsBefore{ 0 };
  float              m_Highest = 0; // Of the probabilities so far.
};
} // namespace stackseg

#endif
