from typing import Any

import numpy as np

from .._images import Box
from .._messages import Error
from .._models import CHMModel
from .._suggestions import suggest
from ._painting import Painting
from ._stack import Stack
from ._tasks import Task

#: Of the window's height or width, whichever is less, that a suggested box takes up.
SHARE_OF_VIEW = 0.5


class Places:
    """The layer of boxes: those that the model suggests, and those that the user draws to label in full."""

    def __init__(self, viewer: Any, stack: Stack) -> None:
        self.task = Task()
        self._viewer, self._stack = viewer, stack
        self._ahead: list[Box] = []
        self._visited: list[Box] = []
        self._made_by: CHMModel | None = None
        # napari's shapes count from the middle of a pixel, so a box's edges lie half a pixel outside it.
        self.layer = viewer.add_shapes(
            ndim=stack.ndim,
            name="boxes",
            edge_color="white",
            face_color="transparent",
            edge_width=1,
            **stack.placement(),
        )

    def go_to_next(self, model: CHMModel, painting: Painting, options: dict[str, Any]) -> None:
        if model is self._made_by and self._ahead:
            self.visit(self._ahead.pop(0))
            return
        labels, visited = painting.snapshot(), list(self._visited)

        def found(suggestions: list[Any]) -> None:
            self._made_by, self._ahead = model, [each.region for each in suggestions if each.region not in visited]
            if not self._ahead:
                self._visited.clear()
                raise Error("the model is sure of all that is neither labelled nor visited.")
            self.visit(self._ahead.pop(0))

        options = {**options, "labels": labels, "count": len(visited) + 10}
        self.task.start(lambda progress: suggest(model, self._stack.image, progress=progress, **options), found)

    def visit(self, box: Box) -> None:
        self._visited.append(box)
        (z, top, left), (_, bottom, right) = zip(*((span.start, span.stop) for span in box), strict=True)
        corners = np.array([(z, top, left), (z, top, right), (z, bottom, right), (z, bottom, left)]) - (0, 0.5, 0.5)
        self._stack.look_at(self._viewer, corners.mean(0))
        height = (bottom - top) * abs(self._stack.layer.scale[-2])
        self._viewer.scene.camera.zoom = SHARE_OF_VIEW * min(self._viewer.canvas.size) / height
        self.layer.add_rectangles([corners[:, -self._stack.ndim :]])

    def take_box(self) -> Box:
        """Removes the last box in the section on show, and returns it."""
        view = self._stack.in_view(self._viewer)
        for index, corners in reversed(list(enumerate(self.layer.data))):
            if view and (self._stack.ndim == 2 or round(corners[0, 0]) == view[0].start):
                if self.layer.shape_type[index] != "rectangle" or len(np.unique(corners[:, -1].round(3))) > 2:
                    raise Error("only an upright rectangle can be marked as complete.")
                low = np.clip(np.ceil(corners[:, -2:].min(0)), 0, self._stack.size[1:]).astype(int)
                high = np.clip(np.floor(corners[:, -2:].max(0)) + 1, 0, self._stack.size[1:]).astype(int)
                self.layer.remove([index])
                if (low < high).all():
                    return view[0], slice(low[0], high[0]), slice(low[1], high[1])
        raise Error("this section has no box. Go to the next place, or draw a rectangle in the layer of boxes.")
