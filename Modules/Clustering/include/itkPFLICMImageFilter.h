// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef itkPFLICMImageFilter_h
#define itkPFLICMImageFilter_h

#include "itkClusteringImageFilter.h"
#include "stackseg/ClusterSegmenter.h"
#include "stackseg/Document.h"

#include "itkVectorImage.h"

#include <utility>

namespace itk
{
/** \class PFLICMImageFilter
 * \brief Segments a 2D or 3D image by brightness or texture, without labels, with Possibilistic Fuzzy Local Information
 * C-Means.
 *
 * The output is each pixel's cluster, from 1. Three more outputs have a component for each cluster: membership, which
 * sums to one; typicality, which is low in all clusters for an outlier; and their product.
 *
 * The most important setting is the number of clusters. It finds out by itself whether to look for phases, which it
 * tells apart pixel by pixel, or for textures, whose regions must be about two superpixels wide. Padding and data bars
 * get label 0. GetFit().Verdict() says how well the clusters are separated.
 *
 * It fits once, on the whole image or on blocks spread over it, and then serves any region from that frozen fit. The
 * result doesn't depend on how the image is streamed.
 *
 * Peeples et al., "Possibilistic Fuzzy Local Information C-Means with Automated Feature Selection for Seafloor
 * Segmentation". See also docs/clustering.md.
 *
 * \ingroup StackSeg
 */
template <typename TInputImage, typename TLabelImage = Image<unsigned char, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT PFLICMImageFilter : public ClusteringImageFilter<TInputImage, TLabelImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(PFLICMImageFilter);

  using Self = PFLICMImageFilter;
  using Superclass = ClusteringImageFilter<TInputImage, TLabelImage>;
  using MapImageType = VectorImage<float, TInputImage::ImageDimension>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(PFLICMImageFilter, ClusteringImageFilter);

  /** Whether the input's components are features already. Default: on for a VectorImage, else off. */
  itkSetMacro(InputIsFeatures, bool);
  itkGetConstMacro(InputIsFeatures, bool);
  itkBooleanMacro(InputIsFeatures);

  /** Otherwise, what to compute from each channel, as in "gabor:6, lbp". Default "default". */
  void
  SetFeatures(const std::string & list)
  {
    stackseg::Change(*this, this->m_Settings.features, stackseg::ParseTextureFeatures(list));
  }

  std::string
  GetFeatures() const
  {
    std::string list;
    for (const stackseg::FeatureSpec & feature : this->m_Settings.features)
    {
      list += (list.empty() ? "" : ", ") + Describe(feature);
    }
    return list;
  }

  /** Off leaves the three maps unallocated, which saves twelve bytes a pixel for each cluster. Default on. */
  itkSetMacro(GenerateMaps, bool);
  itkGetConstMacro(GenerateMaps, bool);
  itkBooleanMacro(GenerateMaps);

  /** Applies this fit, from GetModel() or stackseg::ClusterModel::Load(), instead of making one. */
  void
  SetModel(const std::optional<stackseg::ClusterModel> & model)
  {
    if (model && m_GivenModel ? model->Encode() != m_GivenModel->Encode() : model || m_GivenModel)
    {
      m_GivenModel = model;
      this->Modified();
    }
  }

  void
  UnsetModel()
  {
    this->SetModel(std::nullopt);
  }

  /** Applies the fit in a file from SaveModel() or the stackseg command. */
  void
  LoadModel(const std::string & fileName)
  {
    this->SetModel(stackseg::ClusterModel::Load(fileName));
  }

  /** Writes the fit in use, after an update. It replaces the file whole, or leaves it as it was. */
  void
  SaveModel(const std::string & fileName) const
  {
    if (this->m_FitTime == 0)
    {
      throw stackseg::Error("PFLICMImageFilter has no fit to save. Call Update() first.");
    }
    stackseg::AtomicFile file(fileName, true);
    stackseg::WriteBytes(file, this->GetModel().Encode());
  }

  /** Applies a given fit whatever the input's spacing. Default off: it must be within 20 % of the model's. */
  itkSetMacro(IgnoreSpacing, bool);
  itkGetConstMacro(IgnoreSpacing, bool);
  itkBooleanMacro(IgnoreSpacing);

  /** The fit in use, after an update. Its Encode() gives the bytes of a file. */
  const stackseg::ClusterModel &
  GetModel() const
  {
    return this->m_Fit.model;
  }

  /** Each cluster's centre, in the features' own units, after an update that made a fit. */
  const std::vector<std::vector<double>> &
  GetCentres() const
  {
    return this->m_Fit.report.centres;
  }

