"""The user's labels and classes: their layer, their journal and their files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from napari.utils import DirectLabelColormap

from .. import _core, _files
from .._images import Box, Image, Segment
from .._lazy import LazyArray
from .._messages import Error
from .._models import CHMModel
from .._options import Progress
from ._journal import Entry, Journal
from ._painted import Key, PaintedLabels, Tile
from ._stack import Stack

SLATE = (0.35, 0.4, 0.8)  # For the background. Grey strokes would not show on a grey image.
#: Okabe and Ito's, which colour-blind people can tell apart.
PALETTE = [(230, 159, 0), (86, 180, 233), (0, 158, 115), (240, 228, 66), (213, 94, 0), (204, 121, 167)]


def colormap_of(classes: Sequence[Segment]) -> DirectLabelColormap:
    colours: dict[int | None, tuple[float, ...]] = {each.value: (*(each.colour or SLATE), 1) for each in classes}
    return DirectLabelColormap(color_dict={None: (0, 0, 0, 0), 0: (0, 0, 0, 0), **colours})


def read_tiles(labels: Image, stack: Stack, name: str, progress: Progress) -> dict[Key, Tile]:
    """Section by section, so that the labels may be as large as the stack."""
    array: Any = labels.array
    if (1, *array.shape)[-3:] != stack.size or array.ndim > 3:
        raise Error(f"{name} has the shape {array.shape}, but {stack.layer.name} has {stack.size[-stack.ndim :]}.")
    painted = PaintedLabels(stack.size)
    for z in range(stack.size[0]):
        progress(z / stack.size[0])
        section = np.asarray(array[z] if array.ndim == 3 else array)
        section = np.where(section == _core.no_label, 0, section) if section.dtype.kind == "i" else section
        if section.any():
            if not np.array_equal(narrow := section.astype(np.uint8), section):
                raise Error(f"{name} has other values than 0 to 255, so it holds no classes to paint with.")
            painted[z] = narrow
    if len(painted.values()) > _core.max_classes:
        raise Error(f"{name} has over {_core.max_classes} values, so they are objects, and no classes to paint with.")
    return painted.tiles


class Painting:
    def __init__(self, viewer: Any, stack: Stack) -> None:
        self._viewer, self._stack = viewer, stack
        self._journal = Journal(stack.fingerprint())
        self.labels = PaintedLabels(stack.size[-stack.ndim :])
        self.classes = [Segment(1, "Background", SLATE), self._completed(Segment(2, "Foreground"))]
        self.background = 1
        #: The model that training goes on from.
        self.start_model: CHMModel | None = None
        recovered = self._journal.recover()
        self.layer = viewer.add_labels(self.labels, name="labels", opacity=0.7, **stack.placement())
        self.layer.brush_size, self.layer.selected_label, self.layer.mode = 5, 2, "paint"
        self._show_classes()
        self._saved = self._kept = self.state()
        self.recovered = recovered is not None
        if recovered:
            if recovered.start_model:
                self.start_model = CHMModel(_core.Predictor.decode(recovered.start_model, str(self._journal.path)))
            self.replace(recovered.tiles, recovered.classes)

    def state(self) -> tuple[Any, ...]:
        """Differs after any change that training should see."""
        return self.labels.version, tuple(self.classes), id(self.start_model)

    @property
    def is_saved(self) -> bool:
        return self.state()[:2] == self._saved[:2] or not (self.labels.tiles or self.labels.version)

    def _completed(self, segment: Segment) -> Segment:
        colour = segment.colour or [channel / 255 for channel in PALETTE[(segment.value - 2) % len(PALETTE)]]
        return Segment(segment.value, segment.name or f"Class {segment.value}", tuple(colour))

    def _show_classes(self) -> None:
        self.layer.colormap = colormap_of(self.classes)

    def _set_classes(self, classes: Sequence[Segment]) -> None:
        by_value = {value: Segment(value) for value in self.labels.values()} | {each.value: each for each in classes}
        self.classes = [self._completed(by_value[value]) for value in sorted(by_value)]
        self._show_classes()

    def _choose_background(self, fallback: int) -> None:
        self.background = next((each.value for each in self.classes if each.name.casefold() == "background"), fallback)

    def take_brush(self, value: int) -> None:
        """Keeps the fill or polygon tool if that is in hand."""
        self._viewer.layers.selection.active = self.layer
        self.layer.selected_label = value
        if self.layer.mode not in ("fill", "polygon"):
            self.layer.mode = "paint"

    def add_class(self) -> int:
        if len(self.classes) >= _core.max_classes:
            raise Error(f"a model has at most {_core.max_classes} classes.")
        value = min(set(range(1, 256)) - {each.value for each in self.classes})
        self._set_classes([*self.classes, Segment(value)])
        return value

    def rename(self, value: int, name: str) -> None:
        name = name.strip()
        if any(each.name == name and each.value != value for each in self.classes):
            raise Error(f"another class is called {name} already.")
        if self.start_model and value in self.values_of(self.start_model).values():
            raise Error("this class belongs to the model that was opened, which knows it by its name.")
        self._set_classes([each._replace(name=name) if each.value == value else each for each in self.classes])

    def values_of(self, model: CHMModel) -> dict[int, int]:
        """For each value in a model's labels, the one that is painted for that class."""
        painted = {each.name: each.value for each in self.classes}
        return {value: painted[name] for value, name, _ in model._engine.classes() if name in painted}

    def go_on_from(self, model: CHMModel) -> None:
        self.start_model = model
        self._set_classes([*map(Segment._make, model._engine.join_classes(self.classes))])
        self._choose_background(self.values_of(model)[model._engine.background()])

    def replace(self, tiles: dict[Key, Tile], classes: Sequence[Segment]) -> None:
        self.labels.replace(tiles)
        mode, self.layer.editable = self.layer.mode, False  # This makes napari forget the strokes that it could undo.
        self.layer.editable, self.layer.mode = True, mode
        self.layer.refresh()
        self._set_classes([each for each in classes if 0 < each.value < 256] or self.classes)
        self._choose_background(self.classes[0].value)
        if self.start_model:
            self.go_on_from(self.start_model)

    def complete(self, box: Box) -> None:
        """Gives all that is unpainted in a box of one section to the background. Undo takes it back."""
        sections, rows, columns = box
        top, left, bottom, right = rows.start, columns.start, rows.stop - 1, columns.stop - 1
        corners = [(sections.start, y, x) for y, x in ((top, left), (top, right), (bottom, right), (bottom, left))]
        settings = self.layer.preserve_labels, self.layer.n_edit_dimensions
        self.layer.preserve_labels, self.layer.n_edit_dimensions = True, 2
        try:
            self.layer.paint_polygon([corner[-self._stack.ndim :] for corner in corners], self.background)
        finally:
            self.layer.preserve_labels, self.layer.n_edit_dimensions = settings

    def snapshot(self) -> Image:
        """The labels as they are now, for another thread."""
        return self._stack.like(PaintedLabels(self._stack.size, self.labels.tiles), segments=list(self.classes))

    def keep(self) -> None:
        """Brings the classes and the journal up to date with the labels."""
        if self.state() == self._kept:
            return
        if not self.labels.values() <= {each.value for each in self.classes}:  # Chosen in napari's own controls.
            self._set_classes(self.classes)
        self._kept = self.state()
        try:
            if self.is_saved:
                self._journal.drop()
            else:
                self._journal.write(Entry(self.labels.tiles, self.classes, bytes(self.start_model or b"")))
        except OSError as error:
            raise Error(f"your labels would not outlive a crash, so save them often: {error}") from error

    def mark_saved(self, state: tuple[Any, ...]) -> None:
        """`state` is that of when saving began."""
        self._saved, self._kept = state, ()
        self.keep()

    def close(self) -> None:
        self.keep()
        self._journal.release()


def write_with_progress(path: Path, image: Image, progress: Progress) -> None:
    """The file is replaced only once it is complete, so stopping loses nothing."""
    whole = image.array

    def read(box: Box) -> np.ndarray:
        progress((box[0].start + box[1].start / whole.shape[1]) / whole.shape[0])
        return whole[box]

    pixels: Any = LazyArray(whole.shape, whole.dtype, read)
    _files.write(path, replace(image, array=pixels), overwrite=True, compress=bool(image.segments))
