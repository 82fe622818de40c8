"""The panel. What its controls do is in Session and Objects."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import napari
import numpy as np
from napari.layers import Image, Labels
from qtpy import QtWidgets as Widgets
from qtpy.QtCore import Qt, QTimer

from .._messages import Error, spelled
from ._class_list import ClassList
from ._controls import button, column, row
from ._objects_panel import ObjectsPanel
from ._session import Session

TICK_MILLISECONDS = 15
IMAGES = "Images (*.nrrd *.tif *.tiff *.h5 *.mrc *.mha *.nii *.nii.gz *.ilp);;All files (*)"
MODELS = "Models (*.chm);;All files (*)"


def _spell(name: str, value: str, _is_switch: bool) -> str:
    return '"Resample"' if name == "resample" else f"the option {name}{value and ' '}{value} (in Python or the command)"


class StackSegWidget(Widgets.QWidget):
    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        self.viewer = napari_viewer
        self.session: Session | None = None
        self.problem = ""
        self.images = Widgets.QComboBox()
        self.classes = ClassList(self._attempt)
        self.objects = ObjectsPanel(napari_viewer, self._attempt, self._ask_for_output)
        self.resample = Widgets.QCheckBox("Resample to the model's pixel size")
        self.output = Widgets.QComboBox()
        self.output.addItems(["labels", "probability", "uncertainty"])
        self.progress = Widgets.QProgressBar()
        self.status = Widgets.QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.status.setMinimumHeight(3 * self.status.fontMetrics().lineSpacing())
        self.cancel = self._button("Cancel", self._cancel, "Stop writing the stack, or finding objects")
        self.tabs = Widgets.QTabWidget()
        for title, page in (("Paint", self._paint_page()), ("Objects", self.objects), ("Files", self._files_page())):
            self.tabs.addTab(page, title)
        start = button("Start", lambda: self._attempt(self.start), "Add the layers for painting on this image")
        self.setLayout(column(row(self.images, start), self.tabs, self.status, row(self.progress, self.cancel)))

        self._timer = QTimer(self, interval=TICK_MILLISECONDS)
        self._timer.timeout.connect(self.tick)
        self._timer.start()
        for ending in (Widgets.QApplication.instance().aboutToQuit, self.destroyed):
            ending.connect(lambda: self.session and self.session.close())  # Or training would hold up the exit.
        self.tick()

    def _button(self, text: str, action: Callable[[Session], object], tip: str = "") -> Widgets.QPushButton:
        return button(text, lambda: self._attempt(lambda: self.session and action(self.session)), tip)

    def _paint_page(self) -> Widgets.QWidget:
        page = Widgets.QWidget()
        unpainted = "All that is unpainted in {} becomes background"
        section = self._button("Section is complete", self._complete_section, unpainted.format("this section"))
        box = self._button("Box is complete", self._complete_box, unpainted.format("this section's last box"))
        following = self._button("Next place (N)", self._next_place, "Go to where labels would help most")
        doubt = self._button("Uncertainty (U)", self._toggle_uncertainty, "Show or hide where the model is unsure")
        page.setLayout(column(self.classes, row(section, box), row(following, doubt)))
        return page

    def _files_page(self) -> Widgets.QWidget:
        page = Widgets.QWidget()
        layout = column(
            row(self._button("Open labels…", self._open_labels), self._button("Save labels…", self._save_labels)),
            self._button("Take labels from the selected layer", self._copy_labels),
            row(self._button("Open model…", self._open_model), self._button("Save model…", self._save_model)),
            self.resample,
            row(self.output, self._button("Segment the stack…", self._segment_stack)),
        )
        layout.addStretch()
        page.setLayout(layout)
        return page

    def _attempt(self, action: Callable[[], object], by_user: bool = True) -> None:
        if by_user:
            self.problem = ""
        try:
            action()
        except (Error, OSError, MemoryError) as error:
            self.problem = (
                spelled(error.message, _spell) if isinstance(error, Error) else str(error) or "Out of memory."
            )
            self.problem = f"Problem: {self.problem}"

    def start(self) -> None:
        """Begins on the chosen image. The labels of an earlier one stay in their journal."""
        self._list_images()
        if not self.images.count():
            raise Error("open an image first.")
        layer = self.viewer.layers[self.images.currentText()]
        if self.session and self.session.stack.layer is layer:
            return
        self.stop()
        self.session = session = Session(self.viewer, layer)
        self.classes.painting, self.objects.session = session.painting, session
        for key, action in (("N", self._next_place), ("U", self._toggle_uncertainty)):
            self.viewer.bind_key(key, lambda _, act=action: self._attempt(lambda: act(session)), overwrite=True)
        session.reopen()

    def stop(self) -> None:
        if session := self.session:
            self.session = self.classes.painting = self.objects.session = None
            self.objects.task.cancel()
            self._attempt(session.close)
            for key in "NU":
                self.viewer.bind_key(key, None, overwrite=True)
            for layer in session.layers:
                if layer in self.viewer.layers:
                    self.viewer.layers.remove(layer)

    def tick(self) -> None:
        self._list_images()
        session = self.session
        if session and not all(layer in self.viewer.layers for layer in (session.stack.layer, *session.layers)):
            self.stop()
        elif session:
            session.resample = self.resample.isChecked()
            pressed = Widgets.QApplication.mouseButtons() != Qt.MouseButton.NoButton
            if pressed and session.is_changed:  # A new stroke makes old news stale.
                self.problem = session.message = ""
            self._attempt(lambda: session.tick(pressed), by_user=False)
            self._attempt(self.objects.tick, by_user=False)
            self.classes.show_classes()
        self._show_status()

    def _list_images(self) -> None:
        own = self.session.layers if self.session else []
        names = [layer.name for layer in self.viewer.layers if isinstance(layer, Image) and layer not in own]
        if names != [self.images.itemText(i) for i in range(self.images.count())]:
            chosen = self.images.currentText()
            self.images.clear()
            self.images.addItems(names)
            self.images.setCurrentText(chosen)

    def _show_status(self) -> None:
        session = self.session
        self.tabs.setEnabled(session is not None)
        self.cancel.setEnabled(session is not None and (session.export.busy or self.objects.task.busy))
        if session is None:
            self.status.setText(self.problem or "Choose an image, and press Start.")
            return
        activities = {
            "Writing…": session.export,
            "Reading or writing labels…": session.files,
            "Finding objects…": self.objects.task,
            "Looking for the next place…": session.places.task,
            "Training…": session.training,
        }
        doing, share = next(((text, task.share) for text, task in activities.items() if task.busy), ("", 0.0))
        self.progress.setValue(round(100 * share))
        lines = [self.problem or session.message, doing or session.advice()]
        self.status.setText("\n".join(filter(None, lines)))

    def _cancel(self, session: Session) -> None:
        session.export.cancel()
        self.objects.task.cancel()
        session.message = "Cancelled."

    def _complete_section(self, session: Session) -> None:
        if (view := session.stack.in_view(self.viewer)) is None:
            raise Error("no section is on show. Switch to the 2D view of y and x.")
        _, height, width = session.stack.size
        session.painting.complete((view[0], *np.s_[0:height, 0:width]))

    def _complete_box(self, session: Session) -> None:
        session.painting.complete(session.places.take_box())
        self.viewer.layers.selection.active = session.painting.layer

    def _next_place(self, session: Session) -> None:
        session.places.go_to_next(session.require_trained().model, session.painting, session.options)

    def _toggle_uncertainty(self, session: Session) -> None:
        session.overlay.uncertainty.visible = not session.overlay.uncertainty.visible

    def _ask_for_input(self, title: str, near: Path, kinds: str) -> Path | None:
        name, _ = Widgets.QFileDialog.getOpenFileName(self, title, str(near.parent), kinds)
        return Path(name) if name else None

    def _ask_for_output(self, title: str, proposal: Path, kinds: str = IMAGES) -> Path | None:
        """The dialog asks before a file is replaced."""
        name, _ = Widgets.QFileDialog.getSaveFileName(self, title, str(proposal), kinds)
        return Path(name) if name else None

    def _may_replace_labels(self, session: Session) -> bool:
        question = "The labels that you painted are not saved. Replace them?"
        yes = Widgets.QMessageBox.StandardButton.Yes
        return session.painting.is_saved or Widgets.QMessageBox.question(self, "StackSeg", question) == yes

    def _open_labels(self, session: Session) -> None:
        if self._may_replace_labels(session) and (path := self._ask_for_input("Labels", session.labels_path, IMAGES)):
            session.open_labels(path)

    def _copy_labels(self, session: Session) -> None:
        layer: Any = self.viewer.layers.selection.active
        if not isinstance(layer, Labels) or layer in session.layers:
            raise Error("select one of your own labels layers in the list first.")
        if self._may_replace_labels(session):
            session.copy_labels(layer)

    def _save_labels(self, session: Session) -> None:
        if path := self._ask_for_output("Save the labels", session.labels_path):
            session.save_labels(path)

    def _open_model(self, session: Session) -> None:
        if path := self._ask_for_input("Model", session.model_path, MODELS):
            session.open_model(path)

    def _save_model(self, session: Session) -> None:
        session.require_trained()
        if path := self._ask_for_output("Save the model", session.model_path, MODELS):
            session.save_model(path)

    def _segment_stack(self, session: Session) -> None:
        session.require_trained()
        output = self.output.currentText()
        if path := self._ask_for_output(f"Write the {output}", session.stack.beside(f"-{output}.tif")):
            session.segment_stack(path, output)
