// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ExampleSource_h
#define stackseg_ExampleSource_h

#include "Backpropagation.h"
#include "ExampleKernels.h"
#include "TrainingSet.h"

#include "stackseg/Random.h"

namespace stackseg
{
/** Draws squares from the training crops: turned, scaled, and disturbed as acquisitions are. What a cascade sees here
 *  with unchanged labels, it learns to ignore. */
class ExampleSource
{
public:
  /** `taughtWeight` is that of a pixel with only a teacher's answer, against a labelled one. */
  ExampleSource(const TrainingSet & set, const LearnedShape & shape, Index side, Symmetry symmetry, float taughtWeight);

  /** With `heldBackToo`, those labels count like any others. */
  void
  Draw(Random random, bool heldBackToo, Example & example, Arena & scratch) const;

private:
  struct Place
  {
    const Crop * crop;
    Vec3         at;
  };

  Place
  ChoosePlace(Random & random, bool heldBackToo) const;

  void
  LayOut(const Place & place, Random & random, const Footprint & footprint) const;

  /** What lies beyond a disturbance's edge. */
  enum class Beyond
  {
    Tissue,
    Nothing,
    NoTissue
  };

  std::pair<Disturbance, Beyond>
  ChooseDisturbance(Random & random) const;

  void
  WriteTargets(const Place &       place,
               const Footprint &   footprint,
               const Disturbance & disturbance,
               Beyond              beyond,
               bool                heldBackToo,
               Example &           example) const;

  const TrainingSet & m_Set;
  LearnedShape        m_Shape;
  Index               m_Side;
  Symmetry            m_Symmetry;
  float               m_TaughtWeight;

  /** A sample of each class's pixels, and of those with a teacher's answer; and the chance of each list. */
  std::vector<std::vector<Place>> m_Places;
  std::vector<double>             m_Chances;

  std::vector<float> m_Normals;
};
} // namespace stackseg

#endif
