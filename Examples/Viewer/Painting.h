// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Painting_h
#define stackseg_view_Painting_h

#include "BackgroundWork.h"
#include "Learner.h"
#include "Status.h"
#include "StrokeFile.h"

namespace stackseg::view
{
/** The user's work: the strokes, the model that is learnt from them, and the files of both. */
class Painting
{
public:
  /** The scene and the status must outlive this. An empty `savedModel` stands for a free name beside the strokes. */
  Painting(const Scene & scene, const Path & strokes, Path savedModel, Status & status);

  /** The value to paint, 0 to erase, or none to pan. */
  std::optional<std::uint8_t> brush;
  int                         brushRadius = 2;

  const std::vector<Segment> &
  Brushes() const
  {
    return m_File.Brushes();
  }

  const Tiles &
  Painted() const
  {
    return m_Strokes.Painted();
  }

  void
  BeginStroke()
  {
    m_Strokes.BeginStroke();
  }

  /** Paints a line in the section of `from`. */
  void
  Paint(const Vec3 & from, const Vec3 & to, std::uint8_t value)
  {
    m_Strokes.Paint(from, to, brushRadius + 0.5, value);
  }

  /** Fills the unpainted area around a voxel with the brush's class. Throws unless strokes enclose it. */
  void
  Fill(const Vec3 & voxel);

  /** Writes the journal from which strokes are recovered after a crash. */
  void
  KeepStrokes();

  void
  Undo();

  /** Gives a quick model, and then a better one. Both go on from the model that the viewer started with, if any. */
  void
  Train();

  std::optional<int>
  PercentTrained() const
  {
    return m_Training.Percent();
  }

  /** Returns whether training has just given a new model. Throws what training threw. */
  bool
  TakeModel();

  const Model &
  CurrentModel() const
  {
    return m_Model;
  }

  bool
  StrokesAreSaved() const
  {
    return m_File.IsSaved(Painted());
  }

  bool
  ModelIsSaved() const
  {
    return m_Model == m_SavedModel;
  }

  void
  Save();

  /** Gives up the strokes that are not saved. */
  void
  Discard()
  {
    m_File.DropJournal();
  }

private:
  void
  SaveStrokes();

  void
  StartTraining(bool quickly);

  const Scene &         m_Scene;
  Status &              m_Status;
  Model                 m_FirstModel;
  StrokeFile            m_File;
  Strokes               m_Strokes;
  Model                 m_Model;
  Model                 m_SavedModel;
  Path                  m_ModelPath;
  bool                  m_TrainsQuickly = false;
  BackgroundWork<Model> m_Training;
};
} // namespace stackseg::view

#endif
