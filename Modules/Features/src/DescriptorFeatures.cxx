#include "DescriptorFeatures.h"

#include "FeatureFamilies.h"

namespace stackseg
{
std::vector<FeatureKind>
DescriptorFeatures()
{
  return { { "haar", 10, NewHaar }, { "sift", 10, NewSift }, { "canny", 1.5, NewCanny }, { "radon", 10, NewRadon } };
}
} // namespace stackseg
