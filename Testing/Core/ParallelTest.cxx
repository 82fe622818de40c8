// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Parallel.h"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>

using namespace stackseg;

TEST(ParallelRounds, NoCallStartsBeforeThePreviousRoundHasEnded)
{
  constexpr Index Rounds = 200;
  constexpr Index Count = 4;
  for (const int threads : { 1, 2, 3, 16 })
  {
    std::atomic<Index> ended{ 0 };
    std::atomic<Index> early{ 0 };
    ParallelRounds(Rounds, Count, threads, [&](Index round, Index) { early += ended++ < round * Count; });
    EXPECT_EQ(early, 0);
    EXPECT_EQ(ended, Rounds * Count);
  }
}

TEST(ParallelRounds, AFailureLeavesNoThreadWaiting)
{
  for (Index failing = 0; failing < 40; ++failing)
  {
    const auto task = [failing](Index round, Index i) {
      if (round * 4 + i == failing)
      {
        throw std::runtime_error("failed");
      }
    };
    EXPECT_THROW(ParallelRounds(20, 4, 4, task), std::runtime_error);
  }
}
