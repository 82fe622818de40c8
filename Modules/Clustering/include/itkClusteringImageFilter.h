// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef itkClusteringImageFilter_h
#define itkClusteringImageFilter_h

#include "itkPullingImageFilter.h"
#include "stackseg/ClusterFit.h"
#include "stackseg/Memory.h"

namespace itk
{
/** \class ClusteringImageFilter
 * \brief The settings that PFLICMImageFilter and XieBeniFeatureSelector share. A value out of range throws on update.
 * \ingroup StackSeg
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT ClusteringImageFilter : public PullingImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(ClusteringImageFilter);

  using Self = ClusteringImageFilter;
  using Superclass = PullingImageFilter<TInputImage, TOutputImage>;

  itkTypeMacro(ClusteringImageFilter, PullingImageFilter);

  /** From 2 to 64. The default, 0, finds the number. */
  stacksegOptionMacro(NumberOfClusters, int, m_Settings.clusters);

  /** The highest number of clusters that is tried. Default 8. */
  stacksegOptionMacro(MaximumNumberOfClusters, int, m_Settings.mostClusters);

  /** Textures, which differ in pattern, or Phases, which differ in brightness or colour. The default, Auto, tries both
   *  on a sample, unless the input is features or a setting is changed that only one of them has. */
  stacksegOptionMacro(LookFor, stackseg::LookFor, m_Settings.lookFor);
  stacksegSetByNameMacro(LookFor, stackseg::LookFor, stackseg::LookForNames());

  /** Which constant areas get label 0. The default, Auto, takes padding and data bars, but no clipped background. */
  stacksegOptionMacro(Padding, stackseg::PaddingRule, m_Settings.padding);
  stacksegSetByNameMacro(Padding, stackseg::PaddingRule, stackseg::PaddingRuleNames());

  /** For phases: the Gaussian's sigma in pixels, from 0.3 to 16. The default, 0, follows the noise. */
  stacksegOptionMacro(Smoothing, double, m_Settings.smoothing);

  /** For phases: whether slow changes of brightness across the image are taken out. Default on. */
  stacksegOptionMacro(CorrectShading, bool, m_Settings.correctShading);
  itkBooleanMacro(CorrectShading);

  /** For textures: off keeps the superpixels' own borders, as the paper does. Default on. */
  stacksegOptionMacro(RefineBorders, bool, m_Settings.refineBorders);
  itkBooleanMacro(RefineBorders);

  /** PFLICM by default; the others are the paper's comparisons. */
  stacksegOptionMacro(Method, stackseg::ClusterMethod, m_Settings.cmeans.method);
  stacksegSetByNameMacro(Method, stackseg::ClusterMethod, stackseg::ClusterMethodNames());

  /** Default Auto. XB and VXB are the paper's forward selection, which tends to keep too few features. */
  stacksegOptionMacro(Selection, stackseg::FeatureSelection, m_Settings.selection);
  stacksegSetByNameMacro(Selection, stackseg::FeatureSelection, stackseg::FeatureSelectionNames());

  /** If set, the paper's grid search on this index replaces a, b, m and q. Unset by default. */
  stacksegOptionalMacro(GridSearchIndex, stackseg::ValidityIndex, m_Settings.tune);
  stacksegSetByNameMacro(GridSearchIndex, stackseg::ValidityIndex, stackseg::ValidityIndexNames());

  /** The paper's a. Default 14; only its ratio to b matters for the centres. */
  stacksegOptionMacro(MembershipWeight, double, m_Settings.cmeans.a);

  /** The paper's b. Default 1.4. Higher lowers every typicality. */
  stacksegOptionMacro(TypicalityWeight, double, m_Settings.cmeans.b);

  /** The paper's m, above 1. Default 1.8, sensible from 1.2 to 3. */
  stacksegOptionMacro(MembershipExponent, double, m_Settings.cmeans.m);

  /** The paper's q, above 1. Default 2.8, sensible from 1.2 to 3. */
  stacksegOptionMacro(TypicalityExponent, double, m_Settings.cmeans.q);

  /** Iteration stops once no membership changes by more. Default 1e-6. */
  stacksegOptionMacro(Tolerance, double, m_Settings.cmeans.tolerance);

  /** Default 300. */
  stacksegOptionMacro(MaximumNumberOfIterations, int, m_Settings.cmeans.maxIterations);

  /** Random starts, of which the best is kept. Default 16. */
  stacksegOptionMacro(NumberOfStarts, int, m_Settings.cmeans.starts);

