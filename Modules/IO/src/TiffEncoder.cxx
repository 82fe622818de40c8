// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// libtiff's writer can't serve here: ImageJ needs all planes of an uncompressed stack in one run, with no directory
// between them, and the channels of a huge section arrive band by band rather than page by page.
#include "Deflate.h"
#include "TiffDescription.h"
#include "stackseg/Parallel.h"

#include <cmath>
#include <utility>

namespace stackseg
{
namespace
{
constexpr Index StripBytes = MiB / 4;
constexpr Index BatchBytes = 4 * MiB;

/** Room for either kind of header, so that the choice can wait until the size is known. */
constexpr Index PixelsStart = 16;

template <typename T>
std::string
Binary(const std::vector<Index> & values)
{
  const std::vector<T> narrowed(values.begin(), values.end());
  return { reinterpret_cast<const char *>(narrowed.data()), narrowed.size() * sizeof(T) };
}

/** A page's tags, which must be added in ascending order. */
class Directory
{
public:
  explicit Directory(bool big)
    : m_Big(big)
  {}

  void
  Add(Index tag, TIFFDataType type, const std::vector<Index> & values)
  {
    const std::string bytes = type == TIFF_SHORT   ? Binary<std::uint16_t>(values)
                              : type == TIFF_LONG8 ? Binary<std::uint64_t>(values)
                                                   : Binary<std::uint32_t>(values);
    m_Entries.push_back({ tag, type, static_cast<Index>(values.size()) / (type == TIFF_RATIONAL ? 2 : 1), bytes });
  }

  void
  AddText(Index tag, const std::string & text)
  {
    m_Entries.push_back({ tag, TIFF_ASCII, static_cast<Index>(text.size()) + 1, text + '\0' });
  }

  /** The table, followed by the values that don't fit into it. The next directory is taken to follow directly. */
  std::string
  Encode(Index offset, bool last) const
  {
    const std::size_t width = m_Big ? 8 : 4;
    const auto        count = static_cast<Index>(m_Entries.size());
    std::string       table = m_Big ? Offset(count) : Binary<std::uint16_t>({ count });
    const auto        tableEnd = static_cast<Index>(offset + table.size() + count * (4 + 2 * width) + width);
    std::string       values;
    for (const Entry & entry : m_Entries)
    {
      table += Binary<std::uint16_t>({ entry.tag, entry.type }) + Offset(entry.count);
      if (entry.bytes.size() <= width)
      {
        table += entry.bytes + std::string(width - entry.bytes.size(), '\0');
        continue;
      }
      table += Offset(tableEnd + static_cast<Index>(values.size()));
      values += entry.bytes + std::string(entry.bytes.size() % 2, '\0');
    }
    return table + Offset(last ? 0 : tableEnd + static_cast<Index>(values.size())) + values;
  }

  std::string
  Offset(Index value) const
  {
    return m_Big ? Binary<std::uint64_t>({ value }) : Binary<std::uint32_t>({ value });
  }

private:
  struct Entry
  {
    Index        tag;
    TIFFDataType type;
    Index        count;
    std::string  bytes;
  };
  bool               m_Big;
  std::vector<Entry> m_Entries;
};

/** The fraction with 32-bit terms that is nearest to `value`, from its continued fraction. */
std::vector<Index>
Rational(double value)
{
  std::vector<Index> before{ 0, 1 };
  std::vector<Index> now{ 1, 0 };
  double             rest = std::clamp(value, 1e-9, 4e9);
  while (rest < 4.2e9)
  {
    const double term = std::floor(rest + 1e-9);
    if (term * static_cast<double>(std::max(now[0], now[1])) + static_cast<double>(std::max(before[0], before[1])) >
        UINT32_MAX)
    {
      break;
    }
    before = std::exchange(now, { Index(term) * now[0] + before[0], Index(term) * now[1] + before[1] });
    rest = 1 / std::max(rest - term, 1e-12);
  }
  return now;
}

/** How a file states its pixel size. */
struct Scale
{
  std::array<double, 2> resolution{};
  Index                 tag = RESUNIT_NONE;

