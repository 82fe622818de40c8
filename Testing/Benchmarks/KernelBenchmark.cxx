// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Prints each kernel's arithmetic on one core, beside the most that the core can do. suites/kernels.py runs it.
#include "Timing.h"

#include "stackseg/Convolution.h"
#include "stackseg/Gradient.h"
#include "stackseg/Simd.h"

#include <nlohmann/json.hpp>

#include <functional>
#include <iostream>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "KernelBenchmark.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** Independent multiply-adds on registers. Returns how many operations that was. */
double
KeepBusy(Index rounds, float * values)
{
  constexpr int Chains = 12;
  const Vector  factor = Get(values);
  Vector        sums[Chains];
  for (int i = 0; i < Chains; ++i)
  {
    sums[i] = Get(values + i);
  }
  for (Index round = 0; round < rounds; ++round)
  {
    HWY_UNROLL(12)
    for (Vector & sum : sums)
    {
      sum = hn::MulAdd(sum, factor, factor);
    }
  }
  for (int i = 0; i < Chains; ++i)
  {
    Put(sums[i], values + (i + 2) * MaxLanes);
  }
  return 2.0 * Chains * Lanes * static_cast<double>(rounds);
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(KeepBusy);

namespace
{
constexpr Index Width = 512; // Of the cascade's blocks.

/** `kernel` returns its operations. A multiply-add counts two; a minimum, a division or a root counts one. */
double
Gigaflops(const std::function<double()> & kernel)
{
  const double operations = kernel();
  const auto   repeats = static_cast<Index>(2e9 / operations) + 1;
  const double seconds = MedianSeconds([&] {
    for (Index i = 0; i < repeats; ++i)
    {
      kernel();
    }
  });
  return operations * static_cast<double>(repeats) / seconds / 1e9;
}

Plane
Halves(Arena & arena, const Box & box)
{
  const Plane plane = arena.TakePlane(box);
  Fill(plane, box, 0.5F);
  return plane;
}

double
MultiplyRate(Index inputs, Index units)
{
  Arena                      arena;
  const Plane                features = Halves(arena, Box::OfSize({ Width, inputs, 1 }));
  const Plane                sums = Halves(arena, Box::OfSize({ Width, units, 1 }));
  const std::vector<float>   weights(units * inputs, 0.5F);
  std::vector<const float *> rows(inputs);
  for (Index k = 0; k < inputs; ++k)
  {
    rows[k] = features.At(0, k, 0);
  }
  return Gigaflops([&] {
    Multiply({ rows.data(), inputs, Width, weights.data(), inputs, units, sums.data, sums.rowStride });
    return 2.0 * Width * static_cast<double>(inputs * units);
  });
}

double
ActivateRate()
{
  constexpr double   PerUnit = 19; // Seventeen for the exponential.
  const NetworkShape shape{ 4, 4, 1 };
  Arena              arena;
  const Plane        sums = Halves(arena, Box::OfSize({ Width, shape.Units(), 1 }));
  float * const      output = arena.Take(Width);
  return Gigaflops([&] {
    Activate(shape, sums.data, sums.rowStride, Width, &output);
    return Width * (PerUnit * shape.Units() + 3 * shape.groups);
  });
}

double
FeatureRate(const FeatureSpec & spec, double perPixel)
{
  const auto         feature = MakeFeature(spec, {});
  const Box          block = Box::OfSize({ Width, 32, 1 });
  Arena              arena;
  const Plane        input = Halves(arena, Grow(block, feature->Radius()));
  std::vector<Plane> outputs(feature->Components());
  std::generate(outputs.begin(), outputs.end(), [&] { return arena.TakePlane(block); });
  return Gigaflops([&] {
    const Arena::Scope scope(arena);
    feature->Compute(input, block, outputs.data(), arena);
    return perPixel * static_cast<double>(block.Count());
  });
}

nlohmann::ordered_json
Rates()
{
  std::vector<float> values(16 * MaxLanes, 0.5F);
  const auto gaussian = [](double sigma) { return 2.0 * static_cast<double>(1 + 3 * GaussianKernel(sigma).Radius()); };
  return { { "peak", Gigaflops([&] { return HWY_DYNAMIC_DISPATCH(KeepBusy)(100000, values.data()); }) },
           { "Weighted sums, 10 inputs and 16 units", MultiplyRate(10, 16) },
           { "Weighted sums, 508 inputs and 576 units", MultiplyRate(508, 576) },
           { "Equations 9 and 10", ActivateRate() },
           { "`gaussian:4`", FeatureRate({ "gaussian", 4 }, gaussian(4)) },
           { "`differential:1.2`", FeatureRate({ "differential", 1.2 }, gaussian(1.2) + 31) },
           { "`rays:5`", FeatureRate({ "rays", 5 }, 8 * 13 + 6) } };
}
} // namespace
} // namespace stackseg

int
main()
try
{
  nlohmann::ordered_json rates;
  for (const std::string & target : stackseg::SimdTargets())
  {
    stackseg::PinSimdTarget(target);
    rates[target] = stackseg::Rates();
  }
  std::cout << rates << '\n';
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
#endif
