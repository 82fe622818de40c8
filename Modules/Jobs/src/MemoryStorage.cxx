// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/MemoryStorage.h"

#include "stackseg/Error.h"
#include "stackseg/ObjectTable.h"
#include "stackseg/Placement.h"
#include "stackseg/SourceReader.h"

namespace stackseg
{
namespace
{
using Path = std::filesystem::path;

template <typename T>
const T &
LookUp(const std::map<Path, T> & held, const Path & key)
{
  const auto found = held.find(key);
  if (found == held.end())
  {
    throw Error(key.string(), " is not among the inputs in memory.");
  }
  return found->second;
}

std::unique_ptr<ImageReader>
OpenHeld(const MemoryImage & image, const Triple & voxelSize = {})
{
  ImageInfo info = image.info;
  info.OverrideVoxelSize(voxelSize);
  return image.open ? std::make_unique<SourceReader>(info, image.open(), image.inMemory) : nullptr;
}

class PairedInMemory : public PairedImages
{
public:
  explicit PairedInMemory(const std::vector<MemoryImage> & images)
    : m_Images(images)
  {}

  bool
  Has(std::size_t i) const override
  {
    return m_Images[i].open != nullptr;
  }

  std::size_t
  Wanted() const override
  {
    return m_Images.size();
  }

  std::size_t
  Missing() const override
  {
    return std::count_if(m_Images.begin(), m_Images.end(), [](const MemoryImage & image) { return !image.open; });
  }

  StoredLabels
  Stored(std::size_t i, const LabelRules &) const override
  {
    StoredLabels stored{ m_Images[i].info.shape.name, {} };
    if (Has(i))
    {
      stored.files.emplace_back([&image = m_Images[i]] { return OpenHeld(image); });
    }
    return stored;
  }

  std::unique_ptr<ImageReader>
  Open(std::size_t i, const ImageInfo & image, Content content) const override
  {
    return Has(i) ? PlaceCompanion(image, OpenHeld(m_Images[i]), content) : nullptr;
  }

private:
  const std::vector<MemoryImage> & m_Images;
};

class OutputInMemory : public OutputImages
{
public:
  OutputInMemory(const MemoryStorage & storage, Path key)
    : m_Storage(storage)
    , m_Key(std::move(key))
  {}

  ScalarType
  StoredType(ScalarType type) const override
  {
    return type;
  }

  void
  Begin(std::size_t i, const ImageInfo & info) override
  {
    m_Pixels = m_Storage.allocate(m_Key, i, info);
  }

  void
  Write(const PixelBuffer & pixels) override
  {
    m_Pixels.data != nullptr ? CopyPixels(pixels, m_Pixels, pixels.box) : m_Storage.write(m_Key, pixels);
  }

  PixelBuffer
  InPlace() const override
  {
    return m_Pixels;
  }

  Index
  WorkingBytes() const override
  {
    return 0;
  }

private:
  const MemoryStorage & m_Storage;
  Path                  m_Key;
  PixelBuffer           m_Pixels;
};

class InputInMemory : public InputImages
{
public:
  InputInMemory(const MemoryStorage & storage, const InputOptions & options)
    : m_Storage(storage)
    , m_Options(options)
    , m_Images(LookUp(storage.images, options.image))
    , m_Masks(options.mask.empty() ? nullptr : &AddPaired(options.mask))
  {}

  std::size_t
  Count() const override
  {
    return m_Images.size();
  }

  void
  RequireStatedMode(const std::string &) const override
  {}

  std::unique_ptr<ImageReader>
  Open(std::size_t i) const override
  {
    return OpenHeld(m_Images[i], m_Options.read.voxelSize);
  }

  std::unique_ptr<ImageReader>
  OpenMask(std::size_t i, const ImageInfo & image) const override
  {
    return OpenMaskOn(image, m_Masks ? m_Masks->Stored(i, {}) : StoredLabels(), m_Storage.notes);
  }

  const PairedImages &
  Pair(const Path & key) override
  {
    return AddPaired(key);
  }

  OutputImages &
  Claim(const Path & key, const WriteOptions &) override
  {
    return m_Outputs.emplace_back(m_Storage, key);
  }

private:
  const PairedImages &
  AddPaired(const Path & key)
  {
    const std::vector<MemoryImage> & others = LookUp(m_Storage.images, key);
    if (others.size() != m_Images.size())
    {
      throw UsageError(key.string(),
                       " must be as many as ",
                       m_Options.image.string(),
                       ": ",
                       m_Images.size(),
                       ", not ",
                       others.size(),
                       ".");
    }
    return m_Paired.emplace_back(others);
  }

  const MemoryStorage &            m_Storage;
  InputOptions                     m_Options;
  const std::vector<MemoryImage> & m_Images;
  std::list<PairedInMemory>        m_Paired;
  std::list<OutputInMemory>        m_Outputs;
  const PairedImages *             m_Masks;
};
} // namespace

InputImages &
MemoryStorage::OpenImages(const InputOptions & options)
{
  return *m_Opened.emplace_back(std::make_unique<InputInMemory>(*this, options));
}

std::shared_ptr<const Predictor>
MemoryStorage::LoadModel(const Path & key)
{
  return LookUp(models, key);
}

Storage::TableWriter
MemoryStorage::ClaimTable(const Path & key, bool, int)
{
  return [&columns = tables[key]](const Table & table) {
    for (std::size_t i = columns.size(); i < table.columns.size(); ++i)
    {
      const auto emptyColumn = [](const auto & example) -> Column {
        return std::vector<std::decay_t<decltype(example)>>();
      };
      columns.emplace_back(table.columns[i].name, std::visit(emptyColumn, table.columns[i].example));
    }
    std::vector<TableValue> values;
    for (Index row = 0; row < table.rows; ++row)
    {
      table.read(row, values);
      for (std::size_t i = 0; i < values.size(); ++i)
      {
        std::visit(
          [&](const auto & value) {
            std::get<std::vector<std::decay_t<decltype(value)>>>(columns[i].second).push_back(value);
          },
          values[i]);
      }
    }
  };
}

void
MemoryStorage::Commit()
{
  for (const auto & [key, stream] : m_Streams)
  {
    files[key] = stream.str();
  }
  m_Streams.clear();
}
} // namespace stackseg
