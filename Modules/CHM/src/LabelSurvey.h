#ifndef stackseg_LabelSurvey_h
#define stackseg_LabelSurvey_h

#include "stackseg/CascadeTraining.h"

namespace stackseg
{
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

  /** Lists the patches for cells of at most this size, in storage order. */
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

  /** Whether the images have an up and a down, as photographs do. */
  bool upright = false;

  /** The mean length along x of the widest class, leaving out the one that surrounds the others. */
  double objectWidth = 1;

  Index labelledPixels = 0;
  Index allPixels = 0;
};
} // namespace stackseg

#endif
