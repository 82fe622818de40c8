// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Hdf5File_h
#define stackseg_Hdf5File_h

#include "Formats.h"

#include "itk_hdf5.h"

namespace stackseg
{
/** Held during every call of HDF5, which in ITK's own build is not safe for threads. It also keeps HDF5 from printing.
 */
class Hdf5Lock
{
public:
  Hdf5Lock();
  Hdf5Lock(const Hdf5Lock &) = delete;
  Hdf5Lock &
  operator=(const Hdf5Lock &) = delete;
  ~Hdf5Lock();

private:
  std::lock_guard<std::recursive_mutex> m_Guard;
  H5E_auto2_t                           m_Printer = nullptr;
  void *                                m_PrinterData = nullptr;
};

/** Owns an identifier of any kind. A negative one stands for a call that failed. */
class Hdf5Id
{
public:
  explicit Hdf5Id(hid_t id = -1)
    : m_Id(id)
  {}

  Hdf5Id(Hdf5Id && other) noexcept
  {
    std::swap(m_Id, other.m_Id);
  }

  Hdf5Id &
  operator=(Hdf5Id && other) noexcept
  {
    std::swap(m_Id, other.m_Id);
    return *this;
  }

  ~Hdf5Id()
  {
    Close();
  }

  operator hid_t() const
  {
    return m_Id;
  }

  /** Returns whether all that was still to be written has been. */
  bool
  Close();

private:
  hid_t m_Id = -1;
};

/** What HDF5 says of its last failure. */
std::string
Hdf5Complaint();

/** HDF5's type for one of ours, in memory. */
hid_t
Hdf5TypeOf(ScalarType type);

/** A letter for each axis of ilastik's "axistags", as "zyxc", or empty. */
std::string
AxesOfTags(const std::string & json);

/** The dataset's part of "a.h5/volumes/raw", or empty. */
std::string
DatasetOf(const Path & image);

/** A file's groups and small values. Paths count from its root, and what is absent comes back empty. */
class Hdf5File
{
public:
  explicit Hdf5File(const Path & path);

  const std::string &
  Name() const
  {
    return m_Name;
  }

  hid_t
  Id() const
  {
    return m_File;
  }

  bool
  Has(const std::string & path) const;

  /** The names in a group, in alphabetical order. */
  std::vector<std::string>
  Children(const std::string & group) const;

  /** The paths of all datasets in or below a group. */
  std::vector<std::string>
  Datasets(const std::string & group) const;

  /** Of a dataset, slowest axis first. */
  std::vector<Index>
  ShapeOf(const std::string & dataset) const;

  /** All values of a dataset, or of an attribute of the dataset or group. Empty if they are of another kind. */
  std::vector<std::string>
  Texts(const std::string & path, const std::string & attribute = "") const;

  std::vector<double>
  Numbers(const std::string & path, const std::string & attribute = "") const;

private:
  std::string m_Name;
  Hdf5Id      m_File;
};
} // namespace stackseg

#endif
