import math
from typing import Any, NamedTuple

import numpy as np

from .._images import Box, size_of
from .._models import CHMModel
from .._prediction import predict
from ._painting import Painting, colormap_of
from ._stack import Stack
from ._tasks import Task

#: Under a second's work.
MOST_PIXELS_IN_VIEW = 2**25


class Trained(NamedTuple):
    model: CHMModel
    #: For each value in its labels, the painted one.
    values: dict[int, int]


def _contains(outer: Box, inner: Box) -> bool:
    return all(a.start <= b.start and b.stop <= a.stop for a, b in zip(outer, inner, strict=True))


class Overlay:
    """The layers that show a model's answer and its uncertainty over what is in view."""

    def __init__(self, viewer: Any, stack: Stack) -> None:
        self.task = Task()
        #: The model whose answer is on show.
        self.shown: CHMModel | None = None
        self.too_large = False
        self._viewer, self._stack = viewer, stack
        self._asked: tuple[CHMModel, Box, dict[str, Any]] | None = None
        self._classes: Any = None
        blank = stack.shown(np.zeros((1, 1, 1), np.uint8))
        self.prediction = viewer.add_labels(blank, name="prediction", opacity=0.45, **stack.placement())
        self.prediction.editable = False
        self.uncertainty = viewer.add_image(
            blank,
            name="uncertainty",
            colormap="magenta",
            contrast_limits=(0, 255),
            blending="additive",
            visible=False,
            **stack.placement(),
        )

    def follow(self, trained: Trained, painting: Painting, options: dict[str, Any]) -> None:
        """Starts a prediction if the model has changed, or the view has left the last one."""
        if (classes := [each for each in painting.classes if each.value != painting.background]) != self._classes:
            self._classes, self.prediction.colormap = classes, colormap_of(classes)
        box, asked = self._stack.in_view(self._viewer), self._asked
        self.too_large = box is not None and math.prod(size_of(box)) > MOST_PIXELS_IN_VIEW
        if box is None or self.too_large:
            return
        if asked and asked[0] is trained.model and _contains(asked[1], box) and asked[2] == options:
            return
        self._asked = trained.model, box, options
        outputs = ["labels", "uncertainty"]
        self.task.start(
            lambda progress: predict(
                trained.model, self._stack.image, outputs, region=box, progress=progress, **options
            ),
            lambda results: self._show(trained, box, *(each.array for each in results)),
        )

    def _show(self, trained: Trained, box: Box, labels: np.ndarray, uncertainty: np.ndarray) -> None:
        painted = np.zeros(labels.shape, np.uint8)
        for value, as_painted in trained.values.items():
            painted[labels == value] = as_painted
        affine = self._stack.placement([span.start for span in box])["affine"]
        for layer, pixels in ((self.prediction, painted), (self.uncertainty, uncertainty)):
            if not np.array_equal(layer.affine.affine_matrix, affine):
                layer.affine = affine
            layer.data = self._stack.shown(pixels)
        self.prediction.editable = False
        self.shown = trained.model
