// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Sampling.h"

#include "stackseg/Random.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** The F-value peaks at a threshold of half its own value, about 0.4. Weighting the rarer classes by up to 1.5 moves
 * that to 0.5. No class gets under a hundredth of the commonest one's share, or it would not be learnt at all. */
double
ShareOfLoss(const std::vector<Index> & prevalence, std::size_t which)
{
  const double share = static_cast<double>(prevalence[which]) / *std::max_element(prevalence.begin(), prevalence.end());
  return std::max(share * std::min(std::pow(share, -0.3), 1.5), 0.01);
}

/** For each class: the chance that a pixel is drawn, the weight that it then gets, and what it counts in a cell. */
struct Rates
{
  std::array<std::uint32_t, 256> chances{}; // Out of 2^31; 0 for what is held back or unlabelled.
  std::array<float, MaxClasses>  weights{};
  std::array<float, 256>         emphasis{};
};

struct Pick
{
  std::uint16_t x; // From the block's corner.
  std::uint8_t  y;
  std::uint8_t  z;
  std::uint8_t  label;
};

struct Job
{
  const View *      view;
  Box               block;
  std::vector<Pick> picks;
  Index             firstSample;
};

Rates
ChooseRates(const std::vector<Index> & counts, const std::vector<Index> & prevalence, double samples)
{
  double roots = 0;

  for (const Index count : counts)
  {
    roots += std::sqrt(count);
  }
  Rates  rates;
  double drawn = 0;
  double total = 0;
  for (std::size_t which = 0; which < counts.size(); ++which)
  {
    const double chance = std::min(samples / (roots * std::sqrt(counts[which])), 1.0);
    rates.chances[which] = static_cast<std::uint32_t>(std::ceil(std::ldexp(chance, 31)));
    const double share = ShareOfLoss(prevalence, which);
    total += share;
    rates.emphasis[which] = static_cast<float>(share / counts[which]);
    rates.weights[which] = static_cast<float>(rates.emphasis[which] / chance);
    drawn += chance * counts[which];
  }
  for (float & weight : rates.weights)
  {
    weight *= static_cast<float>(drawn / total);
  }
  return rates;
}

void
PickPixels(Job & job, const Pyramid & pyramid, int level, const Rates & rates, Random random)
{
  const Crop & crop = *job.view->crop;
  const Box    fine = Intersect(pyramid.Finer(job.block, level), crop.Whole());
  // Leaps over pixels at the highest chance, then thins by class.
  const std::uint32_t highest = *std::max_element(rates.chances.begin(), rates.chances.end());
  const double        meanLeap = std::ldexp(1.0, 31) / highest;
  double              position = random.Uniform() * meanLeap;
  ForEachRow(fine, [&](Index y, Index z) {
    const std::uint8_t * labels = &crop.labels[crop.Offset(fine.lo[0], y, z)];
    while (position < fine.Size(0))
    {
      const auto x = static_cast<Index>(position);
      if (random.Below(highest) < rates.chances[labels[x]])
      {
        const Vec3   at = pyramid.Coarser(Vec3{ fine.lo[0] + x, y, z }, level);
        const Vec3 & lo = job.block.lo;
        job.picks.push_back(
          { std::uint16_t(at[0] - lo[0]), std::uint8_t(at[1] - lo[1]), std::uint8_t(at[2] - lo[2]), labels[x] });
      }
      position += random.Uniform(1, 2 * meanLeap - 1);
    }
    position -= fine.Size(0);
  });
}

/** Writes each class's share of the training pixels under a coarse one, or with `maxPool` whether it has any. */
void
Targets(const Crop & crop, const Box & cell, const Rates & rates, int classes, bool maxPool, float * shares)
{
  std::uint32_t present = 0;
  ForEachRow(cell, [&](Index y, Index z) {
    const std::uint8_t * labels = &crop.labels[crop.Offset(cell.lo[0], y, z)];
    for (Index x = 0; x < cell.Size(0); ++x)
    {
      present |= labels[x] < MaxClasses ? 1U << labels[x] : 0;
      if (!maxPool && labels[x] < MaxClasses)
      {
        shares[labels[x]] += rates.emphasis[labels[x]];
      }
    }
  });
  const float total = std::accumulate(shares, shares + classes, 0.0F);
  for (int which = 0; which < classes; ++which)
  {
    shares[which] = maxPool ? static_cast<float>(present >> which & 1) : shares[which] / total;
  }
}

