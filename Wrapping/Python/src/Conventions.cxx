// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// What a file says besides its pixels, as plain Python values that can be pickled.
#include "Bindings.h"

namespace stackseg::python
{
namespace
{
template <typename TConventions, typename TVisit>
void
ForEachPlainField(TConventions & conventions, const TVisit & visit)
{
  visit("frame_seconds", conventions.frameSeconds);
  visit("orientation", conventions.orientation);
  visit("states_unit", conventions.statesUnit);
  visit("states_position", conventions.statesPosition);
  visit("position_is_relative", conventions.positionIsRelative);
  visit("imagej_unit", conventions.imageJUnit);
  visit("data_bar_rows", conventions.dataBarRows);
}
} // namespace

Geometry
ToGeometry(const py::handle & fields)
{
  const auto [spacing, origin, direction, unit] =
    fields.cast<std::tuple<Triple, Triple, std::array<Triple, 3>, double>>();
  return { spacing, origin, direction, unit };
}

py::tuple
FromGeometry(const Geometry & geometry)
{
  return py::make_tuple(geometry.spacing, geometry.origin, geometry.direction, geometry.unit);
}

Conventions
ToConventions(const py::handle & given)
{
  Conventions    conventions;
  const py::dict fields = given.is_none() ? py::dict() : given.cast<py::dict>();
  ForEachPlainField(conventions, [&](const char * name, auto & value) {
    if (fields.contains(name))
    {
      value = py::cast<std::decay_t<decltype(value)>>(fields[name]);
    }
  });
  if (fields.contains("itk_geometry"))
  {
    conventions.itkGeometry = ToGeometry(fields["itk_geometry"]);
  }
  return conventions;
}

py::dict
FromConventions(const Conventions & conventions)
{
  py::dict fields;
  ForEachPlainField(conventions, [&](const char * name, const auto & value) { fields[name] = py::cast(value); });
  if (conventions.itkGeometry)
  {
    fields["itk_geometry"] = FromGeometry(*conventions.itkGeometry);
  }
  return fields;
}
} // namespace stackseg::python
