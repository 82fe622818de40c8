// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Deflate.h"
#include "Hdf5File.h"
#include "Notes.h"
#include "stackseg/Parallel.h"

#include <nlohmann/json.hpp>

namespace stackseg
{
namespace
{
/** Compressed chunks are squares of one section, so that ilastik and viewers can read any part quickly. */
constexpr Index ChunkSide = 256;
constexpr Index MostBandBytes = 16 * MiB;

/** As vigra writes them. */
std::string
AxisTags(const std::string & axes)
{
  nlohmann::ordered_json tags;
  for (const char axis : axes)
  {
    tags["axes"].push_back({ { "key", std::string(1, axis) },
                             { "typeFlags",
                               axis == 'c'   ? 1
                               : axis == 't' ? 8
                                             : 2 },
                             { "resolution", 0 },
                             { "description", "" } });
  }
  return tags.dump();
}

class Hdf5Encoder : public Encoder
{
public:
  Hdf5Encoder(AtomicFile & file, const std::string & dataset, const ImageInfo & info, bool compress)
    : m_Name(file.Target().string())
    , m_Shape(info.shape)
    , m_Compress(compress)
    , m_Chunk{ std::min(ChunkSide, m_Shape.size[0]),
               std::clamp<Index>(MostBandBytes / info.RowBytes(), 1, std::min(ChunkSide, m_Shape.size[1])),
               1 }
  {
    if (!compress)
    {
      file.Reserve(info.Bytes());
    }
    const Hdf5Lock lock;
    // The default driver insists on resolving the file's name, and an unfinished output has none.
    const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_fapl_stdio(access);
    m_File = Hdf5Id(Checked(H5Fcreate(file.Path().string().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)));

    const auto   lengths = InFileOrder(m_Shape.size, m_Shape.channels);
    const auto   rank = static_cast<int>(lengths.size());
    const Hdf5Id links(H5Pcreate(H5P_LINK_CREATE));
    const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_create_intermediate_group(links, 1);
    H5Pset_obj_track_times(creation, false); // The same pixels give the same file.
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    if (compress)
    {
      Checked(H5Pset_chunk(creation, rank, InFileOrder(m_Chunk, m_Shape.channels).data()));
      Checked(H5Pset_deflate(creation, 1));
    }
    const Hdf5Id space(H5Screate_simple(rank, lengths.data(), nullptr));
    m_Dataset = Hdf5Id(
      Checked(H5Dcreate2(m_File, dataset.c_str(), Hdf5TypeOf(m_Shape.type), space, links, creation, H5P_DEFAULT)));
    Describe(info);
    workingBytes = 8 * MiB + (compress ? 4 * m_Chunk[1] * info.RowBytes() : 0);
  }

  void
  Write(const PixelBuffer & rows) override
  {
    if (!m_Compress)
    {
      const Hdf5Lock lock;
      const auto     count = InFileOrder(rows.box.Size(), rows.channels);
      const Hdf5Id   file(H5Dget_space(m_Dataset));
      const Hdf5Id   memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
      H5Sselect_hyperslab(file, H5S_SELECT_SET, InFileOrder(rows.box.lo, 0).data(), nullptr, count.data(), nullptr);
      Checked(H5Dwrite(m_Dataset, Hdf5TypeOf(rows.type), memory, file, H5P_DEFAULT, rows.data));
      return;
    }
    const Box bands = rows.box.With(
      1, rows.box.lo[1] / m_Chunk[1] * m_Chunk[1], std::min(RoundUp(rows.box.hi[1], m_Chunk[1]), m_Shape.size[1]));
    for (const Box & band : Split(bands, { MaxAxisLength, m_Chunk[1], 1 }))
    {
      const PixelBuffer held = m_Band.Shape(rows.type, rows.channels, band);
      CopyPixels(rows, held, Intersect(band, rows.box));
      if (rows.box.hi[1] >= band.hi[1])
      {
        WriteChunks(held);
      }
    }
  }

  void
  Finish() override
  {
    const Hdf5Lock lock;
    Checked(H5Fflush(m_File, H5F_SCOPE_LOCAL));
    Checked(m_Dataset.Close() && m_File.Close() ? 0 : -1);
  }

private:
  hid_t
  Checked(hid_t result) const
  {
    if (result < 0)
    {
      throw Error("cannot write ", m_Name, ": ", Hdf5Complaint(), ". Is its disk full?");
    }
    return result;
  }

