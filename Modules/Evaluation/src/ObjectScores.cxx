#include "ScoredRows.h"

#include "stackseg/Error.h"
#include "stackseg/ObjectMap.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** A truth and its result as objects, and how they overlap. */
struct Comparison
{
  Comparison(const TruthAndResult & pair, const ObjectReading & ofTruth, const ObjectReading & ofResult)
  {
    RequireCovers(pair.truth->Shape(), pair.result->Shape());
    const ObjectMap truth = ReadObjects(*pair.truth, ofTruth);
    const ObjectMap found = ReadObjects(*pair.result, ofResult);
    trueSizes = SizesOf(truth.ids, truth.count);
    foundSizes = SizesOf(found.ids, found.count);
    overlaps = Overlaps(truth.ids, found.ids, Box::OfSize(truth.ids.Size()));
  }

  std::vector<Index>        trueSizes;
  std::vector<Index>        foundSizes;
  std::vector<SharedVoxels> overlaps;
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
CompareAll(const ScoredImages &      images,
           const EvaluationOptions & options,
           const Progress &          progress,
           const TAdjust &           adjust,
           const TVisit &            visit)
{
  for (Index i = 0; i < images.count; ++i)
  {
    const auto share = [&](double done) { return (static_cast<double>(i) + done) / static_cast<double>(images.count); };
    ObjectReading ofTruth = ReadingOf(options, progress, share(0), share(0.5));
    ObjectReading ofResult = ReadingOf(options, progress, share(0.5), share(1));
    adjust(ofTruth, ofResult);
    visit(Comparison(images.open(i), ofTruth, ofResult));
  }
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
  const auto adjust = [&rules = options.rules](ObjectReading & ofTruth, ObjectReading &) {
    ofTruth.translate = [&rules](std::int64_t value) -> std::int64_t {
      return rules.foreground && rules.foregroundKind == ForegroundKind::Value ? value == *rules.foreground
             : value == rules.unlabelled                                       ? 0
                                                                               : value;
    };
  };
  ObjectScores scores;
  CompareAll(images, options, options.progress, adjust, [&](const Comparison & pair) {
    std::vector<int> piecesIn(pair.trueSizes.size());
    std::vector<int> coveredBy(pair.foundSizes.size());
    for (const auto & [real, found, voxels] : pair.overlaps)
    {
      scores.matches.hits += 3 * voxels > pair.trueSizes[real] + pair.foundSizes[found];
      scores.splits += 2 * voxels > pair.foundSizes[found] && ++piecesIn[real] == 2;
      scores.merges += 2 * voxels > pair.trueSizes[real] && ++coveredBy[found] == 2;
    }
    scores.matches.real += static_cast<Index>(pair.trueSizes.size()) - 1;
    scores.matches.found += static_cast<Index>(pair.foundSizes.size()) - 1;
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
  CompareAll(images, options, progress, adjust, [&](const Comparison & pair) {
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
