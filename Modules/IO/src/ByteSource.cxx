// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ByteSource.h"

#include "Cursor.h"

#include <list>
#include <map>

namespace stackseg
{
namespace
{
constexpr Index MostCheckpoints = 128;
constexpr Index CheckpointBytes = 88 << 10;
constexpr int   MostCursors = 34;

Error
Surplus(const File & file)
{
  return Damaged(file.Name(), "it holds more data than its header's sizes and type account for");
}

class RawSource : public ByteSource
{
public:
  explicit RawSource(const StoredBytes & stored)
    : m_File(stored.path)
    , m_Start(stored.start + stored.skip)
  {
    const Index present = std::max<Index>(m_File.Size() - m_Start, 0);
    if (present < stored.size)
    {
      throw Damaged(m_File.Name(), "it has ", present, " bytes of pixels, but its header calls for ", stored.size);
    }
    if (stored.exact && present > stored.size + 2) // An editor may have added a line end.
    {
      throw Surplus(m_File);
    }
  }

  void
  Read(Index offset, Index bytes, char * data) override
  {
    m_File.Read(m_Start + offset, bytes, data);
  }

private:
  File  m_File;
  Index m_Start;
};

/** Random access to data that can only be decoded forwards. A few cursors stay where they last read, so a second pass
 *  that trails the first costs one more decoding. Where a cursor can be copied, checkpoints bound any step back. */
class DecodedSource : public ByteSource
{
public:
  DecodedSource(const StoredBytes & stored, int fronts)
    : m_File(stored.path)
    , m_Stored(stored)
    , m_Interval(std::max(MiB, (stored.skip + stored.size) / MostCheckpoints))
    , m_MostCursors(std::min(2 * fronts + 1, MostCursors))
  {
    const double present = std::max<Index>(m_File.Size() - stored.start, 0);
    if (static_cast<double>(stored.skip + stored.size) > present * GreatestExpansion(stored.encoding))
    {
      throw Damaged(
        m_File.Name(), "it is far too short for the ", DescribeBytes(stored.size), " that its header calls for");
    }
    const Index cursorBytes = stored.encoding == Encoding::Bzip2 ? 4 * MiB : MiB / 4;
    workingBytes = m_MostCursors * cursorBytes + (stored.skip + stored.size) / m_Interval * CheckpointBytes;
  }

  void
  Read(Index offset, Index bytes, char * data) override
  {
    offset += m_Stored.skip;
    Placed            placed = TakeNearest(offset); // If decoding fails, the cursor is gone.
    std::vector<char> skipped(std::min(offset - placed.position, MiB / 4));
    while (placed.position < offset)
    {
      Advance(placed, std::min<Index>(offset - placed.position, skipped.size()), skipped.data());
    }
    Advance(placed, bytes, data);
    // Looking for one more byte also reaches the checksum.
    if (char extra = 0; placed.position == m_Stored.skip + m_Stored.size)
    {
      if (placed.cursor->Decode(&extra, 1) > 0 && m_Stored.exact)
      {
        throw Surplus(m_File);
      }
      return;
    }
    m_Cursors.push_front(std::move(placed));
  }

private:
  struct Placed
  {
    Index                   position = 0;
    std::unique_ptr<Cursor> cursor;
  };

  Placed
  TakeNearest(Index offset)
  {
    auto nearest = m_Cursors.end();
    for (auto it = m_Cursors.begin(); it != m_Cursors.end(); ++it)
    {
      if (it->position <= offset && (nearest == m_Cursors.end() || it->position > nearest->position))
      {
        nearest = it;
      }
    }
    const auto  after = m_Checkpoints.upper_bound(offset);
    const Index checkpoint = after == m_Checkpoints.begin() ? 0 : std::prev(after)->first;
    if (nearest != m_Cursors.end() && nearest->position >= checkpoint)
    {
      Placed placed = std::move(*nearest);
      m_Cursors.erase(nearest);
      return placed;
    }
    if (static_cast<int>(m_Cursors.size()) == m_MostCursors)
    {
      m_Cursors.pop_back();
    }
    return { checkpoint, checkpoint == 0 ? OpenCursor(m_File, m_Stored) : m_Checkpoints[checkpoint]->Copy() };
  }

  void
  Advance(Placed & placed, Index bytes, char * data)
  {
    for (Index step = 0; bytes > 0; bytes -= step, data += step)
    {
      step = std::min({ bytes, m_Interval - placed.position % m_Interval, 64 * MiB });
      if (placed.cursor->Decode(data, step) < step)
      {
        throw Damaged(m_File.Name(), "its data end before the last pixel");
      }
      placed.position += step;
      if (placed.position % m_Interval == 0 && m_Checkpoints.count(placed.position) == 0)
      {
        if (auto copy = placed.cursor->Copy())
        {
          m_Checkpoints[placed.position] = std::move(copy);
        }
      }
    }
  }

  File                                     m_File;
  StoredBytes                              m_Stored;
  Index                                    m_Interval;
  int                                      m_MostCursors;
  std::list<Placed>                        m_Cursors; // The last used comes first.
  std::map<Index, std::unique_ptr<Cursor>> m_Checkpoints;
};
} // namespace

std::unique_ptr<ByteSource>
OpenByteSource(const StoredBytes & stored, int fronts)
{
  if (stored.encoding == Encoding::Raw)
  {
    return std::make_unique<RawSource>(stored);
  }
  return std::make_unique<DecodedSource>(stored, fronts);
}
} // namespace stackseg