  TLabelImage *
  GetLabelOutput()
  {
    return this->GetOutput();
  }

  MapImageType *
  GetMembershipOutput()
  {
    return this->GetMap(1);
  }

  MapImageType *
  GetTypicalityOutput()
  {
    return this->GetMap(2);
  }

  MapImageType *
  GetProductOutput()
  {
    return this->GetMap(3);
  }

protected:
  PFLICMImageFilter()
  {
    this->SetNumberOfRequiredOutputs(1 + Maps);
    for (unsigned int map = 1; map <= Maps; ++map)
    {
      this->SetNthOutput(map, MapImageType::New());
    }
  }

  using Superclass::MakeOutput;
  DataObject::Pointer
  MakeOutput(ProcessObject::DataObjectPointerArraySizeType index) override
  {
    return index > 0 ? DataObject::Pointer(MapImageType::New().GetPointer()) : Superclass::MakeOutput(index);
  }

  /** If the number of clusters is to be found, the fit is made here already, since the maps' length depends on it. */
  void
  GenerateOutputInformation() override
  {
    Superclass::GenerateOutputInformation();
    this->m_Settings.Validate();
    int channels = m_GivenModel ? m_GivenModel->channels : this->m_Settings.clusters;
    if (channels == 0)
    {
      this->UpdateFit(stackseg::ProgressOf(this));
      channels = this->m_Fit.model.channels;
    }
    for (unsigned int map = 1; map <= Maps; ++map)
    {
      this->GetMap(map)->SetNumberOfComponentsPerPixel(channels);
    }
  }

  void
  GenerateData() override
  {
    const stackseg::Progress progress = stackseg::ProgressOf(this);
    const double             fitShare = this->UpdateFit(stackseg::PartOf(progress, 0, 0.5)) ? 0.5 : 0;
    const auto               allocate = [](auto * image) {
      image->SetBufferedRegion(image->GetRequestedRegion());
      image->Allocate();
      return stackseg::BufferOf(*image);
    };
    const auto map = [&](unsigned int index) {
      return m_GenerateMaps ? allocate(this->GetMap(index)) : stackseg::PixelBuffer();
    };
    m_Segmenter->Segment(this->GetRequestedBox(),
                         { allocate(this->GetOutput()), map(1), map(2), map(3), {} },
                         stackseg::PartOf(progress, fitShare, 1));
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const stackseg::SettingsPrinter print(os, indent);
    print("InputIsFeatures", m_InputIsFeatures);
    print("Features", this->GetFeatures());
    print("GenerateMaps", m_GenerateMaps);
    print("IgnoreSpacing", m_IgnoreSpacing);
    print("Model", m_GivenModel ? "given" : "fitted");
  }

private:
  static constexpr unsigned int Maps = 3;

  MapImageType *
  GetMap(unsigned int index)
  {
    return static_cast<MapImageType *>(this->ProcessObject::GetOutput(index));
  }

  /** Returns whether anything had changed. */
  bool
  UpdateFit(const stackseg::Progress & progress)
  {
    const ModifiedTimeType time = this->GetContentTime();
    if (m_Segmenter && time <= this->m_FitTime)
    {
      return false;
    }
    m_Segmenter.reset();
    stackseg::ClusterInput input{ nullptr, nullptr, this->PullMask() };
    (m_InputIsFeatures ? input.features : input.image) = this->PullInput();
    stackseg::ClusterFit & fit = this->m_Fit;
    if (m_GivenModel)
    {
      m_GivenModel->RequireSuits(input);
      if (!m_IgnoreSpacing)
      {
        stackseg::RequireSpacing(input.Shape(), m_GivenModel->VoxelSize(), m_GivenModel->grid.dimensions);
      }
      fit = { *m_GivenModel, {}, {} };
    }
    else
    {
      this->Fit(input, progress);
    }
    m_Segmenter = std::make_unique<stackseg::ClusterSegmenter>(
      fit.model, input, this->GetResources(), std::exchange(fit.prepared, {}));
    this->m_FitTime = time;
    return true;
  }

  bool m_InputIsFeatures =
    std::is_same_v<TInputImage, VectorImage<typename TInputImage::InternalPixelType, TInputImage::ImageDimension>>;
  bool                                        m_GenerateMaps = true;
  bool                                        m_IgnoreSpacing = false;
  std::optional<stackseg::ClusterModel>       m_GivenModel;
  std::unique_ptr<stackseg::ClusterSegmenter> m_Segmenter;
};
} // namespace itk

#endif
