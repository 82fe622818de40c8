// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ObjectTable_h
#define stackseg_ObjectTable_h

#include "stackseg/Measurements.h"

#include <ostream>
#include <variant>

namespace stackseg
{
using TableValue = std::variant<std::int64_t, double, std::string>;

/** A table whose rows are computed as they are asked for. It refers to what it was made of. */
struct Table
{
  struct Column
  {
    std::string name;

    /** Of the type that all the column's values have. */
    TableValue example;
  };

  std::vector<Column> columns;
  Index               rows = 0;

  /** Replaces the values with a row's. */
  std::function<void(Index row, std::vector<TableValue> & values)> read;
};

/** Which columns a table has besides those that its measurements call for. */
struct TableExtras
{
  /** The file that the objects are in, for a table of several. Empty for no such column. */
  std::string image;

  /** Columns for classes and names even if these objects have none, so that the tables of several images match. */
  bool alwaysClasses = false;
};

/** A row for each object. docs/objects.md defines the columns. */
Table
ObjectTable(const ObjectMap & objects, const Measurements & measurements, const TableExtras & extras = {});

/** A row for each section and class. */
Table
ProfileTable(const ObjectMap & objects, const Measurements & measurements, const TableExtras & extras = {});

/** Text is quoted, and gets an apostrophe before it where a spreadsheet would run it as a formula. The header starts
 *  with the mark by which Excel knows UTF-8, if the table has text. */
void
WriteCsv(const Table & table, bool withHeader, std::ostream & stream, int threads = 1);

/** With up to ten digits and a decimal point, whatever the locale. */
void
AppendNumber(std::string & text, double value, int digits = 10);
} // namespace stackseg

#endif
