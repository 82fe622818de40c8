#include "FeatureFamilies.h"

namespace stackseg
{
std::vector<FeatureKind>
TextureFeatures()
{
  return {};
}
} // namespace stackseg
