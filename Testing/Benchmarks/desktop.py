"""A virtual X display, and the viewer's real window on it, worked by synthetic keys and mouse and seen as pixels."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from Xlib import XK, X, Xatom
from Xlib.display import Display
from Xlib.error import BadWindow
from Xlib.ext.xtest import fake_input
from Xlib.protocol.event import ClientMessage

T = TypeVar("T")
Point = tuple[int, int]
LEFT, MIDDLE, RIGHT, WHEEL_UP, WHEEL_DOWN = range(1, 6)
SIDEBAR, STATUS = 240, 48  # What the window has left of the picture, and below it.
PATIENCE_SECONDS = 60


@contextmanager
def virtual_display() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1200x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def title_of(window: Any) -> str:
    """In one request. get_wm_name takes two; if the title shrinks between them, python-xlib 0.33 hangs on the error."""
    name = window.get_property(Xatom.WM_NAME, X.AnyPropertyType, 0, 1024)
    return name.value.decode(errors="replace") if name else ""


class Window:
    def __init__(self, display: str, program: Path, *arguments: object) -> None:
        self.display = Display(display)
        with tempfile.NamedTemporaryFile(suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            command = [str(word) for word in (program, *arguments)]
            self.process = subprocess.Popen(command, env=os.environ | {"DISPLAY": display}, stdout=log, stderr=log)
        try:
            self.window = self.wait(self._find)
        except BaseException:
            self.__exit__()
            raise

    def _find(self) -> Any:
        """The window, once its title says that a section is on the screen."""
        windows = self.display.screen().root.query_tree().children
        try:
            return next((window for window in windows if ", z " in title_of(window)), None)
        except BadWindow:  # VTK opens one for a moment, to try OpenGL.
            return None

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.display.screen().root.query_tree().children and time.monotonic() < deadline:
            time.sleep(0.01)
        self.display.close()
        self.log.unlink()

    def wait(self, condition: Callable[[], T], pause: float = 0.01) -> T:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(pause)
        return result

    def wait_for_text(self, text: str) -> None:
        self.wait(lambda: text in self.log.read_text())

    def title(self) -> str:
        return title_of(self.window)

    def pixels(self, left: int = 0, top: int = 0, width: int = 0, height: int = 0) -> np.ndarray:
        """RGB as the X server has it; by default, of the whole window."""
        if not width:
            geometry = self.window.get_geometry()
            width, height = geometry.width, geometry.height
        image = self.window.get_image(left, top, width, height, X.ZPixmap, 0xFFFFFFFF)
        return np.frombuffer(image.data, np.uint8).reshape(height, width, 4)[..., 2::-1].astype(np.int16)

    def _send(self, *events: tuple[int, int]) -> None:
        for kind, detail in events:
            fake_input(self.display, kind, detail)
        self.display.sync()

    def _code(self, key: str) -> int:
        return self.display.keysym_to_keycode(XK.string_to_keysym(key))

    def keys(self, *keys: str) -> None:
        """Without a window manager, keys go to the window under the pointer."""
        if not self.display.screen().root.query_pointer().child:
            self.move((2, 2))
        self._send(*[(kind, self._code(key)) for key in keys for kind in (X.KeyPress, X.KeyRelease)])

    @contextmanager
    def control(self) -> Iterator[None]:
        self._send((X.KeyPress, self._code("Control_L")))
        yield
        self._send((X.KeyRelease, self._code("Control_L")))

    def move(self, point: Point) -> None:
        geometry = self.window.get_geometry()
        fake_input(self.display, X.MotionNotify, x=geometry.x + point[0], y=geometry.y + point[1])
        self.display.sync()

    def drag(self, *points: Point, button: int = LEFT) -> None:
        """With one point, this is a click, or a turn of the wheel."""
        self.move(points[0])
        self._send((X.ButtonPress, button))
        for point in points[1:]:
            self.move(point)
        self._send((X.ButtonRelease, button))

    def catch_up(self) -> None:
        """Waits until the viewer has dealt with all input so far. The key i makes it print a line."""
        said = self.log.read_text().count("\n")
        self.keys("i")
        self.wait(lambda: self.log.read_text().count("\n") > said)

    def ask_to_close(self) -> None:
        """What the button in a title bar does."""
        protocols, delete = (self.display.intern_atom(name) for name in ("WM_PROTOCOLS", "WM_DELETE_WINDOW"))
        self.window.send_event(
            ClientMessage(window=self.window, client_type=protocols, data=(32, [delete, 0, 0, 0, 0]))
        )
        self.display.sync()
