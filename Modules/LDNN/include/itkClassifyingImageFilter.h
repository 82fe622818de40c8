// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkClassifyingImageFilter_h
#define stackseg_itkClassifyingImageFilter_h

#include "itkStackSegPixels.h"
#include "stackseg/ClassOutputs.h"
#include "stackseg/Error.h"

#include "itkImage.h"
#include "itkImageToImageFilter.h"
#include "itkVectorImage.h"

namespace itk
{
/** \class ClassifyingImageFilter
 * \brief The base of filters that give each pixel's class probabilities and its likeliest class.
 *
 * Floating-point probabilities run from 0 to 1, and integer ones span their type. A scalar probability image serves two
 * classes, and holds that of the foreground or of the higher label value; more classes need a VectorImage.
 *
 * \ingroup StackSeg
 */
template <typename TInputImage, typename TProbabilityImage, typename TLabelImage>
class ITK_TEMPLATE_EXPORT ClassifyingImageFilter : public ImageToImageFilter<TInputImage, TProbabilityImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(ClassifyingImageFilter);

  using Self = ClassifyingImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TProbabilityImage>;
  using ProbabilityImageType = TProbabilityImage;
  using LabelImageType = TLabelImage;
  using MaskImageType = Image<unsigned char, TInputImage::ImageDimension>;

  itkTypeMacro(ClassifyingImageFilter, ImageToImageFilter);

  /** Optional. Where it is 0 the input is ignored, and both outputs are 0. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** The same as GetOutput(). */
  ProbabilityImageType *
  GetProbabilityOutput()
  {
    return this->GetOutput();
  }

  /** The training labels' own values, or 255 and 0 if a foreground was named. */
  LabelImageType *
  GetLabelOutput()
  {
    return static_cast<LabelImageType *>(this->ProcessObject::GetOutput(1));
  }

protected:
  ClassifyingImageFilter()
  {
    this->AddOptionalInputName("MaskImage");
    this->SetNumberOfRequiredOutputs(2);
    this->SetNthOutput(1, LabelImageType::New());
  }

  virtual const stackseg::Classes &
  GetClasses() const = 0;

  using Superclass::MakeOutput;
  DataObject::Pointer
  MakeOutput(ProcessObject::DataObjectPointerArraySizeType index) override
  {
    return index == 1 ? DataObject::Pointer(LabelImageType::New().GetPointer()) : Superclass::MakeOutput(index);
  }

  void
  GenerateOutputInformation() override
  {
    Superclass::GenerateOutputInformation();
    this->GetOutput()->SetNumberOfComponentsPerPixel(stackseg::ProbabilityChannels(this->GetClasses()));
    if (const MaskImageType * mask = this->GetMaskImage())
    {
      stackseg::RequireCovers(stackseg::ShapeOf(*mask, "the mask"), stackseg::ShapeOf(*this->GetInput()));
    }
  }

  /** Asks the input and the mask for this box. */
  void
  RequestInputs(const stackseg::Box & box)
  {
    const_cast<TInputImage *>(this->GetInput())->SetRequestedRegion(stackseg::ToRegion(*this->GetInput(), box));
    if (const MaskImageType * mask = this->GetMaskImage())
    {
      const_cast<MaskImageType *>(mask)->SetRequestedRegion(stackseg::ToRegion(*mask, box));
    }
  }

  stackseg::Box
  GetRequestedBox() const
  {
    return stackseg::ToBox(*this->GetOutput(), this->GetOutput()->GetRequestedRegion());
  }

  stackseg::ClassOutputs
  AllocateClassOutputs()
  {
    this->AllocateOutputs();
    return { stackseg::BufferOf(*this->GetOutput()), stackseg::BufferOf(*this->GetLabelOutput()), {} };
  }
};
} // namespace itk

#endif
