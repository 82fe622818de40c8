#include "FeatureFamilies.h"

namespace stackseg
{
std::vector<FeatureKind>
DescriptorFeatures()
{
  return {};
}
} // namespace stackseg
