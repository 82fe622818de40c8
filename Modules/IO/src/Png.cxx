// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// On ITK's libpng. ITK's own reader can't stream, and loses the indices of a palette that has a transparent colour.
#include "Picture.h"
#include "Samples.h"

#include "itk_png.h"

#include <cmath>
#include <cstring>

namespace stackseg
{
namespace
{
/** libpng's state, with its long jumps turned into exceptions. */
class Png
{
public:
  Png(File & file, bool writing)
    : m_File(file)
    , m_Writing(writing)
  {
    const auto fail = [](png_structp state, const char * message) {
      static_cast<Png *>(png_get_error_ptr(state))->m_Message = message;
      png_longjmp(state, 1);
    };
    const auto ignore = [](png_structp, const char *) {};
    png = (writing ? png_create_write_struct : png_create_read_struct)(PNG_LIBPNG_VER_STRING, this, fail, ignore);
    header = png_create_info_struct(png);
    if (header == nullptr)
    {
      throw std::bad_alloc();
    }
    png_set_user_limits(png, MaxAxisLength, MaxAxisLength);
    writing ? png_set_write_fn(png, this, Transfer, [](png_structp) {}) : png_set_read_fn(png, this, Transfer);
  }

  Png(const Png &) = delete;
  Png &
  operator=(const Png &) = delete;

  ~Png()
  {
    m_Writing ? png_destroy_write_struct(&png, &header) : png_destroy_read_struct(&png, &header, nullptr);
  }

  /** A failure jumps out of `calls`, so they must not have objects with destructors. */
  template <typename TCalls>
  void
  Run(const TCalls & calls)
  {
    if (setjmp(png_jmpbuf(png)) != 0)
    {
      if (m_Failure)
      {
        std::rethrow_exception(m_Failure);
      }
      throw m_Writing ? Error("cannot write ", m_File.Name(), ": ", m_Message, ".")
                      : Damaged(m_File.Name(), "libpng says ", Quoted(m_Message));
    }
    calls();
  }

  png_structp png = nullptr;
  png_infop   header = nullptr;

private:
  static void
  Transfer(png_structp state, png_bytep data, std::size_t size)
  {
    auto &     self = *static_cast<Png *>(png_get_io_ptr(state));
    const auto bytes = static_cast<Index>(size);
    try
    {
      self.m_Writing ? self.m_File.Write(self.m_Position, bytes, data) : self.m_File.Read(self.m_Position, bytes, data);
      self.m_Position += bytes;
      return;
    }
    catch (const Error &)
    {
      self.m_Failure = std::current_exception();
    }
    png_error(state, "");
  }

  File &             m_File;
  bool               m_Writing;
  Index              m_Position = 0;
  std::string        m_Message;
  std::exception_ptr m_Failure;
};

class PngDecoder : public PictureDecoder
{
public:
  PngDecoder(const Path & path, Content content)
    : m_File(path)
    , m_Content(content)
  {
    ReadHeader();
    png_structp png = m_Png->png;
    png_infop   header = m_Png->header;
    const int   colourType = png_get_color_type(png, header);
    const bool  indexed = colourType == PNG_COLOR_TYPE_PALETTE;
    png_colorp  colours = nullptr;
    int         count = 0;
    if (indexed && png_get_PLTE(png, header, &colours, &count) != 0 && content == Content::Labels)
    {
      png_bytep alphas = nullptr;
      int       alphaCount = 0;
      png_get_tRNS(png, header, &alphas, &alphaCount, nullptr);
      for (int i = 0; i < count; ++i)
      {
        const bool transparent = i < alphaCount && alphas[i] == 0;
        info.palette.push_back(transparent ? -1 : colours[i].red << 16 | colours[i].green << 8 | colours[i].blue);
      }
    }
    else if (count > 0)
    {
      std::vector<std::array<std::uint8_t, 3>> palette(count);
      std::transform(colours, colours + count, palette.begin(), [](const png_color & colour) {
        return std::array{ colour.red, colour.green, colour.blue };
      });
      m_Palette.emplace(palette);
    }
    const bool dropsAlpha = content == Content::Image && (colourType & PNG_COLOR_MASK_ALPHA) != 0;
    info.format = indexed ? "PNG (palette)" : "PNG";
    info.shape = { { png_get_image_width(png, header), png_get_image_height(png, header), 1 },
                   m_Palette ? m_Palette->Channels() : png_get_channels(png, header) - dropsAlpha,
                   png_get_bit_depth(png, header) == 16 ? ScalarType::UInt16 : ScalarType::UInt8,
                   {},
                   m_File.Name() };
    RequireWithinLimits(info.shape);
    if (static_cast<Index>(png_get_rowbytes(png, header)) * info.shape.size[1] / 1032 > m_File.Size())
    {
      throw Damaged(m_File.Name(), "it is too short for ", Describe(info.shape.size), " pixels");
    }
    // ITK writes its millimetres under the code for metres, so this is read as ITK reads it.
    Triple spacing{};
    if (int unit = 0; png_get_sCAL(png, header, &unit, &spacing[0], &spacing[1]) != 0 && unit == PNG_SCALE_METER)
    {
      info.SetVoxelSize(VoxelSizeOfMillimetres(spacing));
    }
    m_Interlaced = png_get_interlace_type(png, header) != PNG_INTERLACE_NONE;
    workingBytes = MiB + 6 * info.RowBytes() + (m_Interlaced ? info.Bytes() : 0);
  }

private:
  void
  ReadHeader()
  {
    m_Png.emplace(m_File, false);
    m_Png->Run([this] { png_read_info(m_Png->png, m_Png->header); });
  }

