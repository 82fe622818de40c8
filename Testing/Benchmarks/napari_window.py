"""napari with the plugin's panel, worked as a user does: by mouse, keys and buttons. The tests use it too."""

import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

import napari
import numpy as np
from npe2 import PluginManager, PluginManifest
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QFileDialog, QPushButton

T = TypeVar("T")
PATIENCE_SECONDS = 60
LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


def register_plugin() -> None:
    """A build tree has no entry points."""
    PluginManager.instance().register(PluginManifest.from_file(str(files("stackseg.napari") / "napari.yaml")))


class PluginWindow:
    def __init__(self) -> None:
        self.viewer = napari.Viewer()
        self.viewer.window.resize(1400, 860)
        _, self.panel = self.viewer.window.add_plugin_dock_widget("stackseg")
        self._canvas = self.viewer.window._qt_viewer.canvas

    def __enter__(self) -> "PluginWindow":
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
        self.viewer.close()

    @property
    def session(self) -> Any:
        return self.panel.session

    def open(self, path: Path) -> None:
        self.viewer.open(str(path), plugin="stackseg")
        self.start()

    def start(self) -> None:
        self.press("Start")
        self.viewer.dims.set_current_step(0, 0)
        self.viewer.reset_view()
        self.settle()

    def clear(self) -> None:
        self._canvas.native.makeCurrent()  # napari frees a layer's buffers in whichever OpenGL context is current.
        self.viewer.layers.clear()
        self.panel.tick()

    def wait(self, condition: Callable[[], T]) -> T:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, self.panel.status.text()
            QApplication.processEvents()
            time.sleep(0.002)
        return result

    def settle(self) -> None:
        """Waits until the window has been drawn, and nothing is left to do."""
        QTest.qWait(50)
        self.wait(lambda: not (self.session and (self.session.is_changed or any(t.busy for t in self.session.tasks))))
        self.panel.tick()

    def press(self, text: str, file: str | None = None) -> None:
        """`file` is chosen in the dialog that the button opens."""
        (button,) = (each for each in self.panel.findChildren(QPushButton) if each.text().startswith(text))
        chosen = mock.Mock(return_value=(file and str(Path(file).absolute()), ""))
        self.panel.tick()
        with mock.patch.multiple(QFileDialog, getOpenFileName=chosen, getSaveFileName=chosen):
            button.click()
        self.panel.tick()

    def key(self, key: str) -> None:
        QTest.keyClick(self._canvas.native, key)

    def on_screen(self, y: float, x: float) -> QPointF:
        layer, camera = self.session.stack.layer, self.viewer.scene.camera
        world = np.array(layer.data_to_world((0, 0, y, x)[-layer.ndim :])[-2:])
        down, across = (world - camera.center[-2:]) * camera.zoom + np.array(self.viewer.canvas.size) / 2
        return QPointF(across, down)

    def drag(self, *pixels: tuple[float, float], shift: bool = False) -> None:
        """Through these (y, x) of the section on show. With one, it is a click."""
        keys = Qt.KeyboardModifier.ShiftModifier if shift else Qt.KeyboardModifier.NoModifier
        canvas = self._canvas.native
        points: list[QPoint] = [self.on_screen(*pixel).toPoint() for pixel in pixels]
        QTest.mousePress(canvas, LEFT, keys, points[0])
        for point in points[1:]:
            QTest.qWait(15)  # napari drops moves that follow each other more closely.
            place = QPointF(point), QPointF(canvas.mapToGlobal(point))
            QApplication.sendEvent(canvas, QMouseEvent(QEvent.Type.MouseMove, *place, NO_BUTTON, LEFT, keys))
        QTest.qWait(15)
        QTest.mouseRelease(canvas, LEFT, keys, points[-1])

    def paint(self, value: int, *pixels: tuple[float, float]) -> None:
        classes = self.panel.classes.list
        item = next(classes.item(i) for i, each in enumerate(self.session.painting.classes) if each.value == value)
        QTest.mouseClick(classes.viewport(), LEFT, pos=classes.visualItemRect(item).center())
        self.drag(*pixels)

    def colour_at(self, y: float, x: float) -> np.ndarray:
        point = self.on_screen(y, x)
        return self.viewer.screenshot(flash=False)[round(point.y()), round(point.x()), :3].astype(int)
