#include "Bindings.h"

#include "stackseg/Memory.h"
#include "stackseg/Quantities.h"

#include "itkThreadSupport.h"

#include <chrono>

namespace stackseg::python
{
Progress
ToProgress(const py::handle & callback)
{
  using Clock = std::chrono::steady_clock;
  return [callback, last = std::make_shared<Clock::time_point>()](double done) {
    // Each wait for the GIL can cost 5 ms while another thread runs Python.
    if (done < 1 && Clock::now() - *last < std::chrono::milliseconds(50))
    {
      return;
    }
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0)
    {
      throw py::error_already_set();
    }
    if (!callback.is_none())
    {
      callback(done);
    }
    *last = Clock::now();
  };
}

bool
Options::TakeWord(const char * name, const char * word)
{
  const bool matches = m_Left.contains(name) && py::str(word).equal(py::str(m_Left[name]));
  if (matches)
  {
    m_Left.attr("pop")(name);
  }
  return matches;
}

int
Options::TakePosition(const char * name, const std::vector<std::string> & names)
{
  const py::object value = m_Left.attr("pop")(name, py::none());
  const auto       found = std::find(names.begin(), names.end(), std::string(py::str(value)));
  if (!value.is_none() && found == names.end())
  {
    throw UsageError(
      name, " must be one of ", std::string(py::repr(py::cast(names))), ", not ", std::string(py::repr(value)), ".");
  }
  return value.is_none() ? -1 : static_cast<int>(found - names.begin());
}

LabelRules
Options::TakeLabelRules()
{
  LabelRules rules;
  rules.noneUnlabelled = TakeWord("unlabelled", "none");
  Take("unlabelled", rules.unlabelled);
  Take("foreground", rules.foreground);
  return rules;
}

Resources
Options::TakeResources()
{
  Resources resources{ DefaultThreads(), 0 };
  if (Take("threads", resources.threads) && (resources.threads < 1 || resources.threads > int{ ITK_MAX_THREADS }))
  {
    throw UsageError("threads must be from 1 to ", int{ ITK_MAX_THREADS }, ", not ", resources.threads, ".");
  }
  if (m_Left.contains("memory") && py::isinstance<py::str>(m_Left["memory"]))
  {
    m_Left["memory"] = ParseBytes(m_Left["memory"].cast<std::string>());
  }
  if (!Take("memory", resources.memory))
  {
    resources.memory = DefaultMemoryBudget();
  }
  if (resources.memory < 1)
  {
    throw UsageError("memory must be a number of bytes above 0, or a size such as \"4G\".");
  }
  return resources;
}

void
Options::Finish() const
{
  if (!m_Left.empty())
  {
    throw py::type_error(Text("unexpected keyword argument ", std::string(py::repr(m_Left.begin()->first))));
  }
}
} // namespace stackseg::python
