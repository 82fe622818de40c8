// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Hdf5File.h"

#include <nlohmann/json.hpp>

#include <utility>

namespace stackseg
{
namespace
{
/** Far more groups and datasets than a file of images has. */
constexpr std::size_t MaxObjects = 100'000;

std::recursive_mutex &
TheMutex()
{
  static std::recursive_mutex mutex;
  // At exit HDF5 would try again to close a file whose disk was full, and crash.
  [[maybe_unused]] static const herr_t status = H5dont_atexit();
  return mutex;
}

/** A dataset or an attribute that is small enough to be read whole. */
class SmallValues
{
public:
  SmallValues(hid_t file, const std::string & path, const std::string & attribute)
    : m_IsAttribute(!attribute.empty())
    , m_Id(m_IsAttribute ? H5Aopen_by_name(file, path.c_str(), attribute.c_str(), H5P_DEFAULT, H5P_DEFAULT)
                         : H5Dopen2(file, path.c_str(), H5P_DEFAULT))
  {
    if (m_Id >= 0)
    {
      type = Hdf5Id(m_IsAttribute ? H5Aget_type(m_Id) : H5Dget_type(m_Id));
      const Index stated =
        H5Sget_simple_extent_npoints(Hdf5Id(m_IsAttribute ? H5Aget_space(m_Id) : H5Dget_space(m_Id)));
      const auto bytes = std::max<std::size_t>(H5Tget_size(type), 1);
      count = stated > 0 && static_cast<std::size_t>(stated) <= MaxHeaderBytes / bytes ? stated : 0;
    }
  }

  bool
  Read(hid_t as, void * data) const
  {
    return count > 0 &&
           (m_IsAttribute ? H5Aread(m_Id, as, data) : H5Dread(m_Id, as, H5S_ALL, H5S_ALL, H5P_DEFAULT, data)) >= 0;
  }

