// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// What a fit of textures and one of phases have in common, and the choice between them.
#include "Fitting.h"
#include "Padding.h"
#include "stackseg/Error.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** Phases this distinct are taken without a trial of textures, which could only give them coarser outlines. */
constexpr double PlainPhases = 0.7;

/** Neighbours mend the few points that so little overlap misplaces. */
constexpr double HarmlessOverlap = 0.04;

/** Sets the model's intensity to that of all the images together. */
FitImages
DescribeImages(std::size_t count, const OpenClusterInput & open, const ClusterSettings & settings)
{
  FitImages                          images{ open, {}, {}, {} };
  ClusterModel &                     model = images.model;
  std::vector<std::array<double, 2>> moments; // Of each channel, summed over the images.
  model.window = settings.window;
  model.sweeps = settings.sweeps;
  model.padding = settings.padding;
  for (std::size_t i = 0; i < count; ++i)
  {
    ClusterInput input = open(i);
    input.Validate();
    const ImageShape shape = input.Shape();
    if (i == 0)
    {
      model.grid = TextureGridFor(shape, settings.dimensions);
      model.features = input.image ? settings.features : std::vector<FeatureSpec>();
      model.intensity.resize(model.features.empty() ? 0 : shape.channels);
      model.givenFeatures = input.features ? input.features->Shape().channels : 0;
      model.pixelType = NameOf(shape.type);
      model.pixelSize = shape.voxelSize[0];
      moments.resize(model.intensity.size());
    }
    model.RequireSuits(input);
    RequireVoxelSize(shape,
                     model.VoxelSize(),
                     model.grid.dimensions,
                     Message("Resample it, correct it with ", Option("spacing"), ", or make a fit of its own."));
    images.sizes.push_back(shape.size);
    images.paddings.push_back(FindPadding(input, model.padding));
    input = WithoutPadding(input, images.paddings.back());
    const IntensityStatistics own =
      moments.empty() ? IntensityStatistics() : MeasureIntensity(*input.image, input.mask.get(), 0, shape.size[2]);
    for (std::size_t k = 0; k < moments.size(); ++k)
    {
      // Welford's update of the mean and of the squared deviations, within and between images.
      const double deviation = own.channels[k].mean - moments[k][0];
      moments[k][0] += deviation / static_cast<double>(i + 1);
      moments[k][1] += deviation * (own.channels[k].mean - moments[k][0]) + std::pow(own.channels[k].spread, 2);
      model.intensity[k] = { static_cast<float>(moments[k][0]),
                             static_cast<float>(std::sqrt(moments[k][1] / static_cast<double>(i + 1))) };
    }
  }
  return images;
}

/** Whether anything was asked for that needs the features, selection and superpixels of a fit of textures. */
bool
NeedsSuperpixels(const ClusterSettings & settings, const ClusterModel & model)
{
  const ClusterSettings usual;
  return model.givenFeatures > 0 || model.features != usual.features || settings.selection != usual.selection ||
         settings.tune || settings.compactness != usual.compactness || !settings.refineBorders ||
         settings.superpixelSize > (settings.lookFor == LookFor::Phases ? 1 : 0);
}

/** Pixels and their smoothed channels, wherever the settings leave that open. */
ClusterFit
FitPhasesAsTextures(FitImages                images,
                    ClusterSettings          settings,
                    const ClusterResources & resources,
                    const Progress &         progress)
{
  if (images.model.features == ClusterSettings().features)
  {
    images.model.features = { { "gaussian", settings.smoothing > 0 ? settings.smoothing : 1 } };
  }
  settings.superpixelSize = std::max(settings.superpixelSize, 1);
  ClusterFit fit = FitTextures(images, settings, resources, progress);
  fit.report.lookFor = LookFor::Phases;
  return fit;
}

ClusterFit
FitTheMoreDistinct(const FitImages &        images,
                   const ClusterSettings &  settings,
                   const ClusterResources & resources,
                   const Progress &         progress)
{
  const auto tell = [](ClusterFit fit, const Message & reason) {
    const bool phases = fit.report.lookFor == LookFor::Phases;
    fit.report.notes.push_back(
      { Message("Looking for ",
                phases ? "phases, which differ in brightness or colour" : "textures, which differ in pattern",
                reason,
                ". For the other, use ",
                Option("look-for", phases ? "textures" : "phases"),
                "."),
        false });
    return fit;
  };
  const auto percent = [](const ClusterFit & fit) { return Text(std::lround(100 * fit.report.distinctness), " %"); };
  ClusterFit phases = FitPhases(images, settings, resources, PartOf(progress, 0, 0.2));
  if (phases.report.distinctness >= PlainPhases || images.model.Components() > MaxComponents)
  {
    const Message reason(": they are ", percent(phases), " distinct");
    return tell(std::move(phases), reason);
  }
  ClusterFit textures = FitTextures(images, settings, resources, PartOf(progress, 0.2, 1));
  phases.report.otherDistinctness = textures.report.distinctness;
  textures.report.otherDistinctness = phases.report.distinctness;
  const bool    byTexture = textures.report.distinctness > phases.report.distinctness;
  const Message reason(": textures are ", percent(textures), " distinct and phases ", percent(phases));
  return tell(std::move(byTexture ? textures : phases), reason);
}

