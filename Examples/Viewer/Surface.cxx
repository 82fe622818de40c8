// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Surface.h"

#include "Window.h"

#include "stackseg/Meshes.h"

#include <vtkActor.h>
#include <vtkCamera.h>
#include <vtkCellArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkOutlineSource.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkUnsignedCharArray.h>

#include <cmath>

namespace stackseg::view
{
namespace
{
/** Shares at the centres of their cells, inside a rim of zeros that closes the surface at the edges. */
void
FillField(vtkImageData & field, const Lattice & lattice, const std::vector<float> & shares, const Triple & proportions)
{
  const Vec3 cells{ lattice.Cells(0), lattice.Cells(1), lattice.Cells(2) };
  Triple     spacing{};
  for (int axis = 0; axis < 3; ++axis)
  {
    spacing[axis] = lattice.step[axis] * std::abs(proportions[axis]);
  }
  field.SetExtent(-1, cells[0], -1, cells[1], -1, cells[2]);
  field.SetSpacing(spacing.data());
  field.SetOrigin(spacing[0] / 2, spacing[1] / 2, spacing[2] / 2);
  field.AllocateScalars(VTK_FLOAT, 1);
  std::fill_n(static_cast<float *>(field.GetScalarPointer()), field.GetNumberOfPoints(), 0.0F);
  ForEachRow(Box::OfSize(cells), [&](Index y, Index z) {
    auto * row = static_cast<float *>(field.GetScalarPointer(0, proportions[1] < 0 ? cells[1] - 1 - y : y, z));
    std::copy_n(&shares[(z * cells[1] + y) * cells[0]], cells[0], row);
    std::reverse(row, row + (proportions[0] < 0 ? cells[0] : 0));
  });
  field.Modified();
}

/** The meshes of all the ids in a patch, in the overlay's colours, and placed as FillField() places its cells. */
vtkSmartPointer<vtkPolyData>
MeshesOfIds(const Patch & patch, const Triple & proportions)
{
  const Lattice & lattice = patch.lattice;
  const Box       cells = Box::OfSize({ lattice.Cells(0), lattice.Cells(1), lattice.Cells(2) });
  BufferSource    labels({ const_cast<std::int64_t *>(patch.labels.data()), ScalarType::Int64, 1, cells });
  ImageInfo       info;
  info.shape = labels.Shape();
  info.geometry.unit = 1;
  for (int axis = 0; axis < 3; ++axis)
  {
    const double length = lattice.step[axis] * std::abs(proportions[axis]);
    const bool   isFlipped = axis < 2 && proportions[axis] < 0;
    info.shape.voxelSize[axis] = info.geometry.spacing[axis] = length;
    info.geometry.origin[axis] = length * (isFlipped ? cells.hi[axis] - 0.5 : 0.5);
    info.geometry.direction[axis][axis] = isFlipped ? -1 : 1;
  }
  ObjectReading reading;
  reading.kind = ValueKind::Ids;
  const ObjectMap   objects = ReadObjects(labels, reading);
  std::vector<Mesh> meshes(objects.count + 1);
  const auto        keep = [&meshes](RegionId id, const Mesh & mesh) {
    meshes[id] = mesh;
    return std::string();
  };
  MakeMeshes(
    objects, Measure(objects, info, {}), { 1, DefaultMemoryBudget() }, keep, [](RegionId, const std::string &) {});

  vtkNew<vtkPoints>            points;
  vtkNew<vtkCellArray>         triangles;
  vtkNew<vtkUnsignedCharArray> colours;
  colours->SetNumberOfComponents(3);
  for (RegionId id = 1; id <= objects.count; ++id)
  {
    const vtkIdType before = points->GetNumberOfPoints();
    const Colour    colour = ColourOf({ objects.UserId(id), "", {} });
    for (const auto & vertex : meshes[id].vertices)
    {
      points->InsertNextPoint(vertex.data());
      colours->InsertNextTypedTuple(colour.data());
    }
    for (const auto & [a, b, c] : meshes[id].triangles)
    {
      triangles->InsertNextCell({ before + a, before + b, before + c });
    }
  }
  const auto all = vtkSmartPointer<vtkPolyData>::New();
  all->SetPoints(points);
  all->SetPolys(triangles);
  all->GetPointData()->SetScalars(colours);
  return all;
}
} // namespace

struct Surface::State
{
  Triple                           proportions{};
  vtkNew<vtkImageData>             field;
  vtkNew<vtkFlyingEdges3D>         contour;
  vtkNew<vtkOutlineSource>         outline;
  vtkNew<vtkActor>                 actor;
  vtkNew<vtkRenderer>              renderer;
  vtkSmartPointer<vtkRenderWindow> window;

