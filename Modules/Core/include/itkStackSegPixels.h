// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkStackSegPixels_h
#define stackseg_itkStackSegPixels_h

#include "itkStackSegSettings.h"
#include "stackseg/Parallel.h"
#include "stackseg/Pixels.h"
#include "stackseg/VoxelSize.h"

#include "itkDefaultConvertPixelTraits.h"
#include "itkImageBase.h"
#include "itkMultiThreaderBase.h"
#include "itkProcessObject.h"

/** What ties ITK's images and pipelines to the engine, which is compiled once for all pixel types. The engine counts
 *  from the first voxel of the largest possible region, whatever its index. */
namespace stackseg
{
template <typename TImage>
constexpr ScalarType ComponentTypeOf =
  ScalarTypeOf<typename itk::DefaultConvertPixelTraits<typename TImage::InternalPixelType>::ComponentType>();

template <unsigned int VDimension>
Box
ToBox(const itk::ImageBase<VDimension> & image, const itk::ImageRegion<VDimension> & region)
{
  static_assert(VDimension == 2 || VDimension == 3, "StackSeg works on 2D and 3D images.");
  Box box = Box::OfSize({ 1, 1, 1 });
  for (unsigned int axis = 0; axis < VDimension; ++axis)
  {
    box.lo[axis] = region.GetIndex(axis) - image.GetLargestPossibleRegion().GetIndex(axis);
    box.hi[axis] = box.lo[axis] + static_cast<Index>(region.GetSize(axis));
  }
  return box;
}

template <unsigned int VDimension>
itk::ImageRegion<VDimension>
ToRegion(const itk::ImageBase<VDimension> & image, const Box & box)
{
  itk::ImageRegion<VDimension> region;
  for (unsigned int axis = 0; axis < VDimension; ++axis)
  {
    region.SetIndex(axis, box.lo[axis] + image.GetLargestPossibleRegion().GetIndex(axis));
    region.SetSize(axis, box.Size(axis));
  }
  return region;
}

/** ITK's spacing is taken as millimetres, and exactly 1 as unknown. */
template <typename TImage>
ImageShape
ShapeOf(const TImage & image, const std::string & name = "the image")
{
  ImageShape shape{ ToBox(image, image.GetLargestPossibleRegion()).Size(),
                    static_cast<int>(image.GetNumberOfComponentsPerPixel()),
                    ComponentTypeOf<TImage>,
                    {},
                    name };
  for (unsigned int axis = 0; axis < TImage::ImageDimension; ++axis)
  {
    shape.voxelSize[axis] = image.GetSpacing()[axis] == 1 ? 0 : image.GetSpacing()[axis] * 1e6;
  }
  return shape;
}

/** The image's buffered region. */
template <typename TImage>
PixelBuffer
BufferOf(const TImage & image)
{
  return { const_cast<typename TImage::InternalPixelType *>(image.GetBufferPointer()),
           ComponentTypeOf<TImage>,
           static_cast<int>(image.GetNumberOfComponentsPerPixel()),
           ToBox(image, image.GetBufferedRegion()) };
}

/** Reads an image by updating its pipeline for each box. The image's information must be up to date. */
template <typename TImage>
class PipelineSource : public PixelSource
{
public:
  explicit PipelineSource(const TImage * image, const std::string & name = "the image")
    : m_Image(const_cast<TImage *>(image))
    , m_Shape(ShapeOf(*image, name))
  {}

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    m_Image->SetRequestedRegion(ToRegion(*m_Image, box));
    m_Image->PropagateRequestedRegion();
    m_Image->UpdateOutputData();
    return BufferSource(m_Shape, BufferOf(*m_Image)).Fetch(box);
  }

private:
  typename TImage::Pointer m_Image;
  ImageShape               m_Shape;
};

/** Brings an image's information up to date, and reads it through its pipeline. Null for a null image. */
template <typename TImage>
std::unique_ptr<PixelSource>
SourceOf(const TImage * image, const std::string & name)
{
  if (image == nullptr)
  {
    return nullptr;
  }
  const_cast<TImage *>(image)->UpdateOutputInformation();
  return std::make_unique<PipelineSource<TImage>>(image, name);
}

/** The same for an image whose type is known only at run time, as in ITK's wrapping: an Image or a VectorImage of
 *  numbers, or an RGB or RGBA image of 8 or 16 bits. Throws on any other. */
std::unique_ptr<PixelSource>
SourceOf(const itk::DataObject * image, const std::string & name);

/** Grows when the content of a pipeline's data may have changed, but not when it merely serves another region. */
itk::ModifiedTimeType
ContentTime(const itk::DataObject * data);

/** For a filter that updates its inputs itself, piece by piece: asks each image for what it holds already, or else for
 *  one pixel. */
void
RequestWhatInputsHold(itk::ProcessObject & filter);

/** Throws unless each voxel of `companion` (labels or a mask) lies on that of the image. Since many files can't state
 *  them, a companion's spacing of exactly 1, origin of 0 and unturned axes are taken to be the image's. */
void
RequireSameSpace(const itk::DataObject & companion,
                 const std::string &     companionName,
                 const itk::DataObject & image,
                 const std::string &     imageName,
                 const Notifier &        notes);

/** RequireVoxelSize(), with the advice that serves in a pipeline. */
void
RequireSpacing(const ImageShape & image, const Triple & model, int dimensions);

/** Shows warnings as a filter's ITK warnings, and other notes as its debug output. */
Notifier
NotifierOf(const itk::Object & filter);

/** Reports to a filter's observers, and throws itk::ProcessAborted once one of them asks for it. */
inline Progress
ProgressOf(itk::ProcessObject * filter)
{
  return [filter](double done) {
    filter->UpdateProgress(static_cast<float>(done));
    if (filter->GetAbortGenerateData())
    {
      throw itk::ProcessAborted(__FILE__, __LINE__);
    }
  };
}

/** How many threads a filter's settings allow. */
inline int
ThreadsOf(const itk::ProcessObject & filter)
{
  return static_cast<int>(
    std::min(filter.GetNumberOfWorkUnits(), filter.GetMultiThreader()->GetMaximumNumberOfThreads()));
}
} // namespace stackseg

#endif
