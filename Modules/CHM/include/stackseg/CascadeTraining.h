#ifndef stackseg_CascadeTraining_h
#define stackseg_CascadeTraining_h

#include "stackseg/Segmenter.h"

namespace stackseg
{
enum class Preset
{
  Fast,
  Accurate,
  Paper
};

/** As users write them, in the enum's order. */
inline std::vector<std::string>
PresetNames()
{
  return { "fast", "accurate", "paper" };
}

/** Which flips and turns of an image leave its labels true. */
enum class Symmetry
{
  All,    // Microscopy.
  Mirror, // Photographs: left and right only.
  None
};

/** As users write them, in the enum's order. */
inline std::vector<std::string>
SymmetryNames()
{
  return { "all", "mirror", "none" };
}

inline std::vector<std::string>
DimensionsNames()
{
  return { NameOf(Dimensions::Two), NameOf(Dimensions::Sections), NameOf(Dimensions::Three) };
}

/** What is left unset follows the preset and the data. */
struct TrainingOptions
{
  Preset                    preset = Preset::Fast;
  LabelRules                labels;
  std::optional<Dimensions> dimensions;
  std::optional<int>        stages;
  std::optional<int>        levels;
  std::optional<int>        groups;
  std::optional<int>        groupSize;
  std::optional<Symmetry>   symmetry;

  /** As ParseFeatures reads them, with "patch:RADIUS" and "stencil:RADIUS" for the pixels themselves. */
  std::optional<std::string> features;

  /** Training stops at, and drops, the first stage that raises the held-back score by less than this. The default
   * allows for the score's noise; -1 keeps every stage. */
  double minimumGain = -0.005;

  std::uint64_t seed = 0;

  /** Throws if a value is out of range. */
  void
  Validate() const;
};

/** An image with its labels. Each is opened for a while, several times, so that there can be thousands. */
struct TrainingPair
{
  using Opener = std::function<std::unique_ptr<PixelSource>()>;

  Opener image;
  Opener labels;
  Opener mask; // May be empty, or give null.
};

/** How one classifier did on labelled pixels that no classifier was trained on. */
struct ClassifierReport
{
  int  stage; // From 1.
  int  level; // From 1, as in the paper.
  bool topDown;

  /** The F-value; for several classes, their mean. Empty if there are too few labels to hold any back. */
  std::optional<double> heldBackScore;
};

struct TrainingObserver
{
  Progress                                      progress;
  std::function<void(const ClassifierReport &)> report;

  /** Hears of each choice that was made from the data, and of what may not be as the user meant. */
  Notifier notes;
};

/** Algorithm 1. The same pairs, options and seed give the same cascade on any number of threads, and with any memory
 * that is enough for the preset's full share of pixels and samples. */
Cascade
TrainCascade(const std::vector<TrainingPair> & pairs,
             const TrainingOptions &           options,
             const Resources &                 resources,
             const TrainingObserver &          observer = {});
} // namespace stackseg

#endif
