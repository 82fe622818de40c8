#ifndef stackseg_Formats_h
#define stackseg_Formats_h

#include "Scanning.h"
#include "stackseg/AtomicFile.h"
#include "stackseg/Error.h"
#include "stackseg/ImageReader.h"
#include "stackseg/ImageWriter.h"

#include <list>

namespace stackseg
{
using Path = std::filesystem::path;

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
  explicit PendingFiles(bool overwrite)
    : m_Overwrite(overwrite)
  {}

  AtomicFile &
  Add(const Path & target)
  {
    return m_Files.emplace_back(target, m_Overwrite);
  }

  void
  Commit()
  {
    for (AtomicFile & file : m_Files)
    {
      file.Commit();
    }
  }

private:
  bool                  m_Overwrite;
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
OpenDecoder(const Path & path, Content content);

std::unique_ptr<Encoder>
OpenEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files);

std::unique_ptr<Decoder>
OpenItkDecoder(const Path & path, Format format, Content content);

std::unique_ptr<Encoder>
OpenItkEncoder(const Path & path, Format format, const ImageInfo & info, bool compress, PendingFiles & files);

/** One section from each file. Those with an empty path are NoLabel. */
std::unique_ptr<Decoder>
OpenSectionsDecoder(const Path & folder, const std::vector<Path> & files, Content content);

/** One file for each section. */
std::unique_ptr<Encoder>
OpenSectionsEncoder(std::vector<Path> paths, const ImageInfo & info, bool compress, PendingFiles & files);

/** Whether each file is one section, of the same size and pixels as the others. */
bool
FormOneStack(const std::vector<Path> & files, Content content);

/** Decoder::Read into 32-bit pixels, which have room for NoLabel. */
void
ReadAsInt32(Decoder & labels, const PixelBuffer & rows);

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
