#include "Bindings.h"

#include "stackseg/Job.h"
#include "stackseg/Predictor.h"

namespace stackseg::python
{
namespace
{
py::tuple
RunJob(const std::string &                                       name,
       const py::dict &                                          keywords,
       const std::map<std::string, std::vector<py::handle>> &    images,
       const std::map<std::string, std::shared_ptr<Predictor>> & models,
       const py::object &                                        allocate,
       const py::object &                                        callback,
       const py::list &                                          notes)
{
  const auto job = MakeJob(name);
  SetOptions(job->Options(), keywords);

  MemoryStorage storage;
  storage.models.insert(models.begin(), models.end());
  for (const auto & [key, sources] : images)
  {
    std::transform(sources.begin(), sources.end(), std::back_inserter(storage.images[key]), ToImage);
  }
  storage.allocate = [&allocate](const std::filesystem::path & key, std::size_t i, const ImageInfo & info) {
    const py::gil_scoped_acquire gil;
    return ToBuffer(allocate(key.string(), i, FromOutput(info)));
  };

  JobHost host;
  host.spelling = SpellAsKeyword;
  host.note = CollectNotes(notes);
  host.progress = [progress = ToProgress(callback)](const JobProgress & done) { progress(done.ofJob); };
  const JobResult result = Released([&] { return job->Run(storage, host); });

  py::dict files;
  for (const auto & [key, bytes] : storage.files)
  {
    files[py::str(key.string())] = py::bytes(bytes);
  }
  return py::make_tuple(result.json, files);
}
} // namespace

void
BindJobs(py::module_ & core)
{
  core.def("job_options", [](const std::string & name) { return FromTable(MakeJob(name)->Options()); });
  core.def("run_job", RunJob);
}
} // namespace stackseg::python
