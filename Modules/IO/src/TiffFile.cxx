// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TiffFile.h"

#include "Formats.h"

#include <cstring>

namespace stackseg
{
namespace
{
/** Keeps the first message in the string that `text` points to. */
int
Record(TIFF *, void * text, const char *, const char * format, va_list arguments)
{
  char message[256];
  std::vsnprintf(message, sizeof(message), format, arguments);
  auto & kept = *static_cast<std::string *>(text);
  for (const char * harmless : { "Old-style LZW", "exceeds expected dimensions", "progressive mode" })
  {
    if (std::strstr(message, harmless) != nullptr)
    {
      return 1;
    }
  }
  kept = kept.empty() ? message : kept;
  return 1;
}

/** The most bytes that one stored byte can decode to, or a generous guess. */
double
GreatestExpansion(std::uint16_t compression)
{
  switch (compression)
  {
    case COMPRESSION_NONE:
      return 1;
    case COMPRESSION_PACKBITS:
      return 64;
    case COMPRESSION_LZW:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
      return 4096;
    default:
      return 1e5;
  }
}
} // namespace

TiffFile::TiffFile(const File & file, bool mapped)
  : m_File(file)
{
  const auto read = [](thandle_t handle, void * data, tmsize_t bytes) -> tmsize_t {
    auto & self = *static_cast<TiffFile *>(handle);
    try
    {
      const Index got = self.m_File.ReadSome(self.m_Position, bytes, data);
      self.m_Position += got;
      return got;
    }
    catch (const Error & error) // It must not pass through C.
    {
      self.m_Error = error.what();
      return -1;
    }
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    auto &       self = *static_cast<TiffFile *>(handle);
    const toff_t position = offset + (whence == SEEK_SET   ? 0
                                      : whence == SEEK_CUR ? self.m_Position
                                                           : self.m_File.Size());
    self.m_Position = static_cast<Index>(std::min<toff_t>(position, self.m_File.Size()));
    return position;
  };
  const auto size = [](thandle_t handle) -> toff_t { return static_cast<TiffFile *>(handle)->m_File.Size(); };
  const auto map = [](thandle_t handle, void ** start, toff_t * bytes) -> int {
    *start = static_cast<TiffFile *>(handle)->m_File.Map();
    *bytes = static_cast<TiffFile *>(handle)->m_File.Size();
    return *start != nullptr;
  };
  const auto write = [](thandle_t, void *, tmsize_t) -> tmsize_t { return -1; };
  const auto close = [](thandle_t) { return 0; };
  const auto unmap = [](thandle_t, void *, toff_t) {};

  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions *)> options(TIFFOpenOptionsAlloc(),
                                                                              TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), Record, &m_Error);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), Record, &m_Warning);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), std::max(MaxRowBytes, file.Size()));
  // c: keep strips as they are. O: load their offsets on demand. m: don't map.
  m_Handle =
    TIFFClientOpenExt("TIFF", mapped ? "rcO" : "rcOm", this, read, write, seek, close, size, map, unmap, options.get());
  if (m_Handle == nullptr)
  {
    const std::string start = file.ReadText(0, 2);
    if (start != "II" && start != "MM")
    {
      throw Error(file.Name(), " is not a TIFF file, or its start is damaged.");
    }
    Fail();
  }
}

TiffFile::~TiffFile()
{
  TIFFClose(m_Handle);
}

void
TiffFile::Fail() const
{
  const std::string & cause = m_Error.empty() ? m_Warning : m_Error;
  throw Damaged(m_File.Name(), "libtiff says ", Quoted(cause.empty() ? "cannot decode" : cause, 120));
}

bool
TiffFile::Next()
{
  if (TIFFLastDirectory(m_Handle) != 0)
  {
    return false;
  }
  m_Error = m_Warning = "";
  if (TIFFReadDirectory(m_Handle) == 0)
  {
    Fail();
  }
  return true;
}

