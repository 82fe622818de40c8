// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Painting.h"

#include "stackseg/Document.h"
#include "stackseg/Error.h"

namespace stackseg::view
{
namespace
{
Path
ModelBeside(const Path & strokes)
{
  return strokes.parent_path() / (StemOf(strokes) + ".chm");
}

/** The one that was last saved with the strokes, or null. A file that won't serve doesn't keep them from opening. */
Model
ReopenModel(const Scene & scene, const Path & strokes, const Path & savedModel, Status & status)
{
  const Path path = savedModel.empty() ? LastTakenName(ModelBeside(strokes)) : savedModel;
  if (!std::filesystem::exists(strokes) || !std::filesystem::exists(path))
  {
    return nullptr;
  }
  try
  {
    Model model = scene.LoadModel(path);
    status.Say("Opened " + path.string() + " with its strokes.");
    return model;
  }
  catch (const std::exception & error)
  {
    status.Say("The model was not opened: " + MessageOf(error).Spelled(cli::SpellAsFlag));
    return nullptr;
  }
}
} // namespace

Painting::Painting(const Scene & scene, const Path & strokes, Path savedModel, Status & status)
  : m_Scene(scene)
  , m_Status(status)
  , m_FirstModel(scene.GivenModel() ? scene.GivenModel() : ReopenModel(scene, strokes, savedModel, status))
  , m_File(strokes, scene, m_FirstModel)
  , m_Strokes(scene.Info().shape.size, m_File.Recover())
  , m_Model(m_FirstModel)
  , m_SavedModel(m_Model)
  , m_ModelPath(std::move(savedModel))
{
  if (!StrokesAreSaved())
  {
    status.Say("Recovered strokes that were not saved last time. Press s to save them.");
  }
  for (const Path & sibling : m_File.RecoverableSiblings())
  {
    status.Say(Message("Unsaved strokes from an earlier run open with ", Option("strokes", sibling.string()))
                 .Spelled(cli::SpellAsFlag));
  }
}

void
Painting::KeepStrokes()
{
  try
  {
    m_File.Keep(Painted());
  }
  catch (const std::exception & error)
  {
    throw Error("Your strokes would not outlive a crash: ",
                MessageOf(error),
                " Choose a better place with ",
                Option("strokes"),
                ".");
  }
}

void
Painting::Fill(const Vec3 & voxel)
{
  if (brush.value_or(0) == 0)
  {
    throw Error("Take the brush of a class first, with 1 to 9.");
  }
  if (!m_Strokes.Fill(voxel, *brush))
  {
    throw Error("Strokes don't enclose the place under the pointer. Close the outline, and point inside it.");
  }
  KeepStrokes();
}

void
Painting::Undo()
{
  m_Status.message = m_Strokes.Undo() ? "Undid a stroke." : "There is nothing to undo.";
  KeepStrokes();
}

void
Painting::Train()
{
  m_Status.message.clear();
  StartTraining(true);
}

void
Painting::StartTraining(bool quickly)
{
  m_TrainsQuickly = quickly;
  m_Training.Start([&scene = m_Scene, tiles = Painted(), brushes = Brushes(), start = m_FirstModel, quickly](
                     const Progress & progress) { return Learn(scene, tiles, brushes, start, quickly, progress); });
}

bool
Painting::TakeModel()
{
  const std::optional<Model> model = m_Training.Take();
  if (!model)
  {
    return false;
  }
  m_Model = *model;
  if (m_TrainsQuickly)
  {
    StartTraining(false);
  }
  else
  {
    m_Status.Say("Trained. Paint where it is wrong, or press n for a place; then t trains again, and s saves.");
  }
  return true;
}

void
Painting::SaveStrokes()
{
  try
  {
    m_File.Save(Painted());
  }
  catch (const std::exception & error)
  {
    const Path copy = FreeName(std::filesystem::temp_directory_path() / (StemOf(m_File.Name()) + ".seg.nrrd"));
    m_File.WriteCopy(copy, Painted());
    throw Error(MessageOf(error), " A copy of the strokes is in ", copy.string(), ".");
  }
}

void
Painting::Save()
{
  std::string saved;
  if (!StrokesAreSaved())
  {
    SaveStrokes();
    saved = m_File.Name().string();
  }
  if (!ModelIsSaved())
  {
    m_ModelPath = m_ModelPath.empty() ? FreeName(ModelBeside(m_File.Name())) : m_ModelPath;
    AtomicFile file(m_ModelPath, true);
    WriteBytes(file, m_Model->Encode());
    m_SavedModel = m_Model;
    saved += (saved.empty() ? "" : " and ") + m_ModelPath.string();
  }
  m_Status.Say(saved.empty() ? "There is nothing new to save." : "Saved " + saved);
}
} // namespace stackseg::view
