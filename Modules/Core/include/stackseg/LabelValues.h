// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelValues_h
#define stackseg_LabelValues_h

#include "stackseg/Labels.h"

#include <memory>

namespace stackseg
{
struct LabelTally;

/** Turns what people save as labels into one number for each class, the same in all files: colours, palettes, soft
 *  edges and stray values. Clean labels stay as they are. docs/labels.md has the rules. */
class LabelValues
{
public:
  struct File
  {
    std::function<std::unique_ptr<PixelSource>()> open;

    /** If the pixels are indices, the colour of each as 0xRRGGBB, or -1 for a transparent one. */
    std::vector<std::int32_t> palette{};

    /** What the file calls its values, if anything. */
    std::map<std::int64_t, std::string> names{};

    /** Its compression is known to change values. */
    bool lossy = false;
  };

  /** Reads all files, and tells what it makes of them. */
  LabelValues(std::vector<File> files, const LabelRules & rules, const Notifier & notes);
  ~LabelValues();

  /** The user's, and what follows from the files: beside transparent pixels, black is a class. */
  const LabelRules &
  Rules() const
  {
    return m_Rules;
  }

  /** As 0xRRGGBB, for the values that stand for a colour. */
  const std::map<std::int64_t, std::int32_t> &
  Colours() const
  {
    return m_Colours;
  }

  /** Throws if each value seems to be one object rather than a class. */
  void
  RequireClasses() const;

  bool
  Changes(std::size_t file) const;

  /** Of the single channel that a changed file has. */
  ScalarType
  TypeOf(std::size_t file) const;

  /** What becomes of a value that a single-channel file stores. */
  std::int64_t
  ValueOf(std::size_t file, std::int64_t stored) const;

  /** Fills `values` from the stored pixels of a changed file. */
  void
  Translate(std::size_t file, const PixelBuffer & stored, const PixelBuffer & values) const;

  /** A file with its new values. This object must outlive it. */
  std::unique_ptr<PixelSource>
  Open(std::size_t file) const;

private:
  void
  Retally(bool dropGrey);

  bool
  CutSoftEdges(const Notifier & notes);

  bool
  PalettesAreColours() const;

  void
  NumberColours(const Notifier & notes);

  void
  MatchAcrossFiles(const Notifier & notes);

  void
  MergeStrayValues(const Notifier & notes);

  void
  SettleTransparency(const Notifier & notes);

  /** Changes a value in all files. */
  void
  Replace(const std::map<std::int64_t, std::int64_t> & changes);

  /** The pixels of each value in all files, as it is by now. */
  std::map<std::int64_t, Index>
  Totals() const;

  std::string
  NameOfAll() const;

  std::vector<File>                    m_Files;
  std::vector<LabelTally>              m_Tallies;
  LabelRules                           m_Rules;
  std::map<std::int64_t, std::int32_t> m_Colours;
};

/** "red", or "#c83214". */
std::string
NameOfColour(std::int32_t rgb);
} // namespace stackseg

#endif
