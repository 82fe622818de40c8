"""Training and prediction on a Stack. All of it may run on any thread."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._images import Box, Image, relative
from .._lazy import LazyArray
from .._models import CHMModel
from .._options import Progress
from .._prediction import predict
from .._training import train
from ._stack import Stack, sections_of

#: How many sections around a painted one the final model may look at: enough for it to be 3D.
CONTEXT_SECTIONS = 16

#: Painted sections up to this size are read into memory once, rather than for each pass of training.
RESIDENT_BYTES = 2**28

#: A whole stack is predicted in slabs of this many voxels, beside which their halos cost little.
SLAB_VOXELS = 2**27


def _runs_around(sections: Sequence[int], depth: int) -> list[range]:
    runs: list[range] = []
    for z in sections:
        start = max(z - CONTEXT_SECTIONS, 0)
        if runs and start <= runs[-1].stop:
            start = runs.pop().start
        runs.append(range(start, min(z + CONTEXT_SECTIONS + 1, depth)))
    return runs


def _resident(image: Image) -> Image:
    return (
        replace(image, array=image.array[...]) if image.array.size * image.dtype.itemsize <= RESIDENT_BYTES else image
    )


def learn(stack: Stack, labels: Image, start: CHMModel | None, quickly: bool, progress: Progress) -> CHMModel:
    """From the painted sections and their neighbours only, so that the size of the stack doesn't matter."""
    painted: Any = labels.array
    options: dict[str, Any] = {
        "unlabelled": 0,
        "as_stored": True,
        "preset": "fast" if quickly else None,
        "progress": progress,
    }
    parts: Sequence[Sequence[int]] = _runs_around(painted.sections(), stack.size[0])
    if start:
        options["from_"] = start
    elif quickly:
        parts = [painted.sections()]
        options.update(dimensions=2, stages=1)  # More stages would lengthen the wait for a passing model.
    images, truths = ([_resident(sections_of(each, part)) for part in parts] for each in (stack.image, labels))
    return train(images, truths, **options)


def predicted(stack: Stack, model: CHMModel, output: str, progress: Progress, **options: Any) -> Image:
    """One of a model's outputs over the whole stack, computed slab by slab as it is read in storage order."""
    depth, height, width = stack.size
    sample = predict(model, stack.image, output, region=np.s_[:1, :1, :1], **options)
    slab, held = np.s_[0:0, 0:0, 0:0], sample.array

    def read(box: Box) -> np.ndarray:
        nonlocal slab, held
        if any(span.start < have.start or span.stop > have.stop for span, have in zip(box, slab, strict=False)):
            z, y = box[0], box[1]
            if (sections := SLAB_VOXELS // (height * width)) > 0:
                slab = np.s_[z.start : min(max(z.stop, z.start + sections), depth), 0:height, 0:width]
            else:
                slab = np.s_[z, y.start : min(max(y.stop, y.start + SLAB_VOXELS // width), height), 0:width]
            first = (slab[0].start * height + slab[1].start) / (depth * height)
            share = math.prod(span.stop - span.start for span in slab) / math.prod(stack.size)
            options["progress"] = lambda done: progress(first + share * done)
            held = predict(model, stack.image, output, region=slab, **options).array
        return held[(*relative(box[:3], slab), *box[3:])]

    pixels: Any = LazyArray((*stack.size, *sample.shape[3:]), sample.dtype, read)
    return replace(sample, array=pixels, geometry=stack.image.geometry, conventions=stack.image.conventions)
