// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ScoredRows.h"

#include "stackseg/Error.h"
#include "stackseg/Probabilities.h"
#include "stackseg/Regions.h"

#include <unordered_map>

namespace stackseg
{
namespace
{
/** Three maps and the working memory of one more. */
constexpr Index BytesPerPixel = 16;

const std::vector<double> MembraneThresholds{ 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7 };

/** Renumbers labels of any size from 1, as they appear. */
class DenseIds
{
public:
  RegionId
  operator()(std::int64_t label)
  {
    if (m_Ids.empty() || label != m_Last.first)
    {
      m_Last = *m_Ids.emplace(label, static_cast<RegionId>(m_Ids.size() + 1)).first;
    }
    return m_Last.second;
  }

private:
  std::unordered_map<std::int64_t, RegionId> m_Ids;
  std::pair<std::int64_t, RegionId>          m_Last;
};

/** Collects rows, and scores each section when it is complete. */
class CellScorer
{
public:
  CellScorer(const EvaluationOptions & options, bool truthHasIds, std::optional<int> membraneChannel)
    : m_Options(options)
    , m_TruthHasIds(truthHasIds)
    , m_Channel(membraneChannel)
    , m_Sums(membraneChannel ? MembraneThresholds.size() : 1)
  {
    const LabelRules & rules = options.rules;
    m_Border = rules.foreground || rules.noneUnlabelled ? rules.foreground : 0;
  }

  void
  Add(const ScoredRow & row)
  {
    if (row.start[1] == 0)
    {
      BeginSection(row.resultShape);
    }
    const Index offset = row.start[1] * row.width;
    std::transform(row.truth, row.truth + row.width, &m_Truth[offset], [this](std::int64_t value) {
      const bool outside = value == m_Border || value == m_Options.rules.unlabelled || value == NoLabel;
      return outside ? 0 : m_TruthHasIds ? m_TrueIds(value) : 1;
    });
    if (m_Channel)
    {
      ReadProbabilityRow(row.result, row.start, row.width, *m_Channel, row.resultShape.name, &m_Membrane[offset]);
    }
    else
    {
      row.ReadLabels(m_Row.data());
      std::transform(m_Row.begin(), m_Row.end(), &m_Found[offset], [this](std::int64_t value) {
        return value == 0 ? 0 : m_FoundIds(value);
      });
    }
    if (row.start[1] + 1 == row.resultShape.size[1])
    {
      ScoreSection(row.width);
    }
  }

  CellScores
  Best() const
  {
    const auto best =
      std::max_element(m_Sums.begin(), m_Sums.end(), [](const auto & a, const auto & b) { return a.vRand < b.vRand; });
    const auto sections = static_cast<double>(std::max<Index>(best->sections, 1));
    return { best->vRand / sections,
             best->vInfo / sections,
             best->sections,
             m_Channel ? std::optional(MembraneThresholds[best - m_Sums.begin()]) : std::nullopt };
  }

private:
  void
  BeginSection(const ImageShape & shape)
  {
    const Index area = shape.size[0] * shape.size[1];
    if (area > MaxRegionVoxels)
    {
      throw Error(shape.name, " has sections of over ", MaxRegionVoxels, " pixels. Score the cells of a part of it.");
    }
    if (area * BytesPerPixel > m_Options.memory)
    {
      throw Error(shape.name,
                  Text(" needs ", CeilDivide(area * BytesPerPixel - m_Options.memory, 1 << 20), "M more memory,"),
                  " since cells are scored in whole sections. Raise ",
                  Option("memory"),
                  ".");
    }
    m_Row.resize(shape.size[0]);
    m_Truth.resize(area);
    m_Found.resize(area);
    m_Membrane.resize(m_Channel ? area : 0);
    m_TrueIds = m_FoundIds = {};
  }

  void
  ScoreSection(Index width)
  {
    const auto isRegion = [](RegionId id) { return id != 0; };
    if (std::none_of(m_Truth.begin(), m_Truth.end(), isRegion))
    {
      return;
    }
    if (m_Options.rules.foreground)
    {
      SeparatePatches(m_Truth, width);
    }
    for (std::size_t i = 0; i < m_Sums.size(); ++i)
    {
      if (m_Channel)
      {
        std::transform(m_Membrane.begin(), m_Membrane.end(), m_Found.begin(), [limit = MembraneThresholds[i]](float p) {
          return p <= static_cast<float>(limit);
        });
        SeparatePatches(m_Found, width);
      }
      Contingency table;
      if (std::any_of(m_Found.begin(), m_Found.end(), isRegion))
      {
        FillFromNearest(m_Found, width);
        table.Add(m_Truth.data(), m_Found.data(), static_cast<Index>(m_Truth.size()), RegionId{ 0 });
      }
      m_Sums[i].vRand += table.VRand();
      m_Sums[i].vInfo += table.VInfo();
      ++m_Sums[i].sections;
    }
  }

  const EvaluationOptions &   m_Options;
  bool                        m_TruthHasIds;
  std::optional<int>          m_Channel;
  std::optional<std::int64_t> m_Border;
  std::vector<CellScores>     m_Sums;

  std::vector<std::int64_t> m_Row;
  std::vector<RegionId>     m_Truth;
  std::vector<RegionId>     m_Found;
  std::vector<float>        m_Membrane;
  DenseIds                  m_TrueIds;
  DenseIds                  m_FoundIds;
};
} // namespace

bool
TruthHasIds(const ScoredImages & images, const LabelCensus & truth)
{
  const LabelRules & rules = truth.Rules();
  const bool         manyValues = truth.Counts().size() > MaxClasses;
  if (rules.foreground)
  {
    Classes::Resolve(truth, images.truthName);
  }
  else if (!manyValues && !rules.unlabelled && !rules.noneUnlabelled)
  {
    throw Error(images.truthName,
                " has few values, which could be classes or cell ids. Name the membranes' value with ",
                Option("foreground"),
                ",",
                " or, for ids, give ",
                Option("unlabelled", 0),
                " or ",
                Option("unlabelled", "none"),
                ".");
  }
  return manyValues || !rules.foreground;
}

CellScores
ScoreCells(const ScoredImages &      images,
           const EvaluationOptions & options,
           const LabelCensus &       truth,
           std::optional<int>        membraneChannel,
           const Progress &          progress)
{
  CellScorer scorer(options, TruthHasIds(images, truth), membraneChannel);
  ForEachScoredRow(images, progress, [&](const ScoredRow & row) { scorer.Add(row); });
  const CellScores scores = scorer.Best();
  if (scores.sections == 0)
  {
    throw Error(images.truthName, " has no labelled cells.");
  }
  return scores;
}
} // namespace stackseg
