// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ClusterSegmenter_h
#define stackseg_ClusterSegmenter_h

#include "stackseg/ClusterModel.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
class RegionSegmenter;

/** Where results go. A buffer without data is skipped. Outside the mask and on padding, everything is 0. */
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

/** Finds an image's padding and, for phases, its shading, from parts all over it. */
ImageSurvey
SurveyImage(const ClusterModel & model, const ClusterInput & input, const ClusterResources & resources);

/** The boxes that SurveyImage() fetches at most, from an image without a mask. */
std::vector<Box>
BoxesToSurvey(const ClusterModel & model, const ImageShape & shape);

/** Applies a frozen fit to any region of an image. Results don't depend on how the image is cut, but features are
 *  computed only once if regions advance through it. */
class ClusterSegmenter
{
public:
  /** Surveys the image, unless `prepared` has that from a fit or a survey of this very image. Throws if the budget is
   * too small. */
  ClusterSegmenter(ClusterModel             model,
                   const ClusterInput &     input,
                   const ClusterResources & resources,
                   PreparedImage            prepared = {});
  ~ClusterSegmenter();

  /** The highest number that a superpixel can have. */
  Index
  SuperpixelCount() const;

  /** Cuts the image, in storage order, into regions that are quick to segment and whose outputs, at this many bytes a
   *  voxel, fit in the budget as well. */
  std::vector<Box>
  Bands(Index outputBytes) const;

  /** The voxels that Segment() reads for a box. */
  Box
  InputBox(const Box & box) const;

  void
  Segment(const Box & box, const ClusterOutputs & outputs, const Progress & progress = {});

  /** How many voxels Segment() has given each label so far, from 0. */
  const std::vector<Index> &
  Counts() const
  {
    return m_Counts;
  }

private:
  ClusterModel                     m_Model;
  Box                              m_Image;
  ClusterResources                 m_Resources;
  Padding                          m_Padding;
  std::vector<Index>               m_Counts;
  std::unique_ptr<RegionSegmenter> m_Regions;
};
} // namespace stackseg

#endif
