// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PairIndex_h
#define stackseg_PairIndex_h

#include "stackseg/Regions.h"

namespace stackseg
{
/** Finds entries by their two ids, in a vector that its user keeps. An entry is any struct whose Key() gives KeyOf().
 *  It takes a fifth of an unordered_map's memory. */
class PairIndex
{
public:
  static constexpr std::uint32_t None = ~std::uint32_t{ 0 };

  static std::uint64_t
  KeyOf(RegionId a, RegionId b)
  {
    return std::uint64_t{ a } << 32 | b;
  }

  /** The entry's position. If there is none, this is a None for the caller to replace, once an entry has that key. An
   *  entry whose key has changed must be entered again that way. */
  template <typename TEntries>
  std::uint32_t &
  Find(std::uint64_t key, const TEntries & entries)
  {
    if (3 * m_Used >= 2 * m_Slots.size())
    {
      Rebuild(entries);
    }
    std::uint32_t & slot = SlotOf(key, entries);
    m_Used += slot == None;
    return slot;
  }

  /** For after entries have moved. Those with the key 0 are left out. */
  template <typename TEntries>
  void
  Rebuild(const TEntries & entries)
  {
    for (m_Bits = 6; (std::size_t{ 1 } << m_Bits) < 2 * entries.size();)
    {
      ++m_Bits;
    }
    m_Slots.assign(std::size_t{ 1 } << m_Bits, None);
    m_Used = 0;
    for (std::uint32_t i = 0; i < entries.size(); ++i)
    {
      if (const std::uint64_t key = entries[i].Key(); key != 0)
      {
        SlotOf(key, entries) = i;
        ++m_Used;
      }
    }
  }

private:
  template <typename TEntries>
  std::uint32_t &
  SlotOf(std::uint64_t key, const TEntries & entries)
  {
    std::size_t at = (key * 0x9E3779B97F4A7C15) >> (64 - m_Bits); // Fibonacci hashing.
    while (m_Slots[at] != None && entries[m_Slots[at]].Key() != key)
    {
      at = (at + 1) & (m_Slots.size() - 1);
    }
    return m_Slots[at];
  }

  std::vector<std::uint32_t> m_Slots;
  std::size_t                m_Used = 0;
  int                        m_Bits = 0;
};
} // namespace stackseg

#endif
