// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkObjectMeasurementImageFilter_h
#define stackseg_itkObjectMeasurementImageFilter_h

#include "itkStackSegPixels.h"
#include "stackseg/Memory.h"
#include "stackseg/ObjectTable.h"

namespace itk
{
/** \class ObjectMeasurementCalculator
 * \brief All of ObjectMeasurementImageFilter that doesn't depend on the images' types.
 *
 * \ingroup StackSeg
 */
class ObjectMeasurementCalculator : public ProcessObject
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(ObjectMeasurementCalculator);

  using Self = ObjectMeasurementCalculator;
  using Superclass = ProcessObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkTypeMacro(ObjectMeasurementCalculator, ProcessObject);

  /** "ids" takes each value for one object, and "classes" each connected piece of a value. By default one value is a
   *  mask, over 32 are ids, and those between are ids if they are in few pieces. */
  stacksegOptionalMacro(Kind, stackseg::ValueKind, m_Kind);
  stacksegSetByNameMacro(Kind, stackseg::ValueKind, stackseg::ValueKindNames());

  /** 2 measures areas in single sections. Default 3, which measures volumes in a stack. */
  itkSetClampMacro(Dimensions, int, 2, 3);
  itkGetConstMacro(Dimensions, int);

  /** In bytes; it doesn't change the result. Default half of the machine's memory. */
  itkSetMacro(MemoryBudget, SizeValueType);
  itkGetConstMacro(MemoryBudget, SizeValueType);

  /** Measures, unless nothing has changed. The methods below call it. */
  void
  Update() override;

  void
  UpdateLargestPossibleRegion() override
  {
    this->Update();
  }

  SizeValueType
  GetNumberOfObjects();

  /** "id", "voxels", "volume_um3" and so on, as in the table of `stackseg measure`. */
  std::vector<std::string>
  GetColumnNames();

  /** A value for each object, in the order of their ids. */
  std::vector<double>
  GetColumn(const std::string & name);

  /** Each replaces any file of that name, as ITK's writers do. A mesh's format follows its extension. */
  void
  WriteTable(const std::string & fileName);
  void
  WriteMeshes(const std::string & fileName);
  void
  WriteReport(const std::string & fileName);

protected:
  ObjectMeasurementCalculator();

  /** Of the input, whose information is up to date. */
  virtual stackseg::Geometry
  GetInputGeometry() const = 0;

  virtual std::unique_ptr<stackseg::PixelSource>
  PullLabels() const = 0;

  /** Null if there is none. */
  virtual std::unique_ptr<stackseg::PixelSource>
  PullFeatures() const = 0;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  std::optional<stackseg::ValueKind> m_Kind;
  int                                m_Dimensions = 3;
  SizeValueType                      m_MemoryBudget = stackseg::DefaultMemoryBudget();

  std::optional<stackseg::ObjectMap> m_Objects;
  stackseg::Measurements             m_Measurements;
  ModifiedTimeType                   m_MeasuredTime = 0;
};

/** \class ObjectMeasurementImageFilter
 * \brief Measures the objects in a label image of any size, and writes their table, meshes and report.
 *
 * It pulls its inputs through their pipelines once, a piece at a time. Lengths are in micrometres if the spacing, which
 * counts as millimetres, is set along every axis. If it is exactly 1 along one, they are in pixels.
 *
 * \sa ObjectsFromProbabilityImageFilter
 * \ingroup StackSeg
 */
template <typename TLabelImage, typename TFeatureImage = TLabelImage>
class ITK_TEMPLATE_EXPORT ObjectMeasurementImageFilter : public ObjectMeasurementCalculator
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(ObjectMeasurementImageFilter);

  using Self = ObjectMeasurementImageFilter;
  using Superclass = ObjectMeasurementCalculator;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(ObjectMeasurementImageFilter, ObjectMeasurementCalculator);

  /** Ids, classes or a mask. 0 is the background. */
  void
  SetInput(const TLabelImage * labels)
  {
    this->SetPrimaryInput(const_cast<TLabelImage *>(labels));
  }

  const TLabelImage *
  GetInput() const
  {
    return static_cast<const TLabelImage *>(this->GetPrimaryInput());
  }

  /** Optional. The image for the intensity columns, and for the report's pictures. */
  itkSetInputMacro(FeatureImage, TFeatureImage);
  itkGetInputMacro(FeatureImage, TFeatureImage);

protected:
  ObjectMeasurementImageFilter() = default;

  using Superclass::SetInput;

  stackseg::Geometry
  GetInputGeometry() const override
  {
    const TLabelImage &             labels = *this->GetInput();
    typename TLabelImage::PointType first;
    labels.TransformIndexToPhysicalPoint(labels.GetLargestPossibleRegion().GetIndex(), first);
    stackseg::Geometry geometry;
    for (unsigned int axis = 0; axis < TLabelImage::ImageDimension; ++axis)
    {
      geometry.spacing[axis] = labels.GetSpacing()[axis];
      geometry.origin[axis] = first[axis];
      for (unsigned int i = 0; i < TLabelImage::ImageDimension; ++i)
      {
        geometry.direction[axis][i] = labels.GetDirection()(i, axis);
      }
    }
    return geometry;
  }

  std::unique_ptr<stackseg::PixelSource>
  PullLabels() const override
  {
    return stackseg::SourceOf(this->GetInput(), "the label image");
  }

  std::unique_ptr<stackseg::PixelSource>
  PullFeatures() const override
  {
    return stackseg::SourceOf(this->GetFeatureImage(), "the feature image");
  }
};
} // namespace itk

#endif