  Index
  StoredRowBytes() const
  {
    return m_Palette ? info.shape.size[0] : info.RowBytes();
  }

  void
  Start() override
  {
    ReadHeader();
    auto * stored =
      reinterpret_cast<png_bytep>(m_Stored.Reserve(StoredRowBytes() * (m_Interlaced ? info.shape.size[1] : 1)));
    m_Png->Run([this, stored, png = m_Png->png] {
      png_set_packing(png);
      if (m_Content == Content::Image)
      {
        png_set_strip_alpha(png);
      }
      if (!MachineIsBigEndian())
      {
        png_set_swap(png);
      }
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, m_Png->header);
      if (static_cast<Index>(png_get_rowbytes(png, m_Png->header)) != StoredRowBytes())
      {
        png_error(png, "the file has changed");
      }
      for (Index i = 0; m_Interlaced && i < passes * info.shape.size[1]; ++i)
      {
        png_read_row(png, stored + i % info.shape.size[1] * StoredRowBytes(), nullptr);
      }
    });
  }

  void
  ReadRow(Index y, void * row) override
  {
    char * stored = m_Stored.Reserve(0) + (m_Interlaced ? y * StoredRowBytes() : 0);
    m_Png->Run([&] {
      if (!m_Interlaced)
      {
        png_read_row(m_Png->png, reinterpret_cast<png_bytep>(stored), nullptr);
      }
      if (y + 1 == info.shape.size[1])
      {
        png_read_end(m_Png->png, nullptr);
      }
    });
    if (!m_Palette)
    {
      std::memcpy(row, stored, info.RowBytes());
    }
    else if (!m_Palette->Expand(stored, ScalarType::UInt8, info.shape.size[0], row))
    {
      throw Damaged(m_File.Name(), "a pixel has no colour in its palette");
    }
  }

  File                   m_File;
  Content                m_Content;
  std::optional<Png>     m_Png;
  std::optional<Palette> m_Palette;
  bool                   m_Interlaced = false;
  ByteStore              m_Stored;
};

class PngEncoder : public Encoder
{
public:
  PngEncoder(const AtomicFile & file, const ImageInfo & info)
    : m_File(file)
    , m_Png(m_File, true)
  {
    const ImageShape & shape = info.shape;
    const std::string  width = ExactText(shape.voxelSize[0] / NanometresPerMillimetre);
    const std::string  height = ExactText(shape.voxelSize[1] / NanometresPerMillimetre);
    // An Exif block whose one directory has one tag.
    std::string exif("MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\0\0\0\0\0\0\0", 26);
    exif[19] = static_cast<char>(info.conventions.orientation);
    m_Png.Run([&, png = m_Png.png] {
      const int colourType = shape.channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY;
      png_set_IHDR(png, m_Png.header, shape.size[0], shape.size[1], 8 * SizeOf(shape.type), colourType, 0, 0, 0);
      if (shape.voxelSize[0] > 0 && shape.voxelSize[1] > 0)
      {
        png_set_sCAL_s(png, m_Png.header, PNG_SCALE_METER, width.c_str(), height.c_str());
      }
      png_set_compression_level(png, 2);
      png_write_info(png, m_Png.header);
      if (info.conventions.orientation != 1)
      {
        png_write_chunk(
          png, reinterpret_cast<png_const_bytep>("eXIf"), reinterpret_cast<png_bytep>(exif.data()), exif.size());
      }
      if (!MachineIsBigEndian())
      {
        png_set_swap(png);
      }
    });
    workingBytes = MiB + 6 * info.RowBytes();
  }

  void
  Write(const PixelBuffer & rows) override
  {
    m_Png.Run([&] {
      ForEachRow(rows.box,
                 [&](Index y, Index z) { png_write_row(m_Png.png, static_cast<png_bytep>(rows.At(0, y, z))); });
    });
  }

  void
  Finish() override
  {
    m_Png.Run([this] { png_write_end(m_Png.png, nullptr); });
    m_File.Close();
  }

private:
  File m_File;
  Png  m_Png;
};
} // namespace

std::unique_ptr<Decoder>
OpenPngDecoder(const Path & path, Content content)
{
  return std::make_unique<PngDecoder>(path, content);
}

std::unique_ptr<Encoder>
OpenPngEncoder(const Path & path, const ImageInfo & info, PendingFiles & files)
{
  const ImageShape & shape = info.shape;
  if (shape.size[2] != 1 || (shape.channels != 1 && shape.channels != 3) ||
      (shape.type != ScalarType::UInt8 && shape.type != ScalarType::UInt16))
  {
    throw Unfit(path, info, "PNG holds one grey or RGB section of uint8 or uint16");
  }
  return std::make_unique<PngEncoder>(files.Add(path), info);
}
} // namespace stackseg
