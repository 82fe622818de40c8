// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_MemoryStorage_h
#define stackseg_MemoryStorage_h

#include "stackseg/Storage.h"

#include <list>
#include <sstream>
#include <variant>

namespace stackseg
{
/** An image that comes from no file. */
struct MemoryImage
{
  ImageInfo info;

  /** May be called several times. Empty for a mask or labels that one of several images lacks. */
  std::function<std::shared_ptr<PixelSource>()> open;

  /** Whether fetching any box costs no memory. */
  bool inMemory = false;
};

/** Paths are keys of the caller's choice, which messages use for all the images under one. */
class MemoryStorage : public Storage
{
public:
  std::map<Path, std::vector<MemoryImage>>         images;
  std::map<Path, std::shared_ptr<const Predictor>> models;

  /** Returns room for the whole result under `key` for input `i`, with its first voxel at 0. */
  std::function<PixelBuffer(const Path & key, std::size_t i, const ImageInfo & info)> allocate;

  /** Takes the result under `key` piece by piece, in storage order, if `allocate` returned no data for it. */
  std::function<void(const Path & key, const PixelBuffer & pixels)> write;

  using Column = std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>>;

  /** The tables' columns with their names, once the job has run. */
  std::map<Path, std::vector<std::pair<std::string, Column>>> tables;

  /** The other outputs that are no images, once the job has run. */
  std::map<Path, std::string> files;

  void
  Protect(const std::vector<Path> &, const std::vector<Path> &) override
  {}

  InputImages &
  OpenImages(const InputOptions & options) override;

  std::shared_ptr<const Predictor>
  LoadModel(const Path & key) override;

  std::string &
  ClaimFile(const Path & key, bool) override
  {
    return files[key];
  }

  std::ostream &
  ClaimStream(const Path & key, bool) override
  {
    return m_Streams[key];
  }

  TableWriter
  ClaimTable(const Path & key, bool, int) override;

  void
  Commit() override;

private:
  std::list<std::unique_ptr<InputImages>> m_Opened;
  std::map<Path, std::ostringstream>      m_Streams;
};
} // namespace stackseg

#endif
