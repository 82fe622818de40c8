#ifndef stackseg_CascadeRun_h
#define stackseg_CascadeRun_h

#include "BlockInputs.h"

#include "stackseg/Parallel.h"

namespace stackseg
{
/** The scratch of the threads that share a job: `count` arenas, one for each. */
struct ThreadTeam
{
  Arena * scratch;
  int     count;

  void
  ForEach(const std::vector<Box> & blocks, const std::function<void(const Box &, Arena &)> & task) const;

  /** Runs `jobs` jobs that can each use a team. Where there are enough, each gets one thread, which saves the waits
   *  between a job's steps and keeps its maps in one core's cache. `first` is the index of the job's first thread. */
  void
  Share(Index jobs, const std::function<void(Index job, const ThreadTeam & team, int first)> & run) const;
};

/** The maps of one pass of a cascade over one box of an image. Prediction and training both step through it. */
class CascadeRun
{
public:
  /** Fills or reads planes over a block. It is called from several threads. */
  using BlockVisitor = std::function<void(const Box & block, const Plane * planes, Arena & scratch)>;

  /** Takes its maps from `memory`. */
  CascadeRun(const ClassifierInputs & classifierInputs, const Vec3 & imageSize, const Box & box, Arena & memory);

  /** Gets the normalised image from `read`, and builds its pyramid (Phi). */
  void
  LoadImage(const BlockVisitor & read, const ThreadTeam & team);

  /** Runs one classifier where later ones need it (equation 2 or 4), shows each block of its output to `see`, if that
   * is given, and takes the output to the other levels that read it (Gamma and Omega). */
  void
  Classify(int classifier, const BlockVisitor & see, const ThreadTeam & team);

  std::vector<Box>
  Blocks(int classifier) const
  {
    return Split(m_Plan.Target(classifier), m_Inputs.BlockSize());
  }

  BlockInputs
  Inputs(int classifier, const Box & block, Arena & scratch) const
  {
    return { m_Inputs, classifier, m_Maps, block, scratch };
  }

private:
  void
  Resample(int source, const ThreadTeam & team);

  void
  Mirror(const MapId & map);

  const ClassifierInputs & m_Inputs;
  CascadePlan              m_Plan;
  MapPlanes                m_Maps;
};
} // namespace stackseg

#endif
