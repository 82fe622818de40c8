// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ObjectOutputs_h
#define stackseg_ObjectOutputs_h

#include "JobContext.h"
#include "stackseg/ObjectReport.h"

namespace stackseg
{
/** What the jobs that end in objects can write besides ids. */
struct MeasurePaths
{
  using Path = std::filesystem::path;

  Path image;
  Path table;
  Path profile;
  Path mesh;
  Path report;

  bool
  HasOutput() const
  {
    return !table.empty() || !profile.empty() || !mesh.empty() || !report.empty();
  }
};

/** image, table, profile, mesh and report */
void
AddMeasureOptions(OptionTable & table, MeasurePaths & paths);

/** Measures the objects of a job's images, one after another, and writes all that is wanted of them. */
class ObjectOutputs
{
public:
  /** Claims the outputs. `dimensions` is 2 if objects lie in single sections even in a stack. */
  ObjectOutputs(JobContext & context, const MeasurePaths & paths, InputImages & inputs, int dimensions);

  /** Of image `i`. `fallback` is what the report draws on if no image was given. */
  void
  Add(std::size_t       i,
      const ObjectMap & objects,
      const ImageInfo & info,
      const Backdrop &  fallback,
      const Budget &    budget,
      const Progress &  progress);

  /** Adds the count and each class's totals to the job's result, and writes the report. */
  void
  Finish(const std::string & title);

private:
  struct ClassResult
  {
    std::string name;
    Index       objects = 0;
    Index       voxels = 0;
    double      size = 0;
  };

  JobContext &         m_Context;
  const MeasurePaths & m_Paths;
  InputImages &        m_Inputs;
  const PairedImages * m_Images = nullptr;
  Storage::TableWriter m_Table;
  Storage::TableWriter m_Profile;
  std::ostream *       m_Mesh = nullptr;
  std::string *        m_Page = nullptr;
  ObjectReport         m_Report;

  /** The rows of several images share their columns, so all need a voxel size for any to be measured in units. */
  bool m_HasUnits = true;

  std::string                         m_SizeColumn;
  Index                               m_Voxels = 0;
  std::map<std::int64_t, ClassResult> m_Classes;
};
} // namespace stackseg

#endif
