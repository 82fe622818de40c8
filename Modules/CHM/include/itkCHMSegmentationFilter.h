// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkCHMSegmentationFilter_h
#define stackseg_itkCHMSegmentationFilter_h

#include "itkCHMModel.h"
#include "itkClassifyingImageFilter.h"
#include "stackseg/Memory.h"

#include "itkMetaDataObject.h"

namespace itk
{
/** \class CHMSegmentationFilter
 * \brief Segments a 2D or 3D image with a trained CHMModel (Algorithm 2 of the CHM paper).
 *
 * The input has scalar, RGB or vector pixels. The filter streams: it asks for the requested region and the model's
 * halo. Where that is less than whole sections, it first reads bands of those sections for their intensity statistics,
 * which it keeps until the input changes. The result is the same, bit for bit, in any pieces and on any number of
 * threads. It warns of sections that are unlike the training images.
 *
 * The input must have about the spacing that the model was trained at. It is read as millimetres, and 1 as unknown.
 *
 * \ingroup StackSeg
 */
template <typename TInputImage,
          typename TProbabilityImage = Image<float, TInputImage::ImageDimension>,
          typename TLabelImage = Image<unsigned char, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CHMSegmentationFilter
  : public ClassifyingImageFilter<TInputImage, TProbabilityImage, TLabelImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CHMSegmentationFilter);

  using Self = CHMSegmentationFilter;
  using Superclass = ClassifyingImageFilter<TInputImage, TProbabilityImage, TLabelImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  /** By section, counted from the image's first; a model that scales by the whole stack has one entry, at 0. */
  using StatisticsType = std::map<stackseg::Index, stackseg::IntensityStatistics>;

  itkNewMacro(Self);
  itkTypeMacro(CHMSegmentationFilter, ClassifyingImageFilter);

  /** A pipeline input: if it is a CHMTrainer's, updating this filter trains it as needed. */
  itkSetInputMacro(Model, CHMModel);
  itkGetInputMacro(Model, CHMModel);

  /** Applies the model whatever the input's spacing. Default off: it must be within 20 % of the model's. */
  itkSetMacro(IgnoreSpacing, bool);
  itkGetConstMacro(IgnoreSpacing, bool);
  itkBooleanMacro(IgnoreSpacing);

  /** Reads bright as dark, for an image whose contrast is the reverse of the training images'. Default off. */
  itkSetMacro(Invert, bool);
  itkGetConstMacro(Invert, bool);
  itkBooleanMacro(Invert);

  /** Working memory in bytes, besides the input and the outputs. Default half of the machine's. It changes no result.
   */
  stacksegOptionMacro(MemoryBudget, stackseg::Index, m_MemoryBudget);

  /** Statistics to use instead of measuring, as when the input is a part of a larger image. Default none. */
  stacksegOptionMacro(IntensityStatistics, StatisticsType, m_GivenStatistics);

  /** Sets them to all that another filter knows. */
  void
  CopyIntensityStatistics(const Self * other)
  {
    this->SetIntensityStatistics(other->GetKnownIntensityStatistics());
  }

  /** Those given, and those measured so far. */
  StatisticsType
  GetKnownIntensityStatistics() const
  {
    return m_Segmenter ? m_Segmenter->Statistics() : m_GivenStatistics;
  }

  void
  UpdateOutputData(DataObject * output) override
  {
    // The pass for statistics has to come before the input is updated for the region itself.
    const stackseg::Box box = this->GetRequestedBox();
    const auto          image = stackseg::SourceOf(this->GetInput(), "the image");
    const auto          mask = stackseg::SourceOf(this->GetMaskImage(), "the mask");
    this->GetSegmenter().Measure(*image, mask.get(), box);
    this->GenerateInputRequestedRegion();
    for (DataObject * input : this->GetInputs())
    {
      if (input != nullptr)
      {
        input->PropagateRequestedRegion();
      }
    }
    Superclass::UpdateOutputData(output);
  }

protected:
  CHMSegmentationFilter()
  {
    this->AddOptionalInputName("Model");
  }

  const stackseg::Classes &
  GetClasses() const override
  {
    return this->GetRequiredModel().GetCascade().classes;
  }

  /** The model is trained here already, since the probability's length depends on its classes. */
  void
  GenerateOutputInformation() override
  {
    const_cast<CHMModel &>(this->GetRequiredModel()).Update();
    if (const stackseg::Cascade & cascade = this->GetModel()->GetCascade(); !m_IgnoreSpacing)
    {
      stackseg::RequireSpacing(stackseg::ShapeOf(*this->GetInput()), cascade.voxelSize, cascade.Grid().dimensions);
    }
    Superclass::GenerateOutputInformation();
    EncapsulateMetaData(
      this->GetOutput()->GetMetaDataDictionary(), stackseg::TrainedObjectsKey, this->GetModel()->GetTrainedObjects());
  }

  void
  GenerateInputRequestedRegion() override
  {
    this->RequestInputs(this->GetSegmenter().InputBox(this->GetRequestedBox()));
  }

  void
  GenerateData() override
  {
    const auto * mask = this->GetMaskImage();
    m_Segmenter->Segment(stackseg::BufferOf(*this->GetInput()),
                         mask ? stackseg::BufferOf(*mask) : stackseg::PixelBuffer(),
                         this->GetRequestedBox(),
                         this->AllocateClassOutputs(),
                         { stackseg::ThreadsOf(*this), m_MemoryBudget },
                         stackseg::ProgressOf(this));
    m_Segmenter->ReportUnlikeSections();
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const stackseg::SettingsPrinter print(os, indent);
    print("Model", this->GetModel());
    print("IgnoreSpacing", m_IgnoreSpacing);
    print("Invert", m_Invert);
    print("MemoryBudget", m_MemoryBudget);
    print("IntensityStatistics", stackseg::Text("given for ", m_GivenStatistics.size(), " sections"));
  }

private:
  const CHMModel &
  GetRequiredModel() const
  {
    if (this->GetModel() == nullptr)
    {
      throw stackseg::Error("CHMSegmentationFilter has no model. Give it one with SetModel().");
    }
    return *this->GetModel();
  }

  /** Made anew, without its measured statistics, whenever the filter, the model or an input has changed. */
  stackseg::Segmenter &
  GetSegmenter()
  {
    const ModifiedTimeType changed = std::max(
      { this->GetMTime(), stackseg::ContentTime(this->GetInput()), stackseg::ContentTime(this->GetMaskImage()) });
    if (const auto & cascade = this->GetRequiredModel().GetSharedCascade();
        !m_Segmenter || cascade != m_Cascade || changed > m_SegmenterTime)
    {
      m_Segmenter.reset();
      m_Cascade = cascade;
      m_Segmenter =
        std::make_unique<stackseg::Segmenter>(*m_Cascade,
                                              stackseg::ShapeOf(*this->GetInput()),
                                              stackseg::PredictionOptions{ m_Invert, stackseg::NotifierOf(*this) });
      m_Segmenter->Statistics() = m_GivenStatistics;
      m_SegmenterTime = changed;
    }
    return *m_Segmenter;
  }

  std::shared_ptr<const stackseg::Cascade> m_Cascade; // The segmenter's.
  bool                                     m_IgnoreSpacing = false;
  bool                                     m_Invert = false;
  stackseg::Index                          m_MemoryBudget = stackseg::DefaultMemoryBudget();
  StatisticsType                           m_GivenStatistics;
  std::unique_ptr<stackseg::Segmenter>     m_Segmenter;
  ModifiedTimeType                         m_SegmenterTime = 0;
};
} // namespace itk

#endif
