// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelTally_h
#define stackseg_LabelTally_h

#include "stackseg/Labels.h"

#include <unordered_map>

namespace stackseg
{
/** What a pixel of a label image shows: a number or grey level, a colour, or NoLabel if it is transparent. */
using LabelKey = std::int64_t;

/** A grey one gives its level. */
LabelKey
KeyOfColour(std::int32_t rgb);

bool
IsColour(LabelKey key);

/** Red, green and blue. A number stands for all three. */
std::array<double, 3>
ChannelsOf(LabelKey key);

/** The grey that a colour becomes in Pillow or OpenCV. */
double
Brightness(LabelKey key);

/** How far a colour is from grey. */
double
Chroma(LabelKey key);

/** How a file's pixels become keys. */
struct KeyRule
{
  /** Values are multiplied by it and rounded. With 0, they are whole numbers as they are. */
  double scale = 0;

  /** A pixel is transparent if the last of two or four channels is under this. */
  double leastAlpha = 0;

  /** For colours painted over an image: grey is taken out of each pixel. */
  bool dropGrey = false;

  /** Empty unless indices are to give their colours. */
  std::vector<std::int32_t> palette;

  void
  ReadRow(const PixelBuffer & pixels, const Vec3 & start, Index count, LabelKey * keys) const;
};

/** What one file holds. */
struct LabelTally
{
  struct Entry
  {
    Index pixels = 0;
    Box   bounds;

    /** What the key stands for. */
    std::int64_t value = 0;
  };

  ImageShape                          shape;
  KeyRule                             rule;
  std::unordered_map<LabelKey, Entry> entries;

  /** If not, the file holds object ids, or something that is no labels, or is large and clean. It has no entries. */
  bool complete = false;

  /** It has a palette or names, so its values may have to change however clean they are. */
  bool mustComplete = false;

  /** Chooses the rule's scale and alpha, and counts. */
  void
  Count(PixelSource & labels);
};

/** Whether label images hold a grey image with colours painted over it. */
bool
IsPaintedOver(const std::map<LabelKey, Index> & totals);

/** Tells edges that were smoothed, or compressed as JPEG, from classes and objects. */
class SoftEdges
{
public:
  /** With `lossy`, it is known that values have been changed. */
  SoftEdges(std::map<LabelKey, Index> totals, bool lossy);

  /** Whether the totals leave it open, and the sample is still too small. */
  bool
  WantsSample() const;

  void
  AddSample(PixelSource & labels, const KeyRule & rule);

  /** For each key, the nearest one that was drawn. Empty if edges are not soft. */
  std::map<LabelKey, LabelKey>
  Cut() const;

private:
  struct Surroundings
  {
    Index pixels = 0;

    /** With four equal neighbours. */
    Index flat = 0;

    /** With a darker and a brighter one. */
    Index sloping = 0;
  };

  std::vector<LabelKey>
  FindDrawnKeys() const;

  std::map<LabelKey, Index>                  m_Totals;
  bool                                       m_Lossy;
  double                                     m_Range = 0;
  std::unordered_map<LabelKey, Surroundings> m_Sample;
  Index                                      m_Edges = 0;
};
} // namespace stackseg

#endif
