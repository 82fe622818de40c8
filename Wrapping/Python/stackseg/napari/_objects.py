"""A layer of objects or cells that were found with the session's model, their measurements, and edits by click."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import cells, measure, objects
from .._images import Box, Image
from .._messages import Error
from .._options import Progress
from .._prediction import predict
from ._object_edits import Indices, Voxel, split_off
from ._session import Session
from ._tasks import Task

#: Objects are held in memory to be edited. Of a larger stack, they are found around what is in view.
MOST_VOXELS = 2**27

#: A hand that moves less than this meant to click.
CLICK_PIXELS = 3


class Found(NamedTuple):
    box: Box
    ids: Image
    #: For cells, the probability of their membranes.
    membrane: np.ndarray | None


def region_for(session: Session, viewer: Any) -> Box:
    depth, height, width = session.stack.size
    if depth * height * width <= MOST_VOXELS:
        return np.s_[0:depth, 0:height, 0:width]
    view = session.stack.in_view(viewer)
    if view is None or (count := MOST_VOXELS // math.prod(span.stop - span.start for span in view)) == 0:
        raise Error("the stack is too large to hold all its objects. Zoom in on a section first.")
    first = max(min(view[0].start - count // 2, depth - count), 0)
    return slice(first, min(first + count, depth)), *view[1:]


def find(session: Session, box: Box, value: int, as_cells: bool) -> Any:
    """The work of finding the objects of a painted class, or the cells that it encloses."""
    model, values = session.require_trained()
    options = session.options
    learnt = next((own for own, painted in values.items() if painted == value), None)
    if learnt is None or (learnt == 0 and model.info["foreground"] is not None):
        raise Error("the model gives no probability of that class. Choose another, or paint some of it.")

    def work(progress: Progress) -> Found:
        probability = predict(
            model, session.stack.image, region=box, progress=lambda done: progress(done / 2), **options
        )
        several = "c" in (probability.axes or "")
        finder: Any = cells if as_cells else objects
        ids = finder(
            probability, foreground=learnt if several else None, progress=lambda done: progress((1 + done) / 2)
        )
        chosen = probability.array[..., list(probability.classes).index(learnt)] if several else probability.array
        ids.array = ids.array.astype(np.uint32, copy=False)  # With room for the ids of splits.
        return Found(box, ids, chosen if as_cells else None)

    return work


class Objects:
    """A click selects an object. A Shift-click then merges another into it, or splits it between the two clicks."""

    def __init__(self, viewer: Any, session: Session, found: Found, name: str) -> None:
        self.table: Mapping[str, np.ndarray] = {"id": np.zeros(0, int)}
        self.measuring, self.editing = Task(), Task()
        self._viewer, self._stack, self._found = viewer, session.stack, found
        self._corner = [span.start for span in found.box]
        self._clicked: Voxel | None = None
        self._edited: list[Voxel] = []
        self._strokes = 0
        self._measured: Any = None
        self.layer = viewer.add_labels(self._stack.shown(self.ids), name=name, **self._stack.placement(self._corner))
        self.layer.mouse_drag_callbacks.append(self._on_mouse)
        self.layer.events.paint.connect(self._count_stroke)

    @property
    def ids(self) -> np.ndarray:
        return self._found.ids.array

    def _count_stroke(self) -> None:
        self._strokes += 1

    def snapshot(self) -> Image:
        return replace(self._found.ids, array=self.ids.copy())

    def measurement(self) -> Any:
        """The work of measuring the objects as they are now."""
        ids, image, box = self.snapshot(), self._stack.image, self._found.box
        return lambda progress: measure(ids, image=image[box], progress=progress)

    def tick(self) -> None:
        # napari doesn't announce an undo, but one voxel of each edit shows it.
        state = self._strokes, [self.ids[voxel] for voxel in self._edited]
        if state != self._measured:
            self._measured = state
            self.measuring.start(self.measurement(), lambda table: setattr(self, "table", table))
        self.editing.poll()
        self.measuring.poll()

    def _on_mouse(self, layer: Any, event: Any) -> Iterator[None]:
        start, shifted, position = np.array(event.pos), "Shift" in event.modifiers, event.position
        yield
        while event.type == "mouse_move":
            yield
        if (
            layer.mode == "pan_zoom"
            and self._viewer.dims.ndisplay == 2
            and np.hypot(*(event.pos - start)) <= CLICK_PIXELS
        ):
            voxel = (0, *(round(along) for along in layer.world_to_data(position)))[-3:]
            if all(0 <= along < length for along, length in zip(voxel, self.ids.shape, strict=True)):
                self.click(voxel, shifted)

    def click(self, voxel: Voxel, shifted: bool) -> None:
        ids, first = self.ids, self._clicked
        if not ids[voxel] or self.editing.busy:
            return
        if not shifted or first is None or first == voxel or not ids[first]:
            self._clicked, self.layer.selected_label = voxel, int(ids[voxel])
        elif ids[voxel] != ids[first]:
            self.editing.start(lambda _: np.nonzero(ids == ids[voxel]), lambda part: self._relabel(part, ids[first]))
        else:
            sizes = self._found.ids.voxel_size[::-1]
            steps = sizes if all(sizes) else (1, 1, 1)
            self.editing.start(
                lambda _: split_off(ids, first, voxel, self._found.membrane, steps),
                lambda part: self._relabel(part, ids.max() + 1),
            )

    def _relabel(self, part: Indices, value: int) -> None:
        self._edited.append(tuple(int(along[0]) for along in part))
        self.layer.data_setitem(part[-self._stack.ndim :], int(value))

    def show(self, value: int) -> None:
        """Selects an object, and moves the view to a voxel of it near its middle."""
        voxels = np.argwhere(self.ids == value)
        if len(voxels):
            self._clicked = tuple(voxels[np.square(voxels - voxels.mean(0)).sum(1).argmin()])
            self._viewer.layers.selection.active, self.layer.selected_label = self.layer, value
            self._stack.look_at(self._viewer, np.add(self._clicked, self._corner).tolist())
