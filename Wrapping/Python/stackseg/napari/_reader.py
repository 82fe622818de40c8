"""Opens StackSeg's formats as image layers that read only the sections on show."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .. import _files
from .._images import Box, rearrange
from .._lazy import LazyArray

LayerData = tuple[Any, dict[str, Any], str]

#: In a layer's metadata: its stackseg.Image, and that file's path.
IMAGE_KEY, PATH_KEY = "stackseg image", "stackseg path"


def _channels_first(array: Any, axes: str) -> LazyArray:
    """napari takes only RGB from the last axis; other channels get a slider."""

    def read(box: Box) -> np.ndarray:
        return rearrange(array[(*box[1:], box[0])], axes, "c" + axes[:-1])

    return LazyArray((array.shape[-1], *array.shape[:-1]), array.dtype, read)


def _contrast(array: Any, axes: str) -> list[float]:
    """From the middle of the first section, which every format reads quickly."""
    middle = tuple(
        0 if axis == "z" else slice(None) if axis == "c" else slice(max(length // 2 - 1024, 0), length // 2 + 1024)
        for axis, length in zip(axes, array.shape, strict=True)
    )
    pixels = array[middle]
    pixels = pixels[np.isfinite(pixels)]
    low, high = (float(pixels.min()), float(pixels.max())) if pixels.size else (0.0, 0.0)
    if low < high:
        return [low, high]
    return [0.0, float(np.iinfo(array.dtype).max)] if array.dtype.kind in "ui" else [low, low + 1]


def layers_of(path: str) -> list[LayerData]:
    image = _files.open(path)
    array: Any = image.array
    axes = image.axes or ""
    rgb = "c" in axes and array.shape[-1] == 3 and array.dtype == np.uint8
    settings: dict[str, Any] = {
        "name": Path(path).name,
        "rgb": rgb,
        "contrast_limits": [0, 255] if rgb else _contrast(array, axes),
        "metadata": {IMAGE_KEY: image, PATH_KEY: Path(path).absolute()},
    }
    shown = axes.replace("c", "")
    if "c" in axes and not rgb:
        array, shown = _channels_first(array, axes), "c" + shown
    if all(image.voxel_size[:2]):
        sizes = dict(zip("xyz", image.voxel_size, strict=True))
        settings["scale"] = [1 if axis == "c" else sizes[axis] or sizes["x"] for axis in shown]
        settings["units"] = ["pixel" if axis == "c" else "nm" for axis in shown]
    return [(array, settings | {"axis_labels": list(shown)}, "image")]


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    """Several files at once are left to napari; a folder of sections is ours."""
    return layers_of if isinstance(path, str) else None
