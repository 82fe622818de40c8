#ifndef stackseg_view_Learner_h
#define stackseg_view_Learner_h

#include "Scene.h"
#include "Strokes.h"

#include <atomic>
#include <future>

namespace stackseg::view
{
/** Trains a 2D model on strokes, in the background. */
class Learner
{
public:
  ~Learner();

  /** Gives up any earlier training. The scene must outlive this. `brushes` name the classes. */
  void
  Start(const Scene & scene, const Tiles & tiles, const std::vector<Segment> & brushes);

  bool
  Busy() const
  {
    return m_Job.valid();
  }

  double
  Done() const
  {
    return m_Done;
  }

  /** The model once it is ready, else null. Throws what training threw. */
  Model
  Take();

private:
  void
  Stop();

  std::atomic<double> m_Done{ 0 };
  std::atomic<bool>   m_Stopping{ false };
  std::future<Model>  m_Job;
};
} // namespace stackseg::view

#endif
