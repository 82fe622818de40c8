// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkRegionsFromProbabilityImageFilter_h
#define stackseg_itkRegionsFromProbabilityImageFilter_h

#include "itkPullingImageFilter.h"
#include "stackseg/Error.h"
#include "stackseg/Memory.h"
#include "stackseg/Objects.h"

#include "itkMetaDataObject.h"

namespace itk
{
/** \class RegionsFromProbabilityImageFilter
 * \brief The base of the filters that turn a probability into objects or cells.
 *
 * Floating-point input lies from 0 to 1; integer input spans its type's range. Ids run from 1, in the storage order of
 * their first voxels.
 *
 * The first update pulls the whole input through its pipeline once, a piece at a time, and keeps the result as runs.
 * Any requested region is then painted from those, so the output streams without more work upstream.
 *
 * \ingroup StackSeg
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT RegionsFromProbabilityImageFilter : public PullingImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(RegionsFromProbabilityImageFilter);

  using Self = RegionsFromProbabilityImageFilter;
  using Superclass = PullingImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkTypeMacro(RegionsFromProbabilityImageFilter, PullingImageFilter);

  /** 2 labels each section alone, and 3 the volume. Default 0, which chooses from the image. */
  itkSetMacro(Dimensions, int);
  itkGetConstMacro(Dimensions, int);

  /** The component of the objects or membranes in a vector image. Default 0. */
  itkSetMacro(Channel, int);
  itkGetConstMacro(Channel, int);

  /** CHMModel::GetTrainedObjects() of the model that made the probability. By default it is taken from the input's
   *  dictionary, where CHMSegmentationFilter and StackSegImageIO put it. */
  stacksegOptionMacro(TrainedObjects, std::string, m_TrainedObjects);

  /** In bytes; it doesn't change the result. Default half of the machine's memory. */
  itkSetMacro(MemoryBudget, SizeValueType);
  itkGetConstMacro(MemoryBudget, SizeValueType);

  /** In the whole image, after an update of any region. */
  SizeValueType
  GetNumberOfObjects() const
  {
    return m_Found ? m_Found->objects.count : 0;
  }

protected:
  RegionsFromProbabilityImageFilter() = default;

  /** `shared` has the settings of this class. */
  virtual stackseg::FoundObjects
  Find(stackseg::PixelSource & probability, stackseg::PixelSource * mask, const stackseg::RegionOptions & shared) = 0;

  void
  GenerateData() override
  {
    if (!m_Found || m_FoundTime < this->GetContentTime())
    {
      m_Found.reset();
      std::string trained = m_TrainedObjects;
      if (trained.empty())
      {
        ExposeMetaData(this->GetInput()->GetMetaDataDictionary(), stackseg::TrainedObjectsKey, trained);
      }
      m_Found = this->Find(*this->PullInput(),
                           this->PullMask().get(),
                           { m_Channel,
                             stackseg::TrainedObjects::FromJson(trained),
                             m_Dimensions,
                             stackseg::ThreadsOf(*this),
                             static_cast<stackseg::Index>(m_MemoryBudget),
                             stackseg::ProgressOf(this),
                             stackseg::NotifierOf(*this) });
      m_FoundTime = this->GetContentTime();
    }
    if (constexpr auto type = stackseg::ComponentTypeOf<TOutputImage>; !stackseg::CanHold(type, m_Found->objects.count))
    {
      throw stackseg::Error("there are more ids than ", NameOf(type), " can number. Use a wider output type.");
    }
    this->AllocateOutputs();
    m_Found->objects.ids.Paint(stackseg::BufferOf(*this->GetOutput()));
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const stackseg::SettingsPrinter print(os, indent);
    print("Dimensions", m_Dimensions);
    print("Channel", m_Channel);
    print("TrainedObjects", m_TrainedObjects);
    print("MemoryBudget", m_MemoryBudget);
  }

private:
  int           m_Dimensions = 0;
  int           m_Channel = 0;
  std::string   m_TrainedObjects;
  SizeValueType m_MemoryBudget = stackseg::DefaultMemoryBudget();

  std::optional<stackseg::FoundObjects> m_Found;
  ModifiedTimeType                      m_FoundTime = 0;
};
} // namespace itk

#endif