  /** Of the starts. Default 0. */
  stacksegOptionMacro(Seed, std::uint64_t, m_Settings.cmeans.seed);

  /** In superpixels, from 0 to 4. Default 1. */
  stacksegOptionMacro(WindowRadius, int, m_Settings.window);

  /** Width in pixels; 1 clusters each pixel. The default, 0, is 16, or 9 in 3D. Keep it under half the narrowest
   * region. */
  stacksegOptionMacro(SuperpixelSize, int, m_Settings.superpixelSize);

  /** 2 works by sections and 3 on the volume. The default, 0, follows the spacing, where exactly 1 counts as unknown.
   */
  stacksegOptionMacro(NumberOfDimensions, int, m_Settings.dimensions);

  /** How many consecutive components of a feature image make up each feature. By default each is its own. */
  stacksegOptionMacro(FeatureSizes, std::vector<int>, m_Settings.givenFeatureSizes);

  /** Higher keeps superpixels closer to a grid's cells. Default 1. */
  stacksegOptionMacro(Compactness, double, m_Settings.compactness);

  /** How often memberships are updated from their neighbours' when a fit is applied, from 0 to 32. Default 4. */
  stacksegOptionMacro(NumberOfSweeps, int, m_Settings.sweeps);

  /** The most superpixels to fit on. The default, 0, takes what about 50 MB hold. */
  stacksegOptionMacro(SampleSize, stackseg::Index, m_Settings.sampleSize);

  /** All of the above at once. */
  stacksegOptionMacro(Settings, stackseg::ClusterSettings, m_Settings);

  /** Bytes of working memory, besides the outputs. It changes no result. Default: half of what the process may use. */
  itkSetMacro(MemoryBudget, stackseg::Index);
  itkGetConstMacro(MemoryBudget, stackseg::Index);

  /** The last update's fit. Its Json() is the report that `stackseg cluster --report` writes. */
  const stackseg::ClusterFit &
  GetFit() const
  {
    return m_Fit;
  }

protected:
  ClusteringImageFilter() = default;

  void
  Fit(const stackseg::ClusterInput & input, const stackseg::Progress & progress)
  {
    m_Fit = stackseg::FitClusters(input, m_Settings, this->GetResources(), progress);
    for (const stackseg::Note & note : m_Fit.report.notes)
    {
      stackseg::NotifierOf(*this).Send(note);
    }
  }

  stackseg::ClusterResources
  GetResources() const
  {
    return { stackseg::ThreadsOf(*this), m_MemoryBudget };
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const stackseg::SettingsPrinter print(os, indent);
    print("NumberOfClusters", m_Settings.clusters);
    print("MaximumNumberOfClusters", m_Settings.mostClusters);
    print("LookFor", m_Settings.lookFor, stackseg::LookForNames());
    print("Padding", m_Settings.padding, stackseg::PaddingRuleNames());
    print("Smoothing", m_Settings.smoothing);
    print("CorrectShading", m_Settings.correctShading);
    print("RefineBorders", m_Settings.refineBorders);
    print("Method", m_Settings.cmeans.method, stackseg::ClusterMethodNames());
    print("Selection", m_Settings.selection, stackseg::FeatureSelectionNames());
    print("GridSearchIndex", m_Settings.tune, stackseg::ValidityIndexNames());
    print("MembershipWeight", m_Settings.cmeans.a);
    print("TypicalityWeight", m_Settings.cmeans.b);
    print("MembershipExponent", m_Settings.cmeans.m);
    print("TypicalityExponent", m_Settings.cmeans.q);
    print("Tolerance", m_Settings.cmeans.tolerance);
    print("MaximumNumberOfIterations", m_Settings.cmeans.maxIterations);
    print("NumberOfStarts", m_Settings.cmeans.starts);
    print("Seed", m_Settings.cmeans.seed);
    print("WindowRadius", m_Settings.window);
    print("SuperpixelSize", m_Settings.superpixelSize);
    print("NumberOfDimensions", m_Settings.dimensions);
    print("FeatureSizes", m_Settings.givenFeatureSizes);
    print("Compactness", m_Settings.compactness);
    print("NumberOfSweeps", m_Settings.sweeps);
    print("SampleSize", m_Settings.sampleSize);
    print("MemoryBudget", m_MemoryBudget);
  }

  stackseg::ClusterSettings m_Settings;
  stackseg::ClusterFit      m_Fit;
  ModifiedTimeType          m_FitTime = 0;

private:
  stackseg::Index m_MemoryBudget = stackseg::DefaultMemoryBudget();
};
} // namespace itk

#endif
