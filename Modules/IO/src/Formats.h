// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Formats_h
#define stackseg_Formats_h

#include "File.h"
#include "Lengths.h"
#include "Scanning.h"
#include "stackseg/ImageReader.h"
#include "stackseg/ImageWriter.h"

#include <list>

namespace stackseg
{
// docs/formats.md states these limits.
constexpr Index MaxAxisLength = Index{ 1 } << 24;
constexpr Index MaxImageChannels = 4096;
constexpr Index MaxRowBytes = 256 * MiB;
constexpr Index MaxImageBytes = Index{ 1 } << 48;
constexpr Index MaxHeaderBytes = 16 * MiB;
constexpr Index MaxPages = 1'000'000;

constexpr const char * ReadFormats = "TIFF, NRRD, MRC, HDF5, MetaImage, NIfTI, PNG or JPEG";

void
RequireWithinLimits(const ImageShape & shape);

/** What each format implements for reading. Its constructor fills `info` from the header. */
class Decoder
{
public:
  virtual ~Decoder() = default;

  /** Fills `rows`, whose box is full-width rows of one section, or whole sections. */
  virtual void
  Read(const PixelBuffer & rows) = 0;

  ImageInfo info;

  /** The most memory that the decoder holds. */
  Index workingBytes = 0;

  /** The file is one plane of a series, so on its own it would pass for the whole. */
  bool partOfSeries = false;

  /** The file that describes that series. */
  Path seriesFile;

  /** The files that a detached header points to. */
  std::vector<Path> dataFiles;
};

/** A decoder that gets its pixels from a reader, and by default changes nothing. */
class ReaderDecoder : public Decoder
{
public:
  explicit ReaderDecoder(std::shared_ptr<ImageReader> source)
    : m_Source(std::move(source))
  {
    info = m_Source->Info();
    workingBytes = m_Source->WorkingBytes();
  }

  ~ReaderDecoder() override
  {
    m_Source->Release();
  }

  void
  Read(const PixelBuffer & rows) override
  {
    m_Source->Read(rows);
  }

protected:
  std::shared_ptr<ImageReader> m_Source;
};

/** What each format implements for writing. */
class Encoder
{
public:
  virtual ~Encoder() = default;

  /** Appends full-width rows of one section, or whole sections. */
  virtual void
  Write(const PixelBuffer & rows) = 0;

  /** Called after the last row. */
  virtual void
  Finish() = 0;

  Index workingBytes = 0;
};

/** Files that appear together. */
class PendingFiles
{
public:
  explicit PendingFiles(bool overwrite, bool makeFolder = false)
    : m_Options{ overwrite, makeFolder }
  {}

  AtomicFile &
  Add(const Path & target)
  {
    return m_Files.emplace_back(target, m_Options);
  }

  void
  Commit()
  {
    AtomicFile::CommitAll(m_Files);
  }

private:
  AtomicFile::Options   m_Options;
  std::list<AtomicFile> m_Files;
};

enum class Format
{
  Unknown,
  Tiff,
  Nrrd,
  Mrc,
  MetaImage,
  Nifti,
  Png,
  Jpeg,
  Hdf5,
  OmeCompanion,
  Labkit,
  Ilastik
};

/** In lower case, and double where it is known to be: ".tif", ".seg.nrrd". */
std::string
ExtensionOf(const Path & file);

Format
FormatOf(const Path & file);

/** For a format that we know of but don't read: what it is, and how to export it. Else empty. */
std::string
AdviceOnForeignFormat(const Path & file);

/** Opens a file or a folder of sections. */
std::unique_ptr<Decoder>
OpenDecoder(const Path & path, const ReadOptions & options);

std::unique_ptr<Encoder>
OpenEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files);

/** Throws unless the extension names a format that can be written. */
void
RequireWritableFormat(const Path & path);

/** For an image that a format can't hold. `limit` says what it can. */
Error
Unfit(const Path & path, const ImageInfo & info, const std::string & limit);

