// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Memory.h"

#include "ScratchFolder.h"
#include "stackseg/Parallel.h"
#include "stackseg/Processors.h"

#include <gtest/gtest.h>

#include <fstream>

namespace stackseg
{
namespace
{
TEST(ControlGroupLimit, IsTheLowestAmongAGroupsAncestors)
{
  const ScratchFolder root;
  EXPECT_EQ(ControlGroupLimit(root / ""), INT64_MAX);
  std::ofstream(root / "proc/self/cgroup") << "0::/batch/job/step\n";
  std::ofstream(root / "sys/fs/cgroup/batch/job/step/memory.max") << "max\n";
  std::ofstream(root / "sys/fs/cgroup/batch/job/memory.max") << "2000\n";
  std::ofstream(root / "sys/fs/cgroup/batch/memory.max") << "9000\n";
  EXPECT_EQ(ControlGroupLimit(root / ""), 2000);
}

TEST(ControlGroupLimit, IsFoundInAContainerOfVersionOne)
{
  const ScratchFolder root;
  std::ofstream(root / "proc/self/cgroup") << "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n";
  std::ofstream(root / "sys/fs/cgroup/memory/memory.limit_in_bytes") << "3000\n";
  EXPECT_EQ(ControlGroupLimit(root / ""), 3000);
}

TEST(ControlGroupCores, IsTheLowestQuotaRoundedUp)
{
  const ScratchFolder root;
  EXPECT_EQ(ControlGroupCores(root / ""), INT32_MAX);
  std::ofstream(root / "proc/self/cgroup") << "0::/batch/job\n";
  std::ofstream(root / "sys/fs/cgroup/batch/job/cpu.max") << "max 100000\n";
  std::ofstream(root / "sys/fs/cgroup/batch/cpu.max") << "250000 100000\n";
  EXPECT_EQ(ControlGroupCores(root / ""), 3);

  std::ofstream(root / "proc/self/cgroup") << "5:cpu,cpuacct:/docker/1\n3:cpuset:/\n";
  std::ofstream(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us") << "100000\n";
  std::ofstream(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us") << "-1\n";
  EXPECT_EQ(ControlGroupCores(root / ""), INT32_MAX);
  std::ofstream(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us") << "50000\n";
  EXPECT_EQ(ControlGroupCores(root / ""), 1);
}

#ifndef _WIN32
TEST(DefaultThreads, FollowsSlurm)
{
  setenv("SLURM_CPUS_PER_TASK", "1", 1);
  EXPECT_EQ(DefaultThreads(), 1);
  unsetenv("SLURM_CPUS_PER_TASK");
}
#endif

TEST(DescribeBytes, NeverUnderstates)
{
  EXPECT_EQ(DescribeBytes(512 * MiB), "512M");
  EXPECT_EQ(DescribeBytes(512 * MiB + 1), "513M");
  EXPECT_EQ(DescribeBytes(1025 * MiB), "1.1G");
}
} // namespace
} // namespace stackseg
