"""The loop: a change to the labels trains a quick model and then the default one, and the overlay follows."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import _files
from .._images import Image
from .._messages import Error
from .._models import CHMModel, load
from .._options import Progress
from ._learning import learn, predicted
from ._overlay import Overlay, Trained
from ._painting import Painting, read_tiles, write_with_progress
from ._places import Places
from ._stack import Stack
from ._tasks import Task

LABELS_ENDING, MODEL_ENDING = "-strokes.seg.nrrd", "-strokes.chm"  # As the viewer's.


class Session:
    """All that the panel does with one image. Only the window's thread uses it, and none of its methods waits."""

    def __init__(self, viewer: Any, layer: Any) -> None:
        self.stack = Stack(layer)
        self.overlay = Overlay(viewer, self.stack)
        self.places = Places(viewer, self.stack)
        self.painting = Painting(viewer, self.stack)
        self.trained: Trained | None = None
        self.is_final = False
        self.resample = False
        self.message = "Recovered labels that were not saved last time." if self.painting.recovered else ""
        self.training, self.files, self.export = Task(), Task(), Task()
        self.labels_path, self.model_path = self.stack.beside(LABELS_ENDING), self.stack.beside(MODEL_ENDING)
        self._learnt = None if self.painting.recovered else self.painting.state()

    def reopen(self) -> None:
        """Takes up the labels and the model that were saved beside the image."""
        if self.stack.path and not self.painting.recovered:
            has_model = self.model_path.exists()
            if self.labels_path.exists():
                self.open_labels(self.labels_path, then=lambda: self.open_model(self.model_path) if has_model else None)
            elif has_model:
                self.open_model(self.model_path)

    @property
    def tasks(self) -> list[Task]:
        return [self.training, self.overlay.task, self.places.task, self.files, self.export]

    @property
    def layers(self) -> list[Any]:
        return [self.overlay.prediction, self.overlay.uncertainty, self.places.layer, self.painting.layer]

    @property
    def is_changed(self) -> bool:
        """Since training last started."""
        return self.painting.state() != self._learnt

    def advice(self) -> str:
        if not self.trained:
            return "Paint a few strokes of each class, the background too."
        if self.overlay.too_large:
            return "Zoom in to see the prediction."
        return "Paint where it is wrong, or go to the next place." + (
            "" if self.painting.is_saved else " Not saved yet."
        )

    @property
    def options(self) -> dict[str, Any]:
        return {"resample": self.resample}

    def require_trained(self) -> Trained:
        if not self.trained:
            raise Error("there is no model yet. Paint two classes, or open a model.")
        return self.trained

    def tick(self, stroke_goes_on: bool = False) -> None:
        """Call it many times a second."""
        if self.is_changed:
            self.training.cancel()
            if not stroke_goes_on:
                try:
                    self.painting.keep()
                finally:
                    self._learnt = self.painting.state()
                    self._train(quickly=True)
        for task in self.tasks:
            task.poll()
        if self.trained:
            self.overlay.follow(self.trained, self.painting, self.options)

    def _train(self, quickly: bool) -> None:
        labels, start = self.painting.snapshot(), self.painting.start_model
        if len(self.painting.labels.values()) < (1 if start else 2):
            if start:
                self._use(start, True)
            return

        def done(model: CHMModel) -> None:
            self._use(model, not quickly)
            if quickly:  # The overlay comes first, or it would share the cores with training.
                self.overlay.follow(self.require_trained(), self.painting, self.options)
                self._train(quickly=False)

        def work(progress: Progress) -> CHMModel:
            self.overlay.task.wait()
            return learn(self.stack, labels, start, quickly, progress)

        self.training.start(work, done)

    def _use(self, model: CHMModel, is_final: bool) -> None:
        self.trained, self.is_final = Trained(model, self.painting.values_of(model)), is_final

    def _require_idle(self, task: Task) -> None:
        if task.busy:
            raise Error("a file is still being read or written. Wait for it, or cancel it.")

    def open_labels(self, path: Path, then: Callable[[], None] = lambda: None) -> None:
        """They replace those that are painted."""
        self._take_labels(lambda: _files.open_labels(path, self.stack.image), path.name, path, then)

    def copy_labels(self, layer: Any) -> None:
        data = layer.data[0] if layer.multiscale else layer.data
        self._take_labels(lambda: Image(data), layer.name, None, lambda: None)

    def _take_labels(self, source: Callable[[], Image], name: str, path: Path | None, then: Callable[[], None]) -> None:
        self._require_idle(self.files)
        before = self.painting.labels.version

        def work(progress: Progress) -> tuple[Any, Any]:
            labels = source()
            return read_tiles(labels, self.stack, name, progress), labels.segments

        def done(result: tuple[Any, Any]) -> None:
            if self.painting.labels.version != before:
                raise Error(f"you painted while {name} was being read, so it was not opened.")
            self.painting.replace(*result)
            if path:
                self.painting.mark_saved(self.painting.state())
            self.message = f"Opened {name}."
            then()

        self.files.start(work, done)

    def open_model(self, path: Path) -> None:
        """It is shown as it is until the labels change, and training then goes on from it."""
        model = load(path)
        if not isinstance(model, CHMModel):
            raise Error(f"{path} is a cluster fit, which can't learn from labels.")
        was_saved = self.painting.is_saved
        self.training.cancel()
        self.painting.go_on_from(model)
        if was_saved:
            self.painting.mark_saved(self.painting.state())
        self._use(model, True)
        self._learnt, self.message = self.painting.state(), f"Opened {path.name}."

    def _require_output(self, path: Path) -> None:
        if self.stack.path and path.resolve() == self.stack.path.resolve():
            raise Error(f"{path} is the image itself. Choose another name.")

    def save_labels(self, path: Path) -> None:
        self._require_idle(self.files)
        self._require_output(path)
        state = self.painting.state()

        def done(_: None) -> None:
            self.painting.mark_saved(state)
            self.labels_path, self.message = path, f"Saved {path.name}."

        self.files.start(functools.partial(write_with_progress, path, self.painting.snapshot()), done)

    def save_model(self, path: Path) -> None:
        self._require_output(path)
        self.require_trained().model.save(path, overwrite=True)
        self.model_path = path
        self.message = f"Saved {path.name}" + (
            "." if self.is_final else ": the quick model, as the better isn't ready."
        )

    def export_to(self, path: Path, write: Callable[[Progress], None]) -> None:
        self._require_idle(self.export)
        self._require_output(path)
        self.export.start(write, lambda _: setattr(self, "message", f"Wrote {path.name}."))

    def segment_stack(self, path: Path, output: str) -> None:
        model, options = self.require_trained().model, self.options

        def write(progress: Progress) -> None:
            _files.write(path, predicted(self.stack, model, output, progress, **options), overwrite=True)

        self.export_to(path, write)

    def close(self) -> None:
        """Labels that are being saved are still written, and those that aren't stay in the journal."""
        for task in self.tasks:
            if task is not self.files:
                task.cancel()
        self.painting.close()
