// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkStackSegPixels.h"

#include "stackseg/Labels.h"

#include "itkImage.h"
#include "itkRGBAPixel.h"
#include "itkRGBPixel.h"
#include "itkVectorImage.h"

namespace stackseg
{
namespace
{
/** Well above what rounding in a file's header amounts to across a large section. */
constexpr double MostShiftInVoxels = 0.1;

/** Null unless the image has one of the types. */
template <typename... TImages>
std::unique_ptr<PixelSource>
SourceAmong(const itk::DataObject * image, const std::string & name)
{
  std::unique_ptr<PixelSource> source;
  ((source = SourceOf(dynamic_cast<const TImages *>(image), name)) || ...);
  return source;
}

template <unsigned int VDimension, typename... TNumbers>
std::unique_ptr<PixelSource>
SourceAmongPixels(const itk::DataObject * image, const std::string & name)
{
  return SourceAmong<itk::Image<TNumbers, VDimension>...,
                     itk::VectorImage<TNumbers, VDimension>...,
                     itk::Image<itk::RGBPixel<unsigned char>, VDimension>,
                     itk::Image<itk::RGBPixel<unsigned short>, VDimension>,
                     itk::Image<itk::RGBAPixel<unsigned char>, VDimension>,
                     itk::Image<itk::RGBAPixel<unsigned short>, VDimension>>(image, name);
}

template <typename... TNumbers>
std::unique_ptr<PixelSource>
SourceAmongDimensions(const itk::DataObject * image, const std::string & name)
{
  auto source = SourceAmongPixels<2, TNumbers...>(image, name);
  return source ? std::move(source) : SourceAmongPixels<3, TNumbers...>(image, name);
}

/** Calls visit with the ImageBase, if the data is a 2D or 3D image. */
template <typename TVisit>
void
VisitImage(const itk::DataObject * data, TVisit && visit)
{
  if (const auto * section = dynamic_cast<const itk::ImageBase<2> *>(data))
  {
    visit(const_cast<itk::ImageBase<2> &>(*section));
  }
  else if (const auto * volume = dynamic_cast<const itk::ImageBase<3> *>(data))
  {
    visit(const_cast<itk::ImageBase<3> &>(*volume));
  }
}

/** Where an image's voxels lie. */
struct Placement
{
  using Vector = itk::Vector<double, 3>;

  explicit Placement(const itk::DataObject & data)
  {
    direction.SetIdentity();
    VisitImage(&data, [this](const auto & image) {
      const auto & region = image.GetLargestPossibleRegion();
      const auto   point = image.template TransformIndexToPhysicalPoint<double>(region.GetIndex());
      size = ToBox(image, region).Size();
      for (unsigned int row = 0; row < region.GetImageDimension(); ++row)
      {
        first[row] = point[row];
        spacing[row] = image.GetSpacing()[row];
        std::copy_n(image.GetDirection()[row], region.GetImageDimension(), direction[row]);
      }
    });
  }

  Vector
  Step(int axis) const
  {
    Vector step(0.0);
    step[axis] = spacing[axis];
    return direction * step;
  }

