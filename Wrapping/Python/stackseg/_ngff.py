"""The OME-Zarr metadata of an input, and of a result on its grid."""

import hashlib
import os
import pathlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import zarr
from ome_zarr_models.v04.multiscales import Multiscale as Multiscale04
from ome_zarr_models.v05.multiscales import Multiscale as Multiscale05
from pydantic import ValidationError

from . import _core
from ._images import Triple, spatial
from ._messages import Error
from ._options import Path
from ._pyramid import Coarser, halvings


def locate(store: Path) -> str:
    """A name that workers in other folders understand."""
    name = os.fspath(store).removeprefix("file://")
    return name.rstrip("/") if "://" in name else os.path.realpath(name)


class Level:
    """One resolution of an OME-Zarr image of version 0.4 or 0.5."""

    def __init__(self, store: Path, level: int) -> None:
        try:
            group = zarr.open_group(locate(store), mode="r")
        except (FileNotFoundError, NotADirectoryError, zarr.errors.ContainsArrayError) as cause:
            raise Error(f"{store} is no OME-Zarr image. Give the folder whose metadata has multiscales.") from cause
        self.zarr_format = group.metadata.zarr_format
        self._model: Any = Multiscale05 if self.zarr_format == 3 else Multiscale04
        attributes: Any = group.attrs.get("ome", {}) if self.zarr_format == 3 else group.attrs
        if not attributes.get("multiscales"):
            raise Error(f"{store} has no multiscales metadata. If it holds several images, give one, as in {store}/0.")
        try:
            self._multiscale = self._model.model_validate(attributes["multiscales"][0])
        except ValidationError as cause:
            first = cause.errors()[0]
            place = ".".join(map(str, ("multiscales", *first["loc"])))
            raise Error(f"{store} is not valid OME-Zarr 0.4 or 0.5. {place}: {first['msg']}.") from cause
        if not 0 <= level < len(self._multiscale.datasets):
            raise Error(f"{store} has the levels 0 to {len(self._multiscale.datasets) - 1}, but no level {level}.")
        self._store, self._level = store, level
        self._dataset = self._multiscale.datasets[level]
        array = group.get(self._dataset.path)
        if not isinstance(array, zarr.Array):
            raise Error(f"{store} lacks the array {self._dataset.path!r} that its metadata names.")
        self.array = array
        self._folder = pathlib.Path(locate(store), self._dataset.path)
        self.axes = "".join(
            {"time": "t", "channel": "c"}.get(str(axis.type), str(axis.name).lower()) for axis in self._multiscale.axes
        )

    def _coarser(self) -> list["Level"]:
        return [Level(self._store, level) for level in range(self._level + 1, len(self._multiscale.datasets))]

    def of_size(self, size: Sequence[int]) -> "Level":
        """This level or a coarser one, whichever has this size along z, y and x."""
        levels = [self, *self._coarser()]
        sizes = [spatial(level.array.shape, level.axes) for level in levels]
        if tuple(size) not in sizes:
            raise Error(f"{self._store} has no level of the image's size, {tuple(size)}, but {str(sizes)[1:-1]}.")
        return levels[sizes.index(tuple(size))]

    def result_levels(self, voxel_size: Triple, of_its_labels: bool) -> list[Coarser]:
        """The image's own, or else halvings. The format wants no more for labels within an image than that has."""
        scale = spatial(self._transforms()[0].scale, self.axes)
        levels = []
        for level in self._coarser():
            coarse = spatial(level._transforms()[0].scale, level.axes)
            factors = tuple(a / b for a, b in zip(coarse, scale, strict=True))
            levels.append(Coarser(spatial(level.array.shape, level.axes), factors))
        return levels if levels or of_its_labels else halvings(spatial(self.array.shape, self.axes), voxel_size[::-1])

    def _transforms(self) -> list[Any]:
        return [*self._dataset.coordinateTransformations, *(self._multiscale.coordinateTransformations or ())]

    def voxel_size(self) -> Triple:
        sizes = [_core.nanometres_in(str(axis.unit)) for axis in self._multiscale.axes]
        for transform in self._transforms():
            if transform.type == "scale":
                sizes = [size * factor for size, factor in zip(sizes, transform.scale, strict=True)]
        x, y, z = (dict(zip(self.axes, sizes, strict=False)).get(axis, 0.0) for axis in "xyz")
        return x, y, z

    def stamp(self) -> bytes:
        """Changes when a file of the array does. It can't tell for a URL."""
        digest = hashlib.sha256()
        for folder, inner, names in os.walk(self._folder):
            inner.sort()
            for name in sorted(names):
                status = os.stat(os.path.join(folder, name))
                digest.update(repr((folder, name, status.st_size, status.st_mtime_ns)).encode())
        return digest.digest()

    def result_axes(self, channels: int) -> str:
        """The format wants time, then channels, then space."""
        return "t" * ("t" in self.axes) + "c" * (channels > 1) + "".join(axis for axis in self.axes if axis in "zyx")

    def result_multiscale(
        self, name: str, channels: int, given_size: Triple, levels: Sequence[Coarser]
    ) -> dict[str, Any]:
        """Describes the array "0" as an image on this grid, but with `given_size` where that is not 0, and the next
        arrays as its `levels`."""
        letters = self.result_axes(channels)

        def along_axes(values: Any, for_channels: Any) -> list[Any]:
            own = dict(zip(self.axes, values, strict=True)) | {"c": for_channels}
            return [own[axis] for axis in letters]

        def moved(transforms: Any) -> list[dict[str, Any]] | None:
            neutral = {"scale": 1, "translation": 0}
            return transforms and [
                {"type": each.type, each.type: along_axes(getattr(each, each.type), neutral[each.type])}
                for each in transforms
            ]

        axes = along_axes([axis.model_dump() for axis in self._multiscale.axes], {"name": "c", "type": "channel"})
        own: Any = moved(self._dataset.coordinateTransformations)
        shared = moved(self._multiscale.coordinateTransformations)
        for letter, nanometres in zip("xyz", given_size, strict=True):
            if nanometres and letter in letters:
                i = letters.index(letter)
                if not _core.nanometres_in(str(axes[i]["unit"])):
                    axes[i]["unit"] = "nanometer"
                scale = nanometres / _core.nanometres_in(axes[i]["unit"]) / (shared[0]["scale"][i] if shared else 1)
                own[0]["scale"][i] = scale  # The format puts the scale first.
        datasets = [{"path": "0", "coordinateTransformations": own}]
        finest = np.array(own[0]["scale"], float)
        for level in levels:
            factors = np.array([dict(zip("zyx", level.factors, strict=True)).get(axis, 1) for axis in letters])
            # A translation gives the first voxel's centre.
            shift = (own[1]["translation"] if len(own) > 1 else 0) + (factors - 1) * finest / 2
            transforms = [
                {"type": "scale", "scale": (finest * factors).tolist()},
                {"type": "translation", "translation": shift.tolist()},
            ]
            datasets.append({"path": str(len(datasets)), "coordinateTransformations": transforms})
        multiscale = self._model(name=name, axes=axes, datasets=datasets, coordinateTransformations=shared)
        return multiscale.model_dump(mode="json", exclude_none=True)

    def attributes_of(self, multiscale: dict[str, Any], role: str, display: dict[str, Any]) -> dict[str, Any]:
        """`role` is "image-label" or "omero"."""
        if self.zarr_format == 3:
            return {"ome": {"version": "0.5", "multiscales": [multiscale], role: display}}
        return {"multiscales": [multiscale | {"version": "0.4"}], role: display | {"version": "0.4"}}

    def label_name(self, store: str) -> str | None:
        """The name that a store has among this image's labels, if it lies there."""
        name = store.replace(os.sep, "/").removeprefix(locate(self._store).replace(os.sep, "/") + "/labels/")
        return None if "/" in name else name

    def list_among_labels(self, name: str) -> None:
        """Viewers then show those labels with the image."""
        group = zarr.open_group(f"{locate(self._store)}/labels", mode="a", zarr_format=self.zarr_format)
        held: Any = group.attrs.get("ome", {"version": "0.5"}) if self.zarr_format == 3 else {**group.attrs}
        held = held | {"labels": list(dict.fromkeys([*held.get("labels", []), name]))}
        group.update_attributes({"ome": held} if self.zarr_format == 3 else held)
