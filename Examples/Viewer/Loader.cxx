// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Loader.h"

#include "Arguments.h"

#include <utility>

namespace stackseg::view
{
namespace
{
using Clock = std::chrono::steady_clock;

/** A section waits this long for its overlay, so that paging doesn't flicker. */
constexpr std::chrono::milliseconds Patience(300);

struct Superseded
{};
} // namespace

Loader::Loader(Scene & scene)
  : m_Scene(scene)
  , m_Thread([this] { Work(); })
{}

Loader::~Loader()
{
  {
    const std::lock_guard lock(m_Mutex);
    m_Stopping = m_Superseded = true;
  }
  m_Asked.notify_one();
  m_Thread.join();
}

bool
Loader::Ask(const Request & request)
{
  const std::lock_guard lock(m_Mutex);
  if (request.lattices == m_Request.lattices && request.layers == m_Request.layers && request.model == m_Request.model)
  {
    return false;
  }
  m_Request = request;
  m_Superseded = true;
  if (m_Published)
  {
    m_Published->complete = false;
  }
  m_Asked.notify_one();
  return true;
}

std::optional<Loader::Result>
Loader::Take()
{
  const std::lock_guard lock(m_Mutex);
  return std::exchange(m_Published, {});
}

void
Loader::Publish(bool complete)
{
  const std::lock_guard lock(m_Mutex);
  m_Published = m_Loaded;
  m_Published->complete = complete && !m_Superseded;
}

void
Loader::Work()
{
  while (true)
  {
    std::unique_lock lock(m_Mutex);
    m_Asked.wait(lock, [this] { return m_Superseded.load(); });
    if (m_Stopping)
    {
      return;
    }
    const Request request = m_Request;
    m_Superseded = false;
    lock.unlock();

    m_Loaded.problem.clear();
    try
    {
      for (const View view : { SectionView, XzView, YzView, SurfaceView })
      {
        Load(view, request);
      }
      Publish(true);
    }
    catch (const Superseded &)
    {
      Publish(false);
    }
  }
}

void
Loader::Load(View view, const Request & request)
{
  const Lattice & lattice = request.lattices[view];
  Frame &         frame = m_Loaded.frames[view];
  for (auto held = frame.begin(); held != frame.end();)
  {
    const bool wanted = std::count(request.layers.begin(), request.layers.end(), held->first) != 0;
    held = wanted && !lattice.box.Empty() ? std::next(held) : frame.erase(held);
  }
  if (lattice.box.Empty())
  {
    return;
  }

  const auto start = Clock::now();
  for (const Layer layer : request.layers)
  {
    const bool predicted = IsPredicted(layer);
    const bool newModel = predicted && m_PredictedBy[view] != request.model;
    const auto held = frame.find(layer);
    if ((view == SurfaceView && layer == Layer::Image) ||
        (held != frame.end() && !newModel && held->second->lattice.step == lattice.step &&
         (view == SurfaceView ? held->second->lattice == lattice : held->second->lattice.box.Contains(lattice.box))))
    {
      continue;
    }
    if (newModel) // It may have to measure the whole volume first.
    {
      Publish(false);
    }
    bool       shownEarly = false;
    const auto checkpoint = [&](double) {
      const bool late = Clock::now() - start > Patience;
      // A quick read is finished all the same, so that a spinning wheel shows the sections that it passes.
      if (m_Superseded && (late || predicted || view != SectionView))
      {
        throw Superseded();
      }
      if (late && !std::exchange(shownEarly, true))
      {
        Publish(false);
      }
    };
    try
    {
      auto patch = std::make_shared<Patch>(predicted ? m_Scene.Predict(request.model, layer, lattice, checkpoint)
                                                     : m_Scene.Read(layer, lattice, checkpoint));
      frame[layer] = std::move(patch);
      m_PredictedBy[view] = predicted ? request.model : m_PredictedBy[view];
    }
    catch (const std::exception & error)
    {
      frame.erase(layer);
      m_Loaded.problem = MessageOf(error).Spelled(cli::SpellAsFlag);
    }
  }
  if (view + 1 < ViewCount && !request.lattices[view + 1].box.Empty())
  {
    Publish(false);
  }
}
} // namespace stackseg::view
