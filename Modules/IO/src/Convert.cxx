// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Convert.h"

#include "Formats.h"

#include <future>

namespace stackseg
{
namespace
{
constexpr Index PieceBytes = 4 * MiB;

class JoinedDecoder : public Decoder
{
public:
  JoinedDecoder(const std::vector<Path> & paths, const ReadOptions & options)
  {
    Index covered = 0;
    for (const Path & path : paths)
    {
      Add(std::make_unique<ImageReader>(path, options));
      covered += m_Parts.back().box.Count();
    }
    const Index whole = Box::OfSize(info.shape.size).Count();
    if (covered < whole)
    {
      throw Error(
        Text("the parts leave ", whole - covered, " voxels of their ", Describe(info.shape.size), " image uncovered"),
        Text(", such as (", Joined(FirstGap(), ", "), "). Add the missing part."));
    }
    for (const Placed & part : m_Parts) // Those in one section are open together.
    {
      Index together = 0;
      for (const Placed & other : m_Parts)
      {
        together += Intersect(other.box, Box::OfSize(info.shape.size).Section(part.box.lo[2])).Empty()
                      ? 0
                      : other.reader->WorkingBytes();
      }
      workingBytes = std::max(workingBytes, together + PieceBytes + info.RowBytes());
    }
  }

  void
  Read(const PixelBuffer & rows) override
  {
    for (const Placed & part : m_Parts)
    {
      const Box shared = Intersect(part.box, rows.box);
      for (const Box & piece : SplitInStorageOrder(shared, PieceBytes / rows.PixelBytes()))
      {
        const PixelBuffer pixels = m_Store.Shape(rows.type, rows.channels, piece);
        part.reader->Read({ pixels.data, pixels.type, pixels.channels, RelativeTo(piece, part.box.lo) });
        CopyPixels(pixels, rows, piece);
      }
      if (!shared.Empty() && shared.hi == part.box.hi)
      {
        part.reader->Release();
      }
    }
  }

private:
  struct Placed
  {
    Box                          box;
    std::unique_ptr<ImageReader> reader;
  };

  void
  Add(std::unique_ptr<ImageReader> reader)
  {
    const ImageInfo &   own = reader->Info();
    const std::string & name = own.shape.name;
    if (!own.part)
    {
      throw Error(name,
                  " does not record its place in a larger image. Only TIFF, NRRD and HDF5 files made with ",
                  Option("region"),
                  " can be "
                  "joined; to stack sections, give their folder.");
    }
    const auto & [offset, wholeSize] = *own.part;
    if (m_Parts.empty() || offset == Vec3{})
    {
      const ImageShape before = info.shape;
      info = own;
      info.shape.size = wholeSize;
      info.part.reset();
      RequireWithinLimits(info.shape);
      info.shape = m_Parts.empty() ? info.shape : before;
    }
    if (wholeSize != info.shape.size || own.shape.type != info.shape.type || own.shape.channels != info.shape.channels)
    {
      throw Error(name, " and ", info.shape.name, " are parts of different images: their sizes or pixels differ.");
    }
    const Box box{ offset,
                   { offset[0] + own.shape.size[0], offset[1] + own.shape.size[1], offset[2] + own.shape.size[2] } };
    for (const Placed & other : m_Parts)
    {
      if (!Intersect(box, other.box).Empty())
      {
        throw Error(
          name, " overlaps ", other.reader->Shape().name, ". A region omits its end, so 0:10 is followed by 10:20.");
      }
    }
    reader->Release();
    m_Parts.push_back({ box, std::move(reader) });
  }

  /** The first voxel without a part. */
  Vec3
  FirstGap() const
  {
    Vec3 voxel{};
    for (int axis = 2; axis >= 0; --axis)
    {
      Box line = Box::OfSize(info.shape.size);
      for (int fixed = axis + 1; fixed < 3; ++fixed)
      {
        line = line.With(fixed, voxel[fixed], voxel[fixed] + 1);
      }
      const auto full = [&](Index position) {
        const Box slice = line.With(axis, position, position + 1);
        Index     covered = 0;
        for (const Placed & part : m_Parts)
        {
          covered += Intersect(part.box, slice).Count();
        }
        return covered == slice.Count();
      };
      while (full(voxel[axis]))
      {
        ++voxel[axis];
      }
    }
    return voxel;
  }

  std::vector<Placed> m_Parts;
  PixelStore          m_Store;
};
} // namespace

std::unique_ptr<ImageReader>
JoinParts(const std::vector<Path> & parts, const ReadOptions & options)
{
  return std::make_unique<ImageReader>([=] { return std::make_unique<JoinedDecoder>(parts, options); });
}

Index
CopyingBytes(const ImageInfo & info)
{
  return 2 * std::max(PieceBytes, info.RowBytes());
}

void
CopyImage(ImageReader &                                    reader,
          const Box &                                      region,
          const std::function<void(const PixelBuffer &)> & write,
          const Progress &                                 progress)
{
  const ImageShape &        shape = reader.Shape();
  std::array<PixelStore, 2> stores;
  std::future<void>         writing; // Its destructor waits, so it must come after the stores.
  Index                     done = 0;
  for (const Box & piece : SplitInStorageOrder(region, PieceBytes / (shape.channels * SizeOf(shape.type))))
  {
    std::swap(stores[0], stores[1]);
    PixelBuffer pixels = stores[0].Shape(shape.type, shape.channels, piece);
    reader.Read(pixels);
    pixels.box = RelativeTo(piece, region.lo);
    if (writing.valid())
    {
      writing.get();
    }
    writing = std::async(DefaultThreads() > 1 ? std::launch::async : std::launch::deferred,
                         [&write, pixels] { write(pixels); });
    done += piece.Count();
    PartOf(progress, 0, 1)(static_cast<double>(done) / static_cast<double>(region.Count()));
  }
  if (writing.valid())
  {
    writing.get();
  }
}
} // namespace stackseg