  Hdf5Id      type;
  std::size_t count = 0;

private:
  bool   m_IsAttribute;
  Hdf5Id m_Id;
};
} // namespace

Hdf5Lock::Hdf5Lock()
  : m_Guard(TheMutex())
{
  H5Eget_auto2(H5E_DEFAULT, &m_Printer, &m_PrinterData);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Lock::~Hdf5Lock()
{
  H5Eset_auto2(H5E_DEFAULT, m_Printer, m_PrinterData);
}

bool
Hdf5Id::Close()
{
  if (m_Id < 0)
  {
    return true;
  }
  const Hdf5Lock lock;
  return H5Idec_ref(std::exchange(m_Id, -1)) >= 0;
}

std::string
Hdf5Complaint()
{
  std::string complaint = "no reason";
  const auto  keepDeepest = [](unsigned int depth, const H5E_error2_t * error, void * text) -> herr_t {
    if (depth == 0 && error->desc != nullptr)
    {
      *static_cast<std::string *>(text) = error->desc;
    }
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepDeepest, &complaint);
  return "HDF5 says " + Quoted(complaint, 120);
}

hid_t
Hdf5TypeOf(ScalarType type)
{
  // In the order of ScalarType.
  const hid_t types[] = { H5T_NATIVE_UINT8, H5T_NATIVE_INT8,   H5T_NATIVE_UINT16, H5T_NATIVE_INT16, H5T_NATIVE_UINT32,
                          H5T_NATIVE_INT32, H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE };
  return types[static_cast<int>(type)];
}

std::string
AxesOfTags(const std::string & json)
{
  const auto  tags = nlohmann::json::parse(json, nullptr, false);
  std::string axes;
  if (tags.contains("axes"))
  {
    for (const auto & axis : tags["axes"])
    {
      axes += axis.contains("key") && axis["key"].is_string() ? axis["key"].get<std::string>().substr(0, 1) : "?";
    }
  }
  return axes;
}

std::string
DatasetOf(const Path & image)
{
  const std::string whole = image.generic_string();
  return Joined(Words(std::string_view(whole).substr(FileOf(image).generic_string().size()), "/"), "/");
}

Hdf5File::Hdf5File(const Path & path)
  : m_Name(File(path).Name())
{
  const Hdf5Lock lock;
  m_File = Hdf5Id(H5Fopen(m_Name.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (m_File < 0)
  {
    throw Error(
      m_Name, " is not an HDF5 file, or it is damaged, incomplete or open in another program: ", Hdf5Complaint(), ".");
  }
}

bool
Hdf5File::Has(const std::string & path) const
{
  const Hdf5Lock lock;
  return Hdf5Id(H5Oopen(m_File, path.c_str(), H5P_DEFAULT)) >= 0;
}

std::vector<std::string>
Hdf5File::Children(const std::string & group) const
{
  const Hdf5Lock           lock;
  std::vector<std::string> names;
  const auto               add = [](hid_t, const char * name, const H5L_info_t *, void * list) -> herr_t {
    auto & all = *static_cast<std::vector<std::string> *>(list);
    all.emplace_back(name);
    return all.size() >= MaxObjects;
  };
  H5Literate_by_name(m_File, ("/" + group).c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names, H5P_DEFAULT);
  return names;
}

std::vector<std::string>
Hdf5File::Datasets(const std::string & group) const
{
  const Hdf5Lock           lock;
  std::vector<std::string> links;
  const auto               add = [](hid_t, const char * name, const H5L_info_t * link, void * list) -> herr_t {
    auto & all = *static_cast<std::vector<std::string> *>(list);
    if (link->type != H5L_TYPE_SOFT) // Another name for what is listed anyway.
    {
      all.emplace_back(name);
    }
    return all.size() >= MaxObjects;
  };
  H5Lvisit_by_name(m_File, ("/" + group).c_str(), H5_INDEX_NAME, H5_ITER_INC, add, &links, H5P_DEFAULT);
  std::vector<std::string> datasets;
  for (const std::string & link : links)
  {
    const std::string path = group.empty() ? link : Text(group, "/", link);
    if (Hdf5Id(H5Dopen2(m_File, path.c_str(), H5P_DEFAULT)) >= 0)
    {
      datasets.push_back(path);
    }
  }
  return datasets;
}

std::vector<Index>
Hdf5File::ShapeOf(const std::string & dataset) const
{
  const Hdf5Lock     lock;
  hsize_t            lengths[H5S_MAX_RANK] = {};
  const Hdf5Id       id(H5Dopen2(m_File, dataset.c_str(), H5P_DEFAULT));
  const int          rank = id < 0 ? 0 : H5Sget_simple_extent_dims(Hdf5Id(H5Dget_space(id)), lengths, nullptr);
  std::vector<Index> shape(std::max(rank, 0));
  std::transform(lengths, lengths + shape.size(), shape.begin(), [](hsize_t length) {
    return static_cast<Index>(std::min<hsize_t>(length, INT32_MAX));
  });
  return shape;
}

std::vector<std::string>
Hdf5File::Texts(const std::string & path, const std::string & attribute) const
{
  const Hdf5Lock           lock;
  const SmallValues        values(m_File, path, attribute);
  std::vector<std::string> texts;
  if (values.count == 0 || H5Tget_class(values.type) != H5T_STRING)
  {
    return texts;
  }
  if (H5Tis_variable_str(values.type) > 0)
  {
    std::vector<char *> pointers(values.count);
    pointers.resize(values.Read(values.type, static_cast<void *>(pointers.data())) ? values.count : 0);
    for (char * text : pointers)
    {
      texts.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
    return texts;
  }
  const std::size_t width = H5Tget_size(values.type);
  std::string       all(values.count * width, '\0');
  all.resize(values.Read(values.type, all.data()) ? all.size() : 0);
  for (std::size_t at = 0; at < all.size(); at += width)
  {
    texts.push_back(all.substr(at, std::min(all.find('\0', at) - at, width)));
  }
  return texts;
}

std::vector<double>
Hdf5File::Numbers(const std::string & path, const std::string & attribute) const
{
  const Hdf5Lock      lock;
  const SmallValues   values(m_File, path, attribute);
  std::vector<double> numbers(values.count);
  numbers.resize(values.Read(H5T_NATIVE_DOUBLE, numbers.data()) ? numbers.size() : 0);
  return numbers;
}
} // namespace stackseg
