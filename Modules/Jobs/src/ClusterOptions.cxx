// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ClusterOptions.h"

namespace stackseg
{
namespace
{
void
AddFitOptions(OptionTable & table, ClusterOptions & options)
{
  ClusterSettings & settings = options.settings;
  CMeansSettings &  cmeans = settings.cmeans;
  table.Add("clusters", settings.clusters, "Number of clusters; auto finds as many as stand apart")
    .Range(2, MaxClusters)
    .Or("auto", [&settings] { settings.clusters = 0; })
    .Default("");
  table.AddEnum<LookFor>("look-for",
                         settings.lookFor,
                         LookForNames(),
                         "Regions that differ in pattern, or in brightness or colour; auto tries both");
  table.AddEnum<PaddingRule>("padding",
                             settings.padding,
                             PaddingRuleNames(),
                             "Constant areas that take no cluster: padding and data bars, all of them, or none");
  table.Add("smoothing", settings.smoothing, "For phases: sigma of the Gaussian, in pixels")
    .Default("as little as the noise allows");
  const std::vector<std::pair<std::string, bool>> yesOrNo{ { "yes", true }, { "no", false } };
  table.AddChoice("correct-shading", settings.correctShading, yesOrNo, "For phases: take out uneven brightness");
  table.AddChoice(
    "refine-borders", settings.refineBorders, yesOrNo, "For textures: move superpixels' borders to the pixel");
  table.Add("features", options.features, "Features to compute, as in gabor:6,lbp or paper; or a feature image's file");
  table.Add("feature-sizes", settings.givenFeatureSizes, "How many channels of the feature image make up each feature")
    .Default("one each");
  table.AddEnum<ClusterMethod>("method", cmeans.method, ClusterMethodNames(), "Algorithm");
  table.AddEnum<FeatureSelection>(
    "select", settings.selection, FeatureSelectionNames(), "How to choose features; xb and vxb are the paper's rule");
  table.AddEnum<ValidityIndex>(
    "tune", settings.tune, ValidityIndexNames(), "Take a, b, m and q from the paper's grid search on this index");
  table.AddChoice<int>("dimensions", settings.dimensions, { { "2", 2 }, { "3", 3 } }, "Work by sections or in 3D")
    .Default("3 if the z step is within twice the pixel size");
  table.Add("superpixel-size", settings.superpixelSize, "Width in pixels; 1 clusters each pixel")
    .Default("16, or 9 in 3D");
  table.Add("sample-size", settings.sampleSize, "Most superpixels or pixels to fit on").Default("5,000 to 16,000");
  table.Add(
    "most-clusters", settings.mostClusters, Message("Highest number that ", Option("clusters", "auto"), " tries"));
  table.Add("compactness", settings.compactness, "Higher keeps superpixels closer to a grid");
  table.Add("window", settings.window, "Radius of the neighbourhood, in superpixels or pixels");
  table.Add("sweeps", settings.sweeps, "Updates from neighbours when the fit is applied");
  table.Add("a", cmeans.a, "Weight of membership").Excludes("tune");
  table.Add("b", cmeans.b, "Weight of typicality").Excludes("tune");
  table.Add("m", cmeans.m, "Softness of membership, above 1").Excludes("tune");
  table.Add("q", cmeans.q, "Softness of typicality, above 1").Excludes("tune");
  table.Add("tolerance", cmeans.tolerance, "Stop once no membership changes by more");
  table.Add("iterations", cmeans.maxIterations, "Most iterations");
  table.Add("starts", cmeans.starts, "Random starts");
  table.Add("seed", cmeans.seed, "Seed of the starts");
  table.AddPath("report", OptionType::OutputFile, options.report, "Write features, scores and centres as JSON");
  table.AddPath("save-model", OptionType::OutputFile, options.savedModel, "Write the fit, to apply it to other images");
}
} // namespace

void
AddClusterOptions(OptionTable & table, ClusterOptions & options)
{
  PredictionPaths & paths = options.paths;
  table.AddPath("image", OptionType::InputImage, paths.input.image, "Image file, or folder of images");
  AddInputOptions(table, paths.input);
  table.AddPath("feature-image",
                OptionType::InputImage,
                paths.featureImage,
                "Your own features, one a channel; alone, or besides those computed from the image");
  table.AddPath("model", OptionType::InputModel, options.model, "Apply a saved fit instead of making one");
  table.Add("ignore-spacing", options.prediction.ignoreSpacing, "Apply the saved fit whatever the voxel size");
  table.AddPath("labels", OptionType::OutputLabels, paths.outputs["labels"], "Write each pixel's cluster, from 1");
  AddClusterOutputOptions(table, paths);
  table.AddPath("save-features", OptionType::OutputImage, options.savedFeatures, "Write the computed features");
  AddMapTypeOption(table, options.prediction);

  const std::size_t general = table.Rows().size();
  table.BeginGroup("Fitting");
  AddFitOptions(table, options);
  for (std::size_t i = general; i < table.Rows().size(); ++i)
  {
    table.Rows()[i].Excludes("model");
  }
}
} // namespace stackseg
