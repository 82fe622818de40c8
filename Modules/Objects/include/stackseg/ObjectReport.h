// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ObjectReport_h
#define stackseg_ObjectReport_h

#include "stackseg/Measurements.h"

namespace stackseg
{
/** What the report draws the objects on. */
struct Backdrop
{
  PixelSource * image = nullptr; // Null for plain black.

  /** The one to show in grey. By default the first, or the colours of three. */
  std::optional<int> channel;
};

/** One HTML page that needs no other file, about the objects of one image or of several. */
class ObjectReport
{
public:
  explicit ObjectReport(std::size_t images)
    : m_Images(images)
  {}

  /** Takes all that it needs of an image, which is little however large that is. `name` may be empty for the only one.
   */
  void
  Add(const std::string & name, const ObjectMap & objects, const Measurements & measured, const Backdrop & backdrop);

  std::string
  Html(const std::string & title, const std::string & command, const std::vector<std::string> & notes) const;

private:
  struct ClassSummary
  {
    std::string         name;
    std::vector<double> sizes;
    Index               voxels = 0;
    Index               atEdge = 0;
    std::vector<double> profile; // Fractions, if there is one image.
  };

  /** Figures, by a rank that is lowest for the first. */
  using Gallery = std::multimap<double, std::string>;

  std::size_t                          m_Images;
  std::string                          m_Grid;
  std::string                          m_SizeUnit;
  int                                  m_Dimensions = 2;
  bool                                 m_HasProbabilities = false;
  Index                                m_Voxels = 0;
  std::map<std::int64_t, ClassSummary> m_Classes;
  std::vector<std::string>             m_Overlays;
  Gallery                              m_Largest;
  Gallery                              m_Doubtful;
};
} // namespace stackseg

#endif
