#ifndef stackseg_TrainingSet_h
#define stackseg_TrainingSet_h

#include "LabelSurvey.h"
#include "NormalisedImage.h"

namespace stackseg
{
/** A labelled part of an image with some context around it. Training treats it as an image of its own. */
struct Crop
{
  /** Set in the labels of pixels that are kept for scoring. */
  static constexpr std::uint8_t HeldBack = 64;

  ImageShape                       shape;
  PixelStore                       pixelStore;
  PixelStore                       maskStore;
  PixelBuffer                      pixels;
  PixelBuffer                      mask;
  std::vector<IntensityStatistics> statistics; // By section.

  /** A class, a class with HeldBack, or Classes::Unlabelled. */
  std::vector<std::uint8_t> labels;

  bool isCopy = false;

  Box
  Whole() const
  {
    return Box::OfSize(shape.size);
  }

  Index
  Offset(Index x, Index y, Index z) const
  {
    return (z * shape.size[1] + y) * shape.size[0] + x;
  }

  NormalisedImage
  Normalised(const Normalisation & rules) const
  {
    return { rules, shape, pixels, mask, [this](Index section) -> auto & { return statistics[section]; }, shape.channels };
  }
};

/** As much of the labelled images as training can hold. */
struct TrainingSet
{
  /** Reads crops of up to `maxPixels` in all: every label if they fit, and else a share of each class's. */
  TrainingSet(const std::vector<TrainingPair> & pairs, const LabelSurvey & survey, Index maxPixels, std::uint64_t seed);

  /** Counts the labels again. */
  void
  Count();

  std::vector<Crop> crops;
  Normalisation     normalisation;

  /** Pixels by class. */
  std::vector<Index> trainingCounts;
  std::vector<Index> heldBackCounts;

  /** The share of the labelled pixels that is in the crops. */
  double share = 1;

  bool strokes;

private:
  void
  ChooseNormalisation(const Classes & classes);

  void
  DropUnseenLabels();

  void
  HoldBack(Dimensions dimensions);
};

/** The fewest pixels that a TrainingSet can work with. */
constexpr Index LeastTrainingPixels = Index{ 1 } << 18;
} // namespace stackseg

#endif
