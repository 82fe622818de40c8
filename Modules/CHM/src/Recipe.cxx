// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Recipe.h"

#include "Presets.h"

#include "stackseg/Error.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Names in a list of features that stand for the pixels themselves. */
const std::vector<FeatureKind> Stencils{ { "pixel", 1, nullptr },
                                         { "patch", 10, nullptr },
                                         { "stencil", 7, nullptr },
                                         { "neighbours", 1, nullptr } };

bool
InStencil(const std::string & name, const Vec3 & tap, Dimensions dimensions)
{
  const auto [x, y, z] = tap;
  if (name == "neighbours") // A cross in the sections above and below.
  {
    return std::abs(z) == 1 && x * y == 0 && dimensions != Dimensions::Two;
  }
  if (name == "stencil") // Eight arms, and in 3D two more.
  {
    return z == 0 ? x * y == 0 || std::abs(x) == std::abs(y) : x == 0 && y == 0 && dimensions == Dimensions::Three;
  }
  return z == 0 && (name == "patch" || (x == 0 && y == 0));
}

Term
MakeTerm(const MapId & map, const FeatureSpec & spec, Dimensions dimensions)
{
  if (std::none_of(Stencils.begin(), Stencils.end(), [&](const FeatureKind & kind) { return spec.name == kind.name; }))
  {
    return { map, spec, {} };
  }
  Term        term{ map, {}, {} };
  const Index radius = std::max<Index>(std::llround(spec.scale), 1);
  ForEachRow(Grow(Box::OfSize({ 1, 1, 1 }), { radius, radius, radius }), [&](Index y, Index z) {
    for (Index x = -radius; x <= radius; ++x)
    {
      if (InStencil(spec.name, { x, y, z }, dimensions))
      {
        term.stencil.push_back({ x, y, z });
      }
    }
  });
  return term;
}

/** Lays out Algorithm 1's classifiers. */
class Layout
{
public:
  Layout(const Design & design, std::uint64_t seed, Recipe & recipe)
    : m_Design(design)
    , m_Seed(seed)
    , m_Recipe(recipe)
  {
    int first = Add(1, 0, {});
    for (int stage = 1; stage <= design.stages; ++stage)
    {
      std::vector<int> context{ first }; // Cumulative: each level sees all below it.
      for (int level = 1; level < design.levels; ++level)
      {
        context.push_back(Add(stage, level, context));
      }
      first = Add(stage, 0, context); // Top-down, and the next stage's first.
    }
  }

private:
  void
  Read(Classifier & classifier, MapId map, const FeaturesByLevel & features) const
  {
    for (const std::string & list : features)
    {
      for (const FeatureSpec & spec : ParseFeatures(list, Stencils))
      {
        classifier.terms.push_back(MakeTerm(map, spec, m_Recipe.cascade.dimensions));
      }
      map.level = std::min(map.level + 1, MaxLevels - 1);
    }
  }

  int
  Add(int stage, int level, const std::vector<int> & context)
  {
    Cascade &    cascade = m_Recipe.cascade;
    const bool   topDown = level == 0 && !context.empty();
    Classifier   classifier{ level, {}, {} };
    const Role & role = level > 0 ? m_Design.bottomUp : topDown ? m_Design.topDown : m_Design.first;
    Read(classifier, { MapId::Image, level }, role.image);
    for (const int source : context)
    {
      const int own = cascade.classifiers[source].level;
      const int readAt = m_Design.upsampleContext ? level : std::max(level, own);
      Read(classifier, { source, readAt }, topDown && own == 0 ? m_Design.fineContext : role.context);
    }
    std::stable_sort(classifier.terms.begin(), classifier.terms.end(), [](const Term & a, const Term & b) {
      return a.map.level < b.map.level;
    });
    if (const Index inputs = cascade.Inputs(classifier);
        inputs < 1 || inputs > MaxInputs || classifier.terms.size() > MaxTerms)
    {
      throw UsageError(
        Text("these features give a classifier ", inputs, " inputs in ", classifier.terms.size(), " parts."),
        Text(" It takes from 1 to ", MaxInputs, " inputs, in up to ", MaxTerms, " parts."));
    }

    NetworkOptions network = m_Design.network;
    network.groups = role.groups;
    network.groupSize = role.groupSize;
    network.seed = m_Seed * 1000 + cascade.classifiers.size();
    classifier.network.shape = { network.groups, network.groupSize, OutputsFor(cascade.classes.Count()) };
    cascade.classifiers.push_back(classifier);
    const Index divisor = level == 0 ? 1 : 2;
    m_Recipe.schedules.push_back(
      { stage, topDown, network, m_Design.samples / divisor, m_Design.samplesSeen / divisor });
    return static_cast<int>(cascade.classifiers.size()) - 1;
  }

