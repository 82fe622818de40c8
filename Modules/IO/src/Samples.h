// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Samples_h
#define stackseg_Samples_h

#include "stackseg/Pixels.h"

/** Between the forms in which files store numbers and the engine's. */
namespace stackseg
{
bool
MachineIsBigEndian();

/** Reverses the bytes of each of `count` samples of `size` bytes. */
void
SwapBytes(void * samples, Index count, Index size);

/** Copies `count` items of `size` bytes. Strides are in bytes. */
void
CopyStrided(const void * from, Index fromStride, void * to, Index toStride, Index count, Index size);

/** How a file stores a sample. */
struct SampleFormat
{
  enum Kind
  {
    Unsigned,
    Signed,
    Real
  };
  Kind kind = Unsigned;
  int  bits = 8;

  /** The narrowest type that holds it. */
  ScalarType
  Type() const;

  /** Whether it is stored just as Type() is. */
  bool
  Plain() const
  {
    return bits == 8 * SizeOf(Type());
  }

  /** Widens samples to Type(). Those of whole bytes are in the machine's order; others are packed, high bit first. */
  void
  Unpack(const void * stored, Index count, void * samples) const;

  /** Turns unpacked samples in which the least is white into ones in which it is black. */
  void
  Invert(void * samples, Index count) const;
};

/** The colours that indices stand for. */
class Palette
{
public:
  /** Red, green and blue for each index. */
  explicit Palette(const std::vector<std::array<std::uint8_t, 3>> & colours);

  /** 1 if all colours are grey, else 3. */
  int
  Channels() const
  {
    return m_Channels;
  }

  /** Indices are uint8 or uint16. Returns false if one has no colour. */
  bool
  Expand(const void * indices, ScalarType type, Index count, void * pixels) const;

private:
  std::vector<std::array<std::uint8_t, 3>> m_Colours;
  int                                      m_Channels = 1;
};
} // namespace stackseg

#endif
