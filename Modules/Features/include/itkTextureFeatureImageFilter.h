// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef itkTextureFeatureImageFilter_h
#define itkTextureFeatureImageFilter_h

#include "itkPullingImageFilter.h"
#include "stackseg/Error.h"
#include "stackseg/FeatureStack.h"

#include "itkVectorImage.h"

namespace itk
{
/** \class TextureFeatureImageFilter
 * \brief Computes any of StackSeg's features, of each channel of a scalar, RGB or vector image, as a VectorImage.
 *
 * The input is first scaled to mean 0 and spread 1 by statistics of the whole image, so the output doesn't depend on
 * the requested region. It streams. docs/features.md defines the features.
 *
 * \ingroup StackSeg
 */
template <typename TInputImage>
class ITK_TEMPLATE_EXPORT TextureFeatureImageFilter
  : public PullingImageFilter<TInputImage, VectorImage<float, TInputImage::ImageDimension>>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(TextureFeatureImageFilter);

  using Self = TextureFeatureImageFilter;
  using Superclass = PullingImageFilter<TInputImage, VectorImage<float, TInputImage::ImageDimension>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(TextureFeatureImageFilter, PullingImageFilter);

  /** A list such as "gabor:6, lbp", with scales in pixels; "paper" is the PFLICM paper's suite. Default "default". */
  itkSetStringMacro(Features);
  itkGetStringMacro(Features);

  /** Give the logarithms of strengths such as variance and Gabor amplitude, as clustering needs. Default on. */
  itkSetMacro(Logarithmic, bool);
  itkGetConstMacro(Logarithmic, bool);
  itkBooleanMacro(Logarithmic);

  /** 2 works by sections and 3 on the volume. The default, 0, follows the spacing, where exactly 1 counts as unknown.
   */
  itkSetMacro(NumberOfDimensions, int);
  itkGetConstMacro(NumberOfDimensions, int);

  /** Each feature's name and components. The input's information must be up to date. */
  std::vector<stackseg::FeatureStack::Group>
  GetFeatureGroups() const
  {
    return this->MakeStack({}).Groups();
  }

protected:
  TextureFeatureImageFilter() = default;

  void
  GenerateOutputInformation() override
  {
    Superclass::GenerateOutputInformation();
    const int components = this->MakeStack({}).Components();
    if (components == 0)
    {
      throw stackseg::UsageError("the list of features is empty. Name at least one with SetFeatures().");
    }
    this->GetOutput()->SetNumberOfComponentsPerPixel(components);
  }

  void
  GenerateData() override
  {
    const auto image = this->PullInput();
    const auto mask = this->PullMask();
    if (const ModifiedTimeType time = this->GetContentTime(); time > m_MeasuredTime)
    {
      m_Intensity = stackseg::MeasureIntensity(*image, mask.get(), 0, image->Shape().size[2]).channels;
      m_MeasuredTime = time;
    }
    this->AllocateOutputs();
    stackseg::ComputeFeatureImage(this->MakeStack(m_Intensity),
                                  *image,
                                  mask.get(),
                                  stackseg::BufferOf(*this->GetOutput()),
                                  stackseg::ThreadsOf(*this),
                                  stackseg::ProgressOf(this));
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const stackseg::SettingsPrinter print(os, indent);
    print("Features", m_Features);
    print("Logarithmic", m_Logarithmic);
    print("NumberOfDimensions", m_NumberOfDimensions);
  }

private:
  using Intensity = std::vector<stackseg::IntensityStatistics::Channel>;

  stackseg::FeatureStack
  MakeStack(Intensity intensity) const
  {
    const stackseg::ImageShape shape = stackseg::ShapeOf(*this->GetInput());
    intensity.resize(shape.channels);
    return { stackseg::ParseTextureFeatures(m_Features),
             stackseg::TextureGridFor(shape, m_NumberOfDimensions),
             intensity,
             m_Logarithmic };
  }

  std::string      m_Features = "default";
  bool             m_Logarithmic = true;
  int              m_NumberOfDimensions = 0;
  Intensity        m_Intensity;
  ModifiedTimeType m_MeasuredTime = 0;
};
} // namespace itk

#endif
