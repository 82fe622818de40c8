// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Cascade.h"

#include "LayerGraph.h"
#include "LearnedJson.h"

#include "stackseg/ClassOutputs.h"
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

std::array<double, 3>
ReadTriple(const Json & json, double high)
{
  return { ReadNumber(json.at(0), 0, high), ReadNumber(json.at(1), 0, high), ReadNumber(json.at(2), 0, high) };
}

void
ReadFormat2(const Json & json, const std::vector<float> & numbers, std::size_t & position, Cascade & cascade)
{
  if (const Json & learned = json.at("learned"); !learned.is_null())
  {
    cascade.learned = ReadLearned(learned, cascade, numbers, position);
    cascade.mirroring = ReadName(learned.at("mirroring"),
                                 cascade.dimensions == Dimensions::Two ? Mirroring::InPairs : Mirroring::InTurns);
  }
  cascade.classes.foregroundKind =
    json.at("foreground_is_nonzero").get<bool>() ? ForegroundKind::Nonzero : ForegroundKind::Value;
  cascade.greedyShare = static_cast<float>(ReadNumber(json.at("greedy_share"), 0, 1));
  for (const Json & factor : json.at("odds_factors"))
  {
    cascade.oddsFactors.push_back(static_cast<float>(ReadNumber(factor, 1e-3, 1e3)));
  }
  const auto factors = static_cast<int>(cascade.oddsFactors.size());
  if (factors != 0 && factors != OutputsFor(cascade.classes.Count()))
  {
    throw Error("it has too many parts");
  }
  if (json.contains("objects"))
  {
    cascade.objects = TrainedObjects::FromJson(json.at("objects").dump());
    if (!cascade.objects || cascade.objects->Channels() != ProbabilityChannels(cascade.classes))
    {
      throw Error("its objects don't fit its classes");
    }
  }
  if (const Json & record = json.at("training"); !record.is_null())
  {
    const Json & score = record.at("held_back_f");
    cascade.training = { ReadName(record.at("preset"), Preset::Standard),
                         ReadName(record.at("symmetry"), Symmetry::None),
                         record.at("strokes").get<bool>(),
                         score.is_null() ? std::nullopt : std::optional(ReadNumber(score, 0, 1)),
                         record.at("optimistic").get<bool>() };
  }
}

void
WriteFormat2(const Cascade & cascade, Json & json, std::vector<float> & numbers)
{
  json.update({ { "learned", Json() },
                { "foreground_is_nonzero", cascade.classes.foregroundKind == ForegroundKind::Nonzero },
                { "greedy_share", cascade.greedyShare },
                { "odds_factors", cascade.oddsFactors },
                { "training", Json() } });
  if (cascade.learned)
  {
    json["learned"] = WriteLearned(*cascade.learned, numbers);
    json["learned"]["mirroring"] = NameOf(cascade.mirroring);
  }
  if (cascade.objects)
  {
    json["objects"] = Json::parse(cascade.objects->ToJson());
  }
  if (const auto & record = cascade.training)
  {
    json["training"] = { { "preset", NameOf(record->preset) },
                         { "symmetry", NameOf(record->symmetry) },
                         { "strokes", record->strokes },
                         { "held_back_f", record->heldBackScore ? Json(*record->heldBackScore) : Json() },
                         { "optimistic", record->optimistic } };
  }
}

Cascade
ReadCascade(const Document & document)
{
  const Json json = ParseModelJson(document.json);
  Cascade    cascade;
  cascade.dimensions = ReadName(json.at("dimensions"), Dimensions::Three);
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
  cascade.normalisation = ReadNormalisation(json.at("normalisation"), cascade, document.version);
  std::size_t position = 0;
  for (const Json & classifier : json.at("classifiers"))
  {
    cascade.classifiers.push_back(ReadClassifier(classifier, cascade, document.numbers, position));
  }
  if (document.version > 1)
  {
    ReadFormat2(json, document.numbers, position, cascade);
  }
  if (!cascade.IsTrained() || (!cascade.classifiers.empty() && cascade.classifiers.back().level != 0) ||
      position != document.numbers.size())
  {
    throw Error("its classifiers are incomplete");
  }
  return cascade;
}
} // namespace

const char *
NameOf(Mirroring mirroring)
{
  return std::array{ "none", "pairs", "turns" }[static_cast<int>(mirroring)];
}

const char *
NameOf(Preset preset)
{
  return std::array{ "fast", "accurate", "paper", "standard" }[static_cast<int>(preset)];
}

const char *
NameOf(Symmetry symmetry)
{
  return std::array{ "all", "mirror", "none" }[static_cast<int>(symmetry)];
}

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
  double total = !learned ? 0 : stackseg::MultiplyAdds(learned->shape) * (mirroring == Mirroring::InPairs ? 2 : 1);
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
  Document document{ "chm", FormatVersion(), {}, {} };
  Json     json{ { "dimensions", NameOf(dimensions) },
                 { "channels", channels },
                 { "voxel_size_nm", voxelSize },
                 { "section_step", sectionStep },
                 { "max_pooling", maxPooling },
                 { "classes", WriteClasses(classes) },
                 { "normalisation", WriteNormalisation(normalisation) },
                 { "classifiers", Json::array() } };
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
  if (document.version > 1)
  {
    WriteFormat2(*this, json, document.numbers);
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
