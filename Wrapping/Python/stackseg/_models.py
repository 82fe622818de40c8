from __future__ import annotations

import json
import os
from typing import Any, ClassVar

from . import _core
from ._options import Path


class Model:
    """What `predict` applies. It can't be changed, pickles, and equals another with the same file."""

    #: The names of its outputs. The first is the default.
    outputs: ClassVar[tuple[str, ...]]

    def __init__(self, engine: _core.Predictor, report: dict[str, Any] | None = None) -> None:
        self._engine = engine
        #: What `stackseg info` says of it.
        self.info: dict[str, Any] = json.loads(engine.describe())
        #: How it came about, as the command reports it in JSON. Files don't keep this.
        self.report = report

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Writes the file that `load`, the command line and C++ read."""
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(f"{path} already exists. Choose another name, or replace it with overwrite=True.")
        _core.write_document(path, bytes(self), overwrite)

    @property
    def channels(self) -> int:
        """Of the images that it takes."""
        return self._engine.channels()

    def predict(self, image: Any, output: Any = None, **options: Any) -> Any:
        """The same as `stackseg.predict(model, image, ...)`."""
        from ._prediction import predict  # That module needs this one.

        return predict(self, image, output, **options)

    def __bytes__(self) -> bytes:
        return self._engine.encode()

    def __getstate__(self) -> tuple[bytes, dict[str, Any] | None]:
        return bytes(self), self.report

    def __setstate__(self, state: tuple[bytes, dict[str, Any] | None]) -> None:
        Model.__init__(self, _core.Predictor.decode(state[0], "the pickled model"), state[1])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and bytes(self) == bytes(other)

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.info}>"


class CHMModel(Model):
    """A cascade that `train` learnt from labels."""

    __module__ = "stackseg"  # Pickles name it, and must outlast the private modules.
    outputs = tuple(_core.Predictor.outputs_of("chm"))


class ClusterModel(Model):
    """Clusters that `fit_clusters` found."""

    __module__ = "stackseg"
    outputs = tuple(_core.Predictor.outputs_of("pflicm"))


def require_model(model: object) -> Model:
    if not isinstance(model, Model):
        raise TypeError(f"model must come from train(), fit_clusters() or load(), but is a {type(model).__name__}.")
    return model


def load(path: Path) -> Model:
    """Reads a CHM model or a cluster fit, saved here or by the command line."""
    os.stat(path)  # For the usual FileNotFoundError.
    engine = _core.Predictor.load(path)
    return (ClusterModel if engine.kind() == "pflicm" else CHMModel)(engine)
