// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// MRC2014, with IMOD's extensions. ITK's reader ignores the order of the axes and the sign of bytes.
#include "Array.h"

#include <cmath>
#include <cstring>

namespace stackseg
{
namespace
{
struct MrcHeader
{
  std::int32_t size[3]; // Columns, rows, sections.
  std::int32_t mode;
  std::int32_t start[3];
  std::int32_t intervals[3]; // Along x, y, z, like the cell and the origin.
  float        cell[3];      // Ångströms.
  float        angles[3];
  std::int32_t axes[3]; // Which of x, y, z (1 to 3) the columns, rows and sections run along.
  float        least;
  float        greatest;
  float        mean;
  std::int32_t spaceGroup;
  std::int32_t extendedBytes;
  std::int32_t unused[3];
  std::int32_t version;
  std::int32_t unusedToo[10];
  std::int32_t imodStamp;
  std::int32_t imodFlags;
  std::int32_t unusedStill[9];
  float        origin[3];
  char         magic[4];
  char         machine[4];
  float        deviation;
  std::int32_t labelCount;
  char         labels[800];
};
static_assert(sizeof(MrcHeader) == 1024);

constexpr double       NanometresPerAngstrom = 0.1;
constexpr std::int32_t ImodStamp = 1146047817;
constexpr std::int32_t ImodSignedBytes = 1;
constexpr std::int32_t ImodStandardOrigin = 4;
constexpr std::int32_t Mrc2014 = 20140;

enum Mode : std::int32_t
{
  Bytes = 0,
  Shorts = 1,
  Floats = 2,
  UnsignedShorts = 6,
  Halves = 12,
  Rgb = 16
};

bool
Plausible(const MrcHeader & header)
{
  return header.mode >= 0 && header.mode < 256 &&
         std::all_of(header.size, header.size + 3, [](std::int32_t size) { return size > 0 && size < MaxAxisLength; });
}

/** As IMOD decides it: by its own flag, or else by the range that the header states. */
bool
BytesAreSigned(const MrcHeader & header)
{
  if (header.imodStamp == ImodStamp)
  {
    return (header.imodFlags & ImodSignedBytes) != 0;
  }
  if (!(header.least < header.greatest)) // No range is stated, so only the standard can tell.
  {
    return header.version >= Mrc2014 || header.least < 0;
  }
  return header.least < 0 && header.greatest - 128 < -header.least;
}

ScalarType
TypeOf(const MrcHeader & header, const std::string & name)
{
  switch (header.mode)
  {
    case Bytes:
      return BytesAreSigned(header) ? ScalarType::Int8 : ScalarType::UInt8;
    case Shorts:
      return ScalarType::Int16;
    case UnsignedShorts:
      return ScalarType::UInt16;
    case Floats:
    case Halves:
      return ScalarType::Float32;
    case Rgb:
      return ScalarType::UInt8;
    default:
      throw Error(
        name, " has MRC mode ", header.mode, ", but only 0, 1, 2, 6, 12 and 16 are supported. Save it as one.");
  }
}

class MrcEncoder : public Encoder
{
public:
  MrcEncoder(AtomicFile & file, const ImageInfo & info, Mode mode)
    : m_File(file)
    , m_Widen(info.shape.type == ScalarType::UInt8)
    , m_Count(Box::OfSize(info.shape.size).Count())
  {
    file.Reserve(m_End + info.Bytes() * (m_Widen ? 2 : 1));
    const Geometry geometry = InMillimetres(info);
    int            axesUsed = 0;
    for (const Triple & direction : geometry.direction)
    {
      axesUsed |= 1 << DominantAxis(direction);
    }
    for (int i = 0; i < 3; ++i)
    {
      const int axis = axesUsed == 7 ? DominantAxis(geometry.direction[i]) : i;
      m_Header.size[i] = m_Header.intervals[axis] = static_cast<std::int32_t>(info.shape.size[i]);
      m_Header.axes[i] = axis + 1;
      m_Header.cell[axis] = static_cast<float>(info.shape.voxelSize[i] / NanometresPerAngstrom * info.shape.size[i]);
      m_Header.angles[i] = 90;
      m_Header.origin[i] = static_cast<float>(geometry.origin[i] * NanometresPerMillimetre / NanometresPerAngstrom);
    }
    m_Header.mode = mode;
    m_Header.spaceGroup = info.shape.size[2] > 1 ? 1 : 0;
    m_Header.version = Mrc2014;
    m_Header.least = INFINITY;
    m_Header.greatest = -INFINITY;
    m_Header.deviation = -1; // Not determined.
    std::memcpy(m_Header.magic, "MAP ", 4);
    m_Header.machine[0] = m_Header.machine[1] = MachineIsBigEndian() ? 0x11 : 0x44;
    workingBytes = 2 * (MiB + info.RowBytes());
  }

  void
  Write(const PixelBuffer & rows) override
  {
    for (const Box & box : SplitInStorageOrder(rows.box, MiB))
    {
      PixelBuffer piece = View(rows, box);
      VisitType(piece.type, [&](auto zero) { Tally(static_cast<const decltype(zero) *>(piece.data), box.Count()); });
      if (m_Widen)
      {
        const auto * bytes = static_cast<const std::uint8_t *>(piece.data);
        piece = m_Store.Shape(ScalarType::UInt16, 1, box);
        std::copy_n(bytes, box.Count(), static_cast<std::uint16_t *>(piece.data));
      }
      m_File.Write(m_End, BytesOf(piece), piece.data);
      m_End += BytesOf(piece);
    }
  }

