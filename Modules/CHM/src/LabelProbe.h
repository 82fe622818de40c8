// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelProbe_h
#define stackseg_LabelProbe_h

#include "LabelCoverage.h"
#include "stackseg/LabelViews.h"

namespace stackseg
{
/** A small, quick model of some windows in the labels' painted part, to ask about the labels themselves. */
class LabelProbe
{
public:
  enum class Kind
  {
    Local,     // One classifier. It can't learn where in a window the paint is, but takes much for objects.
    Contextual // A stage of the cascade, which takes three times as long.
  };

  /** Trains as if the labels were flipped so. All arguments must outlive it. */
  LabelProbe(const std::vector<TrainingPair> & pairs,
             const LabelCoverage &             coverage,
             const LabelRules &                rules,
             Flip                              flip,
             Kind                              kind,
             const Resources &                 resources);

  /** How well it ranks pixels that it was not trained on, as 2·AUC − 1 averaged over the classes: 0 by chance, and 1
   *  at best. Empty if the labels are too few to tell. */
  std::optional<double>
  Skill() const
  {
    return m_Skill;
  }

  /** Whether it has seen enough objects to answer what follows. Otherwise all answers are 0. */
  bool
  KnowsObjects() const
  {
    return m_ClearObject && m_FalseAlarms < 0.25;
  }

  /** The share of what it clearly takes for objects in the painted part that is painted as such. */
  double
  Precision() const;

  /** How common objects are in the sections without paint, relative to the painted part. */
  double
  ObjectsInBlankSections() const;

  /** Likewise for the margins around the paint. */
  double
  ObjectsInMargins() const;

private:
  /** A part of a section, in the labels' coordinates. */
  struct Window
  {
    const LabelCoverage::Section * section;
    Box                            box;
  };

  /** Pixels as an image of their own. */
  struct Cutout
  {
    ImageShape  shape;
    PixelStore  store;
    PixelBuffer pixels;

    std::unique_ptr<PixelSource>
    Open() const;
  };

  struct Sample
  {
    Cutout                    image;
    Cutout                    mask;
    std::vector<std::int64_t> labels; // NoLabel outside the mask.
  };

  static std::vector<Window>
  ChooseWindows(const std::vector<Window> & areas);

  std::vector<Sample>
  Read(const std::vector<Window> & windows) const;

  /** The first way to hold strips back that leaves paint both in and beside them. */
  std::size_t
  ChooseStrips(const std::vector<Window> & windows, const std::vector<Sample> & samples) const;

  /** Each pixel's probability of each class. */
  std::vector<float>
  Predict(const Sample & sample) const;

  void
  Train(const std::vector<Window> & windows, const std::vector<Sample> & samples, Kind kind);

  void
  Score(const std::vector<Window> & windows, const std::vector<Sample> & samples);

  double
  ObjectsIn(const std::vector<Window> & areas) const;

  const std::vector<TrainingPair> & m_Pairs;
  const LabelCoverage &             m_Coverage;
  LabelRules                        m_Rules;
  Flip                              m_Flip;
  Resources                         m_Resources;

  std::size_t            m_Strips = 0;
  std::optional<Cascade> m_Cascade;
  std::optional<double>  m_Skill;

  // Objects are all classes but the blank value's. A pixel is clearly one if it is likelier than half of those held
  // back.
  std::optional<float> m_ClearObject;
  double               m_ObjectShare = 0;
  double               m_FalseAlarms = 0;
};
} // namespace stackseg

#endif
