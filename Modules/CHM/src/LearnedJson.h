// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LearnedJson_h
#define stackseg_LearnedJson_h

#include "NetworkJson.h"

#include "stackseg/Cascade.h"
#include "stackseg/Error.h"

/** How the parts that format 2 added stand in a model file. Readers throw on any value out of range. */
namespace stackseg
{
/** Appends the weights to `numbers`. */
Json
WriteLearned(const LearnedCascade & learned, std::vector<float> & numbers);

/** Takes the weights from `numbers`, advancing `position`. */
LearnedCascade
ReadLearned(const Json & json, const Cascade & model, const std::vector<float> & numbers, std::size_t & position);

Json
WriteNormalisation(const Normalisation & rules);

Normalisation
ReadNormalisation(const Json & json, const Cascade & model, int version);

/** The value of an enumeration, up to `last`, that NameOf() calls so. */
template <typename TEnum>
TEnum
ReadName(const Json & json, TEnum last)
{
  for (int i = 0; i <= static_cast<int>(last); ++i)
  {
    if (json == NameOf(static_cast<TEnum>(i)))
    {
      return static_cast<TEnum>(i);
    }
  }
  throw Error("it has a setting that is unknown");
}
} // namespace stackseg

#endif
