// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_NetworkJson_h
#define stackseg_NetworkJson_h

#include "stackseg/Labels.h"
#include "stackseg/Network.h"

#include <nlohmann/json.hpp>

/** How networks and classes stand in model files. Readers throw on any value out of range. */
namespace stackseg
{
using Json = nlohmann::json;

/** Refuses deep nesting, which no model has. */
Json
ParseModelJson(const std::string & text);

std::int64_t
ReadInteger(const Json & value, std::int64_t low, std::int64_t high);

double
ReadNumber(const Json & value, double low, double high);

/** Appends the weights to `numbers`. */
Json
WriteNetwork(const Network & network, std::vector<float> & numbers);

/** Takes the weights from `numbers`, advancing `position`. */
Network
ReadNetwork(const Json & json, int classes, const std::vector<float> & numbers, std::size_t & position);

Json
WriteClasses(const Classes & classes);

Classes
ReadClasses(const Json & json);
} // namespace stackseg

#endif
