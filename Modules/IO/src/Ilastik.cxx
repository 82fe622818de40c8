// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Only plain datasets are read. A project's classifier is a Python pickle, and is never touched.
#include "Ilastik.h"

#include "Hdf5File.h"

#include <cstring>

namespace stackseg
{
namespace fs = std::filesystem;

namespace
{
constexpr const char * Lanes = "Input Data/infos";
constexpr const char * Applet = "PixelClassification";

/** Our axis for one of ilastik's, or -1 for channels. Time counts as z, as in HDF5 files. */
int
AxisOf(char key)
{
  return key == 'x' ? 0 : key == 'y' ? 1 : key == 'z' || key == 't' ? 2 : -1;
}

/** One image of a project, which ilastik calls a lane. */
class Lane
{
public:
  Lane(const Hdf5File & file, const Path & path)
    : m_File(file)
    , m_Name(path.string())
  {
    const std::vector<std::string> lanes = file.Children(Lanes);
    const std::string              named = DatasetOf(path);
    const auto                     count = static_cast<Index>(lanes.size());
    const Index                    number = named.empty() && count == 1 ? 1 : ToInteger(named).value_or(0);
    if (lanes.empty())
    {
      throw Error(file.Name(), " has no images, or is no project of ilastik 1.");
    }
    if (number < 1 || number > count)
    {
      throw Error(file.Name(),
                  " has ",
                  count,
                  count == 1 ? " image" : " images",
                  ". Name one by its number, as in ",
                  file.Name(),
                  "/1.");
    }
    m_Index = number - 1;
    m_Group = Text(Lanes, "/", lanes[m_Index], "/Raw Data/");
    if (file.Has(m_Group + "subvolume_roi"))
    {
      throw Error(m_Name, " is cropped within ilastik. Export the image and its labels there, as HDF5 or TIFF.");
    }
  }

  /** The group with its blocks of strokes. */
  std::string
  Strokes() const
  {
    const std::string number = std::to_string(m_Index);
    return Text(Applet, "/LabelSets/labels", std::string(3 - std::min<std::size_t>(number.size(), 3), '0'), number);
  }

  std::string
  Axes() const
  {
    const std::string tagged = AxesOfTags(Value("axistags"));
    return tagged.empty() ? Value("axisorder") : tagged;
  }

  /** Projects from before ilastik 1.3 don't state it. */
  std::optional<Vec3>
  StatedSize() const
  {
    const std::string         axes = Axes();
    const std::vector<double> lengths = m_File.Numbers(m_Group + "shape");
    if (axes.empty() || lengths.size() != axes.size())
    {
      return {};
    }
    Vec3 size{ 1, 1, 1 };
    for (std::size_t i = 0; i < axes.size(); ++i)
    {
      if (AxisOf(axes[i]) >= 0 && lengths[i] > 1)
      {
        size[AxisOf(axes[i])] = static_cast<Index>(std::min(lengths[i], 2.0 * MaxAxisLength));
      }
    }
    return size;
  }

  /** The image, or its sections. Empty if any is missing. */
  std::vector<Path>
  Files() const
  {
    if (Value("location") == "ProjectInternal")
    {
      const std::string inner = Value("inner_path");
      return { Text(m_File.Name(), "/", inner.empty() ? "Input Data/local_data/" + Value("datasetId") : inner) };
    }
    std::string stated = Value("filePath");
    std::replace(stated.begin(), stated.end(), '\\', '/');
    if (const Path whole = Find(stated); !whole.empty())
    {
      return { whole };
    }
    std::vector<Path> sections; // They are listed as the folders of a PATH are.
    for (const std::string_view each : Words(stated, stated.find(';') == std::string::npos ? ":" : ";"))
    {
      sections.push_back(Find(each));
    }
    return std::count(sections.begin(), sections.end(), Path()) == 0 ? sections : std::vector<Path>();
  }

