// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Padding.h"
#include "RegionSegmenter.h"
#include "ShadingFit.h"

#include <numeric>

namespace stackseg
{
namespace
{
/** An image of zeros that lists what is fetched. */
class WatchedImage : public PixelSource
{
public:
  explicit WatchedImage(ImageShape shape)
    : m_Shape(std::move(shape))
  {}

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    boxes.push_back(box);
    return m_Zeros.Shape(m_Shape.type, m_Shape.channels, box);
  }

  std::vector<Box> boxes;

private:
  ImageShape m_Shape;
  PixelStore m_Zeros;
};
} // namespace

ImageSurvey
SurveyImage(const ClusterModel & model, const ClusterInput & input, const ClusterResources & resources)
{
  model.RequireChannelsOf(input);
  ImageSurvey survey{ FindPadding(input, model.padding), {} };
  if (model.phases && model.phases->correctsShading)
  {
    const PhaseSampling sampling(model, { ShadingSmoothing(model.grid) });
    resources.Require(sampling.Bytes(model, model.channels));
    PhaseSample sample = ReadPhaseSample(input, survey.padding, model, sampling, resources);
    sample.Scale(model);
    survey.shading = FitShading(sample, model.grid, model.channels, resources.threads);
  }
  return survey;
}

std::vector<Box>
BoxesToSurvey(const ClusterModel & model, const ImageShape & shape)
{
  // Where a survey looks doesn't depend on what it sees, except that padding makes it read further around each block.
  const auto         blank = std::make_shared<WatchedImage>(shape);
  const ClusterInput input{ blank, nullptr, nullptr };
  FindPadding(input, model.padding);
  if (model.phases && model.phases->correctsShading)
  {
    const Padding some{ { std::vector<float>(shape.channels, 1) } };
    ReadPhaseSample(input, some, model, { model, { ShadingSmoothing(model.grid) } }, {});
  }
  const Box   image = Box::OfSize(shape.size);
  const Index voxels = std::accumulate(
    blank->boxes.begin(), blank->boxes.end(), Index{}, [](Index sum, const Box & box) { return sum + box.Count(); });
  return voxels < image.Count() ? blank->boxes : std::vector{ image };
}

ClusterSegmenter::ClusterSegmenter(ClusterModel             model,
                                   const ClusterInput &     input,
                                   const ClusterResources & resources,
                                   PreparedImage            prepared)
  : m_Model(std::move(model))
  , m_Image(Box::OfSize(input.Shape().size))
  , m_Resources(resources)
  , m_Counts(m_Model.channels + 1)
{
  m_Model.RequireChannelsOf(input);
  ImageSurvey        survey = prepared.survey ? std::move(*prepared.survey) : SurveyImage(m_Model, input, resources);
  const ClusterInput specimen = WithoutPadding(input, survey.padding);
  m_Padding = survey.padding;
  m_Regions = m_Model.phases ? NewPhaseSegmenter(m_Model, specimen, resources, std::move(survey.shading))
                             : NewTextureSegmenter(m_Model, specimen, resources, std::move(prepared.grains));
}

ClusterSegmenter::~ClusterSegmenter() = default;

Index
ClusterSegmenter::SuperpixelCount() const
{
  return Coarsen(m_Image, m_Model.superpixels.Cell()).Count();
}

std::vector<Box>
ClusterSegmenter::Bands(Index outputBytes) const
{
  m_Resources.Require(4 * outputBytes * m_Image.hi[0]);
  return SplitInStorageOrder(
    m_Image, std::min(m_Regions->AmpleVoxels(), m_Resources.memory / 4 / std::max<Index>(outputBytes, 1)));
}

Box
ClusterSegmenter::InputBox(const Box & box) const
{
  return Intersect(Grow(m_Regions->InputBox(box), ReachOf(m_Padding)), m_Image);
}

void
ClusterSegmenter::Segment(const Box & box, const ClusterOutputs & outputs, const Progress & progress)
{
  if (!box.Empty())
  {
    m_Regions->Segment(box, outputs, m_Counts, progress);
    PartOf(progress, 0, 1)(1);
  }
}
} // namespace stackseg
