// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Hdf5File.h"
#include "Notes.h"
#include "Samples.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Without labelled axes, a first or last one of up to this length holds channels, as ilastik guesses too. */
constexpr Index MostGuessedChannels = 4;

/** HDF5 keeps some kilobytes for each chunk that one call touches. */
constexpr Index ChunksPerCall = 256;

/** The dataset that the path names, or else the only image in the group that it names. */
std::string
ChooseDataset(const Hdf5File & file, const std::string & named)
{
  if (!named.empty() && file.ShapeOf(named).size() >= 2)
  {
    return named;
  }
  const bool               exists = named.empty() || !file.Children(named).empty();
  std::vector<std::string> images;
  for (const std::string & dataset : file.Datasets(exists ? named : ""))
  {
    const auto shape = file.ShapeOf(dataset);
    if (std::count_if(shape.begin(), shape.end(), [](Index length) { return length > 1; }) >= 1 && shape.size() >= 2)
    {
      images.push_back(dataset);
    }
  }
  if (exists && images.size() == 1)
  {
    return images[0];
  }
  if (images.empty())
  {
    throw Error(file.Name(), " has no dataset that could be an image.");
  }
  constexpr std::size_t Shown = 8;
  std::string           list;
  for (std::size_t i = 0; i < std::min(images.size(), Shown); ++i)
  {
    list += Text(i == 0 ? "" : ", ", Quoted(images[i], 200));
  }
  throw Error(file.Name(),
              exists ? " has several images" : Text(" has no image ", Quoted(named, 200), ", but these"),
              Text(": ", list, images.size() > Shown ? ", ..." : ""),
              Text(". Add one to the file's name, as in ", Quoted(Text(file.Name(), "/", images[0]), 400), "."));
}

/** A letter for each axis as the file names them, or empty. */
std::string
StatedAxes(const Hdf5File & file, const std::string & dataset)
{
  std::string axes = AxesOfTags(Joined(file.Texts(dataset, "axistags")));
  for (const char * attribute : { "DIMENSION_LABELS", "axes" })
  {
    axes = axes.empty() ? Joined(file.Texts(dataset, attribute), "") : axes;
  }
  return Lowered(axes);
}

std::string
GuessAxes(const std::vector<Index> & shape)
{
  const bool channelsLast = shape.back() <= MostGuessedChannels && shape[shape.size() - 2] > MostGuessedChannels;
  switch (shape.size())
  {
    case 2:
      return "yx";
    case 3:
      return channelsLast ? "yxc" : "zyx";
    case 4:
      return channelsLast || shape.back() < shape[0]                  ? "zyxc"
             : shape[1] < shape[0] && shape[1] <= MostGuessedChannels ? "zcyx"
                                                                      : "czyx";
    case 5:
      return channelsLast ? "tzyxc" : "tczyx";
    default:
      return std::string(shape.size(), '?');
  }
}

class Hdf5Decoder : public Decoder
{
public:
  Hdf5Decoder(const Path & path, const ReadOptions & options, std::string axes)
    : m_File(FileOf(path))
  {
    const Hdf5Lock    lock;
    const std::string dataset = ChooseDataset(m_File, DatasetOf(path));
    m_Lengths = m_File.ShapeOf(dataset);
    // A slab is whole chunks where it can be, so HDF5's own cache would only add a copy.
    const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(access, 0, 0, 1);
    m_Dataset = Hdf5Id(H5Dopen2(m_File.Id(), dataset.c_str(), access));
    info.shape.name = path.string();
    info.shape.type = TypeOfPixels();
    axes = axes.empty() ? StatedAxes(m_File, dataset) : axes;
    const bool stated = axes.size() == m_Lengths.size();
    axes = stated ? axes : GuessAxes(m_Lengths);
    AssignAxes(axes);
    info.format = Text("HDF5 (", Quoted(dataset, 200), ", axes ", axes, stated ? ")" : " assumed)");
    if (!stated && info.shape.channels > 1)
    {
      info.remarks.push_back(
        { Message(info.shape.name,
                  " does not name its axes, and is read as ",
                  axes,
                  ". If that is wrong, give the dataset an attribute \"axes\", such as \"zyx\".") });
    }
    ReadGeometry(dataset, axes);
    PlanSlabs(options.cacheBytes);
  }

