// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkStackSegImageIO.h"

#include "ImageIOBridge.h"

#include "itkVersion.h"
#include "stackseg/TrainedObjects.h"

#include "itkMetaDataObject.h"

namespace itk
{
namespace
{
class StackSegImageIOFactory : public ObjectFactoryBase
{
public:
  using Self = StackSegImageIOFactory;
  using Pointer = SmartPointer<Self>;

  itkFactorylessNewMacro(Self);
  itkTypeMacro(StackSegImageIOFactory, ObjectFactoryBase);

  const char *
  GetITKSourceVersion() const override
  {
    return ITK_SOURCE_VERSION;
  }

  const char *
  GetDescription() const override
  {
    return "Streaming TIFF and NRRD ImageIOs";
  }

private:
  StackSegImageIOFactory()
  {
    RegisterOverride(
      "itkImageIOBase", "itkStreamingTIFFImageIO", "TIFF", true, CreateObjectFunction<StreamingTIFFImageIO>::New());
    RegisterOverride(
      "itkImageIOBase", "itkStreamingNrrdImageIO", "NRRD", true, CreateObjectFunction<StreamingNrrdImageIO>::New());
  }
};
} // namespace

void
RegisterStackSegImageIOs()
{
  static std::mutex     mutex;
  const std::lock_guard lock(mutex);
  for (ObjectFactoryBase * factory : ObjectFactoryBase::GetRegisteredFactories())
  {
    if (dynamic_cast<StackSegImageIOFactory *>(factory) != nullptr)
    {
      return;
    }
  }
  ObjectFactoryBase::RegisterFactory(StackSegImageIOFactory::New(),
                                     ObjectFactoryEnums::InsertionPosition::INSERT_AT_FRONT);
}

StackSegImageIO::StackSegImageIO(std::initializer_list<const char *> extensions)
{
  for (const char * extension : extensions)
  {
    this->AddSupportedReadExtension(extension);
    this->AddSupportedWriteExtension(extension);
  }
}

bool
StackSegImageIO::CanReadFile(const char * fileName)
{
  return this->HasSupportedReadExtension(fileName) && std::filesystem::is_regular_file(fileName);
}

void
StackSegImageIO::ReadImageInformation()
{
  stackseg::ReadOptions options;
  options.content = m_ReadAsLabels ? stackseg::Content::Labels : stackseg::Content::Image;
  m_Reader = std::make_unique<stackseg::ImageReader>(m_FileName, options);
  m_Segments = m_Reader->Info().segments;
  EncapsulateMetaData(this->GetMetaDataDictionary(), stackseg::TrainedObjectsKey, m_Reader->Info().objects);
  stackseg::DescribeTo(m_Reader->Info(), *this);
}

ImageIORegion
StackSegImageIO::GenerateStreamableReadRegionFromRequestedRegion(const ImageIORegion & requested) const
{
  return m_UseStreamedReading ? requested : Superclass::GenerateStreamableReadRegionFromRequestedRegion(requested);
}

void
StackSegImageIO::Read(void * buffer)
{
  if (!m_Reader || m_Reader->Shape().name != m_FileName)
  {
    this->ReadImageInformation();
  }
  const stackseg::ImageShape & shape = m_Reader->Shape();
  const stackseg::PixelBuffer  pixels{ buffer, shape.type, shape.channels, stackseg::BoxOf(m_IORegion) };
  if (pixels.box == stackseg::Box::OfSize(shape.size))
  {
    m_Reader->Read(pixels);
    m_Reader->Release();
  }
  else // A filter's halo makes its requests overlap, and Fetch doesn't decode that twice.
  {
    stackseg::CopyPixels(m_Reader->Fetch(pixels.box), pixels, pixels.box);
  }
}

bool
StackSegImageIO::CanWriteFile(const char * fileName)
{
  return this->HasSupportedWriteExtension(fileName);
}

unsigned int
StackSegImageIO::GetActualNumberOfSplitsForWriting(unsigned int          numberOfRequestedSplits,
                                                   const ImageIORegion & pasteRegion,
                                                   const ImageIORegion & largestPossibleRegion)
{
  if (pasteRegion != largestPossibleRegion)
  {
    throw stackseg::Error("cannot paste a region into ", m_FileName, "; write the whole image.");
  }
  // A single row would be cut along x.
  const stackseg::Box whole = stackseg::BoxOf(pasteRegion);
  const unsigned int  splits = whole.Size(1) * whole.Size(2) > 1 ? numberOfRequestedSplits : 1;
  return Superclass::GetActualNumberOfSplitsForWriting(splits, pasteRegion, largestPossibleRegion);
}

void
StackSegImageIO::Write(const void * buffer)
{
  stackseg::ImageInfo info = stackseg::InfoOf(*this);
  const stackseg::Box box = stackseg::BoxOf(m_IORegion);
  auto                writer = std::move(m_Writer); // A failure discards the unfinished file.
  if (!writer || box.lo == stackseg::Vec3{})
  {
    info.segments = m_Segments;
    ExposeMetaData(this->GetMetaDataDictionary(), stackseg::TrainedObjectsKey, info.objects);
    writer =
      std::make_unique<stackseg::ImageWriter>(m_FileName, info, stackseg::WriteOptions{ true, m_UseCompression });
  }
  writer->Write({ const_cast<void *>(buffer), info.shape.type, info.shape.channels, box });
  if (writer->Complete())
  {
    writer->Commit();
    return;
  }
  m_Writer = std::move(writer);
}

void
StackSegImageIO::SetSegments(const std::vector<stackseg::Segment> & segments)
{
  const auto same = [](const stackseg::Segment & a, const stackseg::Segment & b) {
    return a.value == b.value && a.name == b.name && a.colour == b.colour;
  };
  if (!std::equal(segments.begin(), segments.end(), m_Segments.begin(), m_Segments.end(), same))
  {
    m_Segments = segments;
    this->Modified();
  }
}

void
StackSegImageIO::AddSegment(std::int64_t value, const std::string & name, double red, double green, double blue)
{
  m_Segments.push_back({ value, name, stackseg::Triple{ red, green, blue } });
  this->Modified();
}

void
StackSegImageIO::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "ReadAsLabels: " << (m_ReadAsLabels ? "On" : "Off") << '\n';
  os << indent << "Segments: " << m_Segments.size() << '\n';
}
} // namespace itk
