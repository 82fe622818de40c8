// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Places.h"

namespace stackseg::view
{
void
Places::AskForNext(const Model & model, const Tiles & painted)
{
  if (!model)
  {
    throw Error("There is no model yet. Paint two or more classes, and press t.");
  }
  m_Asked = true;
  if (model == m_Model && (!m_Ahead.empty() || PercentSearched()))
  {
    return;
  }
  m_Model = model;
  m_Ahead.clear();
  SuggestionOptions options;
  options.count += static_cast<int>(m_Visited.size());
  options.prediction = m_Scene.Options().prediction;
  m_Search.Start([&scene = m_Scene, model, painted, options](const Progress & progress) {
    TileSource            labels(painted, scene.Info().shape);
    const PredictionInput input{ scene.Inputs().OpenImage(0), nullptr, nullptr };
    const Budget          budget{ { DefaultThreads(), DefaultMemoryBudget() } };
    return SuggestPlaces(*Predictor::Of(model), input, &labels, options, budget, progress);
  });
}

std::optional<Box>
Places::Take()
{
  if (const auto found = m_Search.Take())
  {
    for (auto each = found->rbegin(); each != found->rend(); ++each)
    {
      if (std::count(m_Visited.begin(), m_Visited.end(), each->box) == 0)
      {
        m_Ahead.push_back(each->box);
      }
    }
    if (m_Ahead.empty())
    {
      m_Visited.clear();
      throw Error("The model is sure of all that is neither labelled nor visited.");
    }
  }
  if (!m_Asked || m_Ahead.empty())
  {
    return {};
  }
  m_Asked = false;
  m_Visited.push_back(m_Ahead.back());
  m_Ahead.pop_back();
  return m_Visited.back();
}
} // namespace stackseg::view