  const Design & m_Design;
  std::uint64_t  m_Seed;
  Recipe &       m_Recipe;
};

void
RequireWithin(const std::optional<int> & value, const char * name, int low, int high)
{
  if (value && (*value < low || *value > high))
  {
    throw UsageError("the number of ", name, " must be from ", low, " to ", high, ".");
  }
}

bool
HasGreedyOption(const TrainingOptions & options)
{
  return options.stages || options.groups || options.groupSize || options.features ||
         options.minimumGain != TrainingOptions().minimumGain;
}
} // namespace

Preset
TrainingOptions::ChosenPreset() const
{
  return preset.value_or(HasGreedyOption(*this) ? Preset::Fast : Preset::Standard);
}

Symmetry
TrainingOptions::ChosenSymmetry() const
{
  return symmetry.value_or(from && from->training ? from->training->symmetry : Symmetry::All);
}

void
TrainingOptions::Validate() const
{
  RequireWithin(stages, "stages", 0, MaxStages);
  RequireWithin(levels, "levels", 1, MaxLevels);
  RequireWithin(groups, "groups", 1, MaxGroups);
  RequireWithin(groupSize, "half-spaces in a group", 1, MaxGroups);
  if (!(std::abs(minimumGain) <= 1))
  {
    throw UsageError("the least gain of a stage must be from -1 to 1.");
  }
  if (cellSize && *cellSize != 2 && *cellSize != 4 && *cellSize != 8)
  {
    throw UsageError(Option("cell-size"), " must be 2, 4 or 8.");
  }
  if (preset == Preset::Standard && HasGreedyOption(*this))
  {
    throw UsageError(Option("preset", "standard"),
                     " learns its features, and has no stages or sizes of network to set. Choose ",
                     Option("preset", "fast"),
                     ", or leave those options out.");
  }
  if (from && dimensions == Dimensions::Two && from->dimensions != Dimensions::Two)
  {
    throw UsageError("the model to go on from looks at neighbouring sections. Leave out ", Option("dimensions"), ".");
  }
  if (from && (HasGreedyOption(*this) || preset == Preset::Paper || cellSize || levels || intensity))
  {
    throw UsageError(
      Option("from"),
      " keeps the model's layout and its grey levels. Leave out the options that set those, or train anew.");
  }
  if (borders && labels.foregroundKind != ForegroundKind::Objects)
  {
    throw UsageError(Option("borders"), " goes with ", Option("foreground", "objects"), ".");
  }
  if ((cellSize || mirroring) && !from && (ChosenPreset() == Preset::Fast || ChosenPreset() == Preset::Paper))
  {
    throw UsageError(Option(cellSize ? "cell-size" : "mirroring"),
                     " is for a learned cascade, which ",
                     Option("preset", NameOf(ChosenPreset())),
                     " has not. Leave it out.");
  }
  if (features && ParseFeatures(*features, Stencils).empty())
  {
    throw UsageError("the list of features is empty.");
  }
}

Recipe
MakeRecipe(const TrainingOptions & options, const LabelSurvey & survey)
{
  const Symmetry symmetry = options.ChosenSymmetry();
  Design         design = DesignFor(options.ChosenPreset(), survey);
  design.stages = options.stages.value_or(design.stages);
  design.levels = options.levels.value_or(design.levels);
  for (Role * role : design.Roles())
  {
    role->image = options.features ? FeaturesByLevel{ *options.features } : role->image;
    role->groups = options.groups.value_or(role->groups);
    role->groupSize = options.groupSize.value_or(role->groupSize);
  }
  Recipe recipe{ survey.Blank(), {}, symmetry, design.pixels, design.copies };
  recipe.cascade.maxPooling = design.maxPooling;
  const Layout layout(design, options.seed, recipe);
  return recipe;
}
} // namespace stackseg
