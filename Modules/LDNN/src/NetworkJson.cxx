// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "NetworkJson.h"

#include "stackseg/Error.h"

namespace stackseg
{
Json
ParseModelJson(const std::string & text)
{
  return Json::parse(text, [](int depth, Json::parse_event_t, Json &) {
    if (depth > 16)
    {
      throw Error("it is nested too deeply");
    }
    return true;
  });
}

std::int64_t
ReadInteger(const Json & value, std::int64_t low, std::int64_t high)
{
  if (!value.is_number_integer() || value.get<std::int64_t>() < low || value.get<std::int64_t>() > high)
  {
    throw Error("a whole number from ", low, " to ", high, " is expected");
  }
  return value.get<std::int64_t>();
}

double
ReadNumber(const Json & value, double low, double high)
{
  if (!value.is_number() || !(value.get<double>() >= low && value.get<double>() <= high))
  {
    throw Error("a number from ", low, " to ", high, " is expected");
  }
  return value.get<double>();
}

Json
WriteNetwork(const Network & network, std::vector<float> & numbers)
{
  numbers.insert(numbers.end(), network.weights.begin(), network.weights.end());
  return { { "inputs", network.inputs },
           { "groups", network.shape.groups },
           { "group_size", network.shape.groupSize },
           { "square_roots", network.shape.squareRoots } };
}

Network
ReadNetwork(const Json & json, int classes, const std::vector<float> & numbers, std::size_t & position)
{
  Network network;
  network.inputs = ReadInteger(json.at("inputs"), 1, MaxInputs);
  network.shape = { static_cast<int>(ReadInteger(json.at("groups"), 1, MaxGroups)),
                    static_cast<int>(ReadInteger(json.at("group_size"), 1, MaxGroups)),
                    OutputsFor(classes),
                    json.at("square_roots").get<bool>() };
  const std::size_t count = network.shape.Units() * network.Stride();
  if (count > numbers.size() - position)
  {
    throw Error("weights are missing");
  }
  network.weights.assign(numbers.data() + position, numbers.data() + position + count);
  position += count;
  return network;
}

Json
WriteClasses(const Classes & classes)
{
  return { { "values", classes.values }, { "foreground", classes.foreground ? Json(*classes.foreground) : Json() } };
}

Classes
ReadClasses(const Json & json)
{
  Classes classes;
  for (const Json & value : json.at("values"))
  {
    classes.values.push_back(ReadInteger(value, INT64_MIN, INT64_MAX));
  }
  if (!json.at("foreground").is_null())
  {
    classes.foreground = ReadInteger(json.at("foreground"), INT64_MIN, INT64_MAX);
  }
  const bool ascending =
    std::adjacent_find(classes.values.begin(), classes.values.end(), std::greater_equal<>()) == classes.values.end();
  if (!ascending || classes.Count() < 2 || classes.values.size() > (classes.foreground ? 2 : MaxClasses))
  {
    throw Error("its classes are not valid");
  }
  return classes;
}
} // namespace stackseg