ClusterFit
FitAsAsked(const FitImages &        images,
           const ClusterSettings &  settings,
           const ClusterResources & resources,
           const Progress &         progress)
{
  const bool superpixels = NeedsSuperpixels(settings, images.model);
  const bool asPhases = settings.smoothing > 0 || !settings.correctShading;
  if (settings.lookFor == LookFor::Textures && asPhases)
  {
    throw UsageError(Message(Option("smoothing"),
                             " and ",
                             Option("correct-shading"),
                             " are for phases, so they don't go with ",
                             Option("look-for", "textures"),
                             "."));
  }
  const bool phases = settings.lookFor == LookFor::Phases || asPhases;
  const bool textures = !phases && (settings.lookFor == LookFor::Textures || superpixels);
  if (const int components = textures || superpixels ? images.model.Components() : images.open(0).Shape().channels;
      components < 1 || components > MaxComponents)
  {
    throw Error(images.open(0).Shape().name,
                Text(" would have ", components, " feature components, but from 1 to ", MaxComponents),
                " can be clustered. Name other ",
                Option("features"),
                ", or give its channels as they are with ",
                Option("feature-image"),
                ".");
  }
  if (phases)
  {
    return superpixels ? FitPhasesAsTextures(images, settings, resources, progress)
                       : FitPhases(images, settings, resources, progress);
  }
  return (textures ? FitTextures : FitTheMoreDistinct)(images, settings, resources, progress);
}
} // namespace

ClusterInput
FitImages::OpenWithoutPadding(std::size_t i) const
{
  return WithoutPadding(open(i), paddings[i]);
}

void
FitImages::RequirePoints(Index points, const char * unit, int clusters) const
{
  if (points == 0)
  {
    const ClusterInput input = open(0);
    throw input.mask && paddings[0].Empty()
      ? Error(input.mask->Shape().name, " is 0 everywhere, so there is nothing to cluster.")
      : Error(input.Shape().name,
              " has nothing but padding to cluster. To keep that, use ",
              Option("padding", "none"),
              ".");
  }
  if (const int needed = std::max(clusters, 2); points < needed)
  {
    throw Error(open(0).Shape().name,
                Text(" gives ", points, ' ', unit, points == 1 ? "" : "s", ", too few for ", needed),
                " clusters. Ask for fewer clusters, smaller superpixels or a larger sample.");
  }
}

double
Distinctness(double coherence, double overlap)
{
  return std::max(coherence, 0.0) * std::sqrt(HarmlessOverlap / std::max(overlap, HarmlessOverlap));
}

void
StoreInOrder(const Clusters &                         clusters,
             const std::vector<std::vector<double>> & centres,
             const std::vector<double> &              sizes,
             ClusterModel &                           model,
             ClusterReport &                          report)
{
  std::vector<int> order(clusters.Count());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return centres[a] < centres[b]; });
  const Index  axes = model.projection.Outputs();
  const double points = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  model.clusters = { clusters.settings, {}, {} };
  for (const int c : order)
  {
    std::copy_n(&clusters.centres[c * axes], axes, std::back_inserter(model.clusters.centres));
    model.clusters.gamma.push_back(clusters.gamma[c]);
    report.centres.push_back(centres[c]);
    report.shares.push_back(sizes[c] / points);
  }
  report.shares.resize(model.channels);
}

ClusterFit
FitClusters(std::size_t              count,
            const OpenClusterInput & open,
            const ClusterSettings &  settings,
            const ClusterResources & resources,
            const Progress &         progress)
{
  settings.Validate();
  if (count == 0)
  {
    throw UsageError("clustering needs at least one image.");
  }
  // A lone image stays open, so that a file that is decoded whole is decoded once.
  const OpenClusterInput reopen = count > 1 ? open : [only = open(0)](std::size_t) { return only; };
  const FitImages        images = DescribeImages(count, reopen, settings);
  ClusterFit             fit = FitAsAsked(images, settings, resources, progress);
  if (count == 1 && !fit.model.phases)
  {
    fit.prepared.survey = { images.paddings[0], {} };
  }

  std::vector<Note> & notes = fit.report.notes;
  const auto padded = std::find_if_not(images.paddings.begin(), images.paddings.end(), std::mem_fn(&Padding::Empty));
  if (padded != images.paddings.end())
  {
    notes.push_back({ padded->Describe(reopen(padded - images.paddings.begin()).Shape().name), true });
  }
  if (const int filled = fit.model.clusters.Count(); filled < fit.model.channels)
  {
    notes.push_back(
      { Message(
          "The features tell apart only ", filled, " of the ", fit.model.channels, " clusters; the others are empty."),
        true });
  }
  else if (filled > 1 && fit.report.coherence < LeastCoherence)
  {
    notes.push_back({ Message("The clusters hardly form regions, so they may follow mere noise."), true });
  }
  PartOf(progress, 0, 1)(1);
  return fit;
}

ClusterFit
FitClusters(const ClusterInput &     input,
            const ClusterSettings &  settings,
            const ClusterResources & resources,
            const Progress &         progress)
{
  return FitClusters(1, [&](std::size_t) { return input; }, settings, resources, progress);
}
} // namespace stackseg
