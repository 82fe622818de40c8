// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Labels_h
#define stackseg_Labels_h

#include "stackseg/Message.h"
#include "stackseg/Pixels.h"

#include <map>
#include <optional>

namespace stackseg
{
/** More values than this are taken for object ids, unless one is named as the foreground. */
constexpr std::size_t MaxClasses = 32;

/** Unlabelled under any rules. Readers give it where there are no labels at all, as for a section without a file. */
constexpr std::int32_t NoLabel = INT32_MIN;

/** Which values are the foreground. */
enum class ForegroundKind
{
  /** The one that LabelRules::foreground names. */
  Value,

  /** All but 0, as with object ids. They count as AnyObject. */
  Nonzero,

  /** Likewise, and the borders between them are learnt too. */
  Objects
};

constexpr std::int64_t AnyObject = 255;

/** What the user says of the values in a label image. */
struct LabelRules
{
  /** Learn or score this value against all others. */
  std::optional<std::int64_t> foreground;

  /** Pixels of this value are left out. */
  std::optional<std::int64_t> unlabelled;

  /** Every value is a class, 0 included. */
  bool noneUnlabelled = false;

  ForegroundKind foregroundKind = ForegroundKind::Value;

  /** Labels meet their image voxel by voxel, and no value is merged or taken for an object's id. */
  bool asStored = false;

  void
  SetForeground(ForegroundKind kind)
  {
    foregroundKind = kind;
    foreground = AnyObject;
  }

  /** Whether they tell if 0 is a class. */
  bool
  SettleZero() const
  {
    return unlabelled || noneUnlabelled || foreground == 0 || foregroundKind != ForegroundKind::Value;
  }
};

/** Which values occur in label images. It keeps only as many as the rules need, so object ids cost nothing. */
class LabelCensus
{
public:
  explicit LabelCensus(const LabelRules & rules)
    : m_Rules(rules)
  {}

  void
  Add(const std::int64_t * values, Index count);

  /** Reads a whole label image, piece by piece. */
  void
  Add(PixelSource & labels)
  {
    Add(labels, Box::OfSize(labels.Shape().size));
  }

  /** Reads whole rows of it. */
  void
  Add(PixelSource & labels, const Box & rows);

  const LabelRules &
  Rules() const
  {
    return m_Rules;
  }

  /** The number of pixels of each value, without the unlabelled one. Incomplete once it has over MaxClasses values. */
  const std::map<std::int64_t, Index> &
  Counts() const
  {
    return m_Counts;
  }

  /** The number of pixels of all values but the unlabelled one. */
  Index
  Labelled() const
  {
    return m_Labelled;
  }

  /** The number of unbroken runs along x: of each value in Counts(), and of all labelled values. */
  const std::map<std::int64_t, Index> &
  Runs() const
  {
    return m_Runs;
  }

  Index
  AllRuns() const
  {
    return m_AllRuns;
  }

  /** How many runs follow one of another labelled value without a gap. */
  Index
  Contacts() const
  {
    return m_Contacts;
  }

private:
  LabelRules                    m_Rules;
  std::map<std::int64_t, Index> m_Runs;
  Index                         m_AllRuns = 0;
  Index                         m_Contacts = 0;
  Index                         m_Labelled = 0;
  std::map<std::int64_t, Index> m_Counts;
};

/** The classes that label values stand for. With a foreground there are two: 0 is the rest and 1 the foreground. */
struct Classes
{
  static constexpr std::uint8_t Unlabelled = 255;

  /** Each class's value in predicted labels, ascending: the user's values, or 0 and 255 with a foreground. */
  std::vector<std::int64_t>   values;
  std::optional<std::int64_t> foreground;
  std::optional<std::int64_t> unlabelled;
  ForegroundKind              foregroundKind = ForegroundKind::Value;

  /** Applies the rules. Throws, naming `labelsName`, if they are ambiguous or leave fewer than two classes. */
  static Classes
  Resolve(const LabelCensus & census, const std::string & labelsName);

  int
  Count() const
  {
    return static_cast<int>(values.size());
  }

  /** The class of a value in the user's labels, or Unlabelled. */
  std::uint8_t
  IndexOf(std::int64_t value) const;

  /** IndexOf for `count` pixels from `start` along x. */
  void
  ReadRow(const PixelBuffer & labels, const Vec3 & start, Index count, std::uint8_t * indices) const;
};

/** What to do with labels that number objects, as a sentence after a blank. */
Message
AdviceOnObjectIds();

/** The narrowest integer type that holds all the values. */
ScalarType
LabelType(const std::vector<std::int64_t> & values);

/** Throws, naming both, unless `companion` (labels or a mask) has one channel and the image's size. */
void
RequireCovers(const ImageShape & companion, const ImageShape & image);
} // namespace stackseg

#endif