  void
  Finish() override
  {
    m_Header.mean = static_cast<float>(m_Sum / static_cast<double>(m_Count));
    m_File.Write(0, sizeof(m_Header), &m_Header);
    m_File.Close();
  }

private:
  /** Viewers set their contrast by these statistics. */
  template <typename T>
  void
  Tally(const T * values, Index count)
  {
    for (Index i = 0; i < count; ++i)
    {
      m_Header.least = std::min(m_Header.least, static_cast<float>(values[i]));
      m_Header.greatest = std::max(m_Header.greatest, static_cast<float>(values[i]));
      m_Sum += static_cast<double>(values[i]);
    }
  }

  File       m_File;
  bool       m_Widen;
  Index      m_Count;
  Index      m_End = sizeof(MrcHeader);
  MrcHeader  m_Header{};
  double     m_Sum = 0;
  PixelStore m_Store;
};
} // namespace

std::unique_ptr<Decoder>
OpenMrcDecoder(const Path & path)
{
  MrcHeader header{};
  File(path).Read(0, sizeof(header), &header);
  // Old files have no stamp for their byte order, and in the wrong order the mode or a size is absurd.
  const bool stamped = header.machine[0] == 0x11 || header.machine[0] == 0x44;
  const bool swapped = stamped ? (header.machine[0] == 0x11) != MachineIsBigEndian() : !Plausible(header);
  if (swapped)
  {
    SwapBytes(&header, offsetof(MrcHeader, magic) / 4, 4);
  }
  constexpr std::int32_t InOrder[] = { 1, 2, 3 };
  if (std::count(header.axes, header.axes + 3, 0) == 3)
  {
    std::copy_n(InOrder, 3, header.axes);
  }
  if (!Plausible(header) || header.extendedBytes < 0 || !std::is_permutation(InOrder, InOrder + 3, header.axes))
  {
    throw Error(path.string(), " is not an MRC file, or its header is damaged.");
  }
  if (header.spaceGroup > 400 && header.intervals[2] > 1 && header.intervals[2] < header.size[2])
  {
    throw Error(path.string(), " holds a series of volumes. Save each as a file of its own.");
  }

  ImageInfo info;
  info.format = "MRC";
  info.shape = { {}, header.mode == Rgb ? 3 : 1, TypeOf(header, path.string()), {}, path.string() };
  const bool byImod = header.imodStamp == ImodStamp;
  if (info.shape.type == ScalarType::Int8 && ((byImod && header.least < 0) || header.least == INT8_MIN))
  {
    info.labelFlips = 0x80; // IMOD stores 0 as -128.
  }
  // IMOD leaves the space group of volumes at 0 too, but not their number of intervals at 1.
  const bool imageStack = header.spaceGroup == 0 && header.size[2] > 1 &&
                          (header.intervals[2] == 1 || (header.version >= Mrc2014 && !byImod));
  // Until it took up the standard, IMOD gave the origin the other sign.
  const bool   oldImod = byImod && (header.imodFlags & ImodStandardOrigin) == 0 && header.version < Mrc2014;
  const double originSign = oldImod ? -1 : 1;
  // Pixels stay in their stored order, as in mrcfile; the direction says how they lie.
  Triple voxelSize{};
  for (int i = 0; i < 3; ++i)
  {
    const int    axis = header.axes[i] - 1;
    const double angstroms = header.intervals[axis] > 0 ? double{ header.cell[axis] } / header.intervals[axis] : 0;
    info.shape.size[i] = header.size[i];
    info.geometry.direction[i] = Geometry().direction[axis];
    voxelSize[i] = IsBareOne(angstroms) || (imageStack && i == 2) ? 0 : Tidied(angstroms) * NanometresPerAngstrom;
    const double origin = std::isfinite(header.origin[i]) ? 0 + originSign * header.origin[i] : 0;
    info.geometry.origin[i] = origin * NanometresPerAngstrom / NanometresPerMillimetre;
  }
  info.SetVoxelSize(voxelSize);
  if (info.geometry.origin == Triple{})
  {
    for (int i = 0; i < 3; ++i)
    {
      info.geometry.origin[header.axes[i] - 1] = header.start[i] * info.shape.voxelSize[i] / NanometresPerMillimetre;
    }
  }
  const StoredBytes stored{ path, Encoding::Raw, Index{ sizeof(header) } + header.extendedBytes };
  return OpenArrayDecoder(info, { { stored }, swapped != MachineIsBigEndian(), 0, header.mode == Halves });
}

std::unique_ptr<Encoder>
OpenMrcEncoder(const Path & path, const ImageInfo & info, PendingFiles & files)
{
  // Readers disagree on the sign of bytes, so unsigned ones are widened, as mrcfile does.
  const std::pair<ScalarType, Mode> modes[] = { { ScalarType::Int8, Bytes },
                                                { ScalarType::UInt8, UnsignedShorts },
                                                { ScalarType::Int16, Shorts },
                                                { ScalarType::UInt16, UnsignedShorts },
                                                { ScalarType::Float32, Floats } };
  for (const auto & [type, mode] : modes)
  {
    if (type == info.shape.type && info.shape.channels == 1)
    {
      return std::make_unique<MrcEncoder>(files.Add(path), info, mode);
    }
  }
  throw Unfit(path, info, "MRC holds one channel of 8 or 16 bits, or of float32");
}
} // namespace stackseg
