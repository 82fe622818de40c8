// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "DescriptorFeatures.h"
#include "Tensors.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Radon.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "PlaneMap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** The mean, least and greatest over the lines of the ridge response's mean along a line. A line is a list of offsets,
 *  and runs both ways up to, but without, the first edge. `ridges` and `edges` share one box. */
void
AverageAlongLines(const Plane &                           ridges,
                  const Plane &                           edges,
                  const std::vector<std::vector<Index>> & lines,
                  const Box &                             box,
                  const Plane *                           outputs)
{
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      for (Index x = box.lo[0]; x < box.hi[0]; x += Lanes)
      {
        const float * ridge = ridges.At(x, y, z);
        const float * edge = edges.At(x, y, z);
        Vector        total = Splat(0);
        Vector        least = Splat(hwy::HighestValue<float>());
        Vector        greatest = hn::Neg(least);
        for (const std::vector<Index> & line : lines)
        {
          Vector sums[2] = { Get(ridge), Splat(0) };
          Vector open[2] = { Splat(1), Splat(1) };
          Vector count = Splat(1);
          for (const Index offset : line)
          {
            open[0] = hn::NegMulAdd(open[0], Get(edge + offset), open[0]);
            open[1] = hn::NegMulAdd(open[1], Get(edge - offset), open[1]);
            sums[0] = hn::MulAdd(open[0], Get(ridge + offset), sums[0]);
            sums[1] = hn::MulAdd(open[1], Get(ridge - offset), sums[1]);
            count = hn::Add(count, hn::Add(open[0], open[1]));
          }
          const Vector mean = hn::Div(hn::Add(sums[0], sums[1]), count);
          total = hn::Add(total, mean);
          least = hn::Min(least, mean);
          greatest = hn::Max(greatest, mean);
        }
        Put(hn::Div(total, Splat(static_cast<float>(lines.size()))), outputs[0].At(x, y, z));
        Put(least, outputs[1].At(x, y, z));
        Put(greatest, outputs[2].At(x, y, z));
      }
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(AverageAlongLines);

namespace
{
/** Kumar et al.'s Radon-like features: the response to dark ridges, averaged along eight scan lines between Canny's
 *  edges. The scale caps how far a line runs each way. */
class Radon : public Feature
{
public:
  Radon(double scale, const FeatureGrid & grid)
    : m_Detector(SigmaPerScale * scale, grid)
    , m_Differences{ 2,
                     { static_cast<float>(2 * SigmaPerScale * scale / grid.step[0]),
                       static_cast<float>(2 * SigmaPerScale * scale / grid.step[1]),
                       0 } }
    , m_Length(InVoxels(scale, WithinSections(grid), 1))
  {
    const Index steps = std::max(m_Length[0], m_Length[1]);
    for (const Direction & direction : Orientations(WithinSections(grid), 8))
    {
      std::vector<Vec3> & line = m_Lines.emplace_back(steps);
      for (Index i = 0; i < steps; ++i)
      {
        for (int axis = 0; axis < 2; ++axis)
        {
          line[i][axis] = std::llround(direction[axis] * static_cast<double>((i + 1) * m_Length[axis]) / steps);
        }
      }
    }
  }

  int
  Components() const override
  {
    return 3;
  }

  Vec3
  Radius() const override
  {
    return SumOfRadii(SumOfRadii(m_Length, CannyDetector::Reach()), RadiusOf(m_Detector.Smoothing()));
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane edges = scratch.TakePlane(Grow(box, m_Length));
    const Plane smooth = scratch.TakePlane(Grow(edges.box, CannyDetector::Reach()));
    Correlate(input, m_Detector.Smoothing(), smooth.box, smooth, scratch);
    m_Detector.Detect(smooth, edges.box, edges, scratch);

    const Plane ridges = scratch.TakePlane(edges.box);
    const Plane unused = scratch.TakePlane(edges.box);
    const Plane invariants[] = { unused, unused, ridges, unused }; // The Hessian's larger eigenvalue.
    DifferentialInvariants(smooth, m_Differences, edges.box, invariants);

    std::vector<std::vector<Index>> offsets(m_Lines.size());
    for (std::size_t i = 0; i < m_Lines.size(); ++i)
    {
      for (const Vec3 & point : m_Lines[i])
      {
        offsets[i].push_back(point[0] + point[1] * edges.rowStride);
      }
    }
    HWY_DYNAMIC_DISPATCH(AverageAlongLines)(ridges, edges, offsets, box, outputs);
  }

private:
  static constexpr double SigmaPerScale = 0.15;

  CannyDetector                  m_Detector;
  Differences                    m_Differences;
  Vec3                           m_Length;
  std::vector<std::vector<Vec3>> m_Lines;
};
} // namespace

std::unique_ptr<Feature>
NewRadon(double scale, const FeatureGrid & grid)
{
  return NewFeature<Radon>(scale, grid);
}
} // namespace stackseg
#endif
