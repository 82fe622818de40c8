// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ObjectOutputs.h"

#include "stackseg/Meshes.h"
#include "stackseg/ObjectTable.h"

#include <iomanip>

namespace stackseg
{
namespace
{
/** The rows of all images stand under one header. */
Storage::TableWriter
WithSameColumns(Storage::TableWriter write)
{
  return [write = std::move(write), header = std::vector<std::string>()](const Table & table) mutable {
    std::vector<std::string> names(table.columns.size());
    std::transform(table.columns.begin(), table.columns.end(), names.begin(), [](const Table::Column & column) {
      return column.name;
    });
    if (!header.empty() && names != header)
    {
      throw Error("the images differ in their channels, or only some are stacks, so their objects don't fit one table. "
                  "Give them apart.");
    }
    header = std::move(names);
    write(table);
  };
}
} // namespace

void
AddMeasureOptions(OptionTable & table, MeasurePaths & paths)
{
  table.AddPath("image", OptionType::InputImage, paths.image, "The image, for intensities and the report's pictures");
  table.AddPath("table", OptionType::OutputFile, paths.table, "Write a row for each object, as CSV");
  table.AddPath("profile", OptionType::OutputFile, paths.profile, "Write each class's share of each section, as CSV");
  table.AddPath("mesh", OptionType::OutputFile, paths.mesh, "Write the objects' surfaces, as .ply, .stl or .obj");
  table.AddPath("report", OptionType::OutputFile, paths.report, "Write an HTML page with overlays and histograms");
}

ObjectOutputs::ObjectOutputs(JobContext & context, const MeasurePaths & paths, InputImages & inputs, int dimensions)
  : m_Context(context)
  , m_Paths(paths)
  , m_Inputs(inputs)
  , m_Report(inputs.Count())
{
  std::size_t stacks = 0;
  for (std::size_t i = 0; i < inputs.Count(); ++i)
  {
    const ImageShape shape = inputs.Open(i)->Shape();
    const bool       isStack = shape.size[2] > 1 && dimensions != 2;
    stacks += isStack;
    m_HasUnits = m_HasUnits && HasUnits(shape, isStack ? 3 : 2);
  }
  if (stacks % inputs.Count() != 0 && paths.HasOutput())
  {
    throw Error("some of the images are stacks and some are single sections, so their objects don't fit one table. "
                "Give them apart.");
  }
  if (!paths.mesh.empty())
  {
    RequireMeshName(paths.mesh);
    if (inputs.Count() > 1 || stacks == 0)
    {
      throw Error(Option("mesh"),
                  " takes the objects of one stack, in 3D. Leave it out for single sections or separate images.");
    }
    m_Mesh = &context.storage.ClaimStream(paths.mesh, context.write.overwrite);
  }
  if (!m_HasUnits && paths.HasOutput())
  {
    context.notes.Inform(
      "The voxel size is not known along every axis, so sizes are in pixels. Give it with ", Option("spacing"), ".");
  }
  const auto claimTable = [&](const MeasurePaths::Path & path) {
    return path.empty() ? nullptr
                        : WithSameColumns(
                            context.storage.ClaimTable(path, context.write.overwrite, context.budget.allowed.threads));
  };
  m_Table = claimTable(paths.table);
  m_Profile = claimTable(paths.profile);
  m_Page = context.ClaimFile(paths.report);
  m_Images = paths.image.empty() ? nullptr : &inputs.Pair(paths.image);
}

void
ObjectOutputs::Add(std::size_t       i,
                   const ObjectMap & objects,
                   const ImageInfo & info,
                   const Backdrop &  fallback,
                   const Budget &    budget,
                   const Progress &  progress)
{
  const auto         image = m_Images != nullptr ? m_Images->Open(i, info, Content::Image) : nullptr;
  const auto         mask = m_Inputs.OpenMask(i, info);
  const Budget       rest = budget.Holding((image ? image->WorkingBytes() : 0) + (mask ? mask->WorkingBytes() : 0));
  const double       measuring = m_Mesh != nullptr ? 0.3 : 1;
  const Measurements measured = rest.Spend([&](const Resources & left) {
    return Measure(objects, info, { image.get(), mask.get(), m_HasUnits, left.memory, PartOf(progress, 0, measuring) });
  });
  m_SizeColumn = measured.SizeColumn();
  m_Voxels += measured.voxels;
  for (const auto & [value, totals] : measured.classes)
  {
    ClassResult & result = m_Classes[value];
    result.name = value != 0 && result.name.empty() ? measured.NameOf(value) : result.name;
    result.objects += totals.objects;
    result.voxels += totals.voxels;
    result.size += static_cast<double>(totals.voxels) * measured.VoxelVolume();
  }

  const bool        isOneOfMany = m_Inputs.Count() > 1;
  const TableExtras extras{ isOneOfMany ? std::filesystem::path(info.shape.name).filename().string() : "",
                            isOneOfMany && objects.probabilities.empty() };
  if (m_Table)
  {
    m_Table(ObjectTable(objects, measured, extras));
  }
  if (m_Profile)
  {
    m_Profile(ProfileTable(objects, measured, extras));
  }
  if (m_Page != nullptr)
  {
    m_Report.Add(extras.image, objects, measured, image ? Backdrop{ image.get(), {} } : fallback);
  }
  if (m_Mesh != nullptr)
  {
    rest.Spend([&](const Resources & left) {
      WriteMeshes(objects, measured, *m_Mesh, m_Paths.mesh, left, PartOf(progress, measuring, 1));
    });
  }
}

void
ObjectOutputs::Finish(const std::string & title)
{
  if (m_Classes.size() > 1 && m_Classes.count(0) != 0 && m_Classes[0].objects == 0)
  {
    m_Classes.erase(0); // It stood in for the classes of an empty image.
  }
  const auto describe = [&](const ClassResult & totals, Json & fields) {
    const double fraction = static_cast<double>(totals.voxels) / static_cast<double>(std::max<Index>(m_Voxels, 1));
    fields.update({ { "objects", totals.objects }, { "voxels", totals.voxels }, { "fraction", fraction } });
    if (!m_SizeColumn.empty())
    {
      fields[m_SizeColumn] = totals.size;
    }
    return Text(totals.objects,
                totals.objects == 1 ? " object, " : " objects, ",
                std::setprecision(3),
                100 * fraction,
                " % of the image");
  };
  ClassResult all;
  Json        classes = Json::array();
  std::string lines;
  for (const auto & [value, totals] : m_Classes)
  {
    all = { "", all.objects + totals.objects, all.voxels + totals.voxels, all.size + totals.size };
    if (value != 0)
    {
      Json fields{ { "value", value } };
      if (!totals.name.empty())
      {
        fields["name"] = totals.name;
      }
      lines +=
        Text("\nClass ", value, totals.name.empty() ? "" : " (" + totals.name + ')', ": ", describe(totals, fields));
      classes.push_back(fields);
    }
  }
  m_Context.summary = describe(all, m_Context.result) + (classes.size() > 1 ? lines : "");
  if (!classes.empty())
  {
    m_Context.result["classes"] = classes;
  }
  if (m_Page != nullptr)
  {
    *m_Page = m_Report.Html(title, m_Context.command, m_Context.notesSoFar());
  }
}
} // namespace stackseg