  void
  Read(const PixelBuffer & rows) override
  {
    if (m_ReadsDirectly)
    {
      Load(rows.box, rows.data);
      return;
    }
    Box layers = rows.box;
    for (int axis = 1; axis < 3; ++axis)
    {
      layers.lo[axis] -= layers.lo[axis] % m_LayerSize[axis];
      layers.hi[axis] = std::min(RoundUp(layers.hi[axis], m_LayerSize[axis]), info.shape.size[axis]);
    }
    for (const Box & layer : Split(layers, m_LayerSize))
    {
      for (const Box & slab : Split(layer, m_SlabSize))
      {
        if (const Box shared = Intersect(slab, rows.box); !shared.Empty())
        {
          CopyFromSlab(slab, rows, shared);
        }
      }
    }
  }

private:
  ScalarType
  TypeOfPixels()
  {
    Hdf5Id stored(H5Dget_type(m_Dataset));
    if (H5Tget_class(stored) == H5T_ENUM) // h5py's booleans.
    {
      stored = Hdf5Id(H5Tget_super(stored));
    }
    const H5T_class_t kind = H5Tget_class(stored);
    const std::size_t bytes = H5Tget_size(stored);
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || bytes > 8)
    {
      throw Error(info.shape.name, " holds values that are not plain numbers, so it is no image.");
    }
    return SampleFormat{ kind == H5T_FLOAT                     ? SampleFormat::Real
                         : H5Tget_sign(stored) == H5T_SGN_NONE ? SampleFormat::Unsigned
                                                               : SampleFormat::Signed,
                         static_cast<int>(8 * bytes) }
      .Type();
  }

  void
  AssignAxes(const std::string & axes)
  {
    std::array<Index, 4> lengths{ 1, 1, 1, 1 };
    for (std::size_t i = 0; i < axes.size(); ++i)
    {
      if (m_Lengths[i] == 1)
      {
        continue;
      }
      const std::size_t ours = std::string_view("xyzc").find(axes[i] == 't' ? 'z' : axes[i]);
      if (ours == std::string_view::npos || m_AxisOf[ours] >= 0)
      {
        throw Error(info.shape.name,
                    Text(" has the shape ", Joined(m_Lengths, "×"), " with the axes ", Quoted(axes)),
                    ", but an image has at most x, y, z and channels. Save each time point as a dataset.");
      }
      m_AxisOf[ours] = static_cast<int>(i);
      lengths[ours] = m_Lengths[i];
      info.conventions.frameSeconds = axes[i] == 't' ? std::optional(0.0) : info.conventions.frameSeconds;
    }
    info.shape.size = { lengths[0], lengths[1], lengths[2] };
    info.shape.channels = static_cast<int>(lengths[3]);
    RequireWithinLimits(info.shape);
  }

  void
  ReadGeometry(const std::string & dataset, const std::string & axes)
  {
    // A list has an entry for each axis, or for each one in space, in the dataset's order.
    std::string inSpace = axes;
    inSpace.erase(std::remove_if(inSpace.begin(), inSpace.end(), [](char axis) { return axis < 'x' || axis > 'z'; }),
                  inSpace.end());
    const auto along = [&](const char * attribute, double nanometres, const std::string & order) {
      const auto        values = m_File.Numbers(dataset, attribute);
      const std::string names = values.size() == order.size()  ? order
                                : values.size() == 3           ? "zyx"
                                : values.size() == axes.size() ? axes
                                : values.size() == 2           ? "yx"
                                                               : "";
      Triple            result{};
      for (int axis = 0; axis < 3; ++axis)
      {
        const std::size_t i = names.find("xyz"[axis]);
        result[axis] = i != std::string::npos && std::isfinite(values[i]) ? Tidied(values[i]) * nanometres : 0;
      }
      return result;
    };
    // Fiji's plugin writes z, y, x whatever the dataset's order. A resolution of all ones is the usual placeholder.
    const Triple micrometres = along("element_size_um", 1e3, "zyx");
    const Triple resolution = along("resolution", 1, inSpace);
    Triple       size = micrometres != Triple{}                                          ? micrometres
                        : resolution[0] == 1 && resolution[1] == 1 && resolution[2] <= 1 ? Triple{}
                                                                                         : resolution;
    size[2] = info.conventions.frameSeconds ? 0 : size[2];
    info.SetVoxelSize(size);
    const Triple offset = along("offset", 1, inSpace);
    for (int axis = 0; axis < 3; ++axis)
    {
      info.geometry.origin[axis] = size[axis] > 0 ? offset[axis] / info.geometry.unit : offset[axis];
    }
    ApplyNotes(ParseNotes(Joined(m_File.Texts(dataset, "stackseg"))), info);
  }

  void
  PlanSlabs(Index cacheBytes)
  {
    const Hdf5Id       creation(H5Dget_create_plist(m_Dataset));
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_VIRTUAL || H5Pget_external_count(creation) > 0) // HDF5 would fill in for a missing file.
    {
      throw Error(info.shape.name, " has its pixels in other files. Copy them into one, as with h5repack -l CONTI.");
    }
    for (int i = 0; i < H5Pget_nfilters(creation); ++i)
    {
      char        name[64] = {};
      std::size_t none = 0;
      if (const auto filter = H5Pget_filter2(creation, i, nullptr, &none, nullptr, sizeof(name) - 1, name, nullptr);
          H5Zfilter_avail(filter) <= 0)
      {
        throw Error(
          info.shape.name,
          " is compressed with ",
          Quoted(name),
          " (filter ",
          filter,
          "), which this HDF5 library lacks. Save it with gzip, or set HDF5_PLUGIN_PATH to that filter's folder.");
      }
    }
    const Vec3 & size = info.shape.size;
    hsize_t      stored[H5S_MAX_RANK] = {};
    double       chunkBytes = 0;
    m_Chunk = { size[0], 1, 1 };
    if (layout == H5D_CHUNKED && H5Pget_chunk(creation, H5S_MAX_RANK, stored) == static_cast<int>(m_Lengths.size()))
    {
      chunkBytes = static_cast<double>(SizeOf(info.shape.type));
      std::for_each(
        stored, stored + m_Lengths.size(), [&](hsize_t length) { chunkBytes *= static_cast<double>(length); });
      for (int axis = 0; axis < 3; ++axis)
      {
        m_Chunk[axis] = m_AxisOf[axis] < 0 ? 1 : std::clamp<Index>(stored[m_AxisOf[axis]], 1, size[axis]);
      }
    }
    else if (m_AxisOf[2] > std::min(m_AxisOf[0], m_AxisOf[1]) || m_AxisOf[1] > m_AxisOf[0])
    {
      m_Chunk = size; // Stored in another order, any section is spread over the whole file.
    }
    if (chunkBytes > static_cast<double>(4096 * MiB))
    {
      throw Damaged(info.shape.name, "it claims chunks of over 4 GB");
    }

    int last = -1;
    m_ReadsDirectly = layout != H5D_CHUNKED;
    for (const int axis : { m_AxisOf[2], m_AxisOf[1], m_AxisOf[0], m_AxisOf[3] })
    {
      m_ReadsDirectly = m_ReadsDirectly && (axis < 0 || axis > last);
      last = std::max(last, axis);
    }
    const Index rows = std::max<Index>(cacheBytes / info.RowBytes(), 1);
    if (rows >= size[1] && m_Chunk[2] > 1)
    {
      m_LayerSize = { size[0], size[1], m_Chunk[2] };
      m_SlabSize = { size[0], size[1], CeilDivide(m_Chunk[2], CeilDivide(m_Chunk[2], rows / size[1])) };
    }
    else
    {
      m_LayerSize = { size[0], std::min(RoundUp(CeilDivide(MiB, info.RowBytes()), m_Chunk[1]), size[1]), 1 };
      m_SlabSize = { size[0], std::min(rows, m_LayerSize[1]), 1 };
    }
    const Index slabBytes = m_ReadsDirectly ? 0 : m_SlabSize[1] * m_SlabSize[2] * info.RowBytes();
    workingBytes = 8 * MiB + slabBytes + 3 * static_cast<Index>(chunkBytes);
  }

  /** Values for x, y, z, channels and any other axis, in the file's order. */
  std::vector<hsize_t>
  InFileOrder(const Vec3 & values, Index channels, Index others) const
  {
    std::vector<hsize_t> ordered(m_Lengths.size(), others);
    for (int axis = 0; axis < 4; ++axis)
    {
      if (m_AxisOf[axis] >= 0)
      {
        ordered[m_AxisOf[axis]] = axis < 3 ? values[axis] : channels;
      }
    }
    return ordered;
  }

  /** Reads a box, densely and in the file's order. */
  void
  Load(const Box & box, void * data) const
  {
    const Hdf5Lock lock;
    const int      channels = info.shape.channels;
    const Hdf5Id   file(H5Dget_space(m_Dataset));
    const Hdf5Id   memory(
      H5Screate_simple(static_cast<int>(m_Lengths.size()), InFileOrder(box.Size(), channels, 1).data(), nullptr));
    const Index across = CeilDivide(box.Size(0), m_Chunk[0]);
    const Vec3  step{ m_Chunk[0] * ChunksPerCall,
                      m_Chunk[1] * std::max<Index>(ChunksPerCall / across, 1),
                      MaxAxisLength };
    for (const Box & part : m_ReadsDirectly ? std::vector{ box } : Split(box, step))
    {
      const auto count = InFileOrder(part.Size(), channels, 1);
      H5Sselect_hyperslab(file, H5S_SELECT_SET, InFileOrder(part.lo, 0, 0).data(), nullptr, count.data(), nullptr);
      H5Sselect_hyperslab(
        memory, H5S_SELECT_SET, InFileOrder(RelativeTo(part, box.lo).lo, 0, 0).data(), nullptr, count.data(), nullptr);
      if (H5Dread(m_Dataset, Hdf5TypeOf(info.shape.type), memory, file, H5P_DEFAULT, data) < 0)
      {
        throw Damaged(info.shape.name, Hdf5Complaint());
      }
    }
  }

  void
  CopyFromSlab(const Box & slab, const PixelBuffer & rows, const Box & shared)
  {
    char * held = m_Bytes.Reserve(slab.Count() * rows.PixelBytes());
    if (!(slab == m_Slab))
    {
      m_Slab = {};
      Load(slab, held);
      m_Slab = slab;
    }
    const Index          bytes = SizeOf(rows.type);
    const auto           lengths = InFileOrder(slab.Size(), rows.channels, 1);
    std::array<Index, 4> strides{ bytes, bytes, bytes, bytes };
    for (int axis = 0; axis < 4; ++axis)
    {
      for (std::size_t i = m_AxisOf[axis] + 1; m_AxisOf[axis] >= 0 && i < lengths.size(); ++i)
      {
        strides[axis] *= static_cast<Index>(lengths[i]);
      }
    }
    ForEachRow(shared, [&](Index y, Index z) {
      for (int channel = 0; channel < rows.channels; ++channel)
      {
        const char * from = held + (y - slab.lo[1]) * strides[1] + (z - slab.lo[2]) * strides[2] + channel * strides[3];
        CopyStrided(from,
                    strides[0],
                    static_cast<char *>(rows.At(0, y, z)) + channel * bytes,
                    rows.PixelBytes(),
                    shared.Size(0),
                    bytes);
      }
    });
  }

  Hdf5File           m_File;
  Hdf5Id             m_Dataset;
  std::vector<Index> m_Lengths;
  std::array<int, 4> m_AxisOf{ -1,
                               -1,
                               -1,
                               -1 }; // The file's axes for x, y, z and channels, where they are over 1 long.
  Vec3               m_Chunk{};
  bool               m_ReadsDirectly = false;

  /** The image is cut into layers that no chunk crosses, and those into slabs that fit into the cache. */
  Vec3      m_LayerSize{};
  Vec3      m_SlabSize{};
  Box       m_Slab;
  ByteStore m_Bytes;
};
} // namespace

std::unique_ptr<Decoder>
OpenHdf5Decoder(const Path & path, const ReadOptions & options, const std::string & axes)
{
  return std::make_unique<Hdf5Decoder>(path, options, axes);
}
} // namespace stackseg
