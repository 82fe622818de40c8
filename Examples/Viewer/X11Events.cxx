// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "X11Events.h"

#ifdef STACKSEG_X11
#  include <chrono>

#  include <poll.h>
#  include <vtkRenderWindow.h>
#  include <vtkXRenderWindowInteractor.h>
#endif

namespace stackseg::view
{
#ifdef STACKSEG_X11
bool
RunX11Events(vtkRenderWindowInteractor &                interactor,
             int                                        milliseconds,
             const std::function<void(const Point &)> & move,
             const std::function<bool()> &              tick)
{
  auto *     dispatcher = vtkXRenderWindowInteractor::SafeDownCast(&interactor);
  auto *     display = static_cast<Display *>(interactor.GetRenderWindow()->GetGenericDisplayId());
  const auto window = reinterpret_cast<::Window>(interactor.GetRenderWindow()->GetGenericWindowId());
  if (dispatcher == nullptr || display == nullptr || window == 0)
  {
    return false;
  }
  XWindowAttributes attributes;
  XGetWindowAttributes(display, window, &attributes);
  XSelectInput(display, window, attributes.your_event_mask & ~PointerMotionHintMask); // A hint stands for many motions.

  using Clock = std::chrono::steady_clock;
  while (tick())
  {
    const auto next = Clock::now() + std::chrono::milliseconds(milliseconds);
    do
    {
      pollfd connection{ ConnectionNumber(display), POLLIN, 0 };
      if (XPending(display) == 0)
      {
        poll(
          &connection, 1, std::max<int>(std::chrono::ceil<std::chrono::milliseconds>(next - Clock::now()).count(), 0));
      }
      for (XEvent event; XPending(display) != 0;)
      {
        XNextEvent(display, &event);
        event.type == MotionNotify ? move({ event.xmotion.x, event.xmotion.y }) : dispatcher->DispatchEvent(&event);
      }
    } while (Clock::now() < next);
  }
  return true;
}
#else
bool
RunX11Events(vtkRenderWindowInteractor &,
             int,
             const std::function<void(const Point &)> &,
             const std::function<bool()> &)
{
  return false;
}
#endif
} // namespace stackseg::view
