// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ScoredRows.h"

#include "stackseg/Error.h"
#include "stackseg/ObjectMap.h"

#include <algorithm>
#include <cmath>

namespace stackseg
{
namespace
{
/** A truth and its result as objects, and how they overlap. */
struct Comparison
{
  Comparison(const TruthAndResult &      pair,
             const ObjectReading &       ofTruth,
             const ObjectReading &       ofResult,
             std::optional<std::int64_t> unlabelled)
  {
    RequireCovers(pair.truth->Shape(), pair.result->Shape());
    const ObjectMap truth = ReadObjects(*pair.truth, ofTruth);
    const ObjectMap found = ReadObjects(*pair.result, ofResult);
    trueSizes = SizesOf(truth.ids, truth.count);
    foundSizes = SizesOf(found.ids, found.count);
    overlaps = Overlaps(truth.ids, found.ids, Box::OfSize(truth.ids.Size()));
    isLeftOut.resize(foundSizes.size());
    if (unlabelled)
    {
      ObjectReading ofUnlabelled = ofResult;
      ofUnlabelled.kind = ValueKind::Ids;
      ofUnlabelled.translate = [&](std::int64_t value) -> std::int64_t { return value == *unlabelled; };
      ofUnlabelled.dimensions = 3;
      ofUnlabelled.progress = PartOf(ofResult.progress, 1, 1);
      const ObjectMap area = ReadObjects(*pair.truth, ofUnlabelled);
      for (const SharedVoxels & overlap : Overlaps(area.ids, found.ids, Box::OfSize(area.ids.Size())))
      {
        isLeftOut[overlap.b] = 2 * overlap.voxels > foundSizes[overlap.b];
      }
    }
  }

  std::vector<Index>        trueSizes;
  std::vector<Index>        foundSizes;
  std::vector<SharedVoxels> overlaps;

  /** Of each found object: whether most of it lies where the truth is `unlabelled`. */
  std::vector<bool> isLeftOut;
};

ObjectReading
ReadingOf(const EvaluationOptions & options, const Progress & progress, double from, double to)
{
  ObjectReading reading;
  reading.dimensions = options.dimensions == 2 ? 2 : 3;
  reading.memory = options.memory / 2;
  reading.progress = PartOf(progress, from, to);
  return reading;
}

/** Calls visit(comparison) for each pair. `adjust` sets how the truth and the result are read. */
template <typename TAdjust, typename TVisit>
void
CompareAll(const ScoredImages &        images,
           const EvaluationOptions &   options,
           const Progress &            progress,
           std::optional<std::int64_t> unlabelled,
           const TAdjust &             adjust,
           const TVisit &              visit)
{
  for (Index i = 0; i < images.count; ++i)
  {
    const auto share = [&](double done) { return (static_cast<double>(i) + done) / static_cast<double>(images.count); };
    ObjectReading ofTruth = ReadingOf(options, progress, share(0), share(0.5));
    ObjectReading ofResult = ReadingOf(options, progress, share(0.5), share(1));
    adjust(ofTruth, ofResult);
    visit(Comparison(images.open(i), ofTruth, ofResult, unlabelled));
  }
}

/** Whether the results hold several of the truth's classes, rather than a mask or ids. */
bool
ResultHasClasses(const ScoredImages & images, const Progress & progress)
{
  LabelCensus               truth({});
  LabelCensus               result({});
  std::vector<std::int64_t> found;
  ForEachScoredRow(images, progress, [&](const ScoredRow & row) {
    truth.Add(row.truth, row.width);
    found.resize(row.width);
    row.ReadLabels(found.data());
    result.Add(found.data(), row.width);
  });
  const auto & values = result.Counts();
  return values.size() - values.count(0) > 1 && values.size() <= MaxClasses && truth.Counts().size() <= MaxClasses &&
         std::all_of(
           values.begin(), values.end(), [&](const auto & entry) { return truth.Counts().count(entry.first) != 0; });
}

/** Sums over the sizes of a partition's parts. */
struct SizeSums
{
  double squares = 0;
  double logs = 0;

