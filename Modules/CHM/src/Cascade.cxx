#include "stackseg/Cascade.h"

#include "NetworkJson.h"

#include "stackseg/Document.h"
#include "stackseg/Error.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index       MaxTapDistance = 64;
constexpr std::size_t MaxClassifiers = 256;

Json
WriteTerm(const Term & term)
{
  Json json{ { "source", term.map.source }, { "level", term.map.level } };
  if (term.feature)
  {
    json["feature"] = term.feature->name;
    json["scale"] = term.feature->scale;
  }
  else
  {
    json["stencil"] = term.stencil;
  }
  return json;
}

Term
ReadTerm(const Json & json, const Cascade & earlier, int leastLevel)
{
  Term term;
  term.map.source =
    static_cast<int>(ReadInteger(json.at("source"), MapId::Image, Index(earlier.classifiers.size()) - 1));
  term.map.level = static_cast<int>(ReadInteger(json.at("level"), leastLevel, MaxLevels - 1));
  if (json.contains("feature"))
  {
    term.feature = { json.at("feature").get<std::string>(), json.at("scale").get<double>() };
    return term;
  }
  const Index depth = earlier.dimensions == Dimensions::Two ? 0 : MaxTapDistance;
  for (const Json & tap : json.at("stencil"))
  {
    term.stencil.push_back({ ReadInteger(tap.at(0), -MaxTapDistance, MaxTapDistance),
                             ReadInteger(tap.at(1), -MaxTapDistance, MaxTapDistance),
                             ReadInteger(tap.at(2), -depth, depth) });
  }
  return term;
}

Classifier
ReadClassifier(const Json & json, const Cascade & earlier, const std::vector<float> & numbers, std::size_t & position)
{
  if (json.at("terms").size() > MaxTerms || earlier.classifiers.size() == MaxClassifiers)
  {
    throw Error("it has too many parts");
  }
  Classifier classifier;
  classifier.level = static_cast<int>(ReadInteger(json.at("level"), 0, MaxLevels - 1));
  for (const Json & term : json.at("terms"))
  {
    const int leastLevel = classifier.terms.empty() ? classifier.level : classifier.terms.back().map.level;
    classifier.terms.push_back(ReadTerm(term, earlier, leastLevel));
  }
  classifier.network = ReadNetwork(json.at("network"), earlier.classes.Count(), numbers, position);
  if (classifier.network.inputs != earlier.Inputs(classifier))
  {
    throw Error("a classifier's weights don't match its inputs");
  }
  return classifier;
}

Dimensions
ReadDimensions(const Json & json)
{
  for (const Dimensions dimensions : { Dimensions::Two, Dimensions::Sections, Dimensions::Three })
  {
    if (json == NameOf(dimensions))
    {
      return dimensions;
    }
  }
  throw Error("its dimensions are unknown");
}

std::array<double, 3>
ReadTriple(const Json & json, double high)
{
  return { ReadNumber(json.at(0), 0, high), ReadNumber(json.at(1), 0, high), ReadNumber(json.at(2), 0, high) };
}

Cascade
ReadCascade(const Document & document)
{
  const Json json = ParseModelJson(document.json);
  Cascade    cascade;
  cascade.dimensions = ReadDimensions(json.at("dimensions"));
  cascade.channels = static_cast<int>(ReadInteger(json.at("channels"), 1, MaxChannels));
  cascade.voxelSize = ReadTriple(json.at("voxel_size_nm"), HUGE_VAL);
  cascade.sectionStep = ReadNumber(json.at("section_step"), 0.25, 64);
  cascade.maxPooling = json.at("max_pooling").get<bool>();
  cascade.classes = ReadClasses(json.at("classes"));
  for (int which = 0; which < cascade.classes.Count(); ++which)
  {
    const Json & style = json.at("styles").at(which);
    cascade.styles.push_back({ style.at("name").get<std::string>(), {} });
    if (!style.at("colour").is_null())
    {
      cascade.styles.back().colour = ReadTriple(style.at("colour"), 1);
    }
  }
  const Json & grey = json.at("normalisation");
  cascade.normalisation = { grey.at("joint_channels").get<bool>(),
                            static_cast<float>(ReadNumber(grey.at("max_noise"), 1e-6, 1e6)),
                            static_cast<float>(ReadNumber(grey.at("least_structure"), 0, 1)),
                            grey.at("hide_padding").get<bool>(),
                            static_cast<int>(
                              ReadInteger(grey.at("background_class"), 0, cascade.classes.Count() - 1)) };
  std::size_t position = 0;
  for (const Json & classifier : json.at("classifiers"))
  {
    cascade.classifiers.push_back(ReadClassifier(classifier, cascade, document.numbers, position));
  }
  if (cascade.classifiers.empty() || cascade.classifiers.back().level != 0 || position != document.numbers.size())
  {
    throw Error("its classifiers are incomplete");
  }
  return cascade;
}
} // namespace

const char *
NameOf(Dimensions dimensions)
{
  return dimensions == Dimensions::Two ? "2" : dimensions == Dimensions::Sections ? "sections" : "3";
}

Index
Cascade::Inputs(const Term & term) const
{
  return Planes(term.map) *
         (term.feature ? MakeFeature(*term.feature, Grid())->Components() : Index(term.stencil.size()));
}

Index
Cascade::Inputs(const Classifier & classifier) const
{
  Index inputs = 0;
  for (const Term & term : classifier.terms)
  {
    inputs += Inputs(term);
  }
  return inputs;
}

double
Cascade::MultiplyAdds() const
{
  double total = 0;
  for (const Classifier & classifier : classifiers)
  {
    for (const Term & term : classifier.terms)
    {
      total += std::ldexp(Inputs(term) * classifier.network.shape.Units(), -Grid().dimensions * term.map.level);
    }
  }
  return total;
}

std::string
Cascade::Encode() const
{
  Document document{ "chm", CascadeFormatVersion, {}, {} };
  Json     json{ { "dimensions", NameOf(dimensions) },
                 { "channels", channels },
                 { "voxel_size_nm", voxelSize },
                 { "section_step", sectionStep },
                 { "max_pooling", maxPooling },
                 { "classes", WriteClasses(classes) },
                 { "normalisation",
                   { { "joint_channels", normalisation.jointChannels },
                     { "max_noise", normalisation.maxNoise },
                     { "least_structure", normalisation.leastStructure },
                     { "hide_padding", normalisation.hidePadding },
                     { "background_class", normalisation.backgroundClass } } } };
  for (const ClassStyle & style : styles)
  {
    json["styles"].push_back({ { "name", style.name }, { "colour", style.colour ? Json(*style.colour) : Json() } });
  }
  for (const Classifier & classifier : classifiers)
  {
    Json terms = Json::array();
    for (const Term & term : classifier.terms)
    {
      terms.push_back(WriteTerm(term));
    }
    json["classifiers"].push_back({ { "level", classifier.level },
                                    { "terms", terms },
                                    { "network", WriteNetwork(classifier.network, document.numbers) } });
  }
  document.json = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  return EncodeDocument(document);
}

Cascade
Cascade::Decode(std::string_view bytes, const std::string & name)
{
  Cascade cascade;
  DecodeDocument(
    bytes, name, "chm", CascadeFormatVersion, [&](const Document & document) { cascade = ReadCascade(document); });
  return cascade;
}
} // namespace stackseg
