"""Segments 2D and 3D scientific images: from labels with CHM, or without them with PFLICM.

    model = stackseg.train(image, labels, foreground=0)
    probability = stackseg.predict(model, other_image)

Images are NumPy arrays, `itk.Image`, `SimpleITK.Image` or `stackseg.Image`, and results are of the same kind.
`stackseg.dask` works on Dask arrays, and `stackseg.ome_zarr` on OME-Zarr stores.
"""

from typing import TYPE_CHECKING, Any

from . import _core
from ._clustering import Selection, cluster, fit_clusters, select, texture_features
from ._evaluation import evaluate
from ._files import open as open  # Not in __all__, where it would hide the built-in one.
from ._files import read, read_labels, write
from ._images import Geometry, Image, Segment
from ._messages import Error, ResultWarning
from ._models import CHMModel, ClusterModel, Model, load
from ._objects import Table, cells, measure, objects
from ._prediction import predict
from ._suggestions import Suggestion, suggest
from ._training import train

if TYPE_CHECKING:
    from ._ldnn import LDNNClassifier as LDNNClassifier

__version__: str = _core.version
__all__ = [
    "CHMModel",
    "ClusterModel",
    "Error",
    "Geometry",
    "Image",
    "Segment",
    "Model",
    "ResultWarning",
    "Selection",
    "Suggestion",
    "Table",
    "cells",
    "cluster",
    "evaluate",
    "fit_clusters",
    "load",
    "measure",
    "objects",
    "pin_simd",
    "predict",
    "read",
    "read_labels",
    "select",
    "suggest",
    "texture_features",
    "train",
    "write",
]


def pin_simd(name: str | None) -> None:
    """Makes this process use one instruction set, such as "AVX2", so that unlike machines agree exactly.

    None restores the best. Call it while no job runs.
    """
    _core.pin_simd_target(name or "")


def __getattr__(name: str) -> Any:
    if name != "LDNNClassifier":
        raise AttributeError(f"module 'stackseg' has no attribute {name!r}")
    from ._ldnn import LDNNClassifier  # Only this needs scikit-learn.

    return LDNNClassifier
