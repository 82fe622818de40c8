// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Cascade_h
#define stackseg_Cascade_h

#include "stackseg/Feature.h"
#include "stackseg/Labels.h"
#include "stackseg/LearnedCascade.h"
#include "stackseg/Network.h"
#include "stackseg/TrainedObjects.h"
#include "stackseg/Normalisation.h"

namespace stackseg
{
enum class Dimensions
{
  Two,      // Each section alone.
  Sections, // Each section, with context from its neighbours.
  Three
};

enum class Preset
{
  Fast,
  Accurate,
  Paper,
  Standard
};

/** Which flips and turns of an image leave its labels true. */
enum class Symmetry
{
  All,    // Microscopy.
  Mirror, // Photographs: left and right only.
  None
};

/** How a learned cascade's mirror images take part in its answer. */
enum class Mirroring
{
  None,
  InPairs, // It is averaged with one of them.
  InTurns  // They take turns from section to section, and five sections are blended. That costs no more than one.
};

const char *
NameOf(Mirroring mirroring);

const char *
NameOf(Preset preset);

const char *
NameOf(Symmetry symmetry);

/** "2", "sections" or "3". */
const char *
NameOf(Dimensions dimensions);

constexpr int         MaxLevels = 8;
constexpr int         MaxStages = 8;
constexpr int         MaxChannels = 256;
constexpr std::size_t MaxTerms = 256;

/** The image, or a classifier's output, at one level of the pyramid. Level 0 is full resolution. */
struct MapId
{
  static constexpr int Image = -1;

  int source = Image; // Or the index of a classifier.
  int level = 0;

  bool
  operator<(const MapId & other) const
  {
    return std::pair(source, level) < std::pair(other.source, other.level);
  }
};

/** Some of a classifier's inputs: a feature or a stencil, on each plane of a map. A map that is coarser than the
 *  classifier is read at its own resolution. */
struct Term
{
  MapId                      map;
  std::optional<FeatureSpec> feature;
  std::vector<Vec3>          stencil; // Used if there is no feature.
};

struct Classifier
{
  int               level = 0;
  std::vector<Term> terms; // From fine to coarse. The network's inputs run by term, plane, then component or tap.
  Network           network;
};

/** How a model was trained. */
struct TrainingRecord
{
  Preset   preset = Preset::Standard;
  Symmetry symmetry = Symmetry::All;
  bool     strokes = false;

  /** The F-value on labels that were held back; for several classes, their mean. */
  std::optional<double> heldBackScore;

  /** Whether those lay in sections that were trained on, which makes the score optimistic. */
  bool optimistic = false;
};

/** What people call a class. */
struct ClassStyle
{
  std::string                          name;
  std::optional<std::array<double, 3>> colour;
};

/** A trained cascaded hierarchical model: plain data, and all that a model file holds. It has a greedy cascade, a
 * learned one, or both. */
struct Cascade
{
  Dimensions dimensions = Dimensions::Two;
  int        channels = 1;

  /** Of the training images, in nanometres; 0 where unknown. */
  std::array<double, 3> voxelSize{};

  /** The z step in pixels, for 3D features. */
  double sectionStep = 1;

  /** Context and labels go up the pyramid by their maximum, as in the paper, or else by their mean. */
  bool maxPooling = true;

  Classes                 classes;
  std::vector<ClassStyle> styles; // One for each class.
  Normalisation           normalisation;

  /** The greedy cascade, which was trained one classifier at a time. The last one answers. */
  std::vector<Classifier> classifiers;

  /** It gives what the greedy cascade leaves of the answer. */
  std::optional<LearnedCascade> learned;
  Mirroring                     mirroring = Mirroring::None;
  float                         greedyShare = 0.5F;

  /** What each output's odds are multiplied by, so that the likeliest class is the best guess. Empty for none. */
  std::vector<float> oddsFactors;

  /** Unknown for format 1. */
  std::optional<TrainingRecord> training;

  /** Of a model of one foreground, or of ids. */
  std::optional<TrainedObjects> objects;

  bool
  IsTrained() const
  {
    return !classifiers.empty() || learned;
  }

  /** That of the file that it is saved as. */
  int
  FormatVersion() const
  {
    return normalisation.format1 ? 1 : 2;
  }

  FeatureGrid
  Grid() const
  {
    return { dimensions == Dimensions::Three ? 3 : 2, { 1, 1, sectionStep } };
  }

  int
  Planes(const MapId & map) const
  {
    return map.source == MapId::Image ? channels : OutputsFor(classes.Count());
  }

  Index
  Inputs(const Term & term) const;

  Index
  Inputs(const Classifier & classifier) const;

  /** In the networks, per pixel of the image. */
  double
  MultiplyAdds() const;

  std::string
  Encode() const;

  /** Throws, naming `name`, if the bytes are not a sound model. */
  static Cascade
  Decode(std::string_view bytes, const std::string & name);
};

constexpr int CascadeFormatVersion = 2;
} // namespace stackseg

#endif
