// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Loader_h
#define stackseg_view_Loader_h

#include "Scene.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace stackseg::view
{
/** The parts of the window, in the order in which they are loaded. */
enum View : int
{
  SectionView,
  XzView,
  YzView,
  SurfaceView,
  ViewCount
};

/** The newest patch of each layer in one view. Patches may differ in lattice while they catch up with the user. */
using Frame = std::map<Layer, std::shared_ptr<const Patch>>;

/** Reads and predicts on a thread of its own, so that the window never waits. Only the newest request counts. */
class Loader
{
public:
  struct Request
  {
    std::array<Lattice, ViewCount> lattices; // Empty for a view that is not shown.
    std::vector<Layer>             layers;
    Model                          model;
  };

  struct Result
  {
    std::array<Frame, ViewCount> frames;

    /** Why a layer is missing. */
    std::string problem;

    /** Whether this is all that the newest request will give. */
    bool complete = false;
  };

  explicit Loader(Scene & scene);
  Loader(const Loader &) = delete;
  Loader &
  operator=(const Loader &) = delete;
  ~Loader();

  /** Returns whether the request differs from the last. */
  bool
  Ask(const Request & request);

  /** Empty if there is nothing new. */
  std::optional<Result>
  Take();

private:
  void
  Work();

  void
  Load(View view, const Request & request);

  void
  Publish(bool complete);

  Scene & m_Scene;

  // The thread's own.
  Result                       m_Loaded;
  std::array<Model, ViewCount> m_PredictedBy;

  std::mutex              m_Mutex;
  std::condition_variable m_Asked;
  Request                 m_Request;
  std::optional<Result>   m_Published;
  std::atomic<bool>       m_Superseded{ false };
  bool                    m_Stopping = false;
  std::thread             m_Thread;
};
} // namespace stackseg::view

#endif