  std::unique_ptr<Decoder>
  OpenImage(ReadOptions options) const
  {
    const std::vector<Path> files = Files();
    if (files.empty())
    {
      throw Error(m_Name,
                  " has its image in ",
                  Quoted(Value("filePath"), 400),
                  ", which is not there. Put that beside the project, or give it as ",
                  Option("image"),
                  " and the project as ",
                  Option("labels"),
                  ".");
    }
    options.content = Content::Image;
    const bool inHdf5 = FormatOf(files[0]) == Format::Hdf5 || FormatOf(files[0]) == Format::Ilastik;
    auto       image = files.size() > 1 ? OpenSectionsDecoder(m_Name, files, options)
                       : inHdf5         ? OpenHdf5Decoder(files[0], options, Axes())
                                        : OpenDecoder(files[0], options);
    if (const auto size = StatedSize(); size && *size != image->info.shape.size)
    {
      throw Error(files[0].string(),
                  " is ",
                  Describe(image->info.shape.size),
                  ", but ",
                  m_Name,
                  " was painted on an image of ",
                  Describe(*size),
                  ". Export that image from ilastik as HDF5, and give it as ",
                  Option("image"),
                  ".");
    }
    image->info.shape.name = m_Name;
    image->info.format = "ilastik project, " + image->info.format;
    return image;
  }

private:
  std::string
  Value(const char * name) const
  {
    return Joined(m_File.Texts(m_Group + name), "");
  }

  /** Where the project says, or else beside it, as after both were copied to another machine. Empty if in neither. */
  Path
  Find(const Path & stated) const
  {
    const Path folder = Path(m_File.Name()).parent_path();
    const Path file = FileOf(stated);
    for (const Path & found : { folder / file, folder / file.filename() })
    {
      if (std::error_code absent; fs::is_regular_file(found, absent))
      {
        return file == stated ? found : found / DatasetOf(stated);
      }
    }
    return {};
  }

  const Hdf5File & m_File;
  std::string      m_Name;
  std::string      m_Group;
  Index            m_Index = 0;
};

/** ilastik keeps the painted parts of an image as blocks, in which 0 is unlabelled. */
class StrokesDecoder : public Decoder
{
public:
  StrokesDecoder(const Hdf5File & file, const Lane & lane, const Path & path, const ReadOptions & options)
  {
    info.shape.name = path.string();
    if (!file.Has(Text(Applet, "/LabelSets")))
    {
      throw Error(file.Name(), " has no strokes. Only projects of ilastik's pixel classification are read.");
    }
    Vec3 reached{ 1, 1, 1 };
    for (const std::string & name : file.Children(lane.Strokes()))
    {
      const Box box = m_Blocks.emplace_back(Locate(file, lane.Strokes() + "/" + name, lane.Axes())).box;
      reached = { std::max(reached[0], box.hi[0]), std::max(reached[1], box.hi[1]), std::max(reached[2], box.hi[2]) };
    }
    const std::optional<Vec3> stated = lane.StatedSize();
    info.shape.size = stated ? *stated : lane.Files().empty() ? reached : lane.OpenImage(options)->info.shape.size;
    RequireWithinLimits(info.shape);
    if (!Box::OfSize(info.shape.size).Contains(Box::OfSize(reached)))
    {
      throw Error(
        info.shape.name, " has strokes outside its image of ", Describe(info.shape.size), ". Was the image replaced?");
    }
    info.format = "ilastik project, strokes";
    info.zeroIsEmpty = true;
    ListClasses(file);
    workingBytes = 16 * MiB;
  }

  void
  Read(const PixelBuffer & rows) override
  {
    std::memset(rows.data, 0, BytesOf(rows));
    for (const Block & block : m_Blocks)
    {
      if (const Box shared = Intersect(block.box, rows.box); !shared.Empty())
      {
        ImageReader reader([&block] { return OpenHdf5Decoder(block.path, {}, block.axes); });
        if (const ImageShape & shape = reader.Shape();
            shape.size != block.box.Size() || shape.channels != 1 || shape.type != ScalarType::UInt8)
        {
          throw Damaged(info.shape.name, "a block of strokes doesn't fit its stated place");
        }
        PixelBuffer strokes = reader.Fetch(RelativeTo(shared, block.box.lo));
        strokes.box = RelativeTo(strokes.box, { -block.box.lo[0], -block.box.lo[1], -block.box.lo[2] });
        CopyPixels(strokes, rows, shared);
      }
    }
  }

private:
  struct Block
  {
    Path        path;
    std::string axes;
    Box         box;
  };

