// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Quantile_h
#define stackseg_Quantile_h

#include <algorithm>
#include <cmath>
#include <vector>

namespace stackseg
{
/** The value that this share of the others lie below; 0 if there are none. */
template <typename T>
T
Quantile(std::vector<T> values, double share)
{
  if (values.empty())
  {
    return 0;
  }
  const auto at = values.begin() + std::llround(share * (values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}
} // namespace stackseg

#endif
