// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Error.h"

#include <gtest/gtest.h>

namespace stackseg
{
namespace
{
std::string
InBrackets(const OptionMention & option)
{
  return Text('[', option.name, '|', option.value, '|', option.isSwitch, ']');
}

TEST(Message, OnlyOptionsAreSpelled)
{
  const Message message("--mask.tif has ", 3, " values; ", Option("kind", "cells"), Message(' ', Switch("overwrite")));
  EXPECT_EQ(message.Spelled(InBrackets), "--mask.tif has 3 values; [kind|cells|0] [overwrite||1]");
}

TEST(Message, AQuotedErrorKeepsItsOptions)
{
  const UsageError cause(Option("min-size", 0), " is too small.");
  const Error      error("a.tif: ", MessageOf(cause));
  EXPECT_EQ(MessageOf(error).Spelled(InBrackets), "a.tif: [min-size|0|0] is too small.");
  EXPECT_STREQ(error.what(), "a.tif: SetMinimumSize(0) is too small.");
}
} // namespace
} // namespace stackseg
