from __future__ import annotations

import json
import os
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import Error
from ._images import Segment, Shape
from ._options import Path


class Output(NamedTuple):
    """One of the images that a model gives."""

    dtype: np.dtype
    channels: int = 1
    classes: tuple[int, ...] = ()
    segments: tuple[Segment, ...] = ()


class Model:
    """What `predict` applies. It can't be changed, pickles, and equals another with the same file."""

    #: The names of its outputs. The first is the default.
    outputs: ClassVar[tuple[str, ...]]
    _decode: ClassVar[Any]

    def __init__(self, engine: Any, report: dict[str, Any] | None = None) -> None:
        self._engine = engine
        #: What `stackseg info --json` says of it.
        self.info: dict[str, Any] = json.loads(engine.describe())
        #: How it came about, as the command line reports it with --json. Files don't keep this.
        self.report = report

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Writes the file that `load`, the command line and C++ read."""
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(f"{path} already exists. Choose another name, or replace it with overwrite=True.")
        _core.write_document(path, bytes(self), overwrite)

    @property
    def channels(self) -> int:
        """Of the images that it takes."""
        return self.info.get("channels") or self.info["image_channels"] or self.info["given_features"]

    def _output(self, name: str, dtype: DTypeLike, shape: Shape) -> Output:
        if name not in self.outputs:
            raise Error(f"this model gives {', '.join(self.outputs)}, but no {name!r}.")
        if np.dtype(dtype).name not in ("uint8", "uint16", "float32"):
            raise Error(f"dtype must be uint8, uint16 or float32, not {np.dtype(dtype)}.")
        return self._describe_output(name, np.dtype(np.dtype(dtype).name), shape)

    def _describe_output(self, name: str, dtype: np.dtype, shape: Shape) -> Output:
        raise NotImplementedError

    def __bytes__(self) -> bytes:
        return self._engine.encode()

    def __getstate__(self) -> tuple[bytes, dict[str, Any] | None]:
        return bytes(self), self.report

    def __setstate__(self, state: tuple[bytes, dict[str, Any] | None]) -> None:
        Model.__init__(self, type(self)._decode(state[0], "the pickled model"), state[1])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and bytes(self) == bytes(other)

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.info}>"


class CHMModel(Model):
    """A cascade that `train` learnt from labels."""

    __module__ = "stackseg"  # Pickles name it, and must outlast the private modules.
    outputs = ("probability", "labels", "uncertainty")
    _decode = _core.Cascade.decode

    def _describe_output(self, name: str, dtype: np.dtype, shape: Shape) -> Output:
        if name == "probability" and self.info["foreground"] is None:
            return Output(dtype, len(self.info["label_values"]), tuple(self.info["label_values"]))
        if name == "labels":
            segments = tuple(map(Segment._make, self._engine.segments()))
            return Output(np.dtype(self._engine.label_type()), segments=segments)
        return Output(dtype)


class ClusterModel(Model):
    """Clusters that `fit_clusters` found."""

    __module__ = "stackseg"
    outputs = ("labels", "membership", "typicality", "product", "superpixels")
    _decode = _core.Clusters.decode

    def _describe_output(self, name: str, dtype: np.dtype, shape: Shape) -> Output:
        numbers = tuple(range(1, self.info["clusters"] + 1))
        if name == "labels":
            return Output(np.dtype("uint8"), segments=tuple(Segment(number, f"Cluster {number}") for number in numbers))
        if name == "superpixels":
            return Output(np.dtype("uint32" if self._engine.superpixel_count(shape) < 2**32 else "uint64"))
        return Output(dtype, len(numbers), numbers)


def load(path: Path) -> Model:
    """Reads a CHM model or a cluster fit, saved here or by the command line."""
    os.stat(path)  # For the usual FileNotFoundError.
    kind = ClusterModel if _core.document_kind(path) == "pflicm" else CHMModel
    return kind(kind._decode(_core.read_document(path), os.fsencode(path)))
