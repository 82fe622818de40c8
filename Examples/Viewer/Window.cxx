// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Window.h"

#include "Viewer.h"
#include "X11Events.h"
#include "stackseg/Error.h"

#include <vtkActor2D.h>
#include <vtkCommand.h>
#include <vtkImageData.h>
#include <vtkImageMapper.h>
#include <vtkRenderWindow.h>
#include <vtkRenderWindowInteractor.h>
#include <vtkRenderer.h>

namespace stackseg::view
{
namespace
{
/** Drawing waits for a tick, so that a burst of events costs one frame. */
constexpr int TickMilliseconds = 15;

class Window
{
public:
  explicit Window(Viewer & viewer)
    : m_Viewer(viewer)
  {
    vtkNew<vtkImageMapper> mapper;
    mapper->SetInputData(m_Image);
    mapper->SetColorWindow(255);
    mapper->SetColorLevel(127.5);
    vtkNew<vtkActor2D> actor;
    actor->SetMapper(mapper);
    vtkNew<vtkRenderer> renderer;
    renderer->AddViewProp(actor);
    m_Window->AddRenderer(renderer);

    const int * screen = m_Window->GetScreenSize();
    m_Window->SetSize(std::min(viewer.Size()[0], screen[0]), std::min(viewer.Size()[1], screen[1]));
    m_Interactor->SetRenderWindow(m_Window);
    m_Interactor->SetInteractorStyle(nullptr); // Its keys, such as q, would bypass ours.
    Listen();
  }

  void
  Run()
  {
    Tick();
    m_Interactor->Initialize();
    const auto move = [this](const Point & point) { m_Viewer.Attempt([&] { m_Viewer.Move(point); }); };
    const auto tick = [this] {
      Tick();
      return !m_Viewer.Done();
    };
    if (!RunX11Events(*m_Interactor, TickMilliseconds, move, tick))
    {
      m_Interactor->CreateRepeatingTimer(TickMilliseconds);
      m_Interactor->Start();
    }
  }

private:
  void
  Listen()
  {
    using Command = vtkCommand;
    m_Interactor->AddObserver(Command::TimerEvent, this, &Window::Tick);
    On({ Command::ExitEvent }, [this] { m_Viewer.Close(); });
    On({ Command::KeyPressEvent }, [this] {
      const char * key = m_Interactor->GetKeySym();
      m_Viewer.Key(key ? key : "", Control());
    });
    On({ Command::MouseMoveEvent }, [this] { m_Viewer.Move(Pointer()); });
    On({ Command::MouseWheelForwardEvent }, [this] { m_Viewer.Wheel(-1, Pointer(), Control()); });
    On({ Command::MouseWheelBackwardEvent }, [this] { m_Viewer.Wheel(1, Pointer(), Control()); });
    const auto press = [this](Button button) { return [this, button] { m_Viewer.Press(button, Pointer()); }; };
    On({ Command::LeftButtonPressEvent, Command::LeftButtonDoubleClickEvent }, press(Button::Left));
    On({ Command::MiddleButtonPressEvent, Command::MiddleButtonDoubleClickEvent }, press(Button::Middle));
    On({ Command::RightButtonPressEvent, Command::RightButtonDoubleClickEvent }, press(Button::Right));
    On({ Command::LeftButtonReleaseEvent, Command::MiddleButtonReleaseEvent, Command::RightButtonReleaseEvent },
       [this] { m_Viewer.Release(); });
  }

  void
  On(std::initializer_list<unsigned long> events, const std::function<void()> & action)
  {
    for (const unsigned long event : events)
    {
      m_Actions[event] = action;
      m_Interactor->AddObserver(event, this, &Window::Handle);
    }
  }

  void
  Handle(vtkObject *, unsigned long event, void *)
  {
    m_Viewer.Attempt(m_Actions.at(event));
  }

  Point
  Pointer() const
  {
    const int * position = m_Interactor->GetEventPosition();
    return { position[0], m_Window->GetSize()[1] - 1 - position[1] };
  }

  bool
  Control() const
  {
    return m_Interactor->GetControlKey() != 0;
  }

  void
  Tick()
  {
    if (m_Viewer.Done())
    {
      m_Interactor->TerminateApp();
      return;
    }
    m_Viewer.Resize({ m_Window->GetSize()[0], m_Window->GetSize()[1] });
    if (!m_Viewer.Update())
    {
      return;
    }
    const Picture & picture = m_Viewer.Draw();
    m_Image->SetDimensions(picture.width, picture.height, 1);
    m_Image->AllocateScalars(VTK_UNSIGNED_CHAR, 3);
    for (int y = 0; y < picture.height; ++y) // VTK's rows run upwards.
    {
      std::copy_n(
        picture.Row(y), picture.width, static_cast<Colour *>(m_Image->GetScalarPointer(0, picture.height - 1 - y, 0)));
    }
    m_Image->Modified();
    m_Window->Render();
    if (const std::string title = m_Viewer.Title(); title != m_Window->GetWindowName())
    {
      m_Window->SetWindowName(title.c_str());
    }
  }

  Viewer &                                       m_Viewer;
  std::map<unsigned long, std::function<void()>> m_Actions;
  vtkNew<vtkImageData>                           m_Image;
  vtkSmartPointer<vtkRenderWindow>               m_Window = NewRenderWindow();
  vtkNew<vtkRenderWindowInteractor>              m_Interactor;
};
} // namespace

vtkSmartPointer<vtkRenderWindow>
NewRenderWindow()
{
#if !defined(_WIN32) && !defined(__APPLE__)
  if (const char * display = std::getenv("DISPLAY"); display == nullptr || *display == 0)
  {
    throw Error("there is no display. Use ssh -X or xvfb-run; only ",
                Option("screenshot"),
                " without ",
                Switch("surface"),
                " needs none.");
  }
#endif
  auto window = vtkSmartPointer<vtkRenderWindow>::New();
  window->SetMultiSamples(0);
  return window;
}

void
RunWindow(Viewer & viewer)
{
  Window(viewer).Run();
  if (!viewer.Done())
  {
    throw Error("cannot open a window on the display. Check DISPLAY, or use ", Option("screenshot"), ".");
  }
}
} // namespace stackseg::view
