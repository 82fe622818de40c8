// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkCellsFromMembranesImageFilter_h
#define stackseg_itkCellsFromMembranesImageFilter_h

#include "itkRegionsFromProbabilityImageFilter.h"
#include "stackseg/Cells.h"

namespace itk
{
/** \class CellsFromMembranesImageFilter
 * \brief Labels the cells that a membrane probability encloses, closing small gaps in the membranes.
 *
 * A watershed cuts the image at every membrane and narrowing; neighbours are then joined while the mean probability
 * along their border is below the Threshold, which is the one parameter to adjust. Every pixel gets an id, except for
 * those outside the mask, and for the padding and blank areas that CHMSegmentationFilter leaves at 0.
 *
 * With Dimensions at 0, cells are followed in 3D in a deep image whose z step is set and within twice the pixel size,
 * and wherever the model was trained on a stack of ids.
 *
 * \sa ObjectsFromProbabilityImageFilter
 * \ingroup StackSeg
 */
template <typename TInputImage, typename TOutputImage = Image<std::uint32_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CellsFromMembranesImageFilter
  : public RegionsFromProbabilityImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CellsFromMembranesImageFilter);

  using Self = CellsFromMembranesImageFilter;
  using Superclass = RegionsFromProbabilityImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(CellsFromMembranesImageFilter, RegionsFromProbabilityImageFilter);

  /** Neighbours are joined while their border's mean probability is below this. Lower it if cells leak into each other,
   *  raise it if they fall apart. Default 0.5, sensible from 0.3 to 0.8. */
  stacksegOptionMacro(Threshold, double, m_Options.threshold);

  /** Sigma of the watershed's relief, in pixels, from 1 to 32; raise it for thick or noisy membranes. Default 0, which
   *  takes 2, and 1 in 3D. */
  stacksegOptionMacro(Smoothing, double, m_Options.smoothing);

  /** Cells with fewer pixels that are not membrane join the neighbour with the weakest border. Default 20. */
  stacksegOptionMacro(MinimumSize, stackseg::Index, m_Options.minSize);

protected:
  CellsFromMembranesImageFilter() = default;

  stackseg::FoundObjects
  Find(stackseg::PixelSource &         probability,
       stackseg::PixelSource *         mask,
       const stackseg::RegionOptions & shared) override
  {
    stackseg::CellOptions options = m_Options;
    static_cast<stackseg::RegionOptions &>(options) = shared;
    return stackseg::FindCells(probability, mask, options);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const stackseg::SettingsPrinter print(os, indent);
    print("Threshold", m_Options.threshold);
    print("Smoothing", m_Options.smoothing);
    print("MinimumSize", m_Options.minSize);
  }

private:
  stackseg::CellOptions m_Options;
};
} // namespace itk

#endif
