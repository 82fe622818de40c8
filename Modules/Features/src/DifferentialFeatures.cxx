#include "FeatureFamilies.h"

namespace stackseg
{
std::vector<FeatureKind>
DifferentialFeatures()
{
  return {};
}
} // namespace stackseg
