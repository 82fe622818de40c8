// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TiffDescription.h"
#include "TiffRows.h"
#include "TiffTags.h"
#include "stackseg/Parallel.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Rows are decoded in pieces of about this size, which stay in the cache while they are unpacked. */
constexpr Index PieceBytes = MiB / 4;

/** More threads are used only as far as their buffers fit into this. */
constexpr Index ParallelBytes = 32 * MiB;

bool
Alike(const TiffPage & a, const TiffPage & b)
{
  return a.width == b.width && a.height == b.height && a.SamePixels(b) && a.planar == b.planar;
}

/** Microscopes add previews without marking them: a scaled-down copy, or a second page with other pixels. */
bool
IsPreview(const TiffPage & page, const TiffPage & main, std::size_t pageCount)
{
  const double scale = static_cast<double>(page.width) / static_cast<double>(main.width);
  const double misfit = std::abs(static_cast<double>(page.height) - scale * static_cast<double>(main.height));
  const bool   scaled = 2 * page.width <= main.width + 1 && misfit <= 1.5;
  return scaled || (pageCount == 2 && !page.SamePixels(main) && page.width <= main.width && page.height <= main.height);
}

class TiffDecoder : public Decoder
{
public:
  TiffDecoder(const Path & path, Content content, bool described)
    : m_File(path)
  {
    TiffFile          tiff(m_File);
    const std::string first = tiff.Tag<const char *>(TIFFTAG_IMAGEDESCRIPTION, "");
    const Index       skipped = ScanPages(tiff);
    tiff.Select(m_Pages[0].offset);
    const TiffTags tags([this](Index offset, Index bytes) { return m_File.ReadText(offset, bytes); },
                        m_Pages[0].offset);
    TiffContents   contents = ContentsOf(tiff, tags, first);
    contents.description = described ? contents.description : "";
    m_Description = InterpretDescription(contents);
    const TiffPage & page = m_Pages[0];
    if (m_Description.pages.empty() &&
        static_cast<double>(m_Description.sections * m_Description.channels) * static_cast<double>(PageBytes()) >
          static_cast<double>(m_File.Size() - tiff.Locate(0).first))
    {
      throw PagesMissing(contents, static_cast<double>(m_Description.sections * m_Description.channels));
    }

    const MicroscopeTags microscope = ReadMicroscopeTags(tags, { page.width, page.height, m_Description.sections });
    const std::string    dialect = m_Description.dialect.empty() ? microscope.maker : m_Description.dialect;
    // These programs measure the stored values, and use a palette or min-is-white only to show them.
    const bool lookUpForDisplay = dialect == "ImageJ" || dialect == "Zeiss";
    m_Invert = content == Content::Image && page.photometric == PHOTOMETRIC_MINISWHITE && !lookUpForDisplay;
    const bool indexed = page.photometric == PHOTOMETRIC_PALETTE && !lookUpForDisplay;
    if (indexed && m_Description.channels == 1)
    {
      ReadPalette(tiff, content);
    }
    const Index channels = m_Palette                          ? m_Palette->Channels()
                           : m_Description.samplesAreSections ? 1
                                                              : m_Description.channels * page.samples;
    info.shape = { { page.width, page.height, m_Description.sections },
                   static_cast<int>(std::min<Index>(channels, INT32_MAX)),
                   m_Palette ? ScalarType::UInt8 : page.format.Type(),
                   {},
                   m_File.Name() };
    RequireWithinLimits(info.shape);
    info.SetVoxelSize(m_Description.voxelSize);
    if (m_Description.dialect.empty())
    {
      info.SetVoxelSize(microscope.voxelSize);
    }
    ReadConventions(contents, tags);
    info.conventions.dataBarRows = microscope.dataBarRows;
    if (m_Invert && page.format.kind == SampleFormat::Unsigned && page.format.bits <= 16)
    {
      info.labelFlips = (1U << page.format.bits) - 1;
    }
    ApplyNotes(m_Description.notes, info);
    partOfSeries = m_Description.partOfSeries;
    info.format = Text(TIFFIsBigTIFF(tiff.Handle()) != 0 ? "BigTIFF (" : "TIFF (",
                       dialect.empty() ? "" : dialect + ", ",
                       page.compression == COMPRESSION_NONE ? "uncompressed" : TIFFFindCODEC(page.compression)->name,
                       page.tiled ? ", tiled" : "",
                       indexed ? ", palette" : "",
                       skipped > 0 ? Text(", previews skipped: ", skipped, ")") : ")");
    if (m_Description.samplesAreSections)
    {
      info.remarks.push_back({ Message(
        m_File.Name(),
        " is read as ",
        page.samples,
        " sections, as tifffile was given them. If they are colours, save it with metadata={\"axes\": \"SYX\"}.") });
    }
    PlanLanes();
    std::uint16_t   extraSamples = 0;
    std::uint16_t * kinds = nullptr;
    lastIsAlpha = TIFFGetField(tiff.Handle(), TIFFTAG_EXTRASAMPLES, &extraSamples, &kinds) != 0 && extraSamples == 1 &&
                  kinds[0] != EXTRASAMPLE_UNSPECIFIED && channels == page.samples && channels > 1;
    seriesFile = m_Description.seriesFile.empty() ? Path() : path.parent_path() / m_Description.seriesFile;
  }

