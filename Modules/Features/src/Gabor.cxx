// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

#include <bitset>
#include <cmath>

namespace stackseg
{
namespace
{
/** The amplitude of a complex Gabor filter in each of six orientations (nine in 3D). The scale is the wavelength, and
 *  the round envelope's sigma is half of it. The filter ignores constants, as Morlet's wavelet does.
 *
 * The wave is a product of cos + i sin along each axis. Orientations that mirror each other differ only in the signs
 * of those products, so they share all their convolutions. */
class Gabor : public Feature
{
public:
  Gabor(double scale, const FeatureGrid & grid)
    : m_Envelope(GaussianKernel(scale / 2, grid))
    , m_Directions(Orientations(grid, 6))
  {
    for (std::size_t component = 0; component < m_Directions.size(); ++component)
    {
      const Direction & d = m_Directions[component];
      const Direction   folded{ std::abs(d[0]), std::abs(d[1]), std::abs(d[2]) };
      auto wave = std::find_if(m_Waves.begin(), m_Waves.end(), [&](const Wave & w) { return w.folded == folded; });
      if (wave == m_Waves.end())
      {
        wave = m_Waves.insert(wave, MakeWave(folded, scale, grid));
      }
      wave->components.push_back(component);
    }
  }

  int
  Components() const override
  {
    return static_cast<int>(m_Directions.size());
  }

  Vec3
  Radius() const override
  {
    return RadiusOf(m_Envelope);
  }

  float
  LogFloor() const override
  {
    return FaintAmplitude / 4;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane mean = scratch.TakePlane(box);
    Correlate(input, m_Envelope, box, mean, scratch);
    for (const Wave & wave : m_Waves)
    {
      const Arena::Scope      scope(scratch);
      const std::vector<Term> terms = Expand(input, wave, box, scratch);
      const Plane             parts[2] = { scratch.TakePlane(box), scratch.TakePlane(box) };
      for (const std::size_t component : wave.components)
      {
        AddScaled(-wave.constantGain, mean, terms[0].values, box, parts[0]);
        Plane sums[2] = { parts[0],
                          terms[1].values }; // Real and imaginary; the latter's overall sign is of no account.
        for (std::size_t i = 2; i < terms.size(); ++i)
        {
          const std::size_t part = terms[i].sines.count() % 2;
          const float       sign = Sign(terms[i], component) * (part == 1 ? Sign(terms[1], component) : 1);
          AddScaled(sign, terms[i].values, sums[part], box, parts[part]);
          sums[part] = parts[part];
        }
        Hypotenuse(sums[0], sums[1], box, outputs[component]);
      }
    }
  }

private:
  struct Wave
  {
    Direction                folded;
    SeparableKernel          cosine;
    SeparableKernel          sine;
    float                    constantGain = 1;
    std::vector<std::size_t> components;
  };

  /** The input filtered with a sine along some axes and a cosine along the others. */
  struct Term
  {
    Plane          values;
    std::bitset<3> sines;
  };

  Wave
  MakeWave(const Direction & folded, double wavelength, const FeatureGrid & grid) const
  {
    Wave wave{ folded, m_Envelope, m_Envelope, 1, {} };
    for (int axis = 0; axis < grid.dimensions; ++axis)
    {
      const double frequency = 4 * std::acos(0.0) / wavelength * folded[axis] * grid.step[axis];
      double       gain = 0;
      for (Index i = 0; i <= m_Envelope[axis].Radius(); ++i)
      {
        wave.cosine[axis].weights[i] *= static_cast<float>(std::cos(frequency * i));
        wave.sine[axis].weights[i] *= static_cast<float>(std::sin(frequency * i));
        gain += (i == 0 ? 1 : 2) * wave.cosine[axis].weights[i];
      }
      wave.sine[axis].odd = true;
      wave.constantGain *= static_cast<float>(gain);
    }
    return wave;
  }

  /** All terms that aren't zero. The first has no sine and the second has one. */
  std::vector<Term>
  Expand(const Plane & input, const Wave & wave, const Box & box, Arena & scratch) const
  {
    std::vector<Term> terms{ { input, {} } };
    Vec3              margin = Radius();
    for (int axis = margin[2] > 0 ? 2 : 1; axis >= 0; --axis)
    {
      margin[axis] = 0;
      std::vector<Term> next;
      for (const Term & term : terms)
      {
        for (int isSine = 0; isSine <= (wave.folded[axis] > 0 ? 1 : 0); ++isSine)
        {
          next.push_back({ scratch.TakePlane(Grow(box, margin)), std::bitset(term.sines).set(axis, isSine) });
          const Plane & values = next.back().values;
          Correlate(term.values, (isSine ? wave.sine : wave.cosine)[axis], axis, values.box, values);
        }
      }
      terms = std::move(next);
    }
    return terms;
  }

  float
  Sign(const Term & term, std::size_t component) const
  {
    bool negative = term.sines.count() >= 2; // i² and i³.
    for (int axis = 0; axis < 3; ++axis)
    {
      negative ^= term.sines[axis] && m_Directions[component][axis] < 0;
    }
    return negative ? -1 : 1;
  }

  SeparableKernel        m_Envelope;
  std::vector<Direction> m_Directions;
  std::vector<Wave>      m_Waves;
};
} // namespace

std::unique_ptr<Feature>
NewGabor(double scale, const FeatureGrid & grid)
{
  return NewFeature<Gabor>(scale, grid);
}
} // namespace stackseg
