// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ClusterModel_h
#define stackseg_ClusterModel_h

#include "stackseg/FeatureStack.h"
#include "stackseg/ImageSurvey.h"
#include "stackseg/Superpixels.h"
#include "stackseg/VoxelSize.h"

#include <filesystem>

namespace stackseg
{
/** More components than this are refused: the default selection costs their cube. */
constexpr int MaxComponents = 1024;
constexpr int MaxSweeps = 32;

/** What is clustered. At least one of the first two is given, and all have one size. */
struct ClusterInput
{
  /** Features are computed from this. */
  std::shared_ptr<PixelSource> image;

  /** Its channels are features already, and follow the computed ones. */
  std::shared_ptr<PixelSource> features;

  /** Voxels where it is 0 are left out. */
  std::shared_ptr<PixelSource> mask;

  const ImageShape &
  Shape() const
  {
    return (image ? image : features)->Shape();
  }

  /** Throws, naming the parts, unless they fit together. */
  void
  Validate() const;
};

/** Neither changes any result. */
struct ClusterResources
{
  int   threads = 1;
  Index memory = Index{ 1 } << 30;

  /** What the process needs besides `memory`, so that a refusal can name the whole amount. */
  Index heldMemory = 0;

  /** Throws, naming the budget that would do, unless `memory` has this many bytes. */
  void
  Require(Index bytes) const;
};

/** Which constant areas take no cluster. */
enum class PaddingRule
{
  /** Those that cut the specimen off, and data bars. A clipped background or a noise-free phase stays. */
  Auto,

  /** All of them. */
  Constant,
  None
};

/** "auto", "constant" and "none", in the enum's order. */
const std::vector<std::string> &
PaddingRuleNames();

std::ostream &
operator<<(std::ostream & stream, PaddingRule rule);

/** What a fit of phases has besides its centres. Its one feature is a Gaussian, and its projection scales each channel.
 */
struct PhaseModel
{
  bool correctsShading = true;

  /** What a pixel adds to its squared distance from a centre if none of its neighbours is in that cluster. */
  float neighbourCost = 0;

  /** Above 0, values are evened out between edges, which have at least this gradient. */
  float edgeGradient = 0;
};

/** A fit: all that determines how any region of any image is segmented. */
struct ClusterModel
{
  FeatureGrid              grid;
  std::vector<FeatureSpec> features;

  /** Of each channel of the fitted images. Other images are scaled alike, so that clusters keep their meaning. */
  std::vector<IntensityStatistics::Channel> intensity;
  std::string                               pixelType;

  /** In nanometres along x; 0 if unknown. */
  double pixelSize = 0;

  /** The channels of ClusterInput::features. */
  int givenFeatures = 0;

  /** From features to the space that is clustered. */
  Projection projection;

  SuperpixelGrid superpixels;
  float          positionWeight = 1;
  int            window = 1;
  int            sweeps = 4;

  Clusters clusters;

  /** The channels of the maps. Those beyond clusters.Count() are clusters that the data didn't fill, and are 0. */
  int channels = 0;

  /** Unset for textures. */
  std::optional<PhaseModel> phases;

  /** Whether the borders between superpixels of different clusters are moved to the pixel. */
  bool refinesBorders = false;

  PaddingRule padding = PaddingRule::None;

  /** Computed and given. */
  int
  Components() const
  {
    return Stack().Components() + givenFeatures;
  }

  FeatureStack
  Stack() const
  {
    return { features, grid, intensity };
  }

  NeighbourGraph
  Graph() const
  {
    return superpixels.Graph(window, grid);
  }

  /** Throws unless the input has the channels that the fit was made on. */
  void
  RequireChannelsOf(const ClusterInput & input) const;

  /** Of the fitted images, for RequireVoxelSize(). */
  Triple
  VoxelSize() const;

  /** For an image that the fit wasn't made on: also throws if its pixels are of another type and range. */
  void
  RequireSuits(const ClusterInput & input) const;

  /** For people, as a JSON object. */
  std::string
  Summary() const;

  /** The bytes of a file, which is a Document of the kind "pflicm". */
  std::string
  Encode() const;

  static ClusterModel
  Decode(std::string_view bytes, const std::string & name);

  static ClusterModel
  Load(const std::filesystem::path & path);
};
} // namespace stackseg

#endif
