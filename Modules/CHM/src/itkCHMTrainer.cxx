#include "itkCHMTrainer.h"

namespace itk
{
void
CHMTrainer::ClearTrainingPairs()
{
  m_Pairs.clear();
  m_Images.clear();
  this->Modified();
}

void
CHMTrainer::Update()
{
  ModifiedTimeType changed = this->GetMTime();
  for (const DataObject::Pointer & image : m_Images)
  {
    image->UpdateOutputInformation();
    changed = std::max(changed, stackseg::ContentTime(image));
  }
  if (changed < m_Trained.GetMTime())
  {
    return;
  }

  m_Reports.clear();
  this->AbortGenerateDataOff();
  this->InvokeEvent(StartEvent());
  const auto report = [this](const stackseg::ClassifierReport & each) {
    m_Reports.push_back(each);
    this->InvokeEvent(IterationEvent());
  };
  try
  {
    const stackseg::Resources resources{ stackseg::ThreadsOf(*this), m_MemoryBudget };
    m_Model->SetCascade(
      stackseg::TrainCascade(m_Pairs, m_Options, resources, { stackseg::ProgressOf(this), report, {} }));
  }
  catch (const ProcessAborted &)
  {
    this->InvokeEvent(AbortEvent());
    throw;
  }
  m_Trained.Modified();
  this->InvokeEvent(EndEvent());
}

void
CHMTrainer::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "Training pairs: " << m_Pairs.size() << '\n';
  os << indent << "Seed: " << m_Options.seed << '\n';
  os << indent << "MemoryBudget: " << m_MemoryBudget << '\n';
}
} // namespace itk
