// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Recipe.h"

namespace stackseg
{
namespace
{
/** The bits of `turn` flip x, flip y, swap the two, and flip z. */
Vec3
Turned(Vec3 tap, int turn)
{
  tap = { turn & 1 ? -tap[0] : tap[0], turn & 2 ? -tap[1] : tap[1], turn & 8 ? -tap[2] : tap[2] };
  return turn & 4 ? Vec3{ tap[1], tap[0], tap[2] } : tap;
}
} // namespace

Symmetries
InputSymmetries(const Cascade & cascade, const Classifier & classifier, Symmetry symmetry)
{
  const int  turns = symmetry == Symmetry::None              ? 0
                     : symmetry == Symmetry::Mirror          ? 2
                     : cascade.dimensions == Dimensions::Two ? 8
                                                             : 16;
  Symmetries orders(turns);
  for (const Term & term : classifier.terms)
  {
    if (term.feature && !MakeFeature(*term.feature, cascade.Grid())->IsIsotropic())
    {
      return {};
    }
    const Index inputs = cascade.Inputs(term);
    const auto  taps = static_cast<Index>(term.stencil.size());
    for (int turn = 0; turn < turns; ++turn)
    {
      const auto first = static_cast<Index>(orders[turn].size());
      for (Index i = 0; i < inputs; ++i)
      {
        Index image = i;
        if (!term.feature)
        {
          const auto found = std::find(term.stencil.begin(), term.stencil.end(), Turned(term.stencil[i % taps], turn));
          image = i - i % taps + (found - term.stencil.begin());
        }
        orders[turn].push_back(static_cast<int>(first + image));
      }
    }
  }
  return orders;
}
} // namespace stackseg
