from __future__ import annotations

import os
from typing import Any

import numpy as np

from . import _core
from ._images import Geometry, Image, Segment, rearrange
from ._kinds import take
from ._options import Path


def _image(
    pixels: np.ndarray,
    voxel_size: list[float],
    geometry: Geometry,
    classes: list[int],
    segments: list[Segment],
    objects: str,
    conventions: dict[str, Any],
) -> Image:
    axes = "z" * (pixels.shape[0] > 1) + "yx" + "c" * (pixels.shape[-1] > 1)
    x, y, z = voxel_size
    named = [*map(Segment._make, segments)]
    return Image(
        rearrange(pixels, "zyxc", axes), axes, (x, y, z), Geometry(*geometry), classes, named, objects, conventions
    )


def read(path: Path) -> Image:
    """Reads a whole file, or a folder of sections, as the command line does, with its voxel size and geometry."""
    os.stat(_core.file_of(path))  # For the usual FileNotFoundError.
    return _image(*_core.read_image(path, np.empty))


def read_labels(path: Path, image: Path, **rules: Any) -> Image:
    """Reads labels on the grid of the file or folder `image`, as `stackseg train` does.

    Colours become values, soft edges are cut, and labels with a position are put in their place. What has no label,
    such as a section without a file, is -2**31, which `train` and `evaluate` leave out. Give the `foreground` and
    `unlabelled` that you give them.
    """
    os.stat(_core.file_of(path))
    return _image(*_core.read_labels(path, image, rules, np.empty))


def write(
    path: Path, image: Image | np.ndarray, *, axes: str | None = None, overwrite: bool = False, compress: bool = False
) -> None:
    """Writes an image in the format that the extension names. The file appears only once it is complete."""
    if not isinstance(image, Image | np.ndarray):
        raise TypeError(f"image must be a stackseg.Image or an array, not {type(image).__name__}.")
    if not overwrite and os.path.lexists(_core.file_of(path)):
        raise FileExistsError(f"{path} already exists. Choose another name, or replace it with overwrite=True.")
    _core.write_image(path, take(image, "the image", axes).source(), overwrite, compress)
