// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Storage_h
#define stackseg_Storage_h

#include "stackseg/ImageSet.h"

/** Where a job finds what its options name, and puts its results: in files, or in memory. */
namespace stackseg
{
class Predictor;
struct Table;

/** Labels, features or truths that go with a job's images. */
class PairedImages
{
public:
  virtual ~PairedImages() = default;

  /** Whether image `i` has one. */
  virtual bool
  Has(std::size_t i) const = 0;

  /** How many files, or arrays, the images are made of, and how many of those have none. */
  virtual std::size_t
  Wanted() const = 0;

  virtual std::size_t
  Missing() const = 0;

  /** For a LabelSet. */
  virtual StoredLabels
  Stored(std::size_t i, const LabelRules & rules) const = 0;

  /** As InputSet::OpenCompanion() */
  virtual std::unique_ptr<ImageReader>
  Open(std::size_t i, const ImageInfo & image, Content content) const = 0;
};

/** A result for each of a job's images, written one after another. */
class OutputImages
{
public:
  virtual ~OutputImages() = default;

  /** The type in which to compute fractions that are wanted as `type`. */
  virtual ScalarType
  StoredType(ScalarType type) const = 0;

  /** Starts the result for image `i`. The one before must be complete. */
  virtual void
  Begin(std::size_t i, const ImageInfo & info) = 0;

  /** Appends the next whole sections, or the next full-width rows of one section. */
  virtual void
  Write(const PixelBuffer & pixels) = 0;

  /** The whole result if it is in memory, to be filled in place of calling Write(). Otherwise it has no data. */
  virtual PixelBuffer
  InPlace() const = 0;

  virtual Index
  WorkingBytes() const = 0;
};

/** What an image option stands for: one image, or several separate ones. It must outlive what it hands out. */
class InputImages
{
public:
  virtual ~InputImages() = default;

  virtual std::size_t
  Count() const = 0;

  /** As InputSet::RequireStatedMode() */
  virtual void
  RequireStatedMode(const std::string & because) const = 0;

  virtual std::unique_ptr<ImageReader>
  Open(std::size_t i) const = 0;

  /** Null without a mask. Non-zero is inside. */
  virtual std::unique_ptr<ImageReader>
  OpenMask(std::size_t i, const ImageInfo & image) const = 0;

  virtual const PairedImages &
  Pair(const std::filesystem::path & path) = 0;

  /** Throws at once if the output can't be written. */
  virtual OutputImages &
  Claim(const std::filesystem::path & path, const WriteOptions & options) = 0;
};

/** It serves one run of one job, and owns all that it hands out by reference. */
class Storage
{
public:
  using Path = std::filesystem::path;

  virtual ~Storage() = default;

  /** Set by the job: who hears how inputs were read, and the memory that it may use. */
  Notifier notes;
  Index    memory = 0;

  /** Throws if writing the outputs would harm an input or each other. Empty paths are ignored. */
  virtual void
  Protect(const std::vector<Path> & inputs, const std::vector<Path> & outputs) = 0;

  virtual InputImages &
  OpenImages(const InputOptions & options) = 0;

  virtual std::shared_ptr<const Predictor>
  LoadModel(const Path & path) = 0;

  /** For a model or a report: returns its bytes, to be filled. Throws at once if it can't be written. */
  virtual std::string &
  ClaimFile(const Path & path, bool overwrite) = 0;

  /** Likewise for content that may not fit in memory. The stream is binary, and can seek back. */
  virtual std::ostream &
  ClaimStream(const Path & path, bool overwrite) = 0;

  /** Appends a table's rows. All that it is given have the same columns. */
  using TableWriter = std::function<void(const Table &)>;

  virtual TableWriter
  ClaimTable(const Path & path, bool overwrite, int threads) = 0;

  /** No output appears before this. */
  virtual void
  Commit() = 0;
};

/** Paths are those of files and folders. */
std::unique_ptr<Storage>
MakeFileStorage();
} // namespace stackseg

#endif
