#include "Painting.h"

#include "stackseg/Document.h"
#include "stackseg/Error.h"

namespace stackseg::view
{
Painting::Painting(const Scene & scene, const Path & strokes, Path savedModel, Status & status)
  : m_Scene(scene)
  , m_Status(status)
  , m_File(strokes, scene)
  , m_Strokes(scene.Info().shape.size, m_File.Recover())
  , m_Model(scene.GivenModel())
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
Painting::Undo()
{
  m_Status.message = m_Strokes.Undo() ? "Undid a stroke." : "There is nothing to undo.";
  KeepStrokes();
}

void
Painting::Train()
{
  m_Status.message.clear();
  m_Learner.Start(m_Scene, Painted(), Brushes());
}

std::optional<int>
Painting::PercentTrained() const
{
  return m_Learner.Busy() ? std::optional(static_cast<int>(m_Learner.Done() * 10) * 10) : std::nullopt;
}

bool
Painting::TakeModel()
{
  Model model = m_Learner.Take();
  if (!model)
  {
    return false;
  }
  m_Model = std::move(model);
  m_Status.Say("Trained. Paint where it is wrong and press t again, or press s to save.");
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
  if (m_Model != m_SavedModel)
  {
    const Path & strokes = m_File.Name();
    m_ModelPath = m_ModelPath.empty() ? FreeName(strokes.parent_path() / (StemOf(strokes) + ".chm")) : m_ModelPath;
    AtomicFile file(m_ModelPath, true);
    WriteBytes(file, m_Model->Encode());
    m_SavedModel = m_Model;
    saved += (saved.empty() ? "" : " and ") + m_ModelPath.string();
  }
  m_Status.Say(saved.empty() ? "There is nothing new to save." : "Saved " + saved);
}
} // namespace stackseg::view
