// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "FeatureFamilies.h"

#include "stackseg/Error.h"

#include "itksys/SystemTools.hxx"

namespace stackseg
{
namespace
{
const FeatureKind &
FindKind(const std::string & name, const std::vector<FeatureKind> & kinds)
{
  std::string known;
  for (const FeatureKind & kind : kinds)
  {
    if (name == kind.name)
    {
      return kind;
    }
    known += Text(known.empty() ? "" : ", ", kind.name);
  }
  throw UsageError("there is no feature called '", name, "'. The features are ", known, ".");
}

void
RequireScale(const FeatureSpec & spec)
{
  if (!(spec.scale >= MinFeatureScale && spec.scale <= MaxFeatureScale))
  {
    throw UsageError(
      "the scale of ", Describe(spec), Text(" must be from ", MinFeatureScale, " to ", MaxFeatureScale, "."));
  }
}

FeatureSpec
ParseFeature(const std::string & item, const std::vector<FeatureKind> & kinds)
{
  const std::size_t colon = item.find(':');
  const std::string name = item.substr(0, item.find_last_not_of(" \t\r\n", colon - 1) + 1);
  FeatureSpec       spec{ name, FindKind(name, kinds).defaultScale };
  if (colon != std::string::npos)
  {
    std::istringstream scale(item.substr(colon + 1));
    scale.imbue(std::locale::classic());
    std::string rest;
    if (!(scale >> spec.scale) || scale >> rest)
    {
      throw UsageError("'", item, "' has no number after its colon. Write features as in ", name, ":1.5.");
    }
  }
  RequireScale(spec);
  return spec;
}
} // namespace

const std::vector<FeatureKind> &
FeatureKinds()
{
  static const std::vector<FeatureKind> kinds = [] {
    std::vector<FeatureKind> all;
    for (const auto & family : { DifferentialFeatures(), TextureFeatures(), DescriptorFeatures() })
    {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return kinds;
}

std::unique_ptr<Feature>
MakeFeature(const FeatureSpec & spec, const FeatureGrid & grid)
{
  RequireScale(spec);
  return FindKind(spec.name, FeatureKinds()).make(spec.scale, grid);
}

std::vector<FeatureSpec>
ParseFeatures(const std::string & list, const std::vector<FeatureKind> & extraKinds)
{
  std::vector<FeatureKind> kinds = extraKinds;
  kinds.insert(kinds.end(), FeatureKinds().begin(), FeatureKinds().end());
  std::vector<FeatureSpec> specs;
  std::istringstream       items(itksys::SystemTools::LowerCase(list));
  for (std::string item; std::getline(items >> std::ws, item, ',');)
  {
    if (!item.empty())
    {
      specs.push_back(ParseFeature(item, kinds));
    }
  }
  return specs;
}

std::string
Describe(const FeatureSpec & spec)
{
  return Text(spec.name, ':', spec.scale);
}
} // namespace stackseg
