// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Random_h
#define stackseg_Random_h

#include <cstdint>

namespace stackseg
{
/** SplitMix64. Unlike the standard distributions, it gives the same numbers with every compiler, and a stream costs
 *  nothing to start, so each task can have its own. */
class Random
{
public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
    : m_State(Mix(Mix(seed + Increment) ^ stream))
  {}

  std::uint64_t
  Next()
  {
    return Mix(m_State += Increment);
  }

  /** From 0 up to, but without, 1. */
  double
  Uniform()
  {
    return static_cast<double>(Next() >> 11) * 0x1p-53;
  }

  double
  Uniform(double low, double high)
  {
    return low + (high - low) * Uniform();
  }

  std::int64_t
  Below(std::int64_t limit)
  {
    return static_cast<std::int64_t>(Uniform() * static_cast<double>(limit));
  }

  /** Close to a standard normal: the scaled sum of four uniform numbers. */
  double
  Normal()
  {
    const std::uint64_t bits = Next();
    const std::uint64_t sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    return (static_cast<double>(sum) / 0xFFFF - 2) * 1.7320508075688772;
  }

private:
  static constexpr std::uint64_t Increment = 0x9E3779B97F4A7C15;

  static std::uint64_t
  Mix(std::uint64_t value)
  {
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return value ^ value >> 31;
  }

  std::uint64_t m_State;
};
} // namespace stackseg

#endif
