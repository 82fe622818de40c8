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
  void
  SetNumberOfClusters(int value)
  {
    this->Change(m_Settings.clusters, value);
  }

  int
  GetNumberOfClusters() const
  {
    return m_Settings.clusters;
  }

  /** The highest number of clusters that is tried. Default 8. */
  void
  SetMaximumNumberOfClusters(int value)
  {
    this->Change(m_Settings.mostClusters, value);
  }

  int
  GetMaximumNumberOfClusters() const
  {
    return m_Settings.mostClusters;
  }

  /** PFLICM by default; the others are the paper's comparisons. */
  void
  SetMethod(stackseg::ClusterMethod value)
  {
    this->Change(m_Settings.cmeans.method, value);
  }

  stackseg::ClusterMethod
  GetMethod() const
  {
    return m_Settings.cmeans.method;
  }

  /** Default Auto. XB and VXB are the paper's forward selection, which tends to keep too few features. */
  void
  SetSelection(stackseg::FeatureSelection value)
  {
    this->Change(m_Settings.selection, value);
  }

  stackseg::FeatureSelection
  GetSelection() const
  {
    return m_Settings.selection;
  }

  /** If set, the paper's grid search on this index replaces a, b, m and q. Unset by default. */
  void
  SetGridSearchIndex(std::optional<stackseg::ValidityIndex> value)
  {
    this->Change(m_Settings.tune, value);
  }

  std::optional<stackseg::ValidityIndex>
  GetGridSearchIndex() const
  {
    return m_Settings.tune;
  }

  /** The paper's a. Default 14; only its ratio to b matters for the centres. */
  void
  SetMembershipWeight(double value)
  {
    this->Change(m_Settings.cmeans.a, value);
  }

  double
  GetMembershipWeight() const
  {
    return m_Settings.cmeans.a;
  }

  /** The paper's b. Default 1.4. Higher lowers every typicality. */
  void
  SetTypicalityWeight(double value)
  {
    this->Change(m_Settings.cmeans.b, value);
  }

  double
  GetTypicalityWeight() const
  {
    return m_Settings.cmeans.b;
  }

  /** The paper's m, above 1. Default 1.8, sensible from 1.2 to 3. */
  void
  SetMembershipExponent(double value)
  {
    this->Change(m_Settings.cmeans.m, value);
  }

  double
  GetMembershipExponent() const
  {
    return m_Settings.cmeans.m;
  }

  /** The paper's q, above 1. Default 2.8, sensible from 1.2 to 3. */
  void
  SetTypicalityExponent(double value)
  {
    this->Change(m_Settings.cmeans.q, value);
  }

  double
  GetTypicalityExponent() const
  {
    return m_Settings.cmeans.q;
  }

  /** Iteration stops once no membership changes by more. Default 1e-6. */
  void
  SetTolerance(double value)
  {
    this->Change(m_Settings.cmeans.tolerance, value);
  }

  double
  GetTolerance() const
  {
    return m_Settings.cmeans.tolerance;
  }

  /** Default 300. */
  void
  SetMaximumNumberOfIterations(int value)
  {
    this->Change(m_Settings.cmeans.maxIterations, value);
  }

  int
  GetMaximumNumberOfIterations() const
  {
    return m_Settings.cmeans.maxIterations;
  }

  /** Random starts, of which the best is kept. Default 16. */
  void
  SetNumberOfStarts(int value)
  {
    this->Change(m_Settings.cmeans.starts, value);
  }

  int
  GetNumberOfStarts() const
  {
    return m_Settings.cmeans.starts;
  }

  /** Of the starts. Default 0. */
  void
  SetSeed(std::uint64_t value)
  {
    this->Change(m_Settings.cmeans.seed, value);
  }

  std::uint64_t
  GetSeed() const
  {
    return m_Settings.cmeans.seed;
  }

  /** In superpixels, from 0 to 4. Default 1. */
  void
  SetWindowRadius(int value)
  {
    this->Change(m_Settings.window, value);
  }

  int
  GetWindowRadius() const
  {
    return m_Settings.window;
  }

  /** Width in pixels; 1 clusters each pixel. The default, 0, is 16, or 9 in 3D. Keep it under half the narrowest
   * region. */
  void
  SetSuperpixelSize(int value)
  {
    this->Change(m_Settings.superpixelSize, value);
  }

  int
  GetSuperpixelSize() const
  {
    return m_Settings.superpixelSize;
  }

  /** 2 works by sections and 3 on the volume. The default, 0, follows the spacing, where exactly 1 counts as unknown.
   */
  void
  SetNumberOfDimensions(int value)
  {
    this->Change(m_Settings.dimensions, value);
  }

  int
  GetNumberOfDimensions() const
  {
    return m_Settings.dimensions;
  }

  /** How many consecutive components of a feature image make up each feature. By default each is its own. */
  void
  SetFeatureSizes(const std::vector<int> & value)
  {
    this->Change(m_Settings.givenFeatureSizes, value);
  }

  const std::vector<int> &
  GetFeatureSizes() const
  {
    return m_Settings.givenFeatureSizes;
  }

  /** All settings at once, with the rarer ones. */
  void
  SetSettings(const stackseg::ClusterSettings & settings)
  {
    m_Settings = settings;
    this->Modified();
  }

  const stackseg::ClusterSettings &
  GetSettings() const
  {
    return m_Settings;
  }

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

  template <typename TValue>
  void
  Change(TValue & setting, const TValue & value)
  {
    if (!(setting == value))
    {
      setting = value;
      this->Modified();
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
    const stackseg::CMeansSettings & cmeans = m_Settings.cmeans;
    os << indent << "NumberOfClusters: " << m_Settings.clusters << '\n';
    os << indent << "Method: " << cmeans.method << '\n';
    os << indent << "Selection: " << m_Settings.selection << '\n';
    os << indent << "a, b, m, q: " << cmeans.a << ", " << cmeans.b << ", " << cmeans.m << ", " << cmeans.q << '\n';
    os << indent << "Tolerance: " << cmeans.tolerance << '\n';
    os << indent << "MaximumNumberOfIterations: " << cmeans.maxIterations << '\n';
    os << indent << "NumberOfStarts: " << cmeans.starts << '\n';
    os << indent << "Seed: " << cmeans.seed << '\n';
    os << indent << "WindowRadius: " << m_Settings.window << '\n';
    os << indent << "SuperpixelSize: " << m_Settings.superpixelSize << '\n';
    os << indent << "NumberOfDimensions: " << m_Settings.dimensions << '\n';
    os << indent << "MemoryBudget: " << m_MemoryBudget << '\n';
  }

  stackseg::ClusterSettings m_Settings;
  stackseg::ClusterFit      m_Fit;
  ModifiedTimeType          m_FitTime = 0;

private:
  stackseg::Index m_MemoryBudget = stackseg::DefaultMemoryBudget();
};
} // namespace itk

#endif
