"""An image layer as the engine sees it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._images import Box, Image, Triple, Volume
from .._lazy import LazyArray
from .._messages import Error
from ._reader import IMAGE_KEY, PATH_KEY


def _voxel_size(layer: Any) -> Triple:
    """Known only along the axes whose scale has a unit of length."""
    sizes = [abs(scale) * unit for scale, unit in zip(layer.scale, layer.units, strict=True)]
    x, y, z = [*(float(size.m_as("nm")) if size.check("[length]") else 0.0 for size in sizes[::-1]), 0.0][:3]
    return x, y, z


def _image_of(layer: Any) -> Image:
    if IMAGE_KEY in layer.metadata:
        return layer.metadata[IMAGE_KEY]
    if layer.ndim > 3:
        raise Error(f"{layer.name} has {layer.ndim} axes. Split it into layers of one time point and channel each.")
    data = layer.data[0] if layer.multiscale else layer.data
    return Image(data, "zyx"[-layer.ndim :] + "c" * layer.rgb, _voxel_size(layer))


class Stack:
    """Boxes and sizes run z, y, x, whatever axes the layer has."""

    def __init__(self, layer: Any) -> None:
        self.layer = layer
        self._given = _image_of(layer)
        self._volume = Volume(self._given.array, self._given.axes or "", layer.name)
        self.size = self._volume.shape.size
        #: Of the layers that are laid over it.
        self.ndim = 3 if "z" in self._volume.axes else 2
        path = layer.metadata.get(PATH_KEY) or layer.source.path
        self.path = Path(path) if path and Path(path).parent.exists() else None
        shape = (*self.size, self._volume.shape.channels)
        pixels = LazyArray(shape, self._volume.shape.dtype, lambda box: self._volume.read(box[:3])[..., box[3]])
        self.image = self.like(pixels, "zyxc")

    def like(self, array: Any, axes: str = "zyx", **meaning: Any) -> Image:
        """Other pixels on the same grid."""
        return replace(self._given, **{"array": array, "axes": axes, "classes": [], "segments": [], **meaning})

    def fingerprint(self) -> str:
        """Recognises the image in another session, whatever its name is then."""
        _, height, width = self.size
        middle = np.s_[:1, max(height // 2 - 256, 0) : height // 2 + 256, max(width // 2 - 256, 0) : width // 2 + 256]
        known = f"{self.image.array.shape} {self.path and self.path.name}".encode(errors="replace")
        return hashlib.sha256(known + self.image.array[middle].tobytes()).hexdigest()[:24]

    def beside(self, ending: str) -> Path:
        """A name for one of its results."""
        path = self.path or Path(Path(self.layer.name).name).absolute()
        stem = path.name if path.is_dir() else path.stem.removesuffix(".ome").removesuffix(".nii")
        return path.with_name(stem + ending)

    def placement(self, corner: Sequence[int] = (0, 0, 0)) -> dict[str, Any]:
        """The settings that lay a layer over the image, from this voxel on."""
        last = slice(-self.ndim, None)
        unit_steps = np.eye(self.layer.ndim)[last]
        origin = np.asarray(self.layer.data_to_world(np.zeros(self.layer.ndim)))
        steps = np.array([self.layer.data_to_world(step) - origin for step in unit_steps])[:, last].T
        affine = np.eye(self.ndim + 1)
        affine[:-1, :-1], affine[:-1, -1] = steps, origin[last] + steps @ np.asarray(corner)[last]
        return {"affine": affine, "units": self.layer.units[last]}

    def shown(self, pixels: np.ndarray) -> np.ndarray:
        """For a layer."""
        return pixels if self.ndim == 3 else pixels[0]

    def in_view(self, viewer: Any) -> Box | None:
        """None unless a section is on show."""
        count = viewer.dims.ndim
        if sorted(viewer.dims.displayed) != [count - 2, count - 1]:
            return None
        z = round(self.layer.world_to_data(viewer.dims.point)[-3]) if self.ndim == 3 else 0
        (top, left), (bottom, right) = self.layer.corner_pixels[:, -2:]
        if self.layer.multiscale:
            down, across = self.layer.downsample_factors[self.layer.data_level][-2:]
            top, left, bottom, right = top * down, left * across, (bottom + 1) * down, (right + 1) * across
        box = np.s_[
            z : z + 1, int(top) : min(int(bottom) + 1, self.size[1]), int(left) : min(int(right) + 1, self.size[2])
        ]
        return box if 0 <= z < self.size[0] and bottom > top and right > left else None

    def look_at(self, viewer: Any, voxel: Sequence[float]) -> None:
        point = np.zeros(self.layer.ndim)
        point[-self.ndim :] = voxel[-self.ndim :]
        world = self.layer.data_to_world(point)
        if self.ndim == 3:
            viewer.dims.set_point(viewer.dims.ndim - 3, world[-3])
        viewer.scene.camera.center = world[-2:]


def sections_of(image: Image, sections: Sequence[int]) -> Image:
    """Some of an image's sections, as a stack of their own."""
    whole: Any = image.array

    def read(box: Box) -> np.ndarray:
        return np.stack([whole[(z, *box[1:])] for z in sections[box[0]]])

    pixels: Any = LazyArray((len(sections), *whole.shape[1:]), whole.dtype, read)
    bar = {key: value for key, value in image.conventions.items() if key == "data_bar_rows"}
    return replace(image, array=pixels, geometry=None, conventions=bar)
