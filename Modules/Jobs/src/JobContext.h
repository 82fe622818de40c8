// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_JobContext_h
#define stackseg_JobContext_h

#include "stackseg/Budget.h"
#include "stackseg/Job.h"
#include "stackseg/Parallel.h"
#include "stackseg/SharedOptions.h"

#include <nlohmann/json.hpp>

namespace stackseg
{
using Json = nlohmann::ordered_json;

/** What a job works with, and where it leaves its result. */
class JobContext
{
public:
  using Path = std::filesystem::path;

  Storage &       storage;
  const JobHost & host;
  Budget          budget;
  WriteOptions    write;
  Notifier        notes;

  Json        result = Json::object();
  std::string summary{};

  /** For reports: how the job was asked for, and what it has told the user. */
  std::string                               command{};
  std::function<std::vector<std::string>()> notesSoFar{};

  /** The progress of a stage that makes up the job's share from `from` to `to`. */
  Progress
  Stage(const std::string & name, double from = 0, double to = 1) const;

  void
  Log(const std::string & line) const;

  /** Null for an empty path. Claim every output before the work starts, so that it can't fail at its end. */
  OutputImages *
  ClaimImages(InputImages & inputs, const Path & path) const;

  std::string *
  ClaimFile(const Path & path) const;
};

/** The progress of the `i`th of `count` equal steps. */
Progress
StepOf(const Progress & whole, std::size_t i, std::size_t count);

// Each job has a file of its own, and a row in AllJobs().
// clang-format off
std::unique_ptr<Job> MakeTrainJob();
std::unique_ptr<Job> MakePredictJob();
std::unique_ptr<Job> MakeSuggestJob();
std::unique_ptr<Job> MakeEvaluateJob();
std::unique_ptr<Job> MakeObjectsJob();
std::unique_ptr<Job> MakeMeasureJob();
std::unique_ptr<Job> MakeCellsJob();
std::unique_ptr<Job> MakeClusterJob();
std::unique_ptr<Job> MakeInfoJob();
std::unique_ptr<Job> MakeConvertJob();
// clang-format on
} // namespace stackseg

#endif
