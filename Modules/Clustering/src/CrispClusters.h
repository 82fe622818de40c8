#ifndef stackseg_CrispClusters_h
#define stackseg_CrispClusters_h

#include "stackseg/CMeans.h"

namespace stackseg
{
/** Statistics of a partition in which each point belongs wholly to its strongest cluster. Soft memberships would make
 *  them depend on m. The points may have other components than those that were clustered. */
class CrispClusters
{
public:
  CrispClusters(const PointSet & points, const Partition & partition);

  /** For each component of mean 0, the variance that lies between the clusters. */
  std::vector<double>
  BetweenVariances() const;

  /** See CountTrial. */
  double
  Overlap() const;

  double
  Cohesion() const;

private:
  /** Calls visit(block, site's index, cluster) for each point that is present. */
  template <typename TVisit>
  void
  ForEachPoint(const TVisit & visit) const;

  const PointSet &                      m_Points;
  std::vector<std::vector<std::int8_t>> m_Labels; // -1 where absent.
  std::vector<double>                   m_Sizes;
  std::vector<std::vector<double>>      m_Means;
};
} // namespace stackseg

#endif
