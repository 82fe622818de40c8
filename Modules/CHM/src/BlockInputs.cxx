// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "BlockInputs.h"

namespace stackseg
{
void
BlockInputs::Level::Add(const Plane & plane, const Vec3 & offset)
{
  if (runs.empty() || runs.back().rowStride != plane.rowStride || runs.back().sectionStride != plane.sectionStride)
  {
    runs.push_back({ Index(origins.size()), Index(origins.size()), plane.rowStride, plane.sectionStride });
  }
  origins.push_back(plane.At(box.lo[0] + offset[0], box.lo[1] + offset[1], box.lo[2] + offset[2]));
  ++runs.back().end;
}

void
BlockInputs::Level::PointAtRow(Index y, Index z, const float ** rows) const
{
  for (const Run & run : runs)
  {
    const Index shift = (y - box.lo[1]) * run.rowStride + (z - box.lo[2]) * run.sectionStride;
    std::transform(origins.data() + run.first,
                   origins.data() + run.end,
                   rows + run.first,
                   [shift](const float * origin) { return origin + shift; });
  }
}

BlockInputs::BlockInputs(const ClassifierInputs & classifierInputs,
                         int                      classifier,
                         const MapPlanes &        maps,
                         const Box &              block,
                         Arena &                  scratch)
  : m_Pyramid(classifierInputs.pyramid)
{
  const std::vector<Term> & terms = classifierInputs.cascade.classifiers[classifier].terms;
  for (std::size_t t = 0; t < terms.size(); ++t)
  {
    while (static_cast<int>(m_Levels.size()) <= terms[t].map.level - classifierInputs.NativeLevel(classifier))
    {
      m_Levels.push_back({ m_Pyramid.Coarser(block, static_cast<int>(m_Levels.size())), {}, {} });
    }
    Level & level = m_Levels.back();
    for (const Plane & plane : maps.at(terms[t].map))
    {
      for (const Vec3 & tap : terms[t].stencil)
      {
        level.Add(plane, tap);
      }
      if (const Feature * feature = classifierInputs.FeatureOf(classifier, t))
      {
        std::vector<Plane> components(feature->Components());
        for (Plane & component : components)
        {
          component = scratch.TakePlane(level.box);
          level.Add(component, {});
        }
        const Arena::Scope scope(scratch);
        feature->Compute(plane, level.box, components.data(), scratch);
      }
    }
  }
}

void
BlockInputs::Gather(const Vec3 & voxel, float * inputs) const
{
  int up = 0;
  for (const Level & level : m_Levels)
  {
    const Vec3 at = m_Pyramid.Coarser(voxel, up++);
    for (const Run & run : level.runs)
    {
      const Index shift = at[0] - level.box.lo[0] + (at[1] - level.box.lo[1]) * run.rowStride +
                          (at[2] - level.box.lo[2]) * run.sectionStride;
      for (Index i = run.first; i < run.end; ++i)
      {
        *inputs++ = level.origins[i][shift];
      }
    }
  }
}

void
BlockInputs::Classify(const Network & network, const Plane * outputs, Arena & scratch) const
{
  // The coarsest inputs are summed first, at their own resolution. Each finer level starts from those sums, doubled.
  const float ** const rows = scratch.Take<const float *>(network.inputs);
  const Index          units = network.shape.Units();
  RowProduct           product{ rows, 0, 0, &network.weights[network.inputs], network.Stride(), units };
  product.startKind = RowProduct::Start::Constant;
  product.start = product.weights;
  product.startStride = network.Stride();
  Plane coarser; // Of rows that hold all units, one after another.
  for (auto level = m_Levels.rbegin(); level != m_Levels.rend(); ++level)
  {
    const Box & box = level->box;
    const bool  finest = &*level == m_Levels.data();
    product.depth = static_cast<Index>(level->origins.size());
    product.weights -= product.depth;
    product.width = box.Size(0);
    product.outStride = RoundUp(box.Size(0), MaxLanes) | MaxLanes;
    product.parity = box.lo[0] & 1;
    const Index rowStride = finest ? 0 : units * product.outStride; // The finest sums are used up row by row.
    const Index count = finest ? units * product.outStride : rowStride * box.Size(1) * box.Size(2);
    const Plane sums{ scratch.Take(count), box, rowStride, rowStride * box.Size(1) };
    ForEachRow(box, [&](Index y, Index z) {
      level->PointAtRow(y, z, rows);
      if (coarser.data)
      {
        const Vec3 above = m_Pyramid.Coarser(Vec3{ box.lo[0], y, z }, 1);
        product.start = coarser.At(above[0], above[1], above[2]);
      }
      product.out = sums.At(box.lo[0], y, z);
      Multiply(product);
      if (finest)
      {
        std::array<float *, MaxClasses> answers;
        for (int output = 0; output < network.shape.outputs; ++output)
        {
          answers[output] = outputs[output].At(box.lo[0], y, z);
        }
        Activate(network.shape, product.out, product.outStride, product.width, answers.data());
      }
    });
    coarser = sums;
    product.startKind = RowProduct::Start::Doubled;
    product.startStride = product.outStride;
  }
}
} // namespace stackseg
