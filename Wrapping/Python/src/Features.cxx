// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Bindings.h"

#include "stackseg/ClusterModel.h"
#include "stackseg/SharedOptions.h"

namespace stackseg::python
{
namespace
{
/** `allocate` is told the number of components, and returns the array for them. */
void
ComputeFeatures(const py::object & source,
                const py::object & maskSource,
                const py::object & allocate,
                const py::dict &   keywords,
                const py::object & callback)
{
  std::string list = "default";
  int         dimensions = 0;
  Resources   resources;
  OptionTable options; // texture_features() documents them.
  options.Add("features", list, "");
  options.Add("dimensions", dimensions, "");
  AddResourceOptions(options, resources);
  SetOptions(options, keywords);
  const std::vector<FeatureSpec> features = ParseTextureFeatures(list);
  if (features.empty())
  {
    throw UsageError(Option("features"), " must name at least one feature.");
  }

  const ClusterInput input{ Open(source), nullptr, Open(maskSource) };
  input.Validate();
  const ImageShape & shape = input.Shape();
  const FeatureStack stack = Released([&] {
    return FeatureStack(features,
                        TextureGridFor(shape, dimensions),
                        MeasureIntensity(*input.image, input.mask.get(), 0, shape.size[2]).channels);
  });
  const py::object   array = allocate(stack.Components());
  const PixelBuffer  output = ToBuffer(array);
  const Progress     progress = ToProgress(callback);
  Released([&] { ComputeFeatureImage(stack, *input.image, input.mask.get(), output, resources.threads, progress); });
}
} // namespace

void
BindFeatures(py::module_ & core)
{
  core.def("compute_features", ComputeFeatures);
}
} // namespace stackseg::python
