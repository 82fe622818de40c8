#include "stackseg/CascadeSummary.h"

#include "stackseg/Segmenter.h"

#include <nlohmann/json.hpp>

#include <set>

namespace stackseg
{
std::string
Summary(const Cascade & cascade)
{
  using Json = nlohmann::ordered_json;
  Json result{ { "format", "CHM model" },
               { "version", CascadeFormatVersion },
               { "dimensions", NameOf(cascade.dimensions) },
               { "channels", cascade.channels } };
  for (const double size : cascade.voxelSize)
  {
    result["voxel_size_nm"].push_back(size > 0 ? Json(size) : Json());
  }
  result["foreground"] = cascade.classes.foreground ? Json(*cascade.classes.foreground) : Json();
  result["label_values"] = cascade.classes.values;
  if (std::any_of(
        cascade.styles.begin(), cascade.styles.end(), [](const ClassStyle & style) { return !style.name.empty(); }))
  {
    for (const ClassStyle & style : cascade.styles)
    {
      result["class_names"].push_back(style.name);
    }
  }

  int                   stages = -1;
  int                   levels = 0;
  std::set<std::string> features;
  for (const Classifier & classifier : cascade.classifiers)
  {
    stages += classifier.level == 0;
    levels = std::max(levels, classifier.level + 1);
    for (const Term & term : classifier.terms)
    {
      if (term.feature && term.map.source == MapId::Image)
      {
        features.insert(Describe(*term.feature));
      }
    }
  }
  const NetworkShape & last = cascade.classifiers.back().network.shape;
  result["stages"] = stages;
  result["levels"] = levels;
  result["classifiers"] = cascade.classifiers.size();
  result["network"] = { last.groups, last.groupSize };
  result["features"] = features;
  result["multiply_adds_per_pixel"] = static_cast<Index>(cascade.MultiplyAdds());
  result["halo"] = Halo(cascade);

  const ImageShape typical{ { 1024, 1024, 1024 }, cascade.channels };
  result["least_memory_bytes"] =
    Segmenter(cascade, typical).LeastMemory(Box::OfSize(typical.size), { ScalarType::UInt8, {}, {} });
  return result.dump(-1, ' ', false, Json::error_handler_t::replace);
}
} // namespace stackseg
