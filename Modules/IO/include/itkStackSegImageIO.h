// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef itkStackSegImageIO_h
#define itkStackSegImageIO_h

#include "stackseg/ImageReader.h"
#include "stackseg/ImageWriter.h"

#include "itkImageIOBase.h"

namespace itk
{
/** Makes ImageFileReader and ImageFileWriter prefer StreamingTIFFImageIO and StreamingNrrdImageIO to ITK's own.
 *  Linking StackSeg changes nothing until this is called. Calling it again does nothing. */
void
RegisterStackSegImageIOs();

/** \class StackSegImageIO
 * \brief What StreamingTIFFImageIO and StreamingNrrdImageIO share.
 *
 * Reads any region of an image of up to three axes, with any number of components. Writes in ImageFileWriter's stream
 * divisions, and the file appears only once the last is written; pasting into an existing file is not supported.
 * Spacing is in millimetres whatever the file's unit, and 1 where the file doesn't know it.
 *
 * \ingroup StackSeg
 */
class StackSegImageIO : public ImageIOBase
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(StackSegImageIO);

  using Self = StackSegImageIO;
  using Superclass = ImageIOBase;
  using Pointer = SmartPointer<Self>;

  itkTypeMacro(StackSegImageIO, ImageIOBase);

  /** Read a palette's indices instead of its colours, leave min-is-white values as they are stored, and merge the
   *  layers of a 3D Slicer segmentation. Default off. */
  itkSetMacro(ReadAsLabels, bool);
  itkGetConstMacro(ReadAsLabels, bool);
  itkBooleanMacro(ReadAsLabels);

  /** The names and colours of a .seg.nrrd's segments. Reading sets them; writing one needs them. */
  void
  SetSegments(const std::vector<stackseg::Segment> & segments);

  /** Red, green and blue run from 0 to 1. */
  void
  AddSegment(std::int64_t value, const std::string & name, double red, double green, double blue);

  void
  ClearSegments()
  {
    this->SetSegments({});
  }

  const std::vector<stackseg::Segment> &
  GetSegments() const
  {
    return m_Segments;
  }

  bool
  SupportsDimension(unsigned long dimension) override
  {
    return dimension <= 3;
  }

  bool
  CanReadFile(const char * fileName) override;

  bool
  CanStreamRead() override
  {
    return true;
  }

  void
  ReadImageInformation() override;

  ImageIORegion
  GenerateStreamableReadRegionFromRequestedRegion(const ImageIORegion & requested) const override;

  void
  Read(void * buffer) override;

  bool
  CanWriteFile(const char * fileName) override;

  bool
  CanStreamWrite() override
  {
    return true;
  }

  unsigned int
  GetActualNumberOfSplitsForWriting(unsigned int          numberOfRequestedSplits,
                                    const ImageIORegion & pasteRegion,
                                    const ImageIORegion & largestPossibleRegion) override;

  void
  WriteImageInformation() override
  {}

  void
  Write(const void * buffer) override;

protected:
  explicit StackSegImageIO(std::initializer_list<const char *> extensions);

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  bool                                   m_ReadAsLabels = false;
  std::vector<stackseg::Segment>         m_Segments;
  std::unique_ptr<stackseg::ImageReader> m_Reader;
  std::unique_ptr<stackseg::ImageWriter> m_Writer;
};

/** \class StreamingTIFFImageIO
 * \brief Streams TIFF, with the axes and voxel size that ImageJ and OME record.
 * \ingroup StackSeg
 */
class StreamingTIFFImageIO : public StackSegImageIO
{
public:
  using Self = StreamingTIFFImageIO;
  using Superclass = StackSegImageIO;
  using Pointer = SmartPointer<Self>;

  itkNewMacro(Self);
  itkTypeMacro(StreamingTIFFImageIO, StackSegImageIO);

protected:
  StreamingTIFFImageIO()
    : StackSegImageIO({ ".tif", ".tiff", ".btf", ".tf8" })
  {}
};

/** \class StreamingNrrdImageIO
 * \brief Streams NRRD in any encoding, and 3D Slicer's segmentations.
 * \ingroup StackSeg
 */
class StreamingNrrdImageIO : public StackSegImageIO
{
public:
  using Self = StreamingNrrdImageIO;
  using Superclass = StackSegImageIO;
  using Pointer = SmartPointer<Self>;

  itkNewMacro(Self);
  itkTypeMacro(StreamingNrrdImageIO, StackSegImageIO);

protected:
  StreamingNrrdImageIO()
    : StackSegImageIO({ ".nrrd", ".nhdr" })
  {}
};
} // namespace itk

#endif
