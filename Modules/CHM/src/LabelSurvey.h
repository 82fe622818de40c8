// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelSurvey_h
#define stackseg_LabelSurvey_h

#include "stackseg/CascadeTraining.h"

namespace stackseg
{
/** The mean length along x of the narrowest class, and of the widest but for the one that surrounds the others. */
std::pair<double, double>
ObjectWidths(const LabelCensus & census);

/** Where the labels are, found without reading any image and without holding the labels. */
struct LabelSurvey
{
  /** The labelled part of one cell of a grid over an image. */
  struct Patch
  {
    std::size_t        pair;
    Box                box;
    std::vector<Index> counts; // By class.
  };

  /** Checks that the pairs fit together, applies the label rules and chooses the dimensions. */
  LabelSurvey(const std::vector<TrainingPair> & pairs, const TrainingOptions & options);

  /** The classes of `count` pixels from `start` along x, or Classes::Unlabelled. */
  void
  ReadLabels(const PixelBuffer & labels, const Vec3 & start, Index count, std::uint8_t * indices) const;

  /** Lists the patches for cells of at most this size, in storage order. With a teacher, every cell is one, whole. */
  std::vector<Patch>
  FindPatches(const std::vector<TrainingPair> & pairs, const Vec3 & cellSize) const;

  /** A cascade for these images and classes, without classifiers. */
  Cascade
  Blank() const;

  std::vector<ImageShape> shapes;
  Classes                 classes;
  Dimensions              dimensions;
  std::string             labelsName;

  /** The reason for the dimensions, for people. */
  std::string dimensionsNote;

  /** Whether the labels are sparse marks inside objects, rather than areas that are labelled up to each other. */
  bool strokes = false;

  /** The mean length along x of the widest class, leaving out the one that surrounds the others. */
  double objectWidth = 1;

  /** Likewise of the narrowest class. */
  double finestWidth = 1;

  Index labelledPixels = 0;
  Index allPixels = 0;

  /** The model to go on from, or null; and whether its answers hold at these images' voxel size. */
  const Cascade * from = nullptr;
  bool            fromTeaches = false;

private:
  void
  ChooseDimensions(const TrainingOptions & options);

  Classes                             m_Stored;
  std::vector<int>                    m_ClassOf; // Empty if the stored classes are the model's.
  std::map<std::int64_t, std::string> m_Names;
};
} // namespace stackseg

#endif
