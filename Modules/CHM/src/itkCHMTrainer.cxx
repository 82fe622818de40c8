// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkCHMTrainer.h"

#include "stackseg/LabelValues.h"

#include <mutex>

namespace itk
{
CHMTrainer::CHMTrainer()
{
  this->SetNumberOfRequiredOutputs(1);
  this->SetNthOutput(0, CHMModel::New());
}

DataObject::Pointer
CHMTrainer::MakeOutput(DataObjectPointerArraySizeType)
{
  return CHMModel::New().GetPointer();
}

void
CHMTrainer::AddInputs(const Pair & pair)
{
  if (pair[0].data == nullptr || pair[1].data == nullptr)
  {
    throw stackseg::Error("a training pair needs both an image and labels.");
  }
  for (std::size_t i = 0; i < pair.size(); ++i)
  {
    this->SetNthInput(m_Pairs.size() * pair.size() + i, const_cast<DataObject *>(pair[i].data));
  }
  m_Pairs.push_back(pair);
}

void
CHMTrainer::ClearTrainingPairs()
{
  if (!m_Pairs.empty())
  {
    m_Pairs.clear();
    this->SetNumberOfIndexedInputs(0);
  }
}

void
CHMTrainer::UpdateOutputInformation()
{
  ModifiedTimeType changed = this->GetMTime();
  for (DataObject * input : this->GetInputs())
  {
    if (input != nullptr)
    {
      input->UpdateOutputInformation();
      changed = std::max(changed, stackseg::ContentTime(input));
    }
  }
  this->GetModel()->SetPipelineMTime(std::max(changed, m_TrainedTime));
}

bool
CHMTrainer::IsTrained() const
{
  return this->GetModel()->GetPipelineMTime() == m_TrainedTime;
}

void
CHMTrainer::GenerateInputRequestedRegion()
{
  if (!this->IsTrained()) // Otherwise another filter may be streaming the same image.
  {
    stackseg::RequestWhatInputsHold(*this);
  }
}

std::vector<stackseg::TrainingPair>
CHMTrainer::CheckedPairs(const stackseg::Notifier & notes) const
{
  if (m_Pairs.empty())
  {
    throw stackseg::Error("CHMTrainer has nothing to learn from. Give it an image and labels with AddTrainingPair().");
  }
  std::vector<stackseg::TrainingPair> pairs;
  for (const Pair & pair : m_Pairs)
  {
    const std::string number = std::to_string(pairs.size() + 1);
    const auto        opener = [&](const Input & input, const std::string & name) -> stackseg::TrainingPair::Opener {
      if (input.data == nullptr)
      {
        return {};
      }
      stackseg::RequireSameSpace(*input.data, name, *pair[0].data, "image " + number, notes);
      return [&input, name] { return input.open(name); };
    };
    pairs.push_back({ opener(pair[0], "image " + number),
                      opener(pair[1], "label image " + number),
                      opener(pair[2], "mask " + number) });
  }
  return pairs;
}

void
CHMTrainer::GenerateData()
{
  if (this->IsTrained())
  {
    return;
  }
  m_Reports.clear();
  m_Notes.clear();
  const auto report = [this](const stackseg::ClassifierReport & each) {
    m_Reports.push_back(each);
    this->InvokeEvent(IterationEvent());
  };
  std::mutex                               oneNoteAtATime;
  const stackseg::Notifier                 notes([&](const stackseg::Note & note) {
    const std::lock_guard lock(oneNoteAtATime);
    m_Notes.push_back(note.message.Spelled());
    stackseg::NotifierOf(*this).Send(note);
  });
  const stackseg::Resources                resources{ stackseg::ThreadsOf(*this), m_MemoryBudget };
  std::vector<stackseg::TrainingPair>      pairs = this->CheckedPairs(notes);
  std::vector<stackseg::LabelValues::File> labels(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i)
  {
    labels[i].open = pairs[i].labels;
  }
  stackseg::TrainingOptions options = m_Options;
  if (m_ForegroundIsNonzero || m_ForegroundIsObjects)
  {
    options.labels.SetForeground(m_ForegroundIsObjects ? stackseg::ForegroundKind::Objects
                                                       : stackseg::ForegroundKind::Nonzero);
  }
  m_Review.Complete(options.labels);
  const stackseg::LabelValues values(std::move(labels), options.labels, notes);
  values.RequireClasses();
  options.labels = values.Rules();
  for (std::size_t i = 0; i < pairs.size(); ++i)
  {
    pairs[i].labels = [&values, i] { return values.Open(i); };
  }
  this->GetModel()->SetCascade(
    stackseg::ReviewAndTrain(pairs, options, m_Review, resources, { stackseg::ProgressOf(this), report, notes }));
  m_TrainedTime = this->GetModel()->GetPipelineMTime();
}

void
CHMTrainer::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  const stackseg::SettingsPrinter print(os, indent);
  print("TrainingPairs", m_Pairs.size());
  print("Preset", m_Options.preset, stackseg::PresetNames());
  print("ForegroundValue", m_Options.labels.foreground);
  print("ForegroundIsNonzero", m_ForegroundIsNonzero);
  print("ForegroundIsObjects", m_ForegroundIsObjects);
  print("UnlabelledValue", m_Options.labels.unlabelled);
  print("AllPixelsLabelled", m_Options.labels.noneUnlabelled);
  print("LabelsAsStored", m_Options.labels.asStored);
  print("Labelled", m_Review.extent, stackseg::LabelExtentNames());
  print("Flip", m_Review.flip, stackseg::FlipNames());
  print("KeepChanceModel", m_Review.keepsChanceModel);
  print("Dimensions", m_Options.dimensions, stackseg::DimensionsNames());
  print("NumberOfStages", m_Options.stages);
  print("NumberOfLevels", m_Options.levels);
  print("NumberOfGroups", m_Options.groups);
  print("GroupSize", m_Options.groupSize);
  print("Features", m_Options.features);
  print("Symmetry", m_Options.symmetry, stackseg::SymmetryNames());
  print("CellSize", m_Options.cellSize);
  print("Mirroring", m_Options.mirroring, stackseg::MirroringNames());
  print("Borders", m_Options.borders, stackseg::BordersNames());
  print("Intensity", m_Options.intensity, stackseg::IntensityNames());
  print("ConstantAreas", m_Options.constantAreas, stackseg::ConstantAreasNames());
  print("LabelKind", m_Options.labelKind, stackseg::LabelKindNames());
  print("InitialModel", m_Options.from != nullptr);
  print("MinimumGain", m_Options.minimumGain);
  print("Seed", m_Options.seed);
  print("MemoryBudget", m_MemoryBudget);
}
} // namespace itk
