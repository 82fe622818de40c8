// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ReportFigures_h
#define stackseg_ReportFigures_h

#include "stackseg/ObjectReport.h"

/** The report's pictures and charts, as HTML. */
namespace stackseg
{
/** Text that stays text, in an element or an attribute. */
std::string
EscapeHtml(const std::string & text);

/** To three digits, or all those before the point. */
std::string
Rounded(double value);

/** Part of a section, at most `longestSide` pixels across, with the outlines of all objects or of one, and a scale
 *  bar. `caption` is plain text. */
std::string
OverlayFigure(const ObjectMap &    objects,
              const Measurements & measured,
              const Backdrop &     backdrop,
              const Box &          box,
              Index                longestSide,
              RegionId             only,
              const std::string &  caption);

/** Of sizes above 0, on a logarithmic axis. */
std::string
HistogramFigure(const std::vector<double> & sizes, const std::string & axisTitle, const std::string & caption);

/** Of fractions, one for each section. */
std::string
ProfileFigure(const std::vector<double> & fractions, const std::string & caption);
} // namespace stackseg

#endif
