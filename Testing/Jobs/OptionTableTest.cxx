// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Job.h"

#include <gmock/gmock.h>

#include <set>

namespace stackseg
{
namespace
{
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Settings
{
  Settings()
  {
    table.Add("count", count, "").Range(2, 9).Or("auto", [this] { count = 0; });
    table.Add("gain", gain, "").Excludes("count");
    table.Add("seed", seed, "");
    table.Add("values", values, "");
    table.Add("loud", loud, "");
    table.AddChoice<int>("side", side, { { "left", -1 }, { "right", 1 } }, "Which");
    table.AddPath("image", OptionType::InputImage, images, "").Required();
  }

  int                                count = 3;
  std::optional<double>              gain;
  std::uint64_t                      seed = 0;
  std::vector<int>                   values;
  bool                               loud = false;
  int                                side = 1;
  std::vector<std::filesystem::path> images;
  OptionTable                        table;
};

TEST(OptionTable, ValuesReachTheirVariables)
{
  Settings settings;
  for (const auto & [name, value] : { std::pair{ "count", "AUTO" },
                                      { "seed", "18446744073709551615" },
                                      { "values", "010,-2" },
                                      { "loud", "" },
                                      { "side", "Left" },
                                      { "image", "a" },
                                      { "image", "b" } })
  {
    settings.table.Set(name, value);
  }
  settings.table.Validate();
  EXPECT_EQ(settings.count, 0);
  EXPECT_EQ(settings.seed, UINT64_MAX);
  EXPECT_EQ(settings.values, (std::vector{ 10, -2 }));
  EXPECT_TRUE(settings.loud);
  EXPECT_EQ(settings.side, -1);
  EXPECT_EQ(settings.images.size(), 2U);
  EXPECT_EQ(settings.table.Find("side")->Describe(SpellAsSetter), "Which (default: right)");
}

TEST(OptionTable, AWrongValueIsRefusedWithTheRightForm)
{
  for (const auto & mistake : std::vector<std::array<const char *, 3>>{ { "count", "10", "auto or from 2 to 9" },
                                                                        { "count", "many", "auto or from 2 to 9" },
                                                                        { "gain", "1,5", "such as 0.5" },
                                                                        { "seed", "-1", "out of range" },
                                                                        { "values", "1,4294967296", "out of range" },
                                                                        { "side", "up", "one of left, right" },
                                                                        { "sides", "left", "no option" } })
  {
    EXPECT_THAT([&] { Settings().table.Set(mistake[0], mistake[1]); },
                ThrowsMessage<UsageError>(HasSubstr(mistake[2])));
  }
}

TEST(OptionTable, RowsAreCheckedAgainstEachOther)
{
  Settings settings;
  EXPECT_THAT([&] { settings.table.Validate(); }, ThrowsMessage<UsageError>(HasSubstr("required")));
  settings.table.Set("image", "a");
  settings.table.Set("gain", "0.5");
  EXPECT_THAT([&] { settings.table.Set("gain", "1"); }, ThrowsMessage<UsageError>(HasSubstr("twice")));
  settings.table.Set("count", "2");
  EXPECT_THAT([&] { settings.table.Validate(); }, ThrowsMessage<UsageError>(HasSubstr("excludes")));
}

TEST(Jobs, EveryRowHasItsOwnNameAndAHelpThatNamesRealOptions)
{
  for (const JobDescription & description : AllJobs())
  {
    const auto            job = MakeJob(description.name);
    std::set<std::string> names;
    for (const OptionRow & row : job->Options().Rows())
    {
      EXPECT_TRUE(names.insert(row.name).second) << row.name;
      const std::string help = row.Describe([&job](const OptionMention & option) {
        EXPECT_NE(job->Options().Find(option.name), nullptr) << option.name;
        return option.name;
      });
      EXPECT_FALSE(help.empty()) << row.name;
    }
  }
}
} // namespace
} // namespace stackseg