  // What the picture shows.
  std::shared_ptr<const Patch> patch;
  std::int64_t                 chosen = 0;
  bool                         showsAll = false;
  float                        cut = 0;
  double                       zoom = 1;
  Picture                      picture;
};

Surface::Surface(const Triple & proportions)
  : m_State(std::make_unique<State>())
{
  State & state = *m_State;
  state.proportions = proportions;
  state.contour->SetInputData(state.field);
  state.contour->ComputeScalarsOff();
  const auto add = [&](vtkActor * actor, vtkAlgorithm * source) {
    vtkNew<vtkPolyDataMapper> mapper;
    mapper->SetInputConnection(source->GetOutputPort());
    actor->SetMapper(mapper);
    state.renderer->AddActor(actor);
  };
  vtkNew<vtkActor> frame;
  frame->GetProperty()->SetColor(0.5, 0.5, 0.5);
  add(frame, state.outline);
  add(state.actor, state.contour);
  state.actor->GetProperty()->SetAmbient(0.15);
  state.renderer->SetBackground(Backdrop[0] / 255.0, Backdrop[1] / 255.0, Backdrop[2] / 255.0);

  // As the section is seen, with y down and later sections behind, then turned a little to show depth.
  vtkCamera * camera = state.renderer->GetActiveCamera();
  camera->SetPosition(0, 0, -1);
  camera->SetViewUp(0, -1, 0);
  camera->ParallelProjectionOn();
  Turn({ -50, 50 });
}

Surface::~Surface() = default;

void
Surface::Turn(const Point & shift)
{
  vtkCamera * camera = m_State->renderer->GetActiveCamera();
  camera->Azimuth(-0.5 * shift[0]);
  camera->Elevation(std::clamp(0.5 * shift[1], -80.0, 80.0));
  camera->OrthogonalizeViewUp();
  m_State->picture = {};
}

void
Surface::ZoomBy(double factor)
{
  m_State->zoom = std::clamp(m_State->zoom * factor, 0.5, 16.0);
  m_State->picture = {};
}

const Picture &
Surface::Draw(const std::shared_ptr<const Patch> & patch, const Shading & shading, const Rect & rect)
{
  State &    state = *m_State;
  const bool showsAll =
    shading.classes.empty() && !shading.onlyChosen && !patch->labels.empty() && patch->lattice.Cells(2) > 1;
  if (patch != state.patch || showsAll != state.showsAll || shading.chosen.value != state.chosen ||
      shading.Cut() != state.cut)
  {
    state.patch = patch;
    state.showsAll = showsAll;
    state.chosen = shading.chosen.value;
    state.cut = shading.Cut();
    FillField(*state.field, patch->lattice, shading.ShareOfChosen(*patch), state.proportions);
    state.contour->SetValue(0, state.cut);
    vtkMapper & mapper = *state.actor->GetMapper();
    showsAll ? mapper.SetInputDataObject(MeshesOfIds(*patch, state.proportions))
             : mapper.SetInputConnection(state.contour->GetOutputPort());
    const auto length = [&](int axis) { return patch->lattice.Cells(axis) * state.field->GetSpacing()[axis]; };
    state.outline->SetBounds(0, length(0), 0, length(1), 0, length(2));
    const Colour colour = ColourOf(shading.chosen);
    state.actor->GetProperty()->SetColor(colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0);
    state.picture = {};
  }
  if (state.picture.width == rect.width && state.picture.height == rect.height)
  {
    return state.picture;
  }

  if (!state.window)
  {
    state.window = NewRenderWindow();
    state.window->SetOffScreenRendering(1);
    state.window->AddRenderer(state.renderer);
  }
  state.window->SetSize(rect.width, rect.height);
  state.renderer->ResetCamera();
  state.renderer->GetActiveCamera()->Zoom(state.zoom);
  state.window->Render();
  vtkNew<vtkUnsignedCharArray> rgb;
  state.window->GetPixelData(0, 0, rect.width - 1, rect.height - 1, 1, rgb, 0);
  state.picture = Picture(rect.width, rect.height);
  for (int y = 0; y < rect.height; ++y) // VTK's rows run upwards.
  {
    std::copy_n(rgb->GetPointer(3 * y * rect.width), 3 * rect.width, state.picture.Row(rect.height - 1 - y)->data());
  }
  return state.picture;
}
} // namespace stackseg::view