  bool lastIsAlpha = false;

  void
  Read(const PixelBuffer & rows) override
  {
    // Pieces never share a strip or tile.
    const Index height =
      RoundUp(CeilDivide(PieceBytes, info.RowBytes()), m_Pages[0].verbatim ? 1 : m_Pages[0].chunkHeight);
    std::vector<Box> pieces =
      Split(rows.box.With(1, rows.box.lo[1] / height * height, rows.box.hi[1]), { MaxAxisLength, height, 1 });
    const auto  count = static_cast<Index>(pieces.size());
    const Index lanes =
      std::min<Index>({ count, Index(m_Lanes.size()), DefaultThreads(), CeilDivide(BytesOf(rows), PieceBytes) });
    ParallelFor(lanes, static_cast<int>(lanes), [&](Index lane, int) {
      for (Index i = lane * count / lanes; i < (lane + 1) * count / lanes; ++i)
      {
        ReadPiece(m_Lanes[lane], View(rows, Intersect(pieces[i], rows.box)));
      }
    });
    std::swap(m_Lanes[0], m_Lanes[lanes - 1]); // The next rows are likely to follow these.
  }

private:
  /** What one thread reads with. */
  struct Lane
  {
    std::vector<std::unique_ptr<TiffRows>> planes;
    ByteStore                              stored;
    ByteStore                              unpacked;
  };

  /** Keeps the pages of the main image, and returns how many others there are. */
  Index
  ScanPages(TiffFile & tiff)
  {
    std::vector<TiffPage> all;
    do
    {
      if (static_cast<Index>(all.size()) == MaxPages)
      {
        throw Error(m_File.Name(), " has more than the ", MaxPages, " pages that a TIFF may have. Split it.");
      }
      all.push_back(tiff.Page());
      // Checked now to spare a second pass; any other page that is kept has its turn below.
      if (!all.back().auxiliary && all.size() > 2 && Alike(all.back(), all[all.size() - 2]))
      {
        tiff.RequireReadable(all.back());
        all.back().plainOffset = tiff.PlainOffset(all.back());
      }
    } while (tiff.Next());

    const TiffPage main = *std::max_element(all.begin(), all.end(), [](const TiffPage & a, const TiffPage & b) {
      const auto rank = [](const TiffPage & page) {
        return std::pair(!page.auxiliary, double(page.width) * double(page.height));
      };
      return rank(a) < rank(b);
    });
    for (std::size_t i = 0; i < all.size(); ++i)
    {
      const TiffPage & page = all[i];
      if (Alike(page, main) && page.auxiliary == main.auxiliary)
      {
        if (page.auxiliary || i < 2 || !Alike(page, all[i - 1]))
        {
          tiff.Select(page.offset);
          tiff.RequireReadable(page);
        }
        m_Pages.push_back(page);
      }
      else if (!page.auxiliary && !IsPreview(page, main, all.size()))
      {
        const auto describe = [](const TiffPage & p) {
          return Text(p.width, "×", p.height, " (", p.samples, "×", p.format.bits, " bits)");
        };
        throw Error(
          m_File.Name(),
          Text(" is not one stack: page ", i + 1, " is ", describe(page), " and unlike another of ", describe(main)),
          ". Save its pages as files in a folder.");
      }
      else if (!page.auxiliary && info.remarks.empty())
      {
        info.remarks.push_back({ Message(
          m_File.Name(), " has smaller or other pages, such as page ", i + 1, ", which are skipped as previews.") });
      }
    }
    return static_cast<Index>(all.size() - m_Pages.size());
  }

