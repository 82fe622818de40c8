// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Bindings.h"

#include "stackseg/Memory.h"
#include "stackseg/Quantities.h"
#include "stackseg/Simd.h"

namespace
{
void
TranslateException(std::exception_ptr thrown) // NOLINT(performance-unnecessary-value-param): pybind11's signature.
{
  namespace py = pybind11;
  try
  {
    std::rethrow_exception(std::move(thrown));
  }
  catch (const itk::ExceptionObject & cause)
  {
    const py::object type = py::module_::import("stackseg._messages").attr("Error");
    PyErr_SetObject(type.ptr(), type(*stackseg::python::FromMessage(stackseg::MessageOf(cause))).ptr());
  }
}
} // namespace

PYBIND11_MODULE(_core, core)
{
  using namespace stackseg;
  using namespace stackseg::python;
  py::register_local_exception_translator(TranslateException);
  core.attr("version") = STACKSEG_VERSION;
  core.def("default_threads", DefaultThreads);
  core.def("default_memory", DefaultMemoryBudget);
  core.def("simd_targets", SimdTargets);
  core.def("simd_target", CurrentSimdTarget);
  core.def("pin_simd_target", PinSimdTarget);
  core.def("spell_as_keyword", [](const std::string & name, const std::string & value, bool isSwitch) {
    return SpellAsKeyword({ name, value, isSwitch });
  });
  core.def("parse_voxel_size", ParseVoxelSize);
  core.def("voxel_size_of_millimetres", VoxelSizeOfMillimetres);
  core.def("nanometres_in", NanometresIn);
  BindFeatures(core);
  BindFiles(core);
  BindJobs(core);
  BindLDNN(core);
  BindPredictor(core);
}
