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

  /** The file is one section of a series, so on its own it would pass for the whole. */
  bool partOfSeries = false;

  /** The files that a detached header points to. */
  std::vector<Path> dataFiles;

  /** For a segmentation, its place in the image that it was drawn on. */
  std::optional<Part> reference;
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
  Jpeg
};

/** In lower case, and double where it is known to be: ".tif", ".seg.nrrd". */
std::string
ExtensionOf(const Path & file);

Format
FormatOf(const Path & file);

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

std::unique_ptr<Encoder> OpenTiffEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files);
std::unique_ptr<Encoder> OpenNrrdEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files);
std::unique_ptr<Encoder> OpenMrcEncoder(const Path & path, const ImageInfo & info, PendingFiles & files);
std::unique_ptr<Encoder> OpenMetaImageEncoder(const Path & path, const ImageInfo & info, PendingFiles & files);
std::unique_ptr<Encoder> OpenNiftiEncoder(const Path & path, const ImageInfo & info, PendingFiles & files);
std::unique_ptr<Encoder> OpenPngEncoder(const Path & path, const ImageInfo & info, PendingFiles & files);
// clang-format on

/** Puts a segmentation on an image's grid. Where no segment is, it is NoLabel or else 0. */
std::unique_ptr<Decoder>
PlaceSegmentation(std::unique_ptr<Decoder> segmentation, const ImageInfo & image, bool outsideUnlabelled);

/** One section from each file. Those with an empty path are NoLabel. */
std::unique_ptr<Decoder>
OpenSectionsDecoder(const Path & folder, const std::vector<Path> & files, const ReadOptions & options);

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