  TiffContents
  ContentsOf(const TiffFile & tiff, const TiffTags & tags, const std::string & firstDescription) const
  {
    const TiffPage & page = m_Pages[0];
    TiffContents     contents{ m_File.Name(),
                               tiff.Tag<const char *>(TIFFTAG_IMAGEDESCRIPTION, firstDescription.c_str()),
                               page };
    contents.pageCount = static_cast<Index>(m_Pages.size());
    // Most programs that copy a stack's description into a file of one page put the directory behind the pixels.
    contents.extensible = page.verbatim && !page.planar && page.offset < tiff.Locate(0).first;
    contents.resolution = { tiff.Tag<float>(TIFFTAG_XRESOLUTION, 0), tiff.Tag<float>(TIFFTAG_YRESOLUTION, 0) };
    contents.resolutionUnit = static_cast<int>(std::fmin(std::fabs(tags.NumberOf(TIFFTAG_RESOLUTIONUNIT)), 255));
    contents.writtenByItk = tags.TextOf(TIFFTAG_SOFTWARE) == "InsightToolkit";
    return contents;
  }

  void
  ReadConventions(const TiffContents & contents, const TiffTags & tags)
  {
    Conventions & conventions = info.conventions;
    conventions.frameSeconds = m_Description.frameSeconds;
    conventions.imageJUnit = m_Description.imageJUnit;
    conventions.orientation = tags.Orientation();

    // ITK takes any resolution in inches or centimetres for the spacing, and obeys one orientation.
    Geometry &   shown = conventions.itkGeometry.emplace();
    const double millimetres = contents.resolutionUnit == RESUNIT_INCH         ? 25.4
                               : contents.resolutionUnit == RESUNIT_CENTIMETER ? 10
                                                                               : 0;
    for (int axis = 0; axis < 2 && millimetres > 0 && contents.resolution[0] > 0 && contents.resolution[1] > 0; ++axis)
    {
      shown.spacing[axis] = Tidied(millimetres / contents.resolution[axis]);
    }
    if (conventions.orientation == ORIENTATION_BOTLEFT)
    {
      shown.origin = shown.PositionOf({ 0, info.shape.size[1] - 1, 0 });
      shown.direction[1][1] = -1;
    }
  }

  Index
  PageBytes() const
  {
    return m_Pages[0].RowBytes(m_Pages[0].width) * m_Pages[0].height;
  }

