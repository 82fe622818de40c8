// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CascadeRun_h
#define stackseg_CascadeRun_h

#include "BlockInputs.h"
#include "ThreadTeam.h"

namespace stackseg
{
/** The maps of one pass of a cascade over one box of an image. Prediction and training both step through it. */
class CascadeRun
{
public:
  /** Takes its maps from `memory`. */
  CascadeRun(const ClassifierInputs & classifierInputs, const Vec3 & imageSize, const Box & box, Arena & memory);

  /** Gets the normalised image from `read`, and builds its pyramid (Phi). */
  void
  LoadImage(const BlockVisitor & read, const ThreadTeam & team);

  /** Runs one classifier where later ones need it (equation 2 or 4), shows each block of its output to `see`, if that
   * is given, and takes the output to the other levels that read it (Gamma and Omega). */
  void
  Classify(int classifier, const BlockVisitor & see, const ThreadTeam & team);

  std::vector<Box>
  Blocks(int classifier) const
  {
    return Split(m_Plan.Target(classifier), m_Inputs.BlockSize());
  }

  BlockInputs
  Inputs(int classifier, const Box & block, Arena & scratch) const
  {
    return { m_Inputs, classifier, m_Maps, block, scratch };
  }

private:
  void
  Resample(int source, const ThreadTeam & team);

  void
  Mirror(const MapId & map);

  const ClassifierInputs & m_Inputs;
  CascadePlan              m_Plan;
  MapPlanes                m_Maps;
};
} // namespace stackseg

#endif
