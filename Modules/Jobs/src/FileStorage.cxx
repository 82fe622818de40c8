// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Document.h"
#include "stackseg/InputStamps.h"
#include "stackseg/ObjectTable.h"
#include "stackseg/Predictor.h"
#include "stackseg/Storage.h"
#include "stackseg/StreamedFile.h"

#include <list>

namespace stackseg
{
namespace
{
using Path = std::filesystem::path;

class PairedFiles : public PairedImages
{
public:
  PairedFiles(const InputSet & inputs, const Path & path)
    : m_Inputs(inputs)
    , m_Companions(inputs.Pair(path))
  {}

  bool
  Has(std::size_t i) const override
  {
    return !m_Inputs.Separate() || m_Companions.files.empty() || !m_Companions.files[i].empty();
  }

  std::size_t
  Wanted() const override
  {
    return m_Inputs.Files().size();
  }

  std::size_t
  Missing() const override
  {
    return m_Companions.Missing();
  }

  StoredLabels
  Stored(std::size_t i, const LabelRules & rules) const override
  {
    return m_Inputs.FilesOf(
      m_Companions, i, { Content::Labels, {}, rules.foreground, m_Inputs.Options().read.cacheBytes });
  }

  std::unique_ptr<ImageReader>
  Open(std::size_t i, const ImageInfo & image, Content content) const override
  {
    return m_Inputs.OpenCompanion(m_Companions, i, image, content);
  }

private:
  const InputSet & m_Inputs;
  Companions       m_Companions;
};

class OutputFiles : public OutputImages
{
public:
  OutputFiles(const Path & path, const InputSet & inputs, const WriteOptions & options)
    : m_Path(path)
    , m_Files(path, inputs, options)
  {}

  ScalarType
  StoredType(ScalarType type) const override
  {
    return stackseg::StoredType(m_Path, type);
  }

  void
  Begin(std::size_t i, const ImageInfo & info) override
  {
    m_Writer = &m_Files.Begin(i, info);
  }

  void
  Write(const PixelBuffer & pixels) override
  {
    m_Writer->Write(pixels);
  }

  PixelBuffer
  InPlace() const override
  {
    return {};
  }

  Index
  WorkingBytes() const override
  {
    return m_Writer->WorkingBytes();
  }

  void
  Commit()
  {
    m_Files.Commit();
  }

private:
  Path          m_Path;
  OutputSet     m_Files;
  ImageWriter * m_Writer = nullptr;
};

class InputFiles : public InputImages
{
public:
  explicit InputFiles(const InputOptions & options)
    : m_Inputs(options)
  {}

  std::size_t
  Count() const override
  {
    return m_Inputs.Count();
  }

  void
  RequireStatedMode(const std::string & because) const override
  {
    m_Inputs.RequireStatedMode(because);
  }

  std::unique_ptr<ImageReader>
  Open(std::size_t i) const override
  {
    return m_Inputs.OpenImage(i);
  }

  std::unique_ptr<ImageReader>
  OpenMask(std::size_t i, const ImageInfo & image) const override
  {
    return m_Inputs.OpenMask(i, image);
  }

  const PairedImages &
  Pair(const Path & path) override
  {
    return m_Paired.emplace_back(m_Inputs, path);
  }

  OutputImages &
  Claim(const Path & path, const WriteOptions & options) override
  {
    return m_Outputs.emplace_back(path, m_Inputs, options);
  }

  void
  Commit()
  {
    for (OutputFiles & output : m_Outputs)
    {
      output.Commit();
    }
  }

private:
  InputSet               m_Inputs;
  std::list<PairedFiles> m_Paired;
  std::list<OutputFiles> m_Outputs;
};

class FileStorage : public Storage
{
public:
  void
  Protect(const std::vector<Path> & inputs, const std::vector<Path> & outputs) override
  {
    RequireDistinct(inputs, outputs);
    m_Stamps.Add(inputs);
  }

  InputImages &
  OpenImages(const InputOptions & options) override
  {
    InputOptions completed = options;
    completed.notes = notes;
    // Under a tight budget it stays the same, so that the amount which a refusal names will do.
    completed.read.cacheBytes = memory >= 2048 * MiB ? memory / 8 : options.read.cacheBytes;
    return m_Images.emplace_back(completed);
  }

  std::shared_ptr<const Predictor>
  LoadModel(const Path & path) override
  {
    m_Stamps.Forget(path); // It may be trained anew while a long job applies it.
    return Predictor::Load(path);
  }

  std::string &
  ClaimFile(const Path & path, bool overwrite) override
  {
    return m_Files.emplace_back(path, overwrite).bytes;
  }

  std::ostream &
  ClaimStream(const Path & path, bool overwrite) override
  {
    return m_Streams.emplace_back(path, overwrite).Stream();
  }

  TableWriter
  ClaimTable(const Path & path, bool overwrite, int threads) override
  {
    return [&stream = ClaimStream(path, overwrite), threads](const Table & table) {
      WriteCsv(table, stream.tellp() == 0, stream, threads);
    };
  }

  void
  Commit() override
  {
    m_Stamps.RequireUnchanged();
    std::for_each(m_Streams.begin(), m_Streams.end(), std::mem_fn(&StreamedFile::Close));
    for (InputFiles & images : m_Images)
    {
      images.Commit();
    }
    for (PendingFile & pending : m_Files)
    {
      WriteBytes(pending.file, pending.bytes);
    }
    std::for_each(m_Streams.begin(), m_Streams.end(), std::mem_fn(&StreamedFile::Commit));
  }

private:
  struct PendingFile
  {
    PendingFile(const Path & path, bool overwrite)
      : file(path, overwrite)
    {}

    AtomicFile  file;
    std::string bytes;
  };

  InputStamps             m_Stamps;
  std::list<InputFiles>   m_Images;
  std::list<PendingFile>  m_Files;
  std::list<StreamedFile> m_Streams;
};
} // namespace

std::unique_ptr<Storage>
MakeFileStorage()
{
  return std::make_unique<FileStorage>();
}
} // namespace stackseg
