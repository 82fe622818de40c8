// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TiffTags_h
#define stackseg_TiffTags_h

#include "Formats.h"

#include <map>

namespace stackseg
{
/** The tags of one directory as they are stored. libtiff drops values that TIFF 6 doesn't list, such as tifffile's
 *  units, and a JPEG's Exif block has the same layout. Whatever is damaged counts as absent. */
class TiffTags
{
public:
  /** Gives up to `bytes` from `offset`, which counts from the header "II" or "MM". */
  using Source = std::function<std::string(Index offset, Index bytes)>;

  /** An offset of 0 means the first directory. */
  TiffTags(Source source, Index offset);

  /** Empty if it is absent. */
  std::string
  TextOf(int tag) const;

  /** Of a tag with a short, a long or a double; else 0. */
  double
  NumberOf(int tag) const;

  /** From 1 to 8. */
  int
  Orientation() const;

private:
  std::uint64_t
  Unsigned(std::string_view bytes) const;

  std::string
  Value(const std::string & entry, Index bytes) const;

  Source                     m_Source;
  bool                       m_BigEndian = false;
  Index                      m_Width = 4; // Of a count or an offset.
  std::map<int, std::string> m_Entries;
};

/** What a microscope or its software says in tags of its own. */
struct MicroscopeTags
{
  /** Empty if there are none. */
  std::string maker;
  Triple      voxelSize{};
  Index       dataBarRows = 0;
};

MicroscopeTags
ReadMicroscopeTags(const TiffTags & tags, const Vec3 & size);
} // namespace stackseg

#endif
