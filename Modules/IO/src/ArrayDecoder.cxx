// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Array.h"

namespace stackseg
{
namespace
{
class ArrayDecoder : public Decoder
{
public:
  ArrayDecoder(const ImageInfo & described, ArrayLayout layout)
    : m_Layout(std::move(layout))
    , m_SampleBytes(m_Layout.halves ? 2 : SizeOf(described.shape.type))
  {
    info = described;
    RequireWithinLimits(info.shape);
    m_Layout.channelPosition = info.shape.channels == 1 ? 0 : m_Layout.channelPosition;
    const Index samples = info.Bytes() / SizeOf(info.shape.type);
    const auto  count = static_cast<Index>(m_Layout.files.size());
    if (count == 0 || samples % count != 0)
    {
      throw Damaged(info.shape.name, "its pixels can't be shared evenly among ", count, " data files");
    }
    m_FileBytes = samples / count * m_SampleBytes;
    for (StoredBytes & file : m_Layout.files)
    {
      dataFiles.push_back(file.path);
      file.size = m_FileBytes;
      file.type = info.shape.type;
      workingBytes = OpenByteSource(file, Fronts())->workingBytes;
    }
    workingBytes = workingBytes * std::min<Index>(count, Fronts()) + 2 * (MiB + info.RowBytes());
  }

  void
  Read(const PixelBuffer & rows) override
  {
    const Vec3 & size = info.shape.size;
    const Index  channels = info.shape.channels;
    const Index  first = (rows.box.lo[2] * size[1] + rows.box.lo[1]) * size[0];
    auto *       out = static_cast<char *>(rows.data);
    if (m_Layout.channelPosition == 0 && !m_Layout.halves)
    {
      ReadSamples(first * channels, rows.box.Count() * channels, out);
      return;
    }

    // The file holds, in turn, a run of this many pixels of each channel.
    Index run = 1;
    for (int axis = 0; axis < m_Layout.channelPosition; ++axis)
    {
      run *= size[axis];
    }
    run = channels == 1 ? size[0] * size[1] * size[2] : run;
    const Index       bytes = SizeOf(rows.type);
    std::vector<char> stored(std::min(rows.box.Count() * m_SampleBytes, MiB));
    for (Index done = 0, count = 0; done < rows.box.Count(); done += count)
    {
      const Index pixel = first + done;
      count = std::min({ rows.box.Count() - done, run - pixel % run, MiB / m_SampleBytes });
      for (Index channel = 0; channel < channels; ++channel)
      {
        ReadSamples((pixel / run * channels + channel) * run + pixel % run, count, stored.data());
        char * target = out + (done * channels + channel) * bytes;
        if (m_Layout.halves)
        {
          SampleFormat{ SampleFormat::Real, 16 }.Unpack(stored.data(), count, target);
        }
        else
        {
          CopyStrided(stored.data(), bytes, target, bytes * channels, count, bytes);
        }
      }
    }
  }

private:
  int
  Fronts() const
  {
    return m_Layout.channelPosition > 1 ? info.shape.channels : 1;
  }

  ByteSource &
  Source(Index file)
  {
    const auto open =
      std::find_if(m_Open.begin(), m_Open.end(), [=](const auto & entry) { return entry.first == file; });
    if (open != m_Open.end())
    {
      m_Open.splice(m_Open.begin(), m_Open, open);
    }
    else
    {
      m_Open.resize(std::min<std::size_t>(m_Open.size(), std::min(Fronts(), 64) - 1));
      m_Open.emplace_front(file, OpenByteSource(m_Layout.files[file], Fronts()));
    }
    return *m_Open.front().second;
  }

  void
  ReadSamples(Index first, Index count, char * samples)
  {
    for (Index done = 0, bytes = 0; done < count * m_SampleBytes; done += bytes)
    {
      const Index offset = first * m_SampleBytes + done;
      bytes = std::min(count * m_SampleBytes - done, m_FileBytes - offset % m_FileBytes);
      Source(offset / m_FileBytes).Read(offset % m_FileBytes, bytes, samples + done);
    }
    if (m_Layout.bigEndian != MachineIsBigEndian() && m_Layout.files[0].encoding != Encoding::Text)
    {
      SwapBytes(samples, count, m_SampleBytes);
    }
  }

  ArrayLayout                                              m_Layout;
  Index                                                    m_SampleBytes;
  Index                                                    m_FileBytes = 0;
  std::list<std::pair<Index, std::unique_ptr<ByteSource>>> m_Open; // The last used comes first.
};
} // namespace

Path
DataFileOf(const Path & header, const std::string & name)
{
  Path path = header.parent_path() / name;
  if (std::error_code error; !std::filesystem::exists(path, error))
  {
    throw Error(
      header.string(), " has its pixels in ", Quoted(name, 200), ", which does not exist. Copy the two together.");
  }
  return path;
}

std::unique_ptr<Decoder>
OpenArrayDecoder(const ImageInfo & info, ArrayLayout layout)
{
  return std::make_unique<ArrayDecoder>(info, std::move(layout));
}
} // namespace stackseg
