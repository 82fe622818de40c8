// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Cursor.h"

#include "Scanning.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace stackseg
{
namespace
{
/** Buffered input. A copy starts without a buffer, so that checkpoints stay small. */
class Input
{
public:
  Input(const File & file, Index offset)
    : m_File(file)
    , m_Offset(offset)
  {}

  Input(const Input & other)
    : Input(other.m_File, other.m_Offset)
  {}

  /** The next bytes: at least `least` of them, unless the file ends first. */
  std::string_view
  Peek(std::size_t least = 1)
  {
    if (m_Unread.size() < least && m_Offset + static_cast<Index>(m_Unread.size()) < m_File.Size())
    {
      m_Buffer = m_File.ReadText(m_Offset, MiB / 8);
      m_Unread = m_Buffer;
    }
    return m_Unread;
  }

  void
  Consume(std::size_t bytes)
  {
    m_Unread.remove_prefix(bytes);
    m_Offset += static_cast<Index>(bytes);
  }

  const std::string &
  Name() const
  {
    return m_File.Name();
  }

private:
  const File &     m_File;
  Index            m_Offset;
  std::string      m_Buffer;
  std::string_view m_Unread;
};

/** ISA-L's state holds no memory of its own, so a copy of it is a checkpoint. */
class DeflateCursor : public Cursor
{
public:
  explicit DeflateCursor(const Input & input)
    : m_Input(input)
  {
    Start();
  }

  Index
  Decode(char * data, Index bytes) override
  {
    Index done = 0;
    while (done < bytes)
    {
      if (m_State.block_state == ISAL_BLOCK_FINISH)
      {
        if (!AtGzipHeader()) // Parallel compressors write a series of streams.
        {
          break;
        }
        Start();
      }
      const std::string_view input = m_Input.Peek();
      m_State.next_in = reinterpret_cast<std::uint8_t *>(const_cast<char *>(input.data()));
      m_State.avail_in = static_cast<std::uint32_t>(input.size());
      m_State.next_out = reinterpret_cast<std::uint8_t *>(data + done);
      m_State.avail_out = static_cast<std::uint32_t>(bytes - done);
      const int status = isal_inflate(&m_State);
      if (status != ISAL_DECOMP_OK || m_State.avail_in > input.size()) // Corrupt data can leave any count.
      {
        throw Damaged(m_Input.Name(), "its compressed data are corrupt");
      }
      m_Input.Consume(input.size() - m_State.avail_in);
      done = bytes - m_State.avail_out;
      if (input.empty() && done < bytes && m_State.block_state != ISAL_BLOCK_FINISH)
      {
        throw Damaged(m_Input.Name(), "its compressed data lack their end");
      }
    }
    return done;
  }

  std::unique_ptr<Cursor>
  Copy() override
  {
    return std::make_unique<DeflateCursor>(*this);
  }

private:
  bool
  AtGzipHeader()
  {
    constexpr std::size_t HeaderBytes = 4096; // ISA-L needs a header, with its file name, in one piece.
    return m_Input.Peek(HeaderBytes).substr(0, 2) == "\x1f\x8b";
  }

  void
  Start()
  {
    isal_inflate_init(&m_State);
    m_State.crc_flag = AtGzipHeader() ? ISAL_GZIP : ISAL_ZLIB;
  }

  Input         m_Input;
  inflate_state m_State{};
};

class Bzip2Cursor : public Cursor
{
public:
  explicit Bzip2Cursor(const Input & input)
    : m_Input(input)
  {
    Start();
  }

  ~Bzip2Cursor() override
  {
    BZ2_bzDecompressEnd(&m_Stream);
  }

  Index
  Decode(char * data, Index bytes) override
  {
    m_Stream.next_out = data;
    m_Stream.avail_out = static_cast<unsigned int>(bytes);
    while (m_Stream.avail_out > 0)
    {
      const std::string_view input = m_Input.Peek(3);
      if (m_Ended && input.substr(0, 3) != "BZh")
      {
        break;
      }
      if (m_Ended)
      {
        BZ2_bzDecompressEnd(&m_Stream);
        Start();
      }
      m_Stream.next_in = const_cast<char *>(input.data());
      m_Stream.avail_in = static_cast<unsigned int>(input.size());
      const int status = BZ2_bzDecompress(&m_Stream);
      m_Input.Consume(input.size() - m_Stream.avail_in);
      m_Ended = status == BZ_STREAM_END;
      if (!m_Ended && (status != BZ_OK || (input.empty() && m_Stream.avail_out > 0)))
      {
        throw Damaged(m_Input.Name(), "its bzip2 data ", status == BZ_OK ? "lack their end" : "are corrupt");
      }
    }
    return bytes - m_Stream.avail_out;
  }

  std::unique_ptr<Cursor>
  Copy() override
  {
    return nullptr;
  }

private:
  void
  Start()
  {
    if (BZ2_bzDecompressInit(&m_Stream, 0, 0) != BZ_OK)
    {
      throw std::bad_alloc();
    }
  }

  Input     m_Input;
  bool      m_Ended = false;
  bz_stream m_Stream{};
};

template <typename T>
std::optional<T>
ToSample(std::string_view word)
{
  if constexpr (std::is_integral_v<T>)
  {
    T value = 0;
    if (const auto result = std::from_chars(word.data(), word.data() + word.size(), value);
        result.ec == std::errc() && result.ptr == word.data() + word.size())
    {
      return value;
    }
  }
  const auto real = ToReal(word); // Whole numbers too may be written as 1.0e+01.
  using Limits = std::numeric_limits<T>;
  const bool fits = real && (std::is_floating_point_v<T> || (*real >= Limits::lowest() && *real == std::floor(*real) &&
                                                             *real < std::ldexp(1.0, Limits::digits)));
  return fits ? std::optional(static_cast<T>(*real)) : std::nullopt;
}

/** Numbers in words, or bytes in pairs of hexadecimal digits. */
class TextCursor : public Cursor
{
public:
  TextCursor(const Input & input, ScalarType type, bool hexadecimal)
    : m_Input(input)
    , m_Type(type)
    , m_Hexadecimal(hexadecimal)
  {}

  Index
  Decode(char * data, Index bytes) override
  {
    Index done = 0;
    while (done < bytes && (m_Left > 0 || (m_Hexadecimal ? ParseByte() : ParseNumber())))
    {
      data[done++] = m_Sample[m_Sample.size() - m_Left--];
    }
    return done;
  }

  std::unique_ptr<Cursor>
  Copy() override
  {
    return std::make_unique<TextCursor>(*this);
  }

private:
  /** Empty at the end. It stays valid until the next call. */
  std::string_view
  NextWord(std::size_t longest)
  {
    constexpr std::string_view Separators = " \t\r\n\v\f,";
    for (std::string_view text; !(text = m_Input.Peek(longest)).empty();)
    {
      const std::size_t blanks = std::min(text.find_first_not_of(Separators), text.size());
      if (blanks == 0)
      {
        text = text.substr(0, text.substr(0, longest).find_first_of(Separators)).substr(0, longest);
        m_Input.Consume(text.size());
        return text;
      }
      m_Input.Consume(blanks);
    }
    return {};
  }

  bool
  ParseNumber()
  {
    constexpr std::size_t  Longest = 400;
    const std::string_view word = NextWord(Longest);
    return !word.empty() && VisitType(m_Type, [&](auto zero) {
      const auto value = word.size() < Longest ? ToSample<decltype(zero)>(word) : std::nullopt;
      if (!value)
      {
        throw Damaged(m_Input.Name(), Quoted(word), " among its data is not a number of type ", NameOf(m_Type));
      }
      m_Left = sizeof(zero);
      std::memcpy(&m_Sample[m_Sample.size() - m_Left], &*value, m_Left);
      return true;
    });
  }

  bool
  ParseByte()
  {
    int value = 0;
    for (int i = 0; i < 2; ++i)
    {
      const std::string_view word = NextWord(1);
      int                    digit = 0;
      if (word.empty())
      {
        return false;
      }
      if (std::from_chars(word.data(), word.data() + word.size(), digit, 16).ec != std::errc())
      {
        throw Damaged(m_Input.Name(), Quoted(word), " among its data is not a hexadecimal digit");
      }
      value = value * 16 + digit;
    }
    m_Sample.back() = static_cast<char>(value);
    m_Left = 1;
    return true;
  }

  Input               m_Input;
  ScalarType          m_Type;
  bool                m_Hexadecimal;
  std::array<char, 8> m_Sample{};
  std::size_t         m_Left = 0; // The sample's last bytes that are still to be handed out.
};
} // namespace

std::unique_ptr<Cursor>
OpenCursor(const File & file, const StoredBytes & stored)
{
  const Input input(file, stored.start);
  switch (stored.encoding)
  {
    case Encoding::Deflate:
      return std::make_unique<DeflateCursor>(input);
    case Encoding::Bzip2:
      return std::make_unique<Bzip2Cursor>(input);
    default:
      return std::make_unique<TextCursor>(input, stored.type, stored.encoding == Encoding::Hex);
  }
}

double
GreatestExpansion(Encoding encoding)
{
  // Deflate spends at least two bits on 258 bytes; bzip2 some 30 bytes on a block of 46 MB; text a digit on a sample.
  return encoding == Encoding::Deflate ? 1032 : encoding == Encoding::Bzip2 ? 2e6 : 8;
}
} // namespace stackseg
