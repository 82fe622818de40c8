// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Fitting.h"
#include "PhaseCentres.h"
#include "ShadingFit.h"

#include <utility>

namespace stackseg
{
namespace
{
/** A fit reads this many of its images at most. */
constexpr std::size_t MostImages = 32;

/** An unknown z step is no reason to ignore sections that plainly continue each other. */
bool
IsUnstatedVolume(const FitImages & images, const ClusterSettings & settings)
{
  const ClusterInput input = images.open(0);
  const auto         deep = [](const Vec3 & size) { return size[2] >= 16; };
  return settings.dimensions == 0 && input.Shape().voxelSize[2] <= 0 &&
         std::all_of(images.sizes.begin(), images.sizes.end(), deep) && SectionsAreContinuous(input);
}
} // namespace

ClusterFit
FitPhases(const FitImages &        images,
          const ClusterSettings &  settings,
          const ClusterResources & resources,
          const Progress &         progress)
{
  ClusterModel model = images.model;
  const bool   unstated = IsUnstatedVolume(images, settings);
  model.grid = unstated ? FeatureGrid{ 3, { 1, 1, 1 } } : model.grid;
  model.superpixels = { model.grid.dimensions };
  model.phases = PhaseModel{ settings.correctShading };

  const std::size_t count = std::min(images.sizes.size(), MostImages);
  PhaseSampling     sampling(model, SigmasFor(settings, model.grid));
  if (settings.sampleSize > 0)
  {
    sampling.points = settings.sampleSize;
    sampling.voxels = std::max(sampling.voxels, 128 * settings.sampleSize);
  }
  sampling.points = count == 1 ? sampling.points : std::max<Index>(sampling.points / count, 1024);
  sampling.voxels = std::max<Index>(sampling.voxels / count, 1 << 18);
  PhaseSampling all = sampling;
  all.points = 0;
  Index voxels = 0;
  for (std::size_t i = 0; i < count; ++i)
  {
    const Index size = Box::OfSize(images.sizes[i * images.sizes.size() / count]).Count();
    all.points += std::min(sampling.points, size);
    voxels += size;
  }
  const int   most = settings.clusters > 0 ? settings.clusters : settings.mostClusters;
  const Index bytes = all.Bytes(model, most);
  resources.Require(bytes);
  const Index threadBytes = 4 * all.points * CMeansRowsPerCluster * (most + 1);
  const auto  threads =
    static_cast<int>(std::min<Index>(3 + (resources.memory - bytes) / threadBytes, resources.threads));

  std::vector<PhaseSample> samples;
  Index                    points = 0;
  for (std::size_t i = 0; i < count; ++i)
  {
    const std::size_t image = i * images.sizes.size() / count;
    samples.push_back(ReadPhaseSample(images.open(image), images.paddings[image], model, sampling, resources));
    points += samples.back().gradients.Count();
    PartOf(progress, 0, 0.6)(static_cast<double>(i + 1) / static_cast<double>(count));
  }
  images.RequirePoints(points, "pixel", settings.clusters);
  model.projection =
    model.intensity.size() > 1 ? WeighChannels(PhaseSample::Join(samples), model.grid) : Projection{ { 0 }, { 1 } };
  for (PhaseSample & sample : samples)
  {
    sample.Scale(model);
  }

  std::vector<ClusterFit> fits;
  std::vector<CountTrial> trials;
  const int               least = settings.clusters > 0 ? most : 2;
  for (int clusters = least; clusters <= std::min<Index>(most, points); ++clusters)
  {
    std::vector<PhaseSample> even = clusters == most ? std::exchange(samples, {}) : samples;
    std::vector<Shading>     shading;
    for (std::size_t i = 0; settings.correctShading && i < count; ++i)
    {
      shading = FitShading(even[i], model.grid, clusters, threads);
      even[i].Unshade(shading);
    }
    auto [fit, trial] =
      FitPhaseCentres(count == 1 ? std::move(even[0]) : PhaseSample::Join(even), settings, model, clusters, threads);
    trials.push_back(trial);
    fits.push_back(std::move(fit));
    if (images.sizes.size() == 1 && settings.sampleSize == 0) // Then this is the sample that a survey takes.
    {
      fits.back().prepared.survey = { images.paddings[0], shading };
    }
    PartOf(progress, 0.6, 1)(static_cast<double>(clusters) / most);
  }

  // A cluster of little coherence is the seam that blur leaves between two others.
  ClusterFit fit = std::move(fits[MostSeparateClusters(trials, LeastCoherence) - least]);
  fit.report.sampled = points < voxels;
  if (settings.clusters == 0)
  {
    fit.report.counts = trials;
    fit.model.channels = fit.model.clusters.Count();
    fit.report.shares.resize(fit.model.channels);
  }
  if (unstated)
  {
    fit.report.notes.push_back(
      { Message("The z step is unknown, but neighbouring sections are as alike as neighbouring "
                "pixels, so phases are looked for in 3D. To work by sections, use ",
                Option("dimensions", 2),
                "."),
        false });
  }
  return fit;
}
} // namespace stackseg
