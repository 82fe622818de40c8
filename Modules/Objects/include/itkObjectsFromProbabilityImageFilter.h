// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkObjectsFromProbabilityImageFilter_h
#define stackseg_itkObjectsFromProbabilityImageFilter_h

#include "itkRegionsFromProbabilityImageFilter.h"

namespace itk
{
/** \class ObjectsFromProbabilityImageFilter
 * \brief Labels the separate objects in a probability, such as nuclei or mitochondria.
 *
 * It smooths and thresholds the probability, fills small holes, splits touching objects at their necks or at borders
 * that the model has learnt, and drops specks. Lengths follow the spacing. MinimumSize is the one parameter to adjust.
 * What is left unset follows the objects that the model was trained on, or else those in the probability.
 *
 * \sa ObjectMeasurementImageFilter, CellsFromMembranesImageFilter
 * \ingroup StackSeg
 */
template <typename TInputImage, typename TOutputImage = Image<std::uint32_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT ObjectsFromProbabilityImageFilter
  : public RegionsFromProbabilityImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(ObjectsFromProbabilityImageFilter);

  using Self = ObjectsFromProbabilityImageFilter;
  using Superclass = RegionsFromProbabilityImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(ObjectsFromProbabilityImageFilter, RegionsFromProbabilityImageFilter);

  /** Objects lie where the smoothed probability is above this. Default 0.5, sensible from 0.3 to 0.7. */
  stacksegOptionMacro(Threshold, double, m_Options.threshold);

  /** Sigma in pixels, from 0 to 32. By default up to 0.5, and up to 1 in 3D. */
  stacksegOptionalMacro(Smoothing, double, m_Options.smoothing);

  /** Objects with fewer voxels join one that they touch, or else are dropped. */
  stacksegOptionalMacro(MinimumSize, IndexValueType, m_Options.minSize);

  /** Whether touching objects are split. Default on. */
  stacksegOptionMacro(Split, bool, m_Options.split);
  itkBooleanMacro(Split);

  /** Whether enclosed holes are filled, up to about the objects' width. Default on. */
  stacksegOptionMacro(FillHoles, bool, m_Options.fillHoles);
  itkBooleanMacro(FillHoles);

protected:
  ObjectsFromProbabilityImageFilter() = default;

  stackseg::FoundObjects
  Find(stackseg::PixelSource &         probability,
       stackseg::PixelSource *         mask,
       const stackseg::RegionOptions & shared) override
  {
    stackseg::ObjectOptions options = m_Options;
    static_cast<stackseg::RegionOptions &>(options) = shared;
    return stackseg::FindObjects(probability, mask, options);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const stackseg::SettingsPrinter print(os, indent);
    print("Threshold", m_Options.threshold);
    print("Smoothing", m_Options.smoothing);
    print("MinimumSize", m_Options.minSize);
    print("Split", m_Options.split);
    print("FillHoles", m_Options.fillHoles);
  }

private:
  stackseg::ObjectOptions m_Options;
};
} // namespace itk

#endif