void
TiffFile::Select(Index offset)
{
  m_Error = m_Warning = "";
  if (static_cast<Index>(TIFFCurrentDirOffset(m_Handle)) != offset && TIFFSetSubDirectory(m_Handle, offset) == 0)
  {
    Fail();
  }
  if (Tag<std::uint16_t>(TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
      Tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_YCBCR &&
      Tag<int>(TIFFTAG_JPEGCOLORMODE, 0) != JPEGCOLORMODE_RGB)
  {
    TIFFSetField(m_Handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }
}

TiffPage
TiffFile::Page() const
{
  TiffPage page;
  page.offset = static_cast<Index>(TIFFCurrentDirOffset(m_Handle));
  page.width = Tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH, 0);
  page.height = Tag<std::uint32_t>(TIFFTAG_IMAGELENGTH, 0);
  page.samples = Tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  const auto kind = Tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  page.format = { kind == SAMPLEFORMAT_INT      ? SampleFormat::Signed
                  : kind == SAMPLEFORMAT_IEEEFP ? SampleFormat::Real
                                                : SampleFormat::Unsigned,
                  Tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1) };
  page.photometric = Tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  page.compression = Tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  page.planar = page.samples > 1 && Tag<std::uint16_t>(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
  page.tiled = TIFFIsTiled(m_Handle) != 0;
  page.verbatim = page.compression == COMPRESSION_NONE && !page.tiled &&
                  Tag<std::uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
  page.auxiliary = (Tag<std::uint32_t>(TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
  page.chunkWidth = page.tiled ? Tag<std::uint32_t>(TIFFTAG_TILEWIDTH, 0) : page.width;
  page.chunkHeight = page.tiled ? Tag<std::uint32_t>(TIFFTAG_TILELENGTH, 0)
                                : std::min<Index>(Tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP, UINT32_MAX), page.height);
  return page;
}

void
TiffFile::RequireReadable(const TiffPage & page) const
{
  const auto refuse = [this](const std::string & feature) {
    throw Error(m_File.Name(), " has ", feature, ", which is not supported. Save it as a plain TIFF.");
  };
  const int  bits = page.format.bits;
  const bool oddBytes = bits > 32 && bits < 64 && bits % 8 == 0; // libtiff leaves their byte order alone.
  if (bits < 1 || bits > 64 || (oddBytes && TIFFIsByteSwapped(m_Handle) != 0 && !page.verbatim) ||
      (page.format.kind == SampleFormat::Real && bits != 16 && bits != 24 && bits != 32 && bits != 64))
  {
    refuse(Text("samples of ", bits, " bits"));
  }
  if (Tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, 0) > SAMPLEFORMAT_VOID)
  {
    refuse("complex pixels");
  }
  if (TIFFIsCODECConfigured(page.compression) == 0 || page.compression == COMPRESSION_OJPEG ||
      page.compression == COMPRESSION_SGILOG || page.compression == COMPRESSION_SGILOG24)
  {
    refuse(Text("compression number ", page.compression));
  }
  if (page.photometric == PHOTOMETRIC_YCBCR && (page.compression != COMPRESSION_JPEG || page.planar))
  {
    refuse("YCbCr colour");
  }
  if (Tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1)
  {
    refuse("pages that are volumes");
  }
  RequireWithinLimits({ { page.width, page.height, 1 }, page.samples, page.format.Type(), {}, m_File.Name() });
  if (page.chunkWidth < 1 || page.chunkHeight < 1 || page.chunkWidth > MaxAxisLength ||
      page.chunkHeight > MaxAxisLength ||
      (page.tiled && (page.RowBytes(page.chunkWidth) > MaxRowBytes / page.chunkHeight ||
                      (page.chunkWidth < page.width && page.chunkWidth * page.SamplesInChunk() * bits % 8 != 0))))
  {
    throw Damaged(m_File.Name(), "it claims strips or tiles of ", page.chunkWidth, "×", page.chunkHeight, " pixels");
  }

  const Index chunks = CeilDivide(page.width, page.chunkWidth) * CeilDivide(page.height, page.chunkHeight) *
                       (page.planar ? page.samples : 1);
  const auto  room = static_cast<double>(m_File.Size()) * GreatestExpansion(page.compression);
  // Tiles may share their data, so only one need fit.
  if (chunks > m_File.Size() || page.RowBytes(page.chunkWidth) * (page.tiled ? page.chunkHeight : page.height) > room)
  {
    throw Damaged(m_File.Name(), "it is too short for a page of ", page.width, "×", page.height, " pixels");
  }
  Locate(chunks - 1);
}

Index
TiffFile::PlainOffset(const TiffPage & page) const
{
  const bool swapped = page.format.bits > 8 && TIFFIsByteSwapped(m_Handle) != 0;
  if (!page.verbatim || page.planar || page.chunkHeight < page.height || swapped)
  {
    return 0;
  }
  const auto [offset, bytes] = Locate(0);
  return bytes >= page.BandBytes() ? offset : 0;
}

std::pair<Index, Index>
TiffFile::Locate(Index chunk) const
{
  const std::uint64_t offset = TIFFGetStrileOffset(m_Handle, static_cast<std::uint32_t>(chunk));
  const std::uint64_t bytes = TIFFGetStrileByteCount(m_Handle, static_cast<std::uint32_t>(chunk));
  const auto          size = static_cast<std::uint64_t>(m_File.Size());
  if (offset == 0 || bytes == 0 || offset > size || bytes > size - offset)
  {
    throw Damaged(m_File.Name(), "a strip or tile of pixels is missing");
  }
  return { offset, bytes };
}

void
TiffFile::Decode(const std::function<bool(TIFF *)> & call)
{
  m_Error = m_Warning = "";
  if (!call(m_Handle) || !m_Error.empty() || !m_Warning.empty())
  {
    Fail();
  }
}
} // namespace stackseg
