#ifndef stackseg_ClusterOptions_h
#define stackseg_ClusterOptions_h

#include "Commands.h"
#include "stackseg/ClusterFit.h"

namespace stackseg::cli
{
/** What `stackseg cluster` is asked to do. */
struct ClusterOptions
{
  using Path = std::filesystem::path;

  InputOptions    input;
  Path            featureImage;
  std::string     features;
  std::string     clusters;
  std::string     type = "uint8";
  ClusterSettings settings;
  bool            compress = false;
  Path            model;

  Path labels;
  Path membership;
  Path typicality;
  Path product;
  Path superpixels;
  Path savedModel;
  Path savedFeatures;
  Path report;
};

void
AddClusterOptions(CLI::App & command, ClusterOptions & options);

/** Turns the options that CLI11 leaves as text into settings, and checks them. */
void
InterpretClusterOptions(ClusterOptions & options);
} // namespace stackseg::cli

#endif
