#ifndef stackseg_TiffDescription_h
#define stackseg_TiffDescription_h

#include "Formats.h"
#include "Notes.h"
#include "TiffFile.h"

/** What ImageJ, OME and tifffile say of a TIFF's pages in its description. */
namespace stackseg
{
struct TiffDescription
{
  /** "ImageJ", "OME" or empty. */
  std::string dialect;

  /** The pages that make up a section, apart from their own samples. */
  Index channels = 1;

  /** The number of the page of each section and channel; channels run fastest. Empty if there is one directory for all
   *  planes, which then lie one after another. */
  std::vector<Index> pages;
  Index              sections = 1;
  Triple             voxelSize{};
  Notes              notes;

  /** Other files hold more sections. */
  bool partOfSeries = false;
};

/** What is known of a file before its description is read. */
struct TiffContents
{
  std::string name;
  std::string description;
  TiffPage    page;
  Index       pageCount = 0;

  /** Whether more planes could follow the first page's pixels, as ImageJ and tifffile lay them out. */
  bool extensible = false;

  /** Pixels in a unit along x and y, or 0. */
  std::array<double, 2> resolution{};
  bool                  centimetres = false;
};

TiffDescription
InterpretDescription(const TiffContents & contents);

/** Empty if the description is not OME-XML. */
std::optional<TiffDescription>
InterpretOme(const TiffContents & contents);

/** Throws if there are both, since an image has no axis for time. */
Index
SectionsOrTimePoints(const TiffContents & contents, Index sections, Index timePoints);

Error
PagesMissing(const TiffContents & contents, double described);

/** `samples` is the number of channels within a page. */
std::string
ImageJDescription(const ImageInfo & info, int samples, double unit);

std::string
OmeDescription(const ImageInfo & info, int samples);
} // namespace stackseg

#endif