  /** Its place is written as "[329:396,288:494,0:1]". */
  Block
  Locate(const Hdf5File & file, const std::string & dataset, const std::string & imageAxes) const
  {
    const std::string place = Joined(file.Texts(dataset, "blockSlice"));
    const auto        bounds = ToIntegers(Joined(Words(place, "[]:, ")));
    const std::string tagged = AxesOfTags(Joined(file.Texts(dataset, "axistags")));
    // Without tags a block has the image's axes or, in some workflows, all five.
    const std::string axes = !tagged.empty() ? tagged : bounds.size() == 2 * imageAxes.size() ? imageAxes : "txyzc";
    if (bounds.size() != 2 * axes.size())
    {
      throw Error(info.shape.name,
                  " doesn't say where its strokes lie. Open it in a recent ilastik, and save it again.");
    }
    Box box = Box::OfSize({ 1, 1, 1 });
    for (std::size_t i = 0; i < axes.size(); ++i)
    {
      const Index lo = bounds[2 * i];
      const Index hi = bounds[2 * i + 1];
      if (lo < 0 || hi <= lo || hi > MaxAxisLength)
      {
        throw Damaged(info.shape.name, "a block of strokes has the place " + Quoted(place));
      }
      if (const int axis = AxisOf(axes[i]); axis >= 0 && hi > 1)
      {
        if (box.hi[axis] > 1)
        {
          throw Error(info.shape.name, " has both time and depth, but an image has at most x, y, z and channels.");
        }
        box = box.With(axis, lo, hi);
      }
    }
    return { Path(file.Name()) / dataset, axes, box };
  }

  void
  ListClasses(const Hdf5File & file)
  {
    const std::vector<std::string> names = file.Texts(Text(Applet, "/LabelNames"));
    const std::vector<double>      colours = file.Numbers(Text(Applet, "/LabelColors"));
    for (std::size_t i = 0; i < std::clamp<std::size_t>(names.size(), 2, UINT8_MAX); ++i)
    {
      Segment & segment = info.segments.emplace_back();
      segment.value = static_cast<std::int64_t>(i) + 1;
      segment.name = i < names.size() ? names[i] : Text("Label ", segment.value);
      if (colours.size() >= 3 * i + 3)
      {
        segment.colour = Triple{ colours[3 * i] / 255, colours[3 * i + 1] / 255, colours[3 * i + 2] / 255 };
      }
    }
  }

  std::vector<Block> m_Blocks;
};

bool
IsWholeProject(const Path & path)
{
  return FormatOf(path) == Format::Ilastik && FileOf(path) == path && fs::is_regular_file(path);
}
} // namespace

std::vector<Path>
IlastikImages(const Path & project)
{
  std::vector<Path> images(IsWholeProject(project) ? Hdf5File(project).Children(Lanes).size() : 0);
  for (std::size_t i = 0; i < images.size(); ++i)
  {
    images[i] = project / std::to_string(i + 1);
  }
  return images.size() > 1 ? images : std::vector<Path>();
}

std::vector<Path>
IlastikDataFiles(const Path & project)
{
  const Hdf5File    file(FileOf(project));
  std::vector<Path> files;
  for (std::size_t number = file.Children(Lanes).size(); number > 0; --number)
  {
    for (const Path & image : Lane(file, FileOf(project) / std::to_string(number)).Files())
    {
      files.push_back(FileOf(image));
    }
  }
  return files;
}

std::unique_ptr<Decoder>
OpenIlastikDecoder(const Path & path, const ReadOptions & options)
{
  const Hdf5File file(FileOf(path));
  const Lane     lane(file, path);
  return options.content == Content::Labels ? std::make_unique<StrokesDecoder>(file, lane, path, options)
                                            : lane.OpenImage(options);
}
} // namespace stackseg
