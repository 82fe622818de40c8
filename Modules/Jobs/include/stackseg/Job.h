// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Job_h
#define stackseg_Job_h

#include "stackseg/OptionTable.h"
#include "stackseg/Resources.h"
#include "stackseg/Storage.h"

namespace stackseg
{
class JobContext;

/** How far a job has come. */
struct JobProgress
{
  const std::string & stage; // "Fitting"
  double              ofStage;
  double              ofJob;
};

/** What an interface lends to a job. Any of the listeners may be empty. */
struct JobHost
{
  Spelling spelling = SpellAsSetter;

  /** Hears each note once, on any thread, but one at a time. */
  std::function<void(const Note &)> note;

  /** Hears lines that tell how the work goes, and whose content is in the result too. */
  std::function<void(const std::string &)> log;

  /** It throws to abort. */
  std::function<void(const JobProgress &)> progress;

  /** What the process needs for itself, where the memory option bounds the whole process. */
  Index programBytes = 0;

  /** Whether the user gets JobResult::json, which then counts as an output. */
  bool showsJson = true;

  /** What the user typed, for reports. By default they list the options that were given. */
  std::string command;
};

struct JobResult
{
  /** One object. Any notes are in it as "notes", and those that are warnings also as "warnings". */
  std::string json;

  /** For people. It may be empty. */
  std::string summary;
};

/** All that one command does, for any interface: set its options, then run it once.
 *
 *      const auto job = MakeJob("cells");
 *      job->Options().Set("probability", "membranes.tif");
 *      job->Options().Set("labels", "cells.tif");
 *      job->Run(*MakeFileStorage());
 */
class Job
{
public:
  Job() = default;
  Job(const Job &) = delete;
  Job &
  operator=(const Job &) = delete;
  virtual ~Job() = default;

  OptionTable &
  Options()
  {
    return m_Options;
  }

  /** What the options threads and memory say, but no more threads than can be started. */
  Resources
  Allowed() const;

  JobResult
  Run(Storage & storage, const JobHost & host = {});

protected:
  /** MakeJob() calls it if a row is an output image. */
  void
  AddCompressOption();

  /** Called with valid options, and with the inputs that rows name protected from the outputs. */
  virtual void
  Work(JobContext & context) = 0;

private:
  friend std::unique_ptr<Job>
  MakeJob(const std::string & name);

  OptionTable  m_Options;
  Resources    m_Resources;
  WriteOptions m_Write;
};

struct JobDescription
{
  const char * name;
  const char * summary;
  std::unique_ptr<Job> (*make)(); // For MakeJob().
};

/** In the order in which a help lists them. */
const std::vector<JobDescription> &
AllJobs();

/** Besides its own options it has threads, memory, overwrite and, if it writes images, compress. */
std::unique_ptr<Job>
MakeJob(const std::string & name);
} // namespace stackseg

#endif
