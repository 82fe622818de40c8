// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "CascadeRun.h"

namespace stackseg
{
namespace
{
/** For passes that only stream through memory. */
constexpr Vec3 BandSize{ 1024, 64, 4 };
} // namespace

CascadeRun::CascadeRun(const ClassifierInputs & classifierInputs,
                       const Vec3 &             imageSize,
                       const Box &              box,
                       Arena &                  memory)
  : m_Inputs(classifierInputs)
  , m_Plan(classifierInputs, imageSize, box)
{
  for (const auto & [map, needed] : m_Plan.Maps())
  {
    for (int plane = 0; plane < classifierInputs.cascade.Planes(map); ++plane)
    {
      m_Maps[map].push_back(memory.TakePlane(needed));
    }
  }
}

void
CascadeRun::LoadImage(const BlockVisitor & read, const ThreadTeam & team)
{
  team.ForEach(Split(m_Plan.Inside({}), BandSize),
               [&](const Box & block, Arena & scratch) { read(block, m_Maps.at({}).data(), scratch); });
  Resample(MapId::Image, team);
}

void
CascadeRun::Classify(int classifier, const BlockVisitor & see, const ThreadTeam & team)
{
  const Network & network = m_Inputs.cascade.classifiers[classifier].network;
  const auto      map = m_Maps.find({ classifier, m_Inputs.NativeLevel(classifier) });
  if (map == m_Maps.end() && !see)
  {
    return;
  }
  team.ForEach(Blocks(classifier), [&](const Box & block, Arena & scratch) {
    std::array<Plane, MaxClasses> outputs;
    for (int output = 0; output < network.shape.outputs; ++output)
    {
      outputs[output] = map == m_Maps.end() ? scratch.TakePlane(block) : map->second[output];
    }
    Inputs(classifier, block, scratch).Classify(network, outputs.data(), scratch);
    if (see)
    {
      see(block, outputs.data(), scratch);
    }
  });
  Resample(classifier, team);
}

void
CascadeRun::Resample(int source, const ThreadTeam & team)
{
  const Pyramid & pyramid = m_Inputs.pyramid;
  const int       native = m_Inputs.NativeLevel(source);
  const bool      byMean = source == MapId::Image || !m_Inputs.cascade.maxPooling;
  const auto      pooling = byMean ? Pyramid::Pooling::Mean : Pyramid::Pooling::Maximum;
  Mirror({ source, native });
  for (int level = 0; level < MaxLevels; ++level)
  {
    if (level == native || m_Maps.count({ source, level }) == 0)
    {
      continue;
    }
    const std::vector<Plane> & from = m_Maps.at({ source, level > native ? level - 1 : native });
    const std::vector<Plane> & to = m_Maps.at({ source, level });
    team.ForEach(Split(m_Plan.Inside({ source, level }), BandSize), [&](const Box & block, Arena &) {
      for (std::size_t plane = 0; plane < to.size(); ++plane)
      {
        level > native ? pyramid.Pool(from[plane], pooling, block, to[plane])
                       : pyramid.Repeat(from[plane], native - level, block, to[plane]);
      }
    });
    Mirror({ source, level });
  }
}

void
CascadeRun::Mirror(const MapId & map)
{
  if (const auto found = m_Maps.find(map); found != m_Maps.end())
  {
    for (const Plane & plane : found->second)
    {
      MirrorMargins(plane, m_Plan.ImageAt(map.level).hi);
    }
  }
}
} // namespace stackseg
