// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "CascadePlan.h"

namespace stackseg
{
ClassifierInputs::ClassifierInputs(const Cascade & model)
  : cascade(model)
  , pyramid{ model.Grid().dimensions }
{
  for (const Classifier & classifier : cascade.classifiers)
  {
    auto & features = m_Features.emplace_back();
    for (const Term & term : classifier.terms)
    {
      features.push_back(term.feature ? MakeFeature(*term.feature, cascade.Grid()) : nullptr);
    }
  }
}

Vec3
ClassifierInputs::Radius(int classifier, std::size_t term) const
{
  const Feature * feature = FeatureOf(classifier, term);
  Vec3            radius = feature ? feature->Radius() : Vec3{};
  for (const Vec3 & tap : cascade.classifiers[classifier].terms[term].stencil)
  {
    for (int axis = 0; axis < 3; ++axis)
    {
      radius[axis] = std::max(radius[axis], std::abs(tap[axis]));
    }
  }
  return radius;
}

Vec3
ClassifierInputs::BlockSize() const
{
  return pyramid.dimensions == 3 ? Vec3{ 96, 16, 16 } : Vec3{ 512, 32, 1 };
}

Index
ClassifierInputs::ScratchBytes() const
{
  constexpr Index FeatureTemporaries = 16;
  const Box       block = Box::OfSize(BlockSize());
  Index           most = 0;
  for (int i = 0; i <= Last(); ++i)
  {
    const Classifier & classifier = cascade.classifiers[i];
    Index              planes = classifier.network.shape.outputs + classifier.network.shape.Units() / 2;
    Index              temporaries = 0;
    for (std::size_t t = 0; t < classifier.terms.size(); ++t)
    {
      if (const Feature * feature = FeatureOf(i, t))
      {
        planes += cascade.Planes(classifier.terms[t].map) * feature->Components();
        temporaries =
          std::max<Index>(temporaries, FeatureTemporaries * Arena::PlaneBytes(Grow(block, feature->Radius())));
      }
    }
    most = std::max<Index>(most, planes * Arena::PlaneBytes(block) + temporaries);
  }
  return most + (Index{ 1 } << 20);
}

CascadePlan::CascadePlan(const ClassifierInputs & classifierInputs, const Vec3 & imageSize, const Box & box)
  : m_Inputs(classifierInputs)
  , m_Image(Box::OfSize(imageSize))
  , m_Box(box)
{
  for (int i = classifierInputs.Last(); i >= 0; --i)
  {
    NeedNativeLevel(i);
    const Classifier & classifier = classifierInputs.cascade.classifiers[i];
    const Box          target = Target(i);
    for (std::size_t t = 0; t < classifier.terms.size() && !target.Empty(); ++t)
    {
      const MapId & map = classifier.terms[t].map;
      Need(map,
           Grow(classifierInputs.pyramid.Coarser(target, map.level - classifier.level), classifierInputs.Radius(i, t)));
    }
  }
  NeedNativeLevel(MapId::Image);
}

void
CascadePlan::Need(const MapId & map, const Box & box)
{
  m_Maps[map] = Enclose(m_Maps[map], box);
}

void
CascadePlan::NeedNativeLevel(int source)
{
  const int native = m_Inputs.NativeLevel(source);
  for (int level = MaxLevels - 1; level >= 0; --level)
  {
    const Box inside = Inside({ source, level });
    if (!inside.Empty() && level > native)
    {
      Need({ source, level - 1 }, m_Inputs.pyramid.Finer(inside, 1));
    }
    else if (!inside.Empty() && level < native)
    {
      Need({ source, native }, m_Inputs.pyramid.Coarser(inside, native - level));
    }
  }
}

Box
CascadePlan::Inside(const MapId & map) const
{
  const auto found = m_Maps.find(map);
  return found == m_Maps.end() ? Box() : Intersect(found->second, ImageAt(map.level));
}

Box
CascadePlan::Target(int classifier) const
{
  return classifier == m_Inputs.Last() ? m_Box : Inside({ classifier, m_Inputs.NativeLevel(classifier) });
}

Index
CascadePlan::Bytes() const
{
  Index bytes = 0;
  for (const auto & [map, box] : m_Maps)
  {
    bytes += m_Inputs.cascade.Planes(map) * static_cast<Index>(Arena::PlaneBytes(box));
  }
  return bytes;
}
} // namespace stackseg