  /** Nanometres in the unit of ImageJ's description. */
  double unit = 1;
};

/** Where it can, it gives ITK the spacing that ITK finds in the input, so that the two overlay in 3D Slicer. */
Scale
ScaleOf(const ImageInfo & info, bool ome)
{
  const Triple & size = info.shape.voxelSize;
  const Geometry shown = info.conventions.itkGeometry.value_or(Geometry());
  const double   unit = info.conventions.imageJUnit > 0 ? info.conventions.imageJUnit : FittingUnit(size);
  if (size[0] == 0 || size[1] == 0)
  {
    const bool forPrint = size == Triple{} && shown.spacing[0] > 0.003 && !IsBareOne(shown.spacing[0]);
    return forPrint ? Scale{ { 25.4 / shown.spacing[0], 25.4 / shown.spacing[1] }, RESUNIT_INCH }
                    : Scale{ {}, RESUNIT_NONE, unit };
  }
  const bool knownToItk = !IsBareOne(shown.spacing[0]) && IsBareOne(shown.spacing[0] * shown.unit / size[0]);
  return ome || knownToItk ? Scale{ { 1e7 / size[0], 1e7 / size[1] }, RESUNIT_CENTIMETER, 1e3 }
                           : Scale{ { unit / size[0], unit / size[1] }, RESUNIT_NONE, unit };
}

class TiffEncoder : public Encoder
{
public:
  TiffEncoder(AtomicFile & file, const ImageInfo & info, bool compress, bool ome)
    : m_File(file)
    , m_Info(info)
    , m_Compress(compress)
    , m_Ome(ome)
    , m_Samples(info.shape.channels == 3 && info.shape.type == ScalarType::UInt8 && info.channelValues.empty() ? 3 : 1)
    , m_Planes(info.shape.channels / m_Samples)
    , m_RowBytes(info.RowBytes() / m_Planes)
    , m_StripRows(std::clamp<Index>(StripBytes / m_RowBytes, 1, info.shape.size[1]))
    , m_StripsInPage(CeilDivide(info.shape.size[1], m_StripRows))
    , m_Filling(m_Planes)
  {
    if (PageCount() > MaxPages)
    {
      throw Error(m_File.Name(), " would have more than the ", MaxPages, " pages that a TIFF may have. Use .nrrd.");
    }
    if (!compress)
    {
      m_End += info.Bytes();
      file.Reserve(m_End);
    }
    const Index strips = compress ? PageCount() * m_StripsInPage : 0;
    m_Strips.resize(strips);
    workingBytes = (compress ? 4 * BatchBytes : MiB) + 3 * m_Planes * m_StripRows * m_RowBytes + 16 * strips;
  }

  void
  Write(const PixelBuffer & rows) override
  {
    const Index height = m_Info.shape.size[1];
    if (!m_Compress && m_Planes == 1)
    {
      m_File.Write(PlainOffset(rows.box.lo[2], rows.box.lo[1]), BytesOf(rows), rows.data);
      return;
    }
    const Box aligned = rows.box.With(1, rows.box.lo[1] / m_StripRows * m_StripRows, rows.box.hi[1]);
    for (const Box & strip : Split(aligned, { MaxAxisLength, m_StripRows, 1 }))
    {
      const PixelBuffer piece = View(rows, Intersect(strip, rows.box));
      const Index       bytes = piece.PixelBytes() / m_Planes;
      for (Index plane = 0; plane < m_Planes; ++plane)
      {
        std::string & filling = m_Filling[plane];
        const Index   filled = static_cast<Index>(filling.size());
        filling.resize(filled + piece.box.Count() * bytes);
        CopyStrided(static_cast<const char *>(piece.data) + plane * bytes,
                    piece.PixelBytes(),
                    &filling[filled],
                    bytes,
                    piece.box.Count(),
                    bytes);
        if (strip.hi[1] == std::min(strip.lo[1] + m_StripRows, height))
        {
          Emit(strip.lo[2] * m_Planes + plane, strip.lo[1], filling);
        }
      }
    }
  }

  void
  Finish() override
  {
    Flush();
    const Index first = RoundUp(m_End, 8);
    const bool  big = first + MiB + PageCount() * (512 + 8 * m_StripsInPage) > UINT32_MAX;
    std::string pending(first - m_End, '\0');
    for (Index page = 0; page < PageCount(); ++page)
    {
      pending += DirectoryOf(page, big).Encode(m_End + static_cast<Index>(pending.size()), page + 1 == PageCount());
      if (static_cast<Index>(pending.size()) > StripBytes || page + 1 == PageCount())
      {
        Append(std::exchange(pending, {}));
      }
    }
    const std::string header = (MachineIsBigEndian() ? "MM" : "II") +
                               Binary<std::uint16_t>(big ? std::vector<Index>{ 43, 8, 0 } : std::vector<Index>{ 42 }) +
                               Directory(big).Offset(first);
    m_File.Write(0, header.size(), header.data());
    m_File.Close();
  }

private:
  Index
  PageCount() const
  {
    return m_Planes * m_Info.shape.size[2];
  }

  Index
  PlainOffset(Index page, Index row) const
  {
    return PixelsStart + (page * m_Info.shape.size[1] + row) * m_RowBytes;
  }

  void
  Append(const std::string & bytes)
  {
    m_File.Write(m_End, bytes.size(), bytes.data());
    m_End += static_cast<Index>(bytes.size());
  }

