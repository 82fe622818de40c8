// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// On libjpeg. ITK's own reader can't stream, and fills what a truncated file lacks with grey.
#include "Picture.h"
#include "TiffTags.h"

#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>

namespace stackseg
{
namespace
{
class JpegDecoder : public PictureDecoder
{
public:
  explicit JpegDecoder(const Path & path)
    : m_File(path)
    , m_Jpeg(new jpeg_decompress_struct{}, [](jpeg_decompress_struct * jpeg) {
      jpeg_destroy_decompress(jpeg);
      delete jpeg;
    })
  {
    m_Jpeg->err = jpeg_std_error(&m_Errors);
    m_Jpeg->client_data = this;
    m_Errors.error_exit = [](j_common_ptr jpeg) {
      std::longjmp(static_cast<JpegDecoder *>(jpeg->client_data)->m_Exit, 1);
    };
    m_Errors.emit_message = [](j_common_ptr jpeg, int level) {
      // Once pixels are decoded, a warning means that some were made up.
      if (level < 0 && static_cast<JpegDecoder *>(jpeg->client_data)->m_Decoding)
      {
        jpeg->err->error_exit(jpeg);
      }
    };
    Run([this] {
      jpeg_create_decompress(m_Jpeg.get());
      jpeg_save_markers(m_Jpeg.get(), JPEG_APP0 + 1, UINT16_MAX);
    });
    ReadHeader();
    ReadOrientation();
    if (m_Jpeg->num_components != 1 && m_Jpeg->num_components != 3)
    {
      throw Error(m_File.Name(), " is a CMYK JPEG, which is not supported. Save it as grey or RGB.");
    }
    info.format = "JPEG";
    info.shape = {
      { m_Jpeg->image_width, m_Jpeg->image_height, 1 }, m_Jpeg->num_components, ScalarType::UInt8, {}, m_File.Name()
    };
    if (info.shape.size[0] * info.shape.size[1] / 1024 > m_File.Size()) // A block of 64 pixels takes at least a bit.
    {
      throw Damaged(m_File.Name(), "it is too short for ", Describe(info.shape.size), " pixels");
    }
    const bool wholeImage = jpeg_has_multiple_scans(m_Jpeg.get()) != 0;
    workingBytes = MiB + m_File.Size() + 64 * info.RowBytes() + (wholeImage ? 2 * info.Bytes() : 0);
  }

private:
  /** A failure jumps out of `calls`, so they must not have objects with destructors. */
  template <typename TCalls>
  void
  Run(const TCalls & calls)
  {
    if (setjmp(m_Exit) != 0)
    {
      char message[JMSG_LENGTH_MAX];
      m_Errors.format_message(reinterpret_cast<j_common_ptr>(m_Jpeg.get()), message);
      throw Damaged(m_File.Name(), "libjpeg says ", Quoted(message, 120));
    }
    calls();
  }

  void
  ReadHeader()
  {
    m_Decoding = false;
    if (m_Bytes.empty())
    {
      m_Bytes = m_File.ReadText(0, m_File.Size());
    }
    Run([this] {
      jpeg_abort_decompress(m_Jpeg.get());
      jpeg_mem_src(m_Jpeg.get(), reinterpret_cast<unsigned char *>(m_Bytes.data()), m_Bytes.size());
      jpeg_read_header(m_Jpeg.get(), TRUE);
    });
  }

  void
  ReadOrientation()
  {
    for (jpeg_saved_marker_ptr marker = m_Jpeg->marker_list; marker != nullptr; marker = marker->next)
    {
      const std::string_view block(reinterpret_cast<const char *>(marker->data), marker->data_length);
      const auto             exif = [&](Index offset, Index bytes) {
        return std::string(block.substr(std::min<std::size_t>(6 + offset, block.size()), bytes));
      };
      if (block.substr(0, 4) == "Exif")
      {
        info.conventions.orientation = TiffTags(exif, 0).Orientation();
      }
    }
  }

  void
  Start() override
  {
    ReadHeader();
    m_Decoding = true;
    Run([this] { jpeg_start_decompress(m_Jpeg.get()); });
  }

  void
  ReadRow(Index, void * row) override
  {
    auto * samples = static_cast<JSAMPROW>(row);
    Run([&] { jpeg_read_scanlines(m_Jpeg.get(), &samples, 1); });
  }

  File                                                                        m_File;
  std::string                                                                 m_Bytes;
  jpeg_error_mgr                                                              m_Errors{};
  std::jmp_buf                                                                m_Exit{};
  bool                                                                        m_Decoding = false;
  std::unique_ptr<jpeg_decompress_struct, void (*)(jpeg_decompress_struct *)> m_Jpeg;
};
} // namespace

std::unique_ptr<Decoder>
OpenJpegDecoder(const Path & path)
{
  return std::make_unique<JpegDecoder>(path);
}
} // namespace stackseg
