#include "ClusterOptions.h"

namespace stackseg::cli
{
namespace
{
/** An option that takes one of `names`, and hands its position to `set`. */
void
AddChoice(CLI::App &                       command,
          const std::string &              name,
          const std::vector<std::string> & names,
          const std::function<void(int)> & set,
          const std::string &              description)
{
  const auto choose = [=](const std::string & text) {
    set(static_cast<int>(std::find(names.begin(), names.end(), text) - names.begin()));
  };
  command.add_option_function<std::string>(name, choose, description)
    ->check(CLI::IsMember(names).description(""))
    ->type_name(CLI::detail::join(names, "|"));
}

void
AddFitOptions(CLI::App & command, ClusterOptions & options)
{
  ClusterSettings & settings = options.settings;
  CMeansSettings &  cmeans = settings.cmeans;
  command.add_option("--clusters", options.clusters, "Number of clusters; auto finds as many as stand apart")
    ->type_name("K|auto");
  command
    .add_option("--features",
                options.features,
                "Features to compute, as in gabor:6,lbp or paper; or a feature image to use instead")
    ->type_name("LIST|PATH");
  AddChoice(
    command,
    "--method",
    ClusterMethodNames(),
    [&cmeans](int i) { cmeans.method = static_cast<ClusterMethod>(i); },
    "Algorithm (default: pflicm)");
  AddChoice(
    command,
    "--select",
    FeatureSelectionNames(),
    [&settings](int i) { settings.selection = static_cast<FeatureSelection>(i); },
    "How to choose features; xb and vxb are the paper's rule (default: auto)");
  AddChoice(
    command,
    "--tune",
    { "xb", "vxb" },
    [&settings](int i) { settings.tune = static_cast<ValidityIndex>(i); },
    "Take a, b, m and q from the paper's grid search on this index");
  AddChoice(
    command,
    "--dimensions",
    { "2", "3" },
    [&settings](int i) { settings.dimensions = 2 + i; },
    "Work by sections or in 3D (default: 3D if the z step is within twice the pixel size)");
  AddNumberOption(command,
                  "--superpixel-size",
                  settings.superpixelSize,
                  "Width in pixels; 1 clusters each pixel (default: 16, or 9 in 3D)")
    ->type_name("N");
  AddNumberOption(
    command, "--sample-size", settings.sampleSize, "Most superpixels to fit on (default: about 8,000, or 4,800 in 3D)");
  const auto add = [&](const char * name, auto & value, const char * description) {
    AddNumberOption(command, name, value, description)->capture_default_str();
  };
  add("--most-clusters", settings.mostClusters, "Highest number that --clusters auto tries");
  add("--compactness", settings.compactness, "Higher keeps superpixels closer to a grid");
  add("--window", settings.window, "Radius of the neighbourhood, in superpixels");
  add("--sweeps", settings.sweeps, "Updates from neighbours when the fit is applied");
  add("-a", cmeans.a, "Weight of membership");
  add("-b", cmeans.b, "Weight of typicality");
  add("-m", cmeans.m, "Softness of membership, above 1");
  add("-q", cmeans.q, "Softness of typicality, above 1");
  add("--tolerance", cmeans.tolerance, "Stop once no membership changes by more");
  add("--iterations", cmeans.maxIterations, "Most iterations");
  add("--starts", cmeans.starts, "Random starts");
  add("--seed", cmeans.seed, "Seed of the starts");
  command.add_option("--report", options.report, "Write features, scores and centres as JSON")->type_name("OUT");
  command.add_option("--save-model", options.savedModel, "Write the fit, for --model")->type_name("OUT");
}
} // namespace

void
InterpretClusterOptions(ClusterOptions & options)
{
  if (std::filesystem::path(options.features).has_extension() && std::filesystem::exists(options.features) &&
      options.featureImage.empty())
  {
    options.featureImage = options.features;
    options.settings.features.clear();
  }
  else if (!options.features.empty())
  {
    options.settings.features = ParseTextureFeatures(options.features);
    if (options.input.image.empty() || options.settings.features.empty())
    {
      throw UsageError("--features needs an --image, and at least one feature to compute from it.");
    }
  }
  if (options.input.image.empty() && options.featureImage.empty())
  {
    throw UsageError("give --image, --feature-image or both.");
  }
  if (options.model.empty() && options.clusters.empty())
  {
    throw UsageError(
      "say how many clusters to make with --clusters K or --clusters auto, or apply a fit with --model.");
  }
  if (options.model.empty() && options.clusters != "auto")
  {
    int & clusters = options.settings.clusters;
    if (std::string text = options.clusters; !Decimal(true)(text).empty() ||
                                             !CLI::detail::lexical_cast(text, clusters) || clusters < 2 ||
                                             clusters > MaxClusters)
    {
      throw UsageError(Text("--clusters must be auto or from 2 to ", MaxClusters, ", not ", options.clusters, "."));
    }
  }
  options.settings.Validate();
}

void
AddClusterOptions(CLI::App & command, ClusterOptions & options)
{
  AddImageOptions(command, options.input);
  command.get_option("--image")->required(false);
  command
    .add_option(
      "--feature-image", options.featureImage, "Your own features, one a channel; alone, or besides those of --image")
    ->type_name("PATH");
  CLI::Option * model =
    command.add_option("--model", options.model, "Apply a saved fit instead of making one")->type_name("PATH");
  command.add_option("--labels", options.labels, "Write each pixel's cluster, from 1")->type_name("OUT");
  command.add_option("--membership", options.membership, "Write memberships, a channel for each cluster")
    ->type_name("OUT");
  command.add_option("--typicality", options.typicality, "Write typicalities; outliers are low in all channels")
    ->type_name("OUT");
  command.add_option("--product", options.product, "Write membership times typicality")->type_name("OUT");
  command.add_option("--superpixels", options.superpixels, "Write each pixel's superpixel number")->type_name("OUT");
  command.add_option("--save-features", options.savedFeatures, "Write the computed features")->type_name("OUT");
  command.add_option("--type", options.type, "Pixel type of the maps (default: uint8)")
    ->check(CLI::IsMember({ "uint8", "uint16", "float32" }).description(""))
    ->type_name("uint8|uint16|float32");
  AddCompressOption(command, options.compress);

  const std::size_t general = command.get_options().size();
  AddFitOptions(command, options);
  const std::vector<CLI::Option *> all = command.get_options(std::function<bool(CLI::Option *)>());
  std::for_each(all.begin() + static_cast<Index>(general), all.end(), [model](CLI::Option * option) {
    option->group("Fitting")->excludes(model);
  });
  for (const char * parameter : { "-a", "-b", "-m", "-q" })
  {
    command.get_option("--tune")->excludes(parameter);
  }
}
} // namespace stackseg::cli
