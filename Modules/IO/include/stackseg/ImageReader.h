// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ImageReader_h
#define stackseg_ImageReader_h

#include "stackseg/ImageInfo.h"
#include "stackseg/Memory.h"

#include <filesystem>
#include <memory>

namespace stackseg
{
class Decoder;

enum class Content
{
  /** A palette gives colour or grey, min-is-white is inverted, and alpha is dropped. */
  Image,

  /** Values stay as they are stored, so a palette gives its indices. A segmentation's layers are merged. */
  Labels
};

struct ReadOptions
{
  Content content = Content::Image;

  /** In nanometres. Overrides the file's along the axes where it is not 0. */
  Triple voxelSize{};

  /** The value of the segment that counts where a segmentation's overlap. Without one, an overlap is an error. */
  std::optional<std::int64_t> prevailingSegment{};

  /** For the decoded chunks of an HDF5 dataset. With less than a layer of them, some are decoded several times. */
  Index cacheBytes = 32 * MiB;
};

/** An image file, or a folder of sections, read piece by piece. Errors name the file. */
class ImageReader : public PixelSource
{
public:
  /** Reads and checks the header only. */
  explicit ImageReader(const std::filesystem::path & path, const ReadOptions & options = {});

  using Opener = std::function<std::unique_ptr<Decoder>()>;
  explicit ImageReader(Opener open);
  ~ImageReader() override;

  const ImageInfo &
  Info() const
  {
    return m_Info;
  }

  const ImageShape &
  Shape() const override
  {
    return m_Info.shape;
  }

  /** What overlaps the last box is not read again. */
  PixelBuffer
  Fetch(const Box & box) override;

  /** Reads the box of `pixels`, which have the image's type and channels, into the caller's memory. */
  void
  Read(const PixelBuffer & pixels);

  /** The most memory that the reader holds besides the largest box fetched. For a format that can't be streamed, that
   *  includes the whole image. */
  virtual Index
  WorkingBytes() const
  {
    return m_WorkingBytes;
  }

  /** Whether fetching any box costs no memory. */
  virtual bool
  InMemory() const
  {
    return false;
  }

  /** Closes the file and frees all buffers until the next Fetch. */
  void
  Release();

private:
  Opener                   m_Open;
  std::unique_ptr<Decoder> m_Decoder;
  ImageInfo                m_Info;
  Index                    m_WorkingBytes = 0;
  ByteStore                m_Bytes;
  PixelBuffer              m_Held;
};

/** A folder's image files in natural order (s2 before s10), without hidden ones. Throws if there are none. */
std::vector<std::filesystem::path>
ListImages(const std::filesystem::path & folder);

/** The file that holds an image: `a.h5` for `a.h5/volumes/raw`, and else the path itself. */
std::filesystem::path
FileOf(const std::filesystem::path & image);

/** A file's name without its extension, which may be double, as in ".ome.tif", ".seg.nrrd" and ".nii.gz". */
std::string
StemOf(const std::filesystem::path & file);

/** Whether a file is named as a 3D Slicer segmentation. Writing one needs ImageInfo::segments. */
bool
IsSegmentationName(const std::filesystem::path & file);
} // namespace stackseg

#endif
