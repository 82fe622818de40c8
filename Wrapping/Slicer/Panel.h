// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Panel_h
#define stackseg_Panel_h

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace stackseg::slicer
{
/** Parameters by the names in a module's XML. A ticked box has an empty value; what is unset or not ticked is absent.
 */
using Values = std::map<std::string, std::string>;

/** How a panel in 3D Slicer maps to a job. */
struct Panel
{
  /** One that the module's XML file describes. */
  struct Parameter
  {
    /** Its name and long flag in the XML. Slicer allows no hyphens in them. */
    std::string name;

    /** The job's option that takes the value, unless that is "default". Empty for a check box that only `adapt` reads.
     */
    std::string option;

    /** What the panel calls it, for messages that name the option. */
    std::string label;
  };

  std::string            job;
  std::vector<Parameter> parameters;

  /** The job's other options are offered under "More options", except for these. */
  std::vector<std::string> hidden;

  /** Slicer names the output images itself, and uses a name again for the same node. */
  bool overwrites = false;

  /** Changes the values that the job can't take as they are. May be empty. */
  std::function<void(Values &)> adapt;

  /** The return parameters, from the job's JSON. */
  std::function<Values(const Values &, const std::string & result)> report;
};

Panel
TrainPanel();

Panel
PredictPanel();

Panel
ObjectsPanel();

Panel
CellsPanel();

Panel
MeasurePanel();

Panel
ClusterPanel();

/** Speaks Slicer's protocol for command-line modules: --xml, progress tags and --returnparameterfile. */
int
RunPanel(const Panel & panel, const char * xml, int argc, char ** argv);
} // namespace stackseg::slicer

#endif