/** The table's rows are scattered far beyond the caches, so a few are fetched while their samples are put together. */
void
StoreSamples(const ClassifierInputs & classifierInputs,
             int                      classifier,
             const Job &              job,
             const Rates &            rates,
             Arena &                  scratch,
             SampleTable &            table)
{
  constexpr Index    AtOnce = 32;
  const Arena::Scope scope(scratch);
  const Crop &       crop = *job.view->crop;
  const int          level = classifierInputs.NativeLevel(classifier);
  const int          classes = classifierInputs.cascade.classes.Count();
  const Index        stride = table.Stride();
  const BlockInputs  inputs = job.view->run.Inputs(classifier, job.block, scratch);
  float * const      values = scratch.Take(AtOnce * stride);
  float * const      targets = scratch.Take(AtOnce * classes);
  for (Index first = 0; first < static_cast<Index>(job.picks.size()); first += AtOnce)
  {
    const Pick * picks = &job.picks[first];
    const Index  count = std::min(AtOnce, static_cast<Index>(job.picks.size()) - first);
    std::fill_n(targets, count * classes, 0.0F);
    for (Index i = 0; i < count; ++i)
    {
      table.Prefetch(job.firstSample + first + i);
      const Vec3 at{ job.block.lo[0] + picks[i].x, job.block.lo[1] + picks[i].y, job.block.lo[2] + picks[i].z };
      inputs.Gather(at, values + i * stride);
      if (level == 0)
      {
        targets[i * classes + picks[i].label] = 1;
        continue;
      }
      Box cell = classifierInputs.pyramid.Finer({ at, { at[0] + 1, at[1] + 1, at[2] + 1 } }, level);
      for (int axis = 0; axis < 3; ++axis)
      {
        cell.hi[axis] = std::min(cell.hi[axis], crop.shape.size[axis]);
      }
      Targets(crop, cell, rates, classes, classifierInputs.cascade.maxPooling, targets + i * classes);
    }
    for (Index i = 0; i < count; ++i)
    {
      table.Store(job.firstSample + first + i,
                  values + i * stride,
                  targets + i * classes + (classes == 2 ? 1 : 0),
                  rates.weights[picks[i].label]);
    }
  }
}

Arena &
Reserved(Arena & memory, const ClassifierInputs & classifierInputs, const Crop & crop)
{
  memory.Reserve(CascadePlan(classifierInputs, crop.shape.size, crop.Whole()).Bytes());
  return memory;
}
} // namespace

View::View(const ClassifierInputs & classifierInputs, const Crop & source)
  : crop(&source)
  , run(classifierInputs, source.shape.size, source.Whole(), Reserved(memory, classifierInputs, source))
{}

void
DrawSamples(const ClassifierInputs &  classifierInputs,
            const TrainingSet &       set,
            const std::vector<View> & views,
            const Draw &              draw,
            const ThreadTeam &        team,
            SampleTable &             table)
{
  const Classifier & classifier = classifierInputs.cascade.classifiers[draw.classifier];
  const int          classes = classifierInputs.cascade.classes.Count();
  std::vector<Job>   jobs;
  double             voxels = 0;
  for (const View & view : views)
  {
    for (const Box & block : view.run.Blocks(draw.classifier))
    {
      jobs.push_back({ &view, block, {}, 0 });
      voxels += block.Count();
    }
  }

  const Rates rates =
    ChooseRates(set.trainingCounts, draw.prevalence, std::min<double>(draw.samples, std::max(2 * voxels, 4096.0)));
  ParallelFor(static_cast<Index>(jobs.size()), team.count, [&](Index i, int) {
    PickPixels(jobs[i], classifierInputs.pyramid, classifier.level, rates, Random(draw.seed, i));
  });
  Index rows = 0;
  for (Job & job : jobs)
  {
    job.firstSample = rows;
    rows += static_cast<Index>(job.picks.size());
  }

  table.Reset(rows, classifierInputs.cascade.Inputs(classifier), OutputsFor(classes), draw.seed);
  ParallelFor(static_cast<Index>(jobs.size()), team.count, [&](Index i, int worker) {
    if (!jobs[i].picks.empty())
    {
      StoreSamples(classifierInputs, draw.classifier, jobs[i], rates, team.scratch[worker], table);
    }
  });
}
} // namespace stackseg
