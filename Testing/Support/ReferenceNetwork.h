// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ReferenceNetwork_h
#define stackseg_ReferenceNetwork_h

#include "stackseg/Network.h"
#include "stackseg/Random.h"

#include <cmath>

namespace stackseg::testing
{
/** One network's output by equations 9 and 10, in double precision. Rows of `weights` end in their bias. */
template <typename TWeight>
double
ReferenceOutput(const NetworkShape &         shape,
                const std::vector<TWeight> & weights,
                const std::vector<double> &  x,
                int                          output)
{
  const double power = shape.squareRoots ? 0.5 : 1;
  double       none = 1;
  for (int i = 0; i < shape.groups; ++i)
  {
    double g = 1;
    for (int j = 0; j < shape.groupSize; ++j)
    {
      const TWeight * w = &weights[((output * shape.groups + i) * shape.groupSize + j) * (x.size() + 1)];
      double          sum = w[x.size()];
      for (std::size_t k = 0; k < x.size(); ++k)
      {
        sum += w[k] * x[k];
      }
      g *= std::pow(1 / (1 + std::exp(-sum)), power);
    }
    none *= std::pow(1 - g, power);
  }
  return 1 - none;
}

/** All outputs; several are scaled to sum to one. */
inline std::vector<double>
ReferenceOutputs(const Network & network, const std::vector<double> & x)
{
  std::vector<double> outputs(network.shape.outputs);
  double              total = 0;
  for (int output = 0; output < network.shape.outputs; ++output)
  {
    total += outputs[output] = ReferenceOutput(network.shape, network.weights, x, output);
  }
  for (double & value : outputs)
  {
    value /= outputs.size() > 1 ? total : 1;
  }
  return outputs;
}

/** With weights that keep the outputs well between 0 and 1. */
inline Network
RandomNetwork(const NetworkShape & shape, Index inputs, Random & random)
{
  Network network{ shape, inputs, std::vector<float>(shape.Units() * (inputs + 1)) };
  for (std::size_t i = 0; i < network.weights.size(); ++i)
  {
    const bool bias = static_cast<Index>(i) % network.Stride() == inputs;
    network.weights[i] = static_cast<float>(bias ? 0.5 : 2 * random.Normal() / std::sqrt(inputs));
  }
  return network;
}
} // namespace stackseg::testing

#endif
