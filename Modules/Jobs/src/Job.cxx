// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "JobContext.h"
#include "stackseg/Processors.h"

#include <mutex>
#include <set>

namespace stackseg
{
namespace
{
/** Passes each note on once, since an image may be opened many times, and keeps them for the result. */
class NoteRecord
{
public:
  explicit NoteRecord(const JobHost & host)
    : m_Host(host)
  {}

  void
  Add(const Note & note)
  {
    const std::lock_guard lock(m_Mutex);
    if (m_Heard.insert(note.message.Spelled()).second)
    {
      m_Notes.push_back(note);
      if (m_Host.note)
      {
        m_Host.note(note);
      }
    }
  }

  std::vector<std::string>
  Texts()
  {
    const std::lock_guard    lock(m_Mutex);
    std::vector<std::string> texts(m_Notes.size());
    std::transform(m_Notes.begin(), m_Notes.end(), texts.begin(), [this](const Note & note) {
      return note.message.Spelled(m_Host.spelling);
    });
    return texts;
  }

  void
  WriteTo(Json & result) const
  {
    if (!m_Notes.empty())
    {
      result["notes"] = Json::array();
    }
    for (const Note & note : m_Notes)
    {
      const std::string text = note.message.Spelled(m_Host.spelling);
      result["notes"].push_back(text);
      if (note.isWarning)
      {
        result["warnings"].push_back(text);
      }
    }
  }

private:
  const JobHost &       m_Host;
  std::mutex            m_Mutex;
  std::set<std::string> m_Heard;
  std::vector<Note>     m_Notes;
};

std::vector<std::filesystem::path>
PathsOf(const OptionTable & table, bool (OptionRow::*hasRole)() const)
{
  std::vector<std::filesystem::path> paths;
  for (const OptionRow & row : table.Rows())
  {
    if ((row.*hasRole)())
    {
      paths.insert(paths.end(), row.given.begin(), row.given.end());
    }
  }
  return paths;
}

std::string
DescribeGiven(const OptionTable & table, const Spelling & spelling)
{
  std::string text;
  for (const OptionRow & row : table.Rows())
  {
    for (const std::string & value : row.given)
    {
      text += (text.empty() ? "" : ", ") + spelling({ row.name, value, row.type == OptionType::Switch });
    }
  }
  return text;
}
} // namespace

const std::vector<JobDescription> &
AllJobs()
{
  static const std::vector<JobDescription> jobs{
    { "train", "Learn to segment from labelled images", MakeTrainJob },
    { "predict", "Segment an image of any size with a trained model", MakePredictJob },
    { "suggest", "List the boxes where more labels would help a model most", MakeSuggestJob },
    { "evaluate", "Score a probability or labels against the truth", MakeEvaluateJob },
    { "objects", "Label and measure the separate objects in a probability", MakeObjectsJob },
    { "measure", "Measure the objects in labels: a table, meshes and a report", MakeMeasureJob },
    { "cells", "Label the cells that a membrane probability encloses", MakeCellsJob },
    { "cluster", "Segment by brightness or texture, without labels", MakeClusterJob },
    { "info", "Describe an image, a folder or a model", MakeInfoJob },
    { "convert", "Copy an image into another format, or join its parts", MakeConvertJob },
  };
  return jobs;
}

std::unique_ptr<Job>
MakeJob(const std::string & name)
{
  const auto & jobs = AllJobs();
  const auto   found = std::find_if(jobs.begin(), jobs.end(), [&](const auto & job) { return job.name == name; });
  if (found == jobs.end())
  {
    throw UsageError("there is no job called ", name, ".");
  }
  std::unique_ptr<Job> job = found->make();
  OptionTable &        table = job->Options();
  const bool           writesImages = std::any_of(table.Rows().begin(), table.Rows().end(), [](const OptionRow & row) {
    return row.type == OptionType::OutputImage || row.type == OptionType::OutputLabels;
  });
  table.BeginGroup("");
  if (writesImages)
  {
    job->AddCompressOption();
  }
  table.BeginGroup("Common options");
  AddResourceOptions(table, job->m_Resources);
  table.Add("overwrite", job->m_Write.overwrite, "Replace outputs that exist").FilesOnly();
  return job;
}

void
Job::AddCompressOption()
{
  m_Options.Add("compress", m_Write.compress, "Compress TIFF, NRRD and HDF5 outputs, without loss").FilesOnly();
}

Resources
Job::Allowed() const
{
  return { std::min(m_Resources.threads, ThreadsThatFit()), m_Resources.memory };
}

JobResult
Job::Run(Storage & storage, const JobHost & host)
{
  m_Options.Validate();
  storage.Protect(PathsOf(m_Options, &OptionRow::IsInput), PathsOf(m_Options, &OptionRow::IsOutput));
  NoteRecord notes(host);
  JobContext context{ storage, host, { Allowed(), host.programBytes }, m_Write, Notifier([&notes](const Note & note) {
                        notes.Add(note);
                      }) };
  context.notesSoFar = [&notes] { return notes.Texts(); };
  context.command = host.command.empty() ? DescribeGiven(m_Options, host.spelling) : host.command;
  storage.notes = context.notes;
  storage.memory = m_Resources.memory;
  if (Allowed().threads < m_Resources.threads)
  {
    context.notes.Inform("The limit on address space leaves room for only ", Allowed().threads, " of the threads.");
  }
  Work(context);
  storage.Commit();
  notes.WriteTo(context.result);
  // Names from files need not be UTF-8.
  return { context.result.dump(2, ' ', false, Json::error_handler_t::replace), context.summary };
}

Progress
JobContext::Stage(const std::string & name, double from, double to) const
{
  return [this, name, from, to](double done) {
    done = std::clamp(done, 0.0, 1.0);
    if (host.progress)
    {
      host.progress({ name, done, from + (to - from) * done });
    }
  };
}

void
JobContext::Log(const std::string & line) const
{
  if (host.log)
  {
    host.log(line);
  }
}

OutputImages *
JobContext::ClaimImages(InputImages & inputs, const Path & path) const
{
  return path.empty() ? nullptr : &inputs.Claim(path, write);
}

std::string *
JobContext::ClaimFile(const Path & path) const
{
  return path.empty() ? nullptr : &storage.ClaimFile(path, write.overwrite);
}

Progress
StepOf(const Progress & whole, std::size_t i, std::size_t count)
{
  return PartOf(whole, static_cast<double>(i) / count, (i + 1.0) / count);
}
} // namespace stackseg
