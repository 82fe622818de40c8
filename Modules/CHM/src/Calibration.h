// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Calibration_h
#define stackseg_Calibration_h

#include "stackseg/Labels.h"
#include "stackseg/Plane.h"

namespace stackseg
{
/** In tissue no class is less likely than this, so that 0 marks padding and masks even in a byte. */
constexpr float LeastProbability = 0.002F;

/** Multiplies each output's odds by its factor, in a row of `count` for each. Without factors it does nothing. */
void
ApplyOddsFactors(const std::vector<float> & factors, float * const * rows, Index count);

/** Does so in a row of each output's plane, and returns those rows. */
std::array<float *, MaxClasses>
CalibratedRows(const std::vector<float> & factors, const Plane * planes, int outputs, const Vec3 & start, Index count);

/** A sample of labelled pixels with a model's answers. */
class ScoredPixels
{
public:
  explicit ScoredPixels(const Classes & classes);

  /** `weight` is how many pixels this one stands for. */
  void
  Add(int truth, float weight, const float * probabilities, bool heldBack = false);

  ScoredPixels
  OnlyHeldBack() const;

  /** The foreground's F-value, or the mean of the classes'. Empty without two classes. */
  std::optional<double>
  Score(const std::vector<float> & factors) const;

  /** The factors, one for each output, nearest to 1 that come close to the best score. */
  std::vector<float>
  BestFactors() const;

private:
  /** The score for each of several factors of one class. */
  std::vector<double>
  Scores(const std::vector<float> & factors, int varied, const std::vector<float> & candidates) const;

  int                       m_Classes;
  bool                      m_ForegroundOnly;
  std::vector<std::uint8_t> m_Truths;
  std::vector<bool>         m_HeldBack;
  std::vector<float>        m_Weights;
  std::vector<float>        m_Probabilities; // For each class.
};
} // namespace stackseg

#endif