  Vec3                      size{};
  Vector                    first = Vector(0.0);
  Vector                    spacing = Vector(1.0);
  itk::Matrix<double, 3, 3> direction;
};

/** What sets the two apart, or nothing. */
std::string
Difference(const Placement & companion, const Placement & image)
{
  const double tolerance = MostShiftInVoxels * std::min(image.spacing[0], image.spacing[1]);
  if ((companion.first - image.first).GetNorm() > tolerance)
  {
    return Text("its first voxel is at ", companion.first, ", not ", image.first);
  }
  for (int axis = 0; axis < 3; ++axis)
  {
    const auto steps = static_cast<double>(image.size[axis] - 1);
    if (std::abs(companion.spacing[axis] / image.spacing[axis] - 1) * steps > MostShiftInVoxels)
    {
      return Text("its spacing is ", companion.spacing, ", not ", image.spacing);
    }
    if ((companion.Step(axis) - image.Step(axis)).GetNorm() / image.spacing[axis] * steps > MostShiftInVoxels)
    {
      return Text("its ", "xyz"[axis], " axis runs in another direction");
    }
  }
  return {};
}
} // namespace

std::unique_ptr<PixelSource>
SourceOf(const itk::DataObject * image, const std::string & name)
{
  auto source = SourceAmongDimensions<unsigned char,
                                      signed char,
                                      unsigned short,
                                      short,
                                      unsigned int,
                                      int,
                                      unsigned long,
                                      long,
                                      unsigned long long,
                                      long long,
                                      float,
                                      double>(image, name);
  if (image != nullptr && !source)
  {
    throw Error(name,
                " is not a 2D or 3D image of numbers, RGB or RGBA pixels. Make it an Image or VectorImage of floats.");
  }
  return source;
}

itk::ModifiedTimeType
ContentTime(const itk::DataObject * data)
{
  if (data == nullptr || !data->GetSource())
  {
    return data == nullptr ? 0 : data->GetMTime();
  }
  const bool            editedSinceMade = data->GetUpdateMTime() > 0 && data->GetMTime() > data->GetUpdateMTime();
  itk::ModifiedTimeType time = std::max(data->GetSource()->GetMTime(), editedSinceMade ? data->GetMTime() : 0);
  for (const itk::DataObject * input : data->GetSource()->GetInputs())
  {
    time = std::max(time, ContentTime(input));
  }
  return time;
}

void
RequestWhatInputsHold(itk::ProcessObject & filter)
{
  for (const itk::DataObject * input : filter.GetInputs())
  {
    VisitImage(input, [](auto & image) {
      const auto & held = image.GetBufferedRegion();
      const bool   current = image.GetUpdateMTime() >= image.GetPipelineMTime();
      const bool   usable = current && held.GetNumberOfPixels() > 0 && image.GetLargestPossibleRegion().IsInside(held);
      image.SetRequestedRegion(usable ? held : ToRegion(image, Box::OfSize({ 1, 1, 1 })));
    });
  }
}

void
RequireSameSpace(const itk::DataObject & companion,
                 const std::string &     companionName,
                 const itk::DataObject & image,
                 const std::string &     imageName,
                 const Notifier &        notes)
{
  const Placement expected(image);
  Placement       stated(companion);
  RequireCovers({ stated.size, 1, {}, {}, companionName }, { expected.size, 1, {}, {}, imageName });
  for (int axis = 0; axis < 3; ++axis)
  {
    stated.spacing[axis] = stated.spacing[axis] == 1 ? expected.spacing[axis] : stated.spacing[axis];
  }
  Placement assumed = stated;
  if (stated.first.GetNorm() == 0 && stated.direction.GetVnlMatrix().is_identity())
  {
    assumed.first = expected.first;
    assumed.direction = expected.direction;
  }
  if (const std::string difference = Difference(assumed, expected); !difference.empty())
  {
    throw Error(companionName,
                " does not occupy the same space as ",
                imageName,
                ": ",
                difference,
                ". Resample it onto the image or, if their voxels do match, give it the image's information with a "
                "ChangeInformationImageFilter.");
  }
  if (!Difference(stated, expected).empty())
  {
    notes.Warn(companionName, " states no origin or direction, and is taken to have those of ", imageName, ".");
  }
}

void
RequireSpacing(const ImageShape & image, const Triple & model, int dimensions)
{
  RequireVoxelSize(image,
                   model,
                   dimensions,
                   Message("Resample it with a ResampleImageFilter, correct its spacing, which is read as millimetres, "
                           "or run the model as it is with ",
                           Switch("ignore-spacing"),
                           "."));
}

Notifier
NotifierOf(const itk::Object & filter)
{
  return Notifier([&filter](const Note & note) {
    const std::string text = Text(filter.GetNameOfClass(), " (", &filter, "): ", note.message.Spelled(), "\n\n");
    if (itk::Object::GetGlobalWarningDisplay() && note.isWarning)
    {
      itk::OutputWindowDisplayWarningText(("WARNING: " + text).c_str());
    }
    else if (itk::Object::GetGlobalWarningDisplay() && filter.GetDebug())
    {
      itk::OutputWindowDisplayDebugText(("Debug: " + text).c_str());
    }
  });
}
} // namespace stackseg
