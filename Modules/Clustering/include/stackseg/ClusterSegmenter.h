#ifndef stackseg_ClusterSegmenter_h
#define stackseg_ClusterSegmenter_h

#include "stackseg/ClusterModel.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
class GrainReader;

/** Where results go. A buffer without data is skipped. Outside the mask, everything is 0. */
struct ClusterOutputs
{
  /** The cluster of highest membership, from 1. */
  PixelBuffer labels;

  /** A channel for each cluster, from 0 to 1 or to an integer type's maximum. */
  PixelBuffer membership;
  PixelBuffer typicality;
  PixelBuffer product;

  /** Each superpixel's number, from 1, in an integer type that holds ClusterSegmenter::SuperpixelCount(). */
  PixelBuffer superpixels;
};

/** Applies a frozen fit to any region of an image. Results don't depend on how the image is cut, but features are
 *  computed only once if regions advance through it. */
class ClusterSegmenter
{
public:
  /** `grains` may be those that a fit left for this very image. Throws if the budget is too small. */
  ClusterSegmenter(ClusterModel model, ClusterInput input, const ClusterResources & resources, Lattice grains = {});
  ~ClusterSegmenter();

  /** The highest number that a superpixel can have. */
  Index
  SuperpixelCount() const
  {
    return m_Cells.Count();
  }

  /** Cuts the image, in storage order, into regions that are quick to segment and whose outputs, at this many bytes a
   *  voxel, fit in the budget as well. */
  std::vector<Box>
  Bands(Index outputBytes) const;

  /** The voxels that Segment() reads for a box. */
  Box
  InputBox(const Box & box) const;

  void
  Segment(const Box & box, const ClusterOutputs & outputs, const Progress & progress = {});

private:
  /** The grains that the answers over a box depend on. */
  Box
  GrainsFor(const Box & box) const;

  /** The memory for segmenting a box of this size at once. */
  Index
  BytesFor(const Vec3 & size) const;

  void
  MoveWindow(const Box & grains, const Progress & progress);

  void
  SegmentChunk(const Box & box, const ClusterOutputs & outputs, const Progress & progress);

  ClusterModel                 m_Model;
  ClusterInput                 m_Input;
  ClusterResources             m_Resources;
  std::unique_ptr<GrainReader> m_Reader;
  NeighbourGraph               m_Graph;
  Box                          m_Cells;
  Vec3                         m_Halo{}; // In cells.
  Index                        m_WindowBytes = 0;
  Lattice                      m_Window; // Projected grains around the last chunk.
};
} // namespace stackseg

#endif
