// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ClusterOptions_h
#define stackseg_ClusterOptions_h

#include "PredictionSet.h"
#include "stackseg/ClusterFit.h"

namespace stackseg
{
/** What the cluster job is asked to do. */
struct ClusterOptions
{
  using Path = std::filesystem::path;

  PredictionPaths    paths;
  PredictionSettings prediction;
  Path               model;

  ClusterSettings            settings;
  std::optional<std::string> features;

  Path savedModel;
  Path savedFeatures;
  Path report;
};

void
AddClusterOptions(OptionTable & table, ClusterOptions & options);
} // namespace stackseg

#endif
