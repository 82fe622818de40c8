// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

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

  /** It is one plane, and other files hold more. */
  bool partOfSeries = false;

  /** What describes the series that it belongs to: this file, or another. */
  std::string seriesFile{};

  /** The samples of the one page are sections. */
  bool                  samplesAreSections = false;
  std::optional<double> frameSeconds{};
  double                imageJUnit = 0;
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

  /** TIFF's number for that unit, or 0. tifffile adds 4 for millimetres and 5 for micrometres. */
  int  resolutionUnit = 0;
  bool writtenByItk = false;
};

TiffDescription
InterpretDescription(const TiffContents & contents);

/** Empty if the description is not OME-XML. */
std::optional<TiffDescription>
InterpretOme(const TiffContents & contents);

/** Each page as a section, whatever the description says. */
std::unique_ptr<Decoder>
OpenTiffPages(const Path & path, Content content);

/** Throws if there are both, since an image has no axis for time. */
Index
SectionsOrTimePoints(const TiffContents & contents, Index sections, Index timePoints);

Error
PagesMissing(const TiffContents & contents, double described);

/** `samples` is the number of channels within a page. With `perCentimetre`, `unit` must be micrometres. */
std::string
ImageJDescription(const ImageInfo & info, int samples, double unit, bool perCentimetre);

std::string
OmeDescription(const ImageInfo & info, int samples);
} // namespace stackseg

#endif