  /** z, y, x and channels, without z for a single section and without a single channel. */
  std::vector<hsize_t>
  InFileOrder(const Vec3 & values, Index channels) const
  {
    std::vector<hsize_t> ordered(values.rbegin() + (m_Shape.size[2] == 1), values.rend());
    if (m_Shape.channels > 1)
    {
      ordered.push_back(channels);
    }
    return ordered;
  }

  void
  AddAttribute(const char * name, hid_t type, const Hdf5Id & space, const void * data) const
  {
    Checked(H5Awrite(Hdf5Id(H5Acreate2(m_Dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type, data));
  }

  void
  Describe(const ImageInfo & info) const
  {
    const Hdf5Id textType(H5Tcopy(H5T_C_S1));
    H5Tset_size(textType, H5T_VARIABLE);
    const auto addText = [&](const char * name, const std::string & text) {
      const char * pointer = text.c_str();
      AddAttribute(name, textType, Hdf5Id(H5Screate(H5S_SCALAR)), static_cast<const void *>(&pointer));
    };
    const auto addLengths = [&](const char * name, const Triple & values, double unit, hsize_t count) {
      const Triple reversed{ values[2] / unit, values[1] / unit, values[0] / unit };
      AddAttribute(name, H5T_NATIVE_DOUBLE, Hdf5Id(H5Screate_simple(1, &count, nullptr)), &reversed[3 - count]);
    };
    const bool flat = m_Shape.size[2] == 1;
    addText("axistags",
            AxisTags(Text(flat                  ? ""
                          : info.IsTimeSeries() ? "t"
                                                : "z",
                          "yx",
                          m_Shape.channels > 1 ? "c" : "")));
    if (const Triple & size = m_Shape.voxelSize; size[0] > 0 && size[1] > 0)
    {
      addLengths("element_size_um", size, 1e3, size[2] > 0 ? 3 : 2);
      if (flat || size[2] > 0)
      {
        addLengths("resolution", size, 1, flat ? 2 : 3);
        addLengths("offset", info.geometry.origin, 1 / info.geometry.unit, flat ? 2 : 3);
      }
    }
    if (const Notes notes = NotesOf(info, true); !notes.empty())
    {
      addText("stackseg", NotesText(notes));
    }
  }

  /** Compresses on all threads, which HDF5's own filter can't. */
  void
  WriteChunks(const PixelBuffer & band) const
  {
    const std::vector<Box>   chunks = Split(band.box, m_Chunk);
    std::vector<std::string> packed(chunks.size());
    ParallelFor(static_cast<Index>(chunks.size()), DefaultThreads(), [&](Index i, int) {
      const Vec3 & corner = chunks[i].lo;
      const Box    full{ corner, { corner[0] + m_Chunk[0], corner[1] + m_Chunk[1], corner[2] + 1 } };
      std::string  bytes(full.Count() * band.PixelBytes(), '\0');
      CopyPixels(band, { bytes.data(), band.type, band.channels, full }, chunks[i]);
      packed[i] = DeflateStream(bytes);
    });
    const Hdf5Lock lock;
    for (std::size_t i = 0; i < chunks.size(); ++i)
    {
      Checked(H5Dwrite_chunk(
        m_Dataset, H5P_DEFAULT, 0, InFileOrder(chunks[i].lo, 0).data(), packed[i].size(), packed[i].data()));
    }
  }

  std::string m_Name;
  ImageShape  m_Shape;
  bool        m_Compress;
  Vec3        m_Chunk;
  Hdf5Id      m_File;
  Hdf5Id      m_Dataset;
  PixelStore  m_Band;
};

/** An output replaces its whole file, which whoever names one dataset would not expect. */
void
RequireNoOtherDatasets(const Path & file, const std::string & dataset)
{
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(file, unknown) || std::filesystem::file_size(file, unknown) == 0)
  {
    return;
  }
  std::vector<std::string> present;
  try
  {
    present = Hdf5File(file).Datasets("");
  }
  catch (const Error &)
  {
    throw Error(file.string(),
                " is open in another program or can't be read, so replacing it might lose other datasets. Close it, "
                "or write to a new file.");
  }
  if (present.size() > 1 || (present.size() == 1 && present[0] != dataset))
  {
    throw Error(file.string(), " holds other datasets, which replacing it would lose. Write to a new file.");
  }
}
} // namespace

std::unique_ptr<Encoder>
OpenHdf5Encoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files)
{
  const std::string dataset = DatasetOf(path).empty() ? "data" : DatasetOf(path);
  RequireNoOtherDatasets(FileOf(path), dataset);
  return std::make_unique<Hdf5Encoder>(files.Add(FileOf(path)), dataset, info, compress);
}
} // namespace stackseg