  void
  ReadPalette(TiffFile & tiff, Content content)
  {
    const TiffPage &                         first = m_Pages[0];
    std::vector<std::array<std::uint8_t, 3>> colours;
    for (const TiffPage & page : m_Pages)
    {
      std::array<std::uint16_t *, 3> maps{};
      tiff.Select(page.offset);
      if (first.samples != 1 || first.format.bits > 16 || first.format.kind == SampleFormat::Real ||
          TIFFGetField(tiff.Handle(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) == 0)
      {
        throw Error(m_File.Name(), " has a palette of a kind that is not supported. Save it as grey or RGB.");
      }
      const std::size_t count = std::size_t{ 1 } << first.format.bits;
      const bool        narrow = std::all_of(maps.begin(), maps.end(), [count](const std::uint16_t * map) {
        return *std::max_element(map, map + count) < 256; // Some programs forget to scale to 16 bits.
      });
      std::vector<std::array<std::uint8_t, 3>> own(count);
      for (std::size_t i = 0; i < 3 * count; ++i)
      {
        own[i / 3][i % 3] = static_cast<std::uint8_t>(maps[i % 3][i / 3] >> (narrow ? 0 : 8));
      }
      if (content == Content::Labels)
      {
        for (const auto & [red, green, blue] : own)
        {
          info.palette.push_back(red << 16 | green << 8 | blue);
        }
        return;
      }
      if (!colours.empty() && own != colours)
      {
        throw Error(m_File.Name(), " has pages with different palettes. Save it as grey or RGB.");
      }
      colours = std::move(own);
    }
    m_Palette.emplace(colours);
  }

  Index
  PlanesInPage() const
  {
    return m_Pages[0].planar ? m_Pages[0].samples : 1;
  }

  void
  PlanLanes()
  {
    Index planeBytes = 0;
    for (const TiffPage & page : m_Pages)
    {
      planeBytes = std::max(planeBytes, TiffRows::WorkingBytes(page));
    }
    // With many channels, readers are shared at the price of decoding some strips twice.
    const Index readers =
      m_Pages[0].verbatim && planeBytes == 0 ? 1 : std::min<Index>(m_Description.channels * PlanesInPage(), 32);
    const Index laneBytes = readers * (planeBytes + MiB / 16) + 4 * (PieceBytes + info.RowBytes());
    m_Lanes.resize(std::clamp<Index>(ParallelBytes / laneBytes, 1, DefaultThreads()));
    for (Lane & lane : m_Lanes)
    {
      for (Index i = 0; i < readers; ++i)
      {
        lane.planes.push_back(std::make_unique<TiffRows>(m_File));
      }
    }
    // libtiff remembers each directory that it has seen.
    workingBytes = static_cast<Index>(m_Lanes.size() * (laneBytes + 200 * m_Pages.size()) + 100 * m_Pages.size());
  }

  void
  ReadPiece(Lane & lane, const PixelBuffer & rows) const
  {
    const bool  bySample = m_Description.samplesAreSections;
    const Index planes = bySample ? 1 : m_Description.channels * PlanesInPage();
    for (Index i = 0; i < planes; ++i)
    {
      const Index     number = bySample ? 0 : rows.box.lo[2] * m_Description.channels + i / PlanesInPage();
      const bool      single = m_Description.pages.empty();
      const TiffPlane plane{ &m_Pages[single ? 0 : m_Description.pages[number]],
                             static_cast<int>(bySample ? rows.box.lo[2] : i % PlanesInPage()),
                             single ? number * PageBytes() : 0 };
      TiffRows &      reader = *lane.planes[i % lane.planes.size()];
      if (planes == 1 && plane.page->format.Plain() && !m_Palette)
      {
        reader.Read(plane, rows.box.lo[1], rows.box.hi[1], static_cast<char *>(rows.data));
        continue;
      }
      const Index rowBytes = plane.page->RowBytes(plane.page->width);
      for (const Box & part : Split(rows.box, { MaxAxisLength, CeilDivide(PieceBytes, rowBytes), 1 }))
      {
        char * stored = lane.stored.Reserve(part.Size(1) * rowBytes);
        reader.Read(plane, part.lo[1], part.hi[1], stored);
        for (Index y = part.lo[1]; y < part.hi[1]; ++y, stored += rowBytes)
        {
          PlaceRow(lane, stored, i, static_cast<char *>(rows.At(0, y, part.lo[2])));
        }
      }
    }
    if (m_Invert)
    {
      m_Pages[0].format.Invert(rows.data, rows.box.Count() * rows.channels);
    }
  }

  /** Unpacks a stored row of one plane into its channels of the image's row. */
  void
  PlaceRow(Lane & lane, const char * stored, Index plane, char * row) const
  {
    const TiffPage & page = m_Pages[0];
    const Index      bytes = SizeOf(page.format.Type()) * page.SamplesInChunk();
    char *           unpacked = lane.unpacked.Reserve(page.width * bytes);
    page.format.Unpack(stored, page.width * page.SamplesInChunk(), unpacked);
    if (!m_Palette)
    {
      CopyStrided(unpacked, bytes, row + plane * bytes, info.RowBytes() / page.width, page.width, bytes);
    }
    else if (!m_Palette->Expand(
               unpacked, page.format.bits > 8 ? ScalarType::UInt16 : ScalarType::UInt8, page.width, row))
    {
      throw Damaged(m_File.Name(), "a pixel has no colour in its palette");
    }
  }

  File                   m_File;
  std::vector<TiffPage>  m_Pages;
  TiffDescription        m_Description;
  std::optional<Palette> m_Palette;
  bool                   m_Invert = false;
  std::vector<Lane>      m_Lanes;
};
} // namespace

std::unique_ptr<Decoder>
OpenTiffDecoder(const Path & path, Content content)
{
  auto decoder = std::make_unique<TiffDecoder>(path, content, true);
  if (!decoder->seriesFile.empty() && !decoder->partOfSeries)
  {
    return OpenOmeSeries(decoder->seriesFile, content);
  }
  if (content == Content::Image && decoder->lastIsAlpha)
  {
    return WithoutOpaqueAlpha(std::move(decoder));
  }
  return decoder;
}

std::unique_ptr<Decoder>
OpenTiffPages(const Path & path, Content content)
{
  return std::make_unique<TiffDecoder>(path, content, false);
}
} // namespace stackseg