  /** Takes a full strip, and leaves it empty. */
  void
  Emit(Index page, Index row, std::string & strip)
  {
    if (m_Compress)
    {
      m_BatchBytes += static_cast<Index>(strip.size()) + 256;
      m_Batch.emplace_back(page * m_StripsInPage + row / m_StripRows, std::move(strip));
    }
    else
    {
      m_File.Write(PlainOffset(page, row), strip.size(), strip.data());
    }
    strip.clear();
    if (m_BatchBytes >= BatchBytes)
    {
      Flush();
    }
  }

  void
  Flush()
  {
    ParallelFor(
      m_Batch.size(), DefaultThreads(), [&](Index i, int) { m_Batch[i].second = DeflateStream(m_Batch[i].second); });
    for (const auto & [number, packed] : m_Batch)
    {
      m_Strips[number] = { m_End, packed.size() };
      Append(packed);
    }
    m_Batch.clear();
    m_BatchBytes = 0;
  }

  Directory
  DirectoryOf(Index page, bool big) const
  {
    const ImageShape & shape = m_Info.shape;
    std::vector<Index> offsets;
    std::vector<Index> lengths;
    for (Index row = 0; row < shape.size[1]; row += m_StripRows)
    {
      const auto [offset, length] =
        m_Compress ? m_Strips[page * m_StripsInPage + row / m_StripRows]
                   : std::pair(PlainOffset(page, row), std::min(m_StripRows, shape.size[1] - row) * m_RowBytes);
      offsets.push_back(offset);
      lengths.push_back(length);
    }
    const Scale scale = ScaleOf(m_Info, m_Ome);
    const Index kind = shape.type >= ScalarType::Float32 ? SAMPLEFORMAT_IEEEFP
                       : CanHold(shape.type, -1)         ? SAMPLEFORMAT_INT
                                                         : SAMPLEFORMAT_UINT;
    Directory   directory(big);
    directory.Add(TIFFTAG_IMAGEWIDTH, TIFF_LONG, { shape.size[0] });
    directory.Add(TIFFTAG_IMAGELENGTH, TIFF_LONG, { shape.size[1] });
    directory.Add(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, std::vector<Index>(m_Samples, 8 * SizeOf(shape.type)));
    directory.Add(TIFFTAG_COMPRESSION, TIFF_SHORT, { m_Compress ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE });
    directory.Add(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, { m_Samples == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK });
    if (page == 0)
    {
      directory.AddText(TIFFTAG_IMAGEDESCRIPTION,
                        m_Ome ? OmeDescription(m_Info, m_Samples)
                              : ImageJDescription(m_Info, m_Samples, scale.unit, scale.tag == RESUNIT_CENTIMETER));
    }
    directory.Add(TIFFTAG_STRIPOFFSETS, big ? TIFF_LONG8 : TIFF_LONG, offsets);
    if (m_Info.conventions.orientation != ORIENTATION_TOPLEFT)
    {
      directory.Add(TIFFTAG_ORIENTATION, TIFF_SHORT, { m_Info.conventions.orientation });
    }
    directory.Add(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, { m_Samples });
    directory.Add(TIFFTAG_ROWSPERSTRIP, TIFF_LONG, { m_StripRows });
    directory.Add(TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, lengths);
    if (scale.resolution[0] > 0)
    {
      directory.Add(TIFFTAG_XRESOLUTION, TIFF_RATIONAL, Rational(scale.resolution[0]));
      directory.Add(TIFFTAG_YRESOLUTION, TIFF_RATIONAL, Rational(scale.resolution[1]));
    }
    directory.Add(TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, { scale.tag });
    directory.Add(TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, std::vector<Index>(m_Samples, kind));
    return directory;
  }

  File      m_File;
  ImageInfo m_Info;
  bool      m_Compress;
  bool      m_Ome;
  int       m_Samples; // 3 for RGB. Other channels each get a page, as ImageJ has them.
  Index     m_Planes;
  Index     m_RowBytes;
  Index     m_StripRows;
  Index     m_StripsInPage;
  Index     m_End = PixelsStart;

  std::vector<std::string>                   m_Filling; // A strip for each plane.
  std::vector<std::pair<Index, std::string>> m_Batch;   // Full strips and their numbers.
  Index                                      m_BatchBytes = 0;
  std::vector<std::pair<Index, Index>>       m_Strips; // Offset and length of each compressed strip.
};
} // namespace

std::unique_ptr<Encoder>
OpenTiffEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files)
{
  const bool ome = ExtensionOf(path).rfind(".ome", 0) == 0;
  if (ome && (info.shape.type == ScalarType::Int64 || info.shape.type == ScalarType::UInt64))
  {
    throw Unfit(path, info, "OME has no 64-bit integers");
  }
  ImageInfo stored = info;
  stored.shape.type = StoredType(path, info.shape.type);
  auto encoder = std::make_unique<TiffEncoder>(files.Add(path), stored, compress, ome);
  if (stored.shape.type != info.shape.type)
  {
    return NarrowToSingle(std::move(encoder), path, info.RowBytes());
  }
  return encoder;
}
} // namespace stackseg
