// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkObjectMeasurementImageFilter.h"

#include "stackseg/Document.h"
#include "stackseg/Meshes.h"
#include "stackseg/ObjectReport.h"
#include "stackseg/StreamedFile.h"

namespace itk
{
ObjectMeasurementCalculator::ObjectMeasurementCalculator()
{
  this->SetNumberOfRequiredInputs(1);
  this->AddOptionalInputName("FeatureImage");
}

void
ObjectMeasurementCalculator::Update()
{
  this->VerifyPreconditions();
  const auto labels = this->PullLabels();
  const auto features = this->PullFeatures();
  const auto contentTime = [this] {
    return std::max({ this->GetMTime(),
                      stackseg::ContentTime(this->GetPrimaryInput()),
                      stackseg::ContentTime(this->GetInput("FeatureImage")) });
  };
  if (m_Objects && m_MeasuredTime >= contentTime())
  {
    return;
  }
  m_Objects.reset();
  this->SetAbortGenerateData(false);
  this->InvokeEvent(StartEvent());
  const auto               memory = static_cast<stackseg::Index>(m_MemoryBudget);
  const stackseg::Progress progress = stackseg::ProgressOf(this);
  stackseg::ObjectMap      objects = stackseg::ReadObjects(
    *labels, { m_Kind, m_Dimensions, {}, memory, stackseg::PartOf(progress, 0, 0.5), stackseg::NotifierOf(*this) });
  stackseg::ImageInfo info;
  info.shape = labels->Shape();
  info.geometry = this->GetInputGeometry();
  m_Measurements =
    stackseg::Measure(objects, info, { features.get(), nullptr, true, memory, stackseg::PartOf(progress, 0.5, 1) });
  m_Objects = std::move(objects);
  m_MeasuredTime = contentTime();
  this->InvokeEvent(EndEvent());
}

SizeValueType
ObjectMeasurementCalculator::GetNumberOfObjects()
{
  this->Update();
  return m_Objects->count;
}

std::vector<std::string>
ObjectMeasurementCalculator::GetColumnNames()
{
  this->Update();
  const stackseg::Table    table = stackseg::ObjectTable(*m_Objects, m_Measurements);
  std::vector<std::string> names(table.columns.size());
  std::transform(
    table.columns.begin(), table.columns.end(), names.begin(), [](const auto & column) { return column.name; });
  return names;
}

std::vector<double>
ObjectMeasurementCalculator::GetColumn(const std::string & name)
{
  const std::size_t                 column = stackseg::IndexOfChoice("GetColumn", this->GetColumnNames(), name);
  const stackseg::Table             table = stackseg::ObjectTable(*m_Objects, m_Measurements);
  std::vector<double>               values(table.rows);
  std::vector<stackseg::TableValue> row;
  for (stackseg::Index i = 0; i < table.rows; ++i)
  {
    table.read(i, row);
    const auto * whole = std::get_if<std::int64_t>(&row[column]);
    values[i] = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(row[column]);
  }
  return values;
}

void
ObjectMeasurementCalculator::WriteTable(const std::string & fileName)
{
  stackseg::StreamedFile file(fileName, true);
  this->Update();
  stackseg::WriteCsv(
    stackseg::ObjectTable(*m_Objects, m_Measurements), true, file.Stream(), stackseg::ThreadsOf(*this));
  file.Commit();
}

void
ObjectMeasurementCalculator::WriteMeshes(const std::string & fileName)
{
  stackseg::StreamedFile file(fileName, true);
  this->Update();
  const stackseg::Resources resources{ stackseg::ThreadsOf(*this), static_cast<stackseg::Index>(m_MemoryBudget) };
  stackseg::WriteMeshes(*m_Objects, m_Measurements, file.Stream(), fileName, resources);
  file.Commit();
}

void
ObjectMeasurementCalculator::WriteReport(const std::string & fileName)
{
  stackseg::AtomicFile file(fileName, true);
  this->Update();
  stackseg::ObjectReport report(1);
  report.Add("", *m_Objects, m_Measurements, { this->PullFeatures().get(), {} });
  stackseg::WriteBytes(file, report.Html("Objects", stackseg::Text("itk::", this->GetNameOfClass()), {}));
}

void
ObjectMeasurementCalculator::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  const stackseg::SettingsPrinter print(os, indent);
  print("Kind", m_Kind, stackseg::ValueKindNames());
  print("Dimensions", m_Dimensions);
  print("MemoryBudget", m_MemoryBudget);
}
} // namespace itk
