// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ClusterFit_h
#define stackseg_ClusterFit_h

#include "stackseg/ClusterModel.h"
#include "stackseg/Message.h"
#include "stackseg/Validity.h"

#include <optional>

namespace stackseg
{
constexpr double MaxSmoothing = 16;

enum class LookFor
{
  /** Whichever gives the higher ClusterReport::distinctness. A setting that only one of them has decides for that one.
   */
  Auto,

  /** Regions that differ in their pattern: superpixels are clustered on many features. */
  Textures,

  /** Regions that differ in brightness or colour: each pixel is clustered on its smoothed channels. */
  Phases
};

/** "auto", "textures" and "phases", in the enum's order. */
const std::vector<std::string> &
LookForNames();

std::ostream &
operator<<(std::ostream & stream, LookFor lookFor);

enum class FeatureSelection
{
  /** Drops the components that don't differ between clusters, and mixes the rest into the few axes that best tell
   *  regions apart. */
  Auto,

  /** The paper's forward selection. */
  XB,
  VXB,

  /** All components, standardised. */
  None
};

/** "auto", "xb", "vxb" and "none", in the enum's order. */
const std::vector<std::string> &
FeatureSelectionNames();

std::ostream &
operator<<(std::ostream & stream, FeatureSelection selection);

struct ClusterSettings
{
  /** 0 finds the number, up to `mostClusters`: see MostSeparateClusters, or for the paper's selection the lowest index.
   */
  int clusters = 0;
  int mostClusters = 8;

  LookFor     lookFor = LookFor::Auto;
  PaddingRule padding = PaddingRule::Auto;

  /** For phases: the Gaussian's sigma in pixels. 0 takes the least that the noise allows. */
  double smoothing = 0;

  /** For phases: whether slow changes of brightness across each image are taken out. */
  bool correctShading = true;

  /** For textures: off keeps the superpixels' own borders, as the paper does. */
  bool refineBorders = true;

  /** What is computed from ClusterInput::image. */
  std::vector<FeatureSpec> features = ParseTextureFeatures("default");

  /** How many consecutive channels of ClusterInput::features make up each feature. Empty means one each. */
  std::vector<int> givenFeatureSizes;

  FeatureSelection selection = FeatureSelection::Auto;
  CMeansSettings   cmeans;

  /** If set, a, b, m and q come from the paper's grid search for the lowest index. */
  std::optional<ValidityIndex> tune;

  /** 2 or 3; 0 follows the voxel size, as TextureGridFor says. Where that is unknown, phases are looked for in 3D
   *  if neighbouring sections are as alike as pixels two apart. */
  int dimensions = 0;

  /** In pixels; 1 clusters each pixel. 0 is 16, or 9 in 3D, and less where that would give under 200 superpixels. */
  int superpixelSize = 0;

  /** Higher keeps superpixels closer to the grid's cells. */
  double compactness = 1;

  /** The radius, in superpixels, within which they are neighbours. */
  int window = 1;

  /** How often memberships are updated from their neighbours' when a frozen fit is applied. */
  int sweeps = 4;

  /** The most superpixels to fit on; larger images give evenly spread blocks. 0 takes what about 50 MB hold.
   *  For phases it counts pixels, and 0 is 8,192, or 16,384 in 3D. */
  Index sampleSize = 0;

  /** Throws a UsageError that names the setting that is out of range. */
  void
  Validate() const;

  bool
  operator==(const ClusterSettings & other) const
  {
    const auto members = [](const ClusterSettings & s) {
      return std::tie(s.clusters,
                      s.mostClusters,
                      s.features,
                      s.givenFeatureSizes,
                      s.selection,
                      s.cmeans,
                      s.tune,
                      s.dimensions,
                      s.superpixelSize,
                      s.compactness,
                      s.window,
                      s.sweeps,
                      s.sampleSize,
                      s.lookFor,
                      s.padding,
                      s.smoothing,
                      s.correctShading,
                      s.refineBorders);
    };
    return members(*this) == members(other);
  }
};

/** Below this coherence, points a little apart are in one cluster hardly more often than by chance. */
constexpr double LeastCoherence = 0.25;

/** How a fit came about. */
struct ClusterReport
{
  /** The features and their components, computed ones first. */
  std::vector<FeatureStack::Group> features;

  /** The components in use, ascending. */
  std::vector<int> chosen;

  /** The default selection's measure of each component: the share of its variance that lies between clusters. */
  std::vector<double> relevance;

  /** Each of these is empty unless its search was asked for. */
  std::vector<SelectionStep> progression;
  std::vector<GridTrial>     grid;
  std::vector<CountTrial>    counts;

  /** For each cluster, equation 4 on all components, in their own units. */
  std::vector<std::vector<double>> centres;

  Index    points = 0;
  bool     sampled = false;
  int      iterations = 0;
  bool     converged = false;
  Validity validity;

  /** Textures or phases, and if both were tried, the distinctness of the other. */
  LookFor               lookFor = LookFor::Textures;
  std::optional<double> otherDistinctness;

  /** How much more often than by chance two points are in one cluster, when they lie just far enough apart to share no
   *  pixels: Cohen's kappa, from 0 to 1. It means the same at every scale. */
  double coherence = 0;

  /** See CountTrial. */
  double overlap = Validity::WorstIndex;

  /** The coherence, lowered for clusters that overlap: from 0 to 1, and comparable between textures and phases. */
  double distinctness = 0;

  /** Each cluster's share of the sample. ClusterSegmenter counts the whole image. */
  std::vector<double> shares;

  /** What a user should be told, such as that clusters merged. */
  std::vector<Note> notes;
};

struct ClusterFit
{
  ClusterModel  model;
  ClusterReport report;

  /** If one image was fitted, what ClusterSegmenter can take over for it. */
  PreparedImage prepared;

  /** How well the clusters are separated, in words, and what to try if they aren't. */
  Message
  Verdict() const;

  /** The settings, the report and the centres as a JSON object. */
  std::string
  Json(const Spelling & spelling = SpellAsSetter) const;
};

/** Opens one of the images that share a fit. Only one is held at a time. */
using OpenClusterInput = std::function<ClusterInput(std::size_t)>;

/** Clusters are numbered in ascending order of their first component: by default, from dark to bright. */
ClusterFit
FitClusters(std::size_t              images,
            const OpenClusterInput & open,
            const ClusterSettings &  settings,
            const ClusterResources & resources,
            const Progress &         progress = {});

ClusterFit
FitClusters(const ClusterInput &     input,
            const ClusterSettings &  settings,
            const ClusterResources & resources,
            const Progress &         progress = {});
} // namespace stackseg

#endif
