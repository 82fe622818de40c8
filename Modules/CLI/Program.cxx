// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Program.h"

#include "itkMultiThreaderBase.h"

#include <iostream>

namespace stackseg::cli
{
JobResult
RunOnFiles(Job & job, const JobHost & host)
{
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(job.Allowed().threads); // For readers and writers.
  return job.Run(*MakeFileStorage(), host);
}

int
RunProgram(const std::function<void()> & body, const Spelling & spelling)
{
  constexpr int Failure = 1;
  constexpr int WrongUsage = 2;
  try
  {
    PrepareProcess();
    body();
    return 0;
  }
  catch (const std::exception & error)
  {
    // One line, whatever a library or a file's header put into it.
    std::string message = MessageOf(error).Spelled(spelling);
    std::replace_if(message.begin(), message.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
    std::clog << "stackseg: " + message + '\n';
    return dynamic_cast<const UsageError *>(&error) != nullptr ? WrongUsage : Failure;
  }
}
} // namespace stackseg::cli
