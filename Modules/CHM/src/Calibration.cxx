// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Calibration.h"

#include "stackseg/Network.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Calibration.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** Lanes past the end keep their values, since they may be another block's. */
void
ApplyOddsFactorsKernel(const std::vector<float> & factors, float * const * rows, Index count)
{
  const std::size_t outputs = factors.size();
  const Vector      least = Splat(LeastProbability);
  const Vector      rest = Splat(1 - static_cast<float>(outputs) * LeastProbability);
  for (Index x = 0; x < count; x += Lanes)
  {
    Vector total = outputs == 1 ? Splat(1) - Get(rows[0] + x) : Splat(0);
    for (std::size_t k = 0; k < outputs; ++k)
    {
      total = total + Get(rows[k] + x) * Splat(factors[k]);
    }
    for (std::size_t k = 0; k < outputs; ++k)
    {
      const Vector share = hn::Min(Get(rows[k] + x) * Splat(factors[k]) / total, Splat(1));
      const Vector kept = outputs == 1 ? hn::Min(hn::Max(share, least), Splat(1) - least) : share * rest + least;
      float        tail[MaxLanes];
      Put(kept, x + Lanes <= count ? rows[k] + x : tail);
      std::copy_n(tail, x + Lanes <= count ? 0 : count - x, rows[k] + x);
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(ApplyOddsFactorsKernel);

void
ApplyOddsFactors(const std::vector<float> & factors, float * const * rows, Index count)
{
  if (!factors.empty())
  {
    HWY_DYNAMIC_DISPATCH(ApplyOddsFactorsKernel)(factors, rows, count);
  }
}

std::array<float *, MaxClasses>
CalibratedRows(const std::vector<float> & factors, const Plane * planes, int outputs, const Vec3 & start, Index count)
{
  std::array<float *, MaxClasses> rows;
  std::transform(planes, planes + outputs, rows.begin(), [&](const Plane & plane) {
    return plane.At(start[0], start[1], start[2]);
  });
  ApplyOddsFactors(factors, rows.data(), count);
  return rows;
}

ScoredPixels::ScoredPixels(const Classes & classes)
  : m_Classes(classes.Count())
  , m_ForegroundOnly(classes.foreground.has_value())
{}

void
ScoredPixels::Add(int truth, float weight, const float * probabilities, bool heldBack)
{
  m_HeldBack.push_back(heldBack);
  m_Truths.push_back(static_cast<std::uint8_t>(truth));
  m_Weights.push_back(weight);
  if (m_Classes == 2)
  {
    m_Probabilities.push_back(1 - probabilities[0]);
  }
  m_Probabilities.insert(m_Probabilities.end(), probabilities, probabilities + OutputsFor(m_Classes));
}

ScoredPixels
ScoredPixels::OnlyHeldBack() const
{
  ScoredPixels some = *this;
  std::transform(
    m_Weights.begin(), m_Weights.end(), m_HeldBack.begin(), some.m_Weights.begin(), [](float weight, bool held) {
      return held ? weight : 0;
    });
  return some;
}

std::vector<double>
ScoredPixels::Scores(const std::vector<float> & factors, int varied, const std::vector<float> & candidates) const
{
  std::vector<float> all(m_Classes, 1);
  std::copy_backward(factors.begin(), factors.end(), all.end());
  all[varied] = 0;

  // A pixel goes to the varied class from some candidate on, so the changes are tallied there and summed up after.
  const std::size_t   count = candidates.size();
  std::vector<double> real(m_Classes);
  std::vector<double> claimed((count + 1) * m_Classes);
  std::vector<double> hits(claimed.size());
  for (std::size_t i = 0; i < m_Truths.size(); ++i)
  {
    const float * p = &m_Probabilities[i * m_Classes];
    int           other = varied == 0 ? 1 : 0;
    for (int which = 0; which < m_Classes; ++which)
    {
      other = p[which] * all[which] > p[other] * all[other] ? which : other;
    }
    const auto from = std::partition_point(candidates.begin(),
                                           candidates.end(),
                                           [&](float factor) { return factor * p[varied] <= p[other] * all[other]; }) -
                      candidates.begin();
    const auto tally = [&](Index candidate, int which, double weight) {
      claimed[candidate * m_Classes + which] += weight;
      hits[candidate * m_Classes + which] += which == m_Truths[i] ? weight : 0;
    };
    real[m_Truths[i]] += m_Weights[i];
    tally(0, other, m_Weights[i]);
    tally(from, other, -m_Weights[i]);
    tally(from, varied, m_Weights[i]);
  }
  if (m_Classes - std::count(real.begin(), real.end(), 0.0) < 2)
  {
    return {};
  }
  std::vector<double> scores(count);
  for (std::size_t candidate = 0; candidate < count; ++candidate)
  {
    int scored = 0;
    for (int which = m_ForegroundOnly ? 1 : 0; which < m_Classes; ++which)
    {
      const std::size_t i = candidate * m_Classes + which;
      scores[candidate] += real[which] > 0 ? 2 * hits[i] / (claimed[i] + real[which]) : 0;
      scored += real[which] > 0;
      claimed[i + m_Classes] += claimed[i];
      hits[i + m_Classes] += hits[i];
    }
    scores[candidate] = std::clamp(scores[candidate] / scored, 0.0, 1.0);
  }
  return scores;
}

std::optional<double>
ScoredPixels::Score(const std::vector<float> & factors) const
{
  const std::vector<double> scores = Scores(factors, m_Classes - 1, { factors.back() });
  return scores.empty() ? std::nullopt : std::optional(scores[0]);
}

std::vector<float>
ScoredPixels::BestFactors() const
{
  // Where the score is flat, noise would pick an extreme; so a factor must earn its distance from 1.
  constexpr int      Steps = 16;
  constexpr double   Step = 0.125;
  constexpr double   CostOfDistance = 0.002;
  std::vector<float> candidates;
  for (int i = -Steps; i <= Steps; ++i)
  {
    candidates.push_back(static_cast<float>(std::exp(i * Step)));
  }
  std::vector<float> factors(OutputsFor(m_Classes), 1);
  for (std::size_t output = 0; output < factors.size(); ++output)
  {
    std::vector<double> scores = Scores(factors, m_Classes - static_cast<int>(factors.size() - output), candidates);
    for (std::size_t i = 0; i < scores.size(); ++i)
    {
      scores[i] -= CostOfDistance / factors.size() * std::pow(std::log(candidates[i]), 2);
    }
    factors[output] = scores.empty() ? 1 : candidates[std::max_element(scores.begin(), scores.end()) - scores.begin()];
  }
  return factors;
}
} // namespace stackseg
#endif
