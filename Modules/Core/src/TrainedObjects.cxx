// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/TrainedObjects.h"

#include <nlohmann/json.hpp>

namespace stackseg
{
std::string
TrainedObjects::ToJson() const
{
  return nlohmann::json{
    { "borders", hasBorders },      { "background", hasBackground },   { "section_borders", hasSectionBorders },
    { "dimensions", dimensions },   { "small_size", smallSize },       { "radius", radius },
    { "voxel_size_nm", voxelSize }, { "contacts", bordersAreContacts }
  }.dump();
}

std::optional<TrainedObjects>
TrainedObjects::FromJson(const std::string & text)
{
  if (text.empty())
  {
    return std::nullopt;
  }
  try
  {
    const auto           fields = nlohmann::json::parse(text);
    const TrainedObjects objects{ fields.at("borders"),         fields.at("background"),
                                  fields.at("section_borders"), fields.at("dimensions") == 3 ? 3 : 2,
                                  fields.at("small_size"),      fields.at("radius"),
                                  fields.at("voxel_size_nm"),   fields.at("contacts") };
    const auto           isSensible = [](double value) { return value >= 0 && value < 1e15; };
    if (isSensible(objects.smallSize) && isSensible(objects.radius) &&
        std::all_of(objects.voxelSize.begin(), objects.voxelSize.end(), isSensible))
    {
      return objects;
    }
    return std::nullopt;
  }
  catch (const nlohmann::json::exception &)
  {
    return std::nullopt;
  }
}
} // namespace stackseg
