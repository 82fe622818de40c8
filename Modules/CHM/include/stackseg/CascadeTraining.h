// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CascadeTraining_h
#define stackseg_CascadeTraining_h

#include "stackseg/Segmenter.h"

namespace stackseg
{
enum class LabelKind
{
  Areas,  // Classes are labelled up to each other.
  Strokes // Sparse marks inside the objects.
};

inline const char *
NameOf(LabelKind kind)
{
  return kind == LabelKind::Areas ? "areas" : "strokes";
}

/** Which of the voxels of objects with ids are learnt as their borders. */
enum class Borders
{
  Outlines,
  Contacts
};

inline const char *
NameOf(Borders borders)
{
  return borders == Borders::Outlines ? "outlines" : "contacts";
}

/** As users write them, each in its enum's order. */
template <auto VLast>
std::vector<std::string>
NamesUpTo()
{
  std::vector<std::string> names;
  for (int i = 0; i <= static_cast<int>(VLast); ++i)
  {
    names.emplace_back(NameOf(static_cast<decltype(VLast)>(i)));
  }
  return names;
}

constexpr auto PresetNames = NamesUpTo<Preset::Standard>;
constexpr auto SymmetryNames = NamesUpTo<Symmetry::None>;
constexpr auto DimensionsNames = NamesUpTo<Dimensions::Three>;
constexpr auto IntensityNames = NamesUpTo<IntensityMode::Absolute>;
constexpr auto ConstantAreasNames = NamesUpTo<ConstantAreas::Content>;
constexpr auto MirroringNames = NamesUpTo<Mirroring::InTurns>;
constexpr auto BordersNames = NamesUpTo<Borders::Contacts>;
constexpr auto LabelKindNames = NamesUpTo<LabelKind::Strokes>;

/** What is left unset follows the preset and the data. */
struct TrainingOptions
{
  std::optional<Preset>        preset;
  LabelRules                   labels;
  std::optional<Dimensions>    dimensions;
  std::optional<int>           stages;
  std::optional<int>           levels;
  std::optional<int>           groups;
  std::optional<int>           groupSize;
  std::optional<int>           cellSize;
  std::optional<Symmetry>      symmetry;
  std::optional<IntensityMode> intensity;
  std::optional<ConstantAreas> constantAreas;
  std::optional<LabelKind>     labelKind;
  std::optional<Mirroring>     mirroring;
  std::optional<Borders>       borders;

  /** As ParseFeatures reads them, with "patch:RADIUS" and "stencil:RADIUS" for the pixels themselves. */
  std::optional<std::string> features;

  /** Training stops at, and drops, the first stage that raises the held-back score by less than this. The default
   * allows for the score's noise; -1 keeps every stage. */
  double minimumGain = -0.005;

  std::uint64_t seed = 0;

  /** A model to go on from. It teaches wherever the new labels say nothing, and they may show only some classes. */
  std::shared_ptr<const Cascade> from;

  /** What the labels call their values. With `from`, a name is matched to its classes before the value is. */
  std::map<std::int64_t, std::string> labelNames;

  /** Without a preset: Fast if an option is set that only a greedy cascade has, and else Standard. */
  Preset
  ChosenPreset() const;

  /** Without one: that of `from`, or All. */
  Symmetry
  ChosenSymmetry() const;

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

  /** A learned cascade's levels are trained together, and reported as one last stage. */
  bool learned = false;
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
