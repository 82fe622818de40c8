#ifndef stackseg_ClusterFit_h
#define stackseg_ClusterFit_h

#include "stackseg/ClusterModel.h"
#include "stackseg/Message.h"
#include "stackseg/Validity.h"

#include <optional>

namespace stackseg
{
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

  /** What is computed from ClusterInput::image. */
  std::vector<FeatureSpec> features = ParseTextureFeatures("default");

  /** How many consecutive channels of ClusterInput::features make up each feature. Empty means one each. */
  std::vector<int> givenFeatureSizes;

  FeatureSelection selection = FeatureSelection::Auto;
  CMeansSettings   cmeans;

  /** If set, a, b, m and q come from the paper's grid search for the lowest index. */
  std::optional<ValidityIndex> tune;

  /** 2 or 3; 0 follows the voxel size, as TextureGridFor says. */
  int dimensions = 0;

  /** In pixels; 1 clusters each pixel. 0 is 16, or 9 in 3D, and less where that would give under 200 superpixels. */
  int superpixelSize = 0;

  /** Higher keeps superpixels closer to the grid's cells. */
  double compactness = 1;

  /** The radius, in superpixels, within which they are neighbours. */
  int window = 1;

  /** How often memberships are updated from their neighbours' when a frozen fit is applied. */
  int sweeps = 4;

  /** The most superpixels to fit on; larger images give evenly spread blocks. 0 takes what about 50 MB hold. */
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
                      s.sampleSize);
    };
    return members(*this) == members(other);
  }
};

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

  /** What a user should be told, such as that clusters merged. */
  std::vector<Note> notes;
};

struct ClusterFit
{
  ClusterModel  model;
  ClusterReport report;

  /** If one image was fitted whole, its projected grains, which ClusterSegmenter can take over. */
  Lattice grains;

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
