// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Panel.h"

#include "Arguments.h"
#include "Console.h"
#include "Program.h"
#include "stackseg/Document.h"

#include <itksys/SystemTools.hxx>

#include <iostream>

namespace stackseg::slicer
{
namespace
{
/** Slicer searches all of standard output for tags, so no other text there may look like one. */
std::string
Escaped(std::string text)
{
  itksys::SystemTools::ReplaceString(text, "&", "&amp;");
  itksys::SystemTools::ReplaceString(text, "<", "&lt;");
  return text;
}

/** Slicer's progress bar. */
class ProgressTags
{
public:
  explicit ProgressTags(const Panel & panel)
    : m_Panel(panel)
  {
    std::cout << "<filter-start>\n" << Name() << Tag("comment", "Starting") << "</filter-start>" << '\n' << std::flush;
  }

  void
  Show(const JobProgress & progress)
  {
    if (progress.ofJob >= m_Shown + 0.01)
    {
      m_Shown = progress.ofJob;
      std::cout << Tag("comment", progress.stage) << Tag("progress", Text(m_Shown)) << std::flush;
    }
  }

  void
  End() const
  {
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - m_Start;
    std::cout << Tag("progress", "1") << "<filter-end>\n"
              << Name() << Tag("time", Text(seconds.count())) << "</filter-end>" << '\n'
              << std::flush;
  }

private:
  static std::string
  Tag(const char * name, const std::string & text)
  {
    return Text("<filter-", name, ">", Escaped(text), "</filter-", name, ">\n");
  }

  std::string
  Name() const
  {
    return Tag("name", "stackseg " + m_Panel.job);
  }

