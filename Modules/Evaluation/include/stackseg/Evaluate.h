// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Evaluate_h
#define stackseg_Evaluate_h

#include "stackseg/Labels.h"
#include "stackseg/Parallel.h"
#include "stackseg/Scores.h"

#include <limits>
#include <memory>

namespace stackseg
{
/** How a result is to be compared with the truth. */
enum class ResultKind
{
  Mask,     // Non-zero is the foreground.
  Classes,  // Its values are the truth's.
  Clusters, // Its values are arbitrary, and are matched one to one with the classes.
  Cells,    // Each value is a cell, and 0 a border.
  Objects   // Each value, or each piece of a mask, is an object, and 0 the background.
};

/** "mask", "classes", "clusters", "cells" and "objects". */
const std::map<std::string, ResultKind> &
ResultKinds();

struct TruthAndResult
{
  std::shared_ptr<PixelSource> truth;
  std::shared_ptr<PixelSource> result;
};

/** Images whose pixels are pooled. Each pair is opened for as long as it is read, which may be more than once. */
struct ScoredImages
{
  Index                                  count = 1;
  std::function<TruthAndResult(Index i)> open;

  /** What messages call all the truths, and all the results. */
  std::string truthName = "the truth";
  std::string resultName = "the result";
};

struct EvaluationOptions
{
  LabelRules rules;

  /** If it is left out, it is told from the values where they leave no doubt. */
  std::optional<ResultKind> kind;

  /** The class of each channel of a probability. By default they are the truth's values, ascending. */
  std::vector<std::int64_t> channelValues;

  /** Cells are scored section by section with 2, and over the whole volume with 3. The default, 0, does both if the
   * truth is a stack of ids. With 2, the pieces of a mask of objects don't reach across sections. */
  int dimensions = 0;

  /** Cells are scored in whole sections; one that needs more bytes than this is refused. */
  Index memory = std::numeric_limits<Index>::max();

  Progress progress;
};

/** One class against the rest. */
struct ClassScore
{
  std::int64_t value = 0; // In the truth.
  Overlap      overlap;

  std::optional<std::int64_t> cluster;       // The one that was matched with it.
  std::optional<double>       bestF;         // Of a probability, over the thresholds.
  std::optional<double>       bestThreshold; // The threshold that gives it.
};

/** Means over the sections that have a true cell. */
struct CellScores
{
  double                vRand = 0;
  double                vInfo = 0;
  Index                 sections = 0;
  std::optional<double> threshold; // Of a probability: the one with the best V-Rand.
};

/** Of cells over whole volumes, on the voxels of true cells. */
struct VolumeScores
{
  double randF = 0;

  /** The two parts of the variation of information, in bits. */
  double viSplit = 0;
  double viMerge = 0;
};

struct ObjectScores
{
  /** Of objects, not pixels. A hit shares over half of the union of itself and a true object. */
  Overlap matches;

  /** True objects that hold most of two found ones or more, and found ones that hold most of two true ones or more. */
  Index splits = 0;
  Index merges = 0;
};

struct Evaluation
{
  ResultKind kind = ResultKind::Mask;
  Index      pixels = 0;

  std::optional<double>       accuracy;   // Of all but labelled cells.
  std::optional<ClassScore>   foreground; // With a foreground value.
  std::vector<ClassScore>     classes;    // Without one.
  std::optional<CellScores>   cells;
  std::optional<VolumeScores> volume{};
  std::optional<ObjectScores> objects{};
};

/** Scores label images. Memory doesn't grow with their size, except that cells need a section at a time. */
Evaluation
EvaluateLabels(const ScoredImages & images, const EvaluationOptions & options);

/** Scores the probability of the foreground, or a probability with a channel for each class. With ResultKind::Cells,
 *  it also scores the patches that thresholds on a membrane probability leave. */
Evaluation
EvaluateProbability(const ScoredImages & images, const EvaluationOptions & options);

/** One JSON object. */
std::string
ToJson(const Evaluation & evaluation);

/** Lines for people to read. */
std::string
Describe(const Evaluation & evaluation);
} // namespace stackseg

#endif
