// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ImageWriter_h
#define stackseg_ImageWriter_h

#include "stackseg/ImageInfo.h"

#include <filesystem>
#include <memory>

namespace stackseg
{
class Encoder;
class PendingFiles;

struct WriteOptions
{
  bool overwrite = false;

  /** Deflate for TIFF, gzip for NRRD and HDF5. A ".seg.nrrd" is always compressed. */
  bool compress = false;
};

/** The type in which a file will hold pixels of `type`. Their values are kept as far as it can, so fractions of the
 * type's range should be computed in this type to begin with. */
ScalarType
StoredType(const std::filesystem::path & path, ScalarType type);

/** Writes an image piece by piece, in the format that the extension names. Nothing appears before Commit(). */
class ImageWriter
{
public:
  /** Throws at once if the file can't be written, or its format can't hold such an image. */
  ImageWriter(const std::filesystem::path & path, const ImageInfo & info, const WriteOptions & options = {});

  /** For OutputSet, which commits the files. */
  ImageWriter(std::unique_ptr<Encoder> encoder, ImageInfo info);
  ~ImageWriter();

  /** Appends `box`, which `pixels` contain: the next whole sections, or the next full-width rows of one section. */
  void
  Write(const PixelBuffer & pixels, const Box & box);

  void
  Write(const PixelBuffer & pixels)
  {
    Write(pixels, pixels.box);
  }

  /** Makes the complete image appear under its name. */
  void
  Commit();

  /** The most memory that the writer holds. For a format that can't be streamed, that includes the whole image. */
  Index
  WorkingBytes() const
  {
    return m_WorkingBytes;
  }

  bool
  Complete() const
  {
    return m_Encoder == nullptr;
  }

private:
  ImageInfo                     m_Info;
  std::unique_ptr<PendingFiles> m_Files;
  std::unique_ptr<Encoder>      m_Encoder;
  Index                         m_WorkingBytes = 0;
  Index                         m_RowsWritten = 0;
};
} // namespace stackseg

#endif