// clang-format off
std::unique_ptr<Decoder> OpenTiffDecoder(const Path & path, Content content);
std::unique_ptr<Decoder> OpenNrrdDecoder(const Path & path, const ReadOptions & options);
std::unique_ptr<Decoder> OpenMrcDecoder(const Path & path);
std::unique_ptr<Decoder> OpenMetaImageDecoder(const Path & path);
std::unique_ptr<Decoder> OpenNiftiDecoder(const Path & path);
std::unique_ptr<Decoder> OpenPngDecoder(const Path & path, Content content);
std::unique_ptr<Decoder> OpenJpegDecoder(const Path & path);
std::unique_ptr<Decoder> OpenOmeSeries(const Path & path, Content content);
std::unique_ptr<Decoder> OpenLabkitDecoder(const Path & path, const ReadOptions & options);

std::unique_ptr<Encoder> OpenTiffEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files);
std::unique_ptr<Encoder> OpenNrrdEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files);
std::unique_ptr<Encoder> OpenMrcEncoder(const Path & path, const ImageInfo & info, PendingFiles & files);
std::unique_ptr<Encoder> OpenMetaImageEncoder(const Path & path, const ImageInfo & info, PendingFiles & files);
std::unique_ptr<Encoder> OpenNiftiEncoder(const Path & path, const ImageInfo & info, PendingFiles & files);
std::unique_ptr<Encoder> OpenPngEncoder(const Path & path, const ImageInfo & info, PendingFiles & files);
std::unique_ptr<Encoder> OpenHdf5Encoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files);
// clang-format on

/** `path` is a file, or a dataset's path appended to one. `axes`, as "zyxc", stands in for the dataset's own. */
std::unique_ptr<Decoder>
OpenHdf5Decoder(const Path & path, const ReadOptions & options, const std::string & axes = "");

/** Drops the last channel if it is opaque. Otherwise it may be data: tifffile marks any fourth channel as alpha. */
std::unique_ptr<Decoder>
WithoutOpaqueAlpha(std::unique_ptr<Decoder> decoder);

/** Applies ImageInfo::labelFlips. */
std::unique_ptr<Decoder>
WithLabelFlips(std::unique_ptr<Decoder> decoder);

/** Takes float64 for an encoder of float32. Finishing throws if that has cost the image its contrast. */
std::unique_ptr<Encoder>
NarrowToSingle(std::unique_ptr<Encoder> single, const Path & path, Index rowBytes);

/** The OME series that a folder's files make up, or null. */
std::unique_ptr<Decoder>
OpenSeriesOf(const std::vector<Path> & files, const ReadOptions & options);

/** One section from each file. */
std::unique_ptr<Decoder>
OpenSectionsDecoder(const Path & folder, const std::vector<Path> & files, const ReadOptions & options);

/** One section from each opener. Where that is empty, they are NoLabel. */
std::unique_ptr<Decoder>
OpenSectionsDecoder(const Path & folder, std::vector<ImageReader::Opener> sections, Content content);

/** One file for each section. */
std::unique_ptr<Encoder>
OpenSectionsEncoder(std::vector<Path> paths, const ImageInfo & info, bool compress, PendingFiles & files);

/** Whether each file is one section, of the same size, pixels and pixel size as the others. */
bool
FormOneStack(const std::vector<Path> & files, const ReadOptions & options);

/** Decoder::Read into 32-bit pixels, which have room for NoLabel. */
void
ReadAsInt32(Decoder & labels, const PixelBuffer & rows);

/** "512×512×15 uint8", with "×3" for channels. */
std::string
DescribePixels(const ImageShape & shape);

/** As NameOf, but "float" and "double", as NRRD and OME have them. */
std::string
CNameOf(ScalarType type);

/** Stores a full row of labels in single-channel pixels that can hold them. */
void
WriteValues(const std::vector<std::int64_t> & values, const PixelBuffer & rows, Index y, Index z);

/** Of 0xRRGGBB. */
inline Triple
ColourOf(std::int32_t rgb)
{
  return { (rgb >> 16 & 255) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0 };
}

/** The part of `pixels` over `box`, which must be contiguous there. */
inline PixelBuffer
View(const PixelBuffer & pixels, const Box & box)
{
  return { pixels.At(box.lo[0], box.lo[1], box.lo[2]), pixels.type, pixels.channels, box };
}

inline Index
BytesOf(const PixelBuffer & pixels)
{
  return pixels.box.Count() * pixels.PixelBytes();
}
} // namespace stackseg

#endif
