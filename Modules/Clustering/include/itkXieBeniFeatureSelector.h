// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef itkXieBeniFeatureSelector_h
#define itkXieBeniFeatureSelector_h

#include "itkClusteringImageFilter.h"

#include "itkVectorImage.h"

namespace itk
{
/** \class XieBeniFeatureSelector
 * \brief Passes on the components of a feature image that cluster it well.
 *
 * With SetSelection(XB) or VXB it is the PFLICM paper's forward selection on a Xie-Beni index, averaged over five
 * starts. Those indices nearly always favour the fewest features, so the default instead keeps each component that
 * differs between the clusters. It can also find the number of clusters, and a, b, m and q by the paper's grid search.
 *
 * The choice is made when output information is updated, since the output's length depends on it. It streams. Forward
 * selection takes time in the square of the number of features; SetFeatureSizes() groups components into fewer.
 *
 * \ingroup StackSeg
 */
template <typename TFeatureImage>
class ITK_TEMPLATE_EXPORT XieBeniFeatureSelector
  : public ClusteringImageFilter<TFeatureImage, VectorImage<float, TFeatureImage::ImageDimension>>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(XieBeniFeatureSelector);

  using Self = XieBeniFeatureSelector;
  using Superclass = ClusteringImageFilter<TFeatureImage, VectorImage<float, TFeatureImage::ImageDimension>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(XieBeniFeatureSelector, ClusteringImageFilter);

  /** The input's components that make up the output, ascending. */
  const std::vector<int> &
  GetSelectedComponents() const
  {
    return this->m_Fit.report.chosen;
  }

  /** For XB and VXB: every feature in the order in which it was added, with the index that resulted. */
  const std::vector<stackseg::SelectionStep> &
  GetScoreProgression() const
  {
    return this->m_Fit.report.progression;
  }

  int
  GetSelectedNumberOfClusters() const
  {
    return this->m_Fit.model.channels;
  }

  /** a, b, m and q, as the grid search chose them if it was asked for. */
  const stackseg::CMeansSettings &
  GetSelectedParameters() const
  {
    return this->m_Fit.model.clusters.settings;
  }

protected:
  XieBeniFeatureSelector() = default;

  void
  GenerateOutputInformation() override
  {
    Superclass::GenerateOutputInformation();
    if (const ModifiedTimeType time = this->GetContentTime(); time > this->m_FitTime)
    {
      this->Fit({ nullptr, this->PullInput(), this->PullMask() }, stackseg::ProgressOf(this));
      this->m_Fit.prepared = {};
      this->m_FitTime = time;
    }
    this->GetOutput()->SetNumberOfComponentsPerPixel(this->GetSelectedComponents().size());
  }

  void
  GenerateData() override
  {
    this->AllocateOutputs();
    stackseg::PickChannels(*this->PullInput(),
                           this->PullMask().get(),
                           this->GetSelectedComponents(),
                           stackseg::BufferOf(*this->GetOutput()));
  }
};
} // namespace itk

#endif
