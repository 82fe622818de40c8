// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CellAnswers_h
#define stackseg_CellAnswers_h

#include "LayerGraph.h"

#include "stackseg/Labels.h"

/** The LDNNs that end the levels of a learned cascade. A cell's sums run by output, unit and pixel; its probabilities
 *  and targets by output and pixel. Several outputs share the probability in proportion to their odds. */
namespace stackseg
{
/** Equations 9 and 10. They use no fused operation, so every instruction set gives the same bits. */
void
AnswerCells(const Layer & layer, int outputs, const float * sums, Index cells, float * probabilities);

/** Weighted sums over pixels, for the Dice score of one output. */
struct DiceSums
{
  double found = 0;
  double real = 0;
  double both = 0;
};

/** What is added to the cross-entropy of a pixel: probability · (offset - slope · target) for each output. */
struct DiceTerm
{
  float offset = 0;
  float slope = 0;
};

/** A sum beyond this size costs ExcessCost / 2 times the square of its excess. Otherwise, where the classes part
 *  cleanly, descent would go on raising all features until training broke down. */
constexpr float LargestFreeSum = 10;
constexpr float ExcessCost = 0.0005F;

struct CellLoss
{
  const float *    targets;
  const float *    weights; // By cell and pixel.
  const DiceTerm * dice;    // By output.
  float            factor;
};

/** Writes the loss's gradient with respect to the sums, and adds to each output's overlap. */
void
AnswerGradient(const Layer &    layer,
               int              outputs,
               const float *    sums,
               Index            cells,
               const CellLoss & loss,
               float *          gradient,
               DiceSums *       overlaps);
} // namespace stackseg

#endif