  void
  Add(Index size)
  {
    const auto voxels = static_cast<double>(size);
    squares += voxels * voxels;
    logs += size > 0 ? voxels * std::log2(voxels) : 0;
  }
};
} // namespace

ObjectScores
ScoreObjects(const ScoredImages & images, const EvaluationOptions & options)
{
  const LabelRules & rules = options.rules;
  const bool         isOneClass = rules.foreground && rules.foregroundKind == ForegroundKind::Value;
  const double       counted = isOneClass ? 0.3 : 0;
  const bool         resultHasClasses = isOneClass && ResultHasClasses(images, PartOf(options.progress, 0, counted));
  const auto         adjust = [&](ObjectReading & ofTruth, ObjectReading & ofResult) {
    ofTruth.translate = [&](std::int64_t value) -> std::int64_t {
      return isOneClass ? value == *rules.foreground : value == rules.unlabelled ? 0 : value;
    };
    if (resultHasClasses)
    {
      ofResult.translate = ofTruth.translate;
    }
  };
  ObjectScores scores;
  CompareAll(
    images, options, PartOf(options.progress, counted, 1), rules.unlabelled, adjust, [&](const Comparison & pair) {
      std::vector<int> piecesIn(pair.trueSizes.size());
      std::vector<int> coveredBy(pair.foundSizes.size());
      for (const auto & [real, found, voxels] : pair.overlaps)
      {
        scores.matches.hits += 3 * voxels > pair.trueSizes[real] + pair.foundSizes[found];
        scores.splits += 2 * voxels > pair.foundSizes[found] && ++piecesIn[real] == 2;
        scores.merges += !pair.isLeftOut[found] && 2 * voxels > pair.trueSizes[real] && ++coveredBy[found] == 2;
      }
      scores.matches.real += static_cast<Index>(pair.trueSizes.size()) - 1;
      scores.matches.found += std::count(pair.isLeftOut.begin() + 1, pair.isLeftOut.end(), false);
    });
  return scores;
}

VolumeScores
ScoreVolumes(const ScoredImages &      images,
             const EvaluationOptions & options,
             bool                      truthHasIds,
             const Progress &          progress)
{
  const auto adjust = [&rules = options.rules, truthHasIds](ObjectReading & ofTruth, ObjectReading & ofResult) {
    ofResult.kind = ValueKind::Ids;
    ofTruth.kind = truthHasIds ? ValueKind::Ids : ValueKind::Classes;
    ofTruth.translate = [&rules, truthHasIds](std::int64_t value) -> std::int64_t {
      if (value == rules.foreground || value == rules.unlabelled)
      {
        return 0;
      }
      const bool zeroIsCell = rules.foreground || rules.noneUnlabelled;
      return !truthHasIds ? 1 : value == 0 && zeroIsCell ? std::numeric_limits<std::int64_t>::min() : value;
    };
  };
  SizeSums real;
  SizeSums found;
  SizeSums shared;
  Index    voxels = 0;
  CompareAll(images, options, progress, std::nullopt, adjust, [&](const Comparison & pair) {
    // Only the voxels of true cells count. Those that the result leaves at 0 are one more cell of it.
    std::vector<Index> counted(pair.foundSizes.size());
    std::vector<Index> left = pair.trueSizes;
    for (const SharedVoxels & overlap : pair.overlaps)
    {
      shared.Add(overlap.voxels);
      counted[overlap.b] += overlap.voxels;
      left[overlap.a] -= overlap.voxels;
    }
    for (std::size_t id = 1; id < left.size(); ++id)
    {
      real.Add(pair.trueSizes[id]);
      shared.Add(left[id]);
      counted[0] += left[id];
      voxels += pair.trueSizes[id];
    }
    for (const Index size : counted)
    {
      found.Add(size);
    }
  });
  if (voxels == 0)
  {
    throw Error(images.truthName, " has no labelled cells.");
  }
  const auto bits = [&](const SizeSums & sums) {
    return std::max(sums.logs - shared.logs, 0.0) / static_cast<double>(voxels);
  };
  return { 2 * shared.squares / (real.squares + found.squares), bits(real), bits(found) };
}
} // namespace stackseg
