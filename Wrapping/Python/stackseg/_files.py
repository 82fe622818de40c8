from __future__ import annotations

import os
import threading
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._images import Box, Geometry, Image, Segment, rearrange, size_of
from ._kinds import take
from ._lazy import LazyArray
from ._options import Path


def _lazy(reader: _core.Reader) -> Image:
    shape, dtype, (x, y, z), geometry, classes, segments, objects, conventions = reader.describe()
    axes = "z" * (shape[0] > 1) + "yx" + "c" * (shape[-1] > 1)
    one_at_a_time = threading.Lock()

    def read_box(box: Box) -> np.ndarray:
        spans = {"z": slice(0, 1), "c": slice(0, 1)} | dict(zip(axes, box, strict=True))
        pixels = np.empty((*size_of(tuple(spans[axis] for axis in "zyx")), shape[-1]), dtype)
        with one_at_a_time:
            reader.read_into(pixels, [spans[axis].start for axis in "xyz"])
        return rearrange(pixels[..., spans["c"]], "zyxc", axes)

    array: Any = LazyArray(
        [length for axis, length in zip("zyxc", shape, strict=True) if axis in axes], dtype, read_box
    )
    named = [*map(Segment._make, segments)]
    return Image(array, axes, (x, y, z), Geometry(*geometry), classes, named, objects, conventions)


def _whole(image: Image) -> Image:
    return replace(image, array=image.array[...])


def open(path: Path) -> Image:
    """Like `read`, but pixels are read only when they are sliced or worked on, so the file may exceed memory."""
    os.stat(_core.file_of(path))  # For the usual FileNotFoundError.
    return _lazy(_core.open_image(path))


def read(path: Path) -> Image:
    """Reads a whole file, or a folder of sections, as the command line does, with its voxel size and geometry."""
    return _whole(open(path))


def open_labels(path: Path, image: Image) -> Image:
    """Strokes, in which 0 is unlabelled, on the grid of an image."""
    os.stat(_core.file_of(path))
    return _lazy(_core.open_labels_on(path, take(image, "the image").source(), {"unlabelled": 0}))


def read_labels(path: Path, image: Path, **rules: Any) -> Image:
    """Reads labels on the grid of the file or folder `image`, as `stackseg train` does.

    Colours become values, soft edges are cut, and labels with a position are put in their place. What has no label,
    such as a section without a file, is -2**31, which `train` and `evaluate` leave out. Give the `foreground` and
    `unlabelled` that you give them.
    """
    os.stat(_core.file_of(path))
    return _whole(_lazy(_core.open_labels(path, image, rules)))


def write(
    path: Path, image: Image | np.ndarray, *, axes: str | None = None, overwrite: bool = False, compress: bool = False
) -> None:
    """Writes an image in the format that the extension names. The file appears only once it is complete."""
    if not isinstance(image, Image | np.ndarray):
        raise TypeError(f"image must be a stackseg.Image or an array, not {type(image).__name__}.")
    if not overwrite and os.path.lexists(_core.file_of(path)):
        raise FileExistsError(f"{path} already exists. Choose another name, or replace it with overwrite=True.")
    _core.write_image(path, take(image, "the image", axes).source(), overwrite, compress)
