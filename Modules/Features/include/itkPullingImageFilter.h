// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef itkPullingImageFilter_h
#define itkPullingImageFilter_h

#include "itkStackSegPixels.h"
#include "stackseg/Labels.h"

#include "itkImage.h"
#include "itkImageToImageFilter.h"

#include <memory>

namespace itk
{
/** \class PullingImageFilter
 * \brief The base of filters that update their inputs themselves, a piece at a time, while they run.
 *
 * They can thus look at the whole image, or far around a region, without the pipeline ever holding that much.
 *
 * \ingroup StackSeg
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT PullingImageFilter : public ImageToImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(PullingImageFilter);

  using Self = PullingImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using MaskImageType = Image<unsigned char, TInputImage::ImageDimension>;

  itkTypeMacro(PullingImageFilter, ImageToImageFilter);

  /** Optional. Where it is 0 the input is ignored, and all outputs are 0. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

protected:
  PullingImageFilter()
  {
    this->AddOptionalInputName("MaskImage");
  }

  void
  GenerateInputRequestedRegion() override
  {
    stackseg::RequestWhatInputsHold(*this);
  }

  std::shared_ptr<stackseg::PixelSource>
  PullInput() const
  {
    return std::make_shared<stackseg::PipelineSource<TInputImage>>(this->GetInput());
  }

  /** Null without a mask. */
  std::shared_ptr<stackseg::PixelSource>
  PullMask() const
  {
    if (this->GetMaskImage() == nullptr)
    {
      return nullptr;
    }
    auto mask = std::make_shared<stackseg::PipelineSource<MaskImageType>>(this->GetMaskImage(), "the mask");
    stackseg::RequireCovers(mask->Shape(), stackseg::ShapeOf(*this->GetInput()));
    return mask;
  }

  /** What was learnt of the whole input is stale once this has grown. */
  ModifiedTimeType
  GetContentTime() const
  {
    return std::max(
      { this->GetMTime(), stackseg::ContentTime(this->GetInput()), stackseg::ContentTime(this->GetMaskImage()) });
  }

  stackseg::Box
  GetRequestedBox() const
  {
    return stackseg::ToBox(*this->GetOutput(), this->GetOutput()->GetRequestedRegion());
  }
};
} // namespace itk

#endif