  const Panel &                         m_Panel;
  double                                m_Shown = 0;
  std::chrono::steady_clock::time_point m_Start = std::chrono::steady_clock::now();
};

/** "min-gain" is "Min gain". */
std::string
LabelFor(std::string option)
{
  std::replace(option.begin(), option.end(), '-', ' ');
  return option.size() == 1 ? option : itksys::SystemTools::Capitalized(option);
}

std::string
SpellAsLabel(const Panel & panel, const OptionMention & option)
{
  const auto        own = std::find_if(panel.parameters.begin(), panel.parameters.end(), [&](const auto & parameter) {
    return parameter.option == option.name;
  });
  const std::string label = own == panel.parameters.end() ? LabelFor(option.name) : own->label;
  return Text('"', label, '"', option.value.empty() ? "" : " set to ", option.value);
}

/** An option as a parameter that starts unset. A number is a text field, since Slicer's own can't be empty. */
std::string
XmlOf(const Panel::Parameter & parameter, const OptionRow & row, const Spelling & spelling)
{
  std::string tag = "string";
  std::string attributes;
  std::string details;
  if (row.type == OptionType::Switch)
  {
    tag = "boolean";
    details = "<default>false</default>";
  }
  else if (row.type == OptionType::Word)
  {
    tag = "string-enumeration";
    details = "<default>default</default><element>default</element>";
    for (const auto & word : row.words)
    {
      details += Text("<element>", word.first, "</element>");
    }
  }
  else if (row.IsInput() || row.IsOutput())
  {
    const bool labels = row.type == OptionType::InputLabels || row.type == OptionType::OutputLabels;
    tag = row.type == OptionType::InputModel ? "file" : "image";
    attributes = tag == "file" ? "" : labels ? R"( type="label")" : R"( type="any")";
    details = Text("<channel>", row.IsInput() ? "input" : "output", "</channel>");
  }
  return Text(
    Text("    <", tag, attributes, "><name>", parameter.name, "</name><longflag>", parameter.name, "</longflag>"),
    Text("<label>", parameter.label, "</label><description>", Escaped(row.Describe(spelling)), ".</description>"),
    Text(details, "</", tag, ">\n"));
}

/** Adds a parameter for each option that the panel's own XML lacks, and returns the XML with them. */
std::string
AddOtherOptions(Panel & panel, const OptionTable & table, std::string xml, const Spelling & spelling)
{
  std::string group = "  <parameters advanced=\"true\">\n    <label>More options</label>\n"
                      "    <description>The other options of stackseg " +
                      panel.job + ".</description>\n";
  for (const OptionRow & row : table.Rows())
  {
    const auto takesIt = [&row](const Panel::Parameter & parameter) { return parameter.option == row.name; };
    if (row.filesOnly || row.type == OptionType::OutputFile ||
        std::count(panel.hidden.begin(), panel.hidden.end(), row.name) != 0 ||
        std::any_of(panel.parameters.begin(), panel.parameters.end(), takesIt))
    {
      continue;
    }
    std::string name = row.name.size() == 1 ? "parameter_" + row.name : row.name;
    std::replace(name.begin(), name.end(), '-', '_');
    panel.parameters.push_back({ name, row.name, LabelFor(row.name) });
    group += XmlOf(panel.parameters.back(), row, spelling);
  }
  return xml.insert(xml.rfind("</executable>"), group + "  </parameters>\n");
}

void
SetOptions(const Panel & panel, Values values, OptionTable & table)
{
  if (panel.adapt)
  {
    panel.adapt(values);
  }
  for (const Panel::Parameter & parameter : panel.parameters)
  {
    if (const auto given = values.find(parameter.name);
        given != values.end() && !parameter.option.empty() && given->second != "default")
    {
      table.Set(parameter.option, given->second);
    }
  }
  if (panel.overwrites)
  {
    table.Set("overwrite");
  }
}

void
WriteReturnParameters(const std::string & path, const Values & values)
{
  std::string text;
  for (auto [name, value] : values)
  {
    std::replace_if(value.begin(), value.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
    text += Text(name, " = ", value, "\n");
  }
  AtomicFile file(path, true);
  WriteBytes(file, text);
}

void
Run(Panel panel, const char * ownXml, const std::vector<std::string> & arguments, const Spelling & spelling)
{
  const auto        job = MakeJob(panel.job);
  const std::string xml = AddOtherOptions(panel, job->Options(), ownXml, spelling);

  Values      values;
  bool        wantsXml = false;
  std::string returnFile;
  OptionTable flags;
  flags.Add("xml", wantsXml, "Describe the panel");
  flags.Add("returnparameterfile", returnFile, "Where to write the results");
  for (const Panel::Parameter & parameter : panel.parameters)
  {
    const OptionRow * row = job->Options().Find(parameter.option);
    const bool        isCheckBox = row == nullptr || row->type == OptionType::Switch;
    flags.AddParsed(parameter.name,
                    isCheckBox ? OptionType::Switch : OptionType::Text,
                    parameter.label,
                    [&values, &parameter](const std::string & value) { values[parameter.name] = value; });
  }
  if (!cli::Parse(
        { "StackSeg" + LabelFor(panel.job), "A module for 3D Slicer that runs stackseg " + panel.job + ".", &flags },
        arguments))
  {
    return;
  }
  if (wantsXml)
  {
    std::cout << xml << '\n';
    return;
  }

  SetOptions(panel, values, job->Options());
  ProgressTags tags(panel);
  JobHost      host;
  host.spelling = spelling;
  host.programBytes = cli::ProgramBytes;
  host.progress = [&tags](const JobProgress & progress) { tags.Show(progress); };
  // Slicer shows whatever is on standard error as an error, so notes go to standard output.
  host.log = [](const std::string & line) { std::cout << Escaped(line) + '\n' << std::flush; };
  host.note = [&](const Note & note) {
    host.log((note.isWarning ? "Warning: " : "") + note.message.Spelled(spelling));
  };
  const JobResult result = cli::RunOnFiles(*job, host);
  if (!returnFile.empty())
  {
    WriteReturnParameters(returnFile, panel.report(values, result.json));
  }
  tags.End();
}
} // namespace

int
RunPanel(const Panel & panel, const char * xml, int argc, char ** argv)
{
  const Spelling spelling = [&panel](const OptionMention & option) { return SpellAsLabel(panel, option); };
  return cli::RunProgram([&] { Run(panel, xml, { argv + 1, argv + argc }, spelling); }, spelling);
}
} // namespace stackseg::slicer
