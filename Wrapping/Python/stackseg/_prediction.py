from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike

from ._errors import Error
from ._images import Box, Source, Volume, size_of
from ._kinds import Given, take
from ._models import Model
from ._options import PredictionOptions, Progress

if TYPE_CHECKING:
    from typing_extensions import Unpack

AnyImage = TypeVar("AnyImage")
Names = tuple[str, ...] | list[str]


def output_names(model: Model, output: str | Sequence[str] | None) -> Sequence[str]:
    if not isinstance(model, Model):
        raise TypeError(f"model must come from train(), fit_clusters() or load(), but is a {type(model).__name__}.")
    return model.outputs[:1] if output is None else [output] if isinstance(output, str) else output


def segment(
    model: Model,
    image: Source,
    mask: Source | None,
    box: Box,
    names: Sequence[str],
    dtype: DTypeLike,
    options: Mapping[str, Any],
    progress: Progress | None = None,
) -> dict[str, np.ndarray]:
    """The named outputs over a box, with the engine's axes."""
    outputs = {name: model._output(name, dtype, image.shape) for name in names}
    arrays = {name: np.empty((*size_of(box), output.channels), output.dtype) for name, output in outputs.items()}
    model._engine.segment(image, mask, box, arrays, options, progress)
    return arrays


def _box_of(region: slice | Box | None, volume: Volume) -> Box:
    slices = () if region is None else region if isinstance(region, tuple) else (region,)
    spatial = [axis for axis in volume.axes if axis in "zyx"]
    if len(slices) > len(spatial) or not all(isinstance(span, slice) and span.step in (None, 1) for span in slices):
        raise Error(f"region must be slices without steps along {', '.join(spatial)}, as in np.s_[10:20, :512].")
    spans = dict(zip(spatial, slices, strict=False))
    lengths = zip("zyx", volume.shape.size, strict=True)
    box = tuple(slice(*spans.get(axis, slice(None)).indices(length)) for axis, length in lengths)
    if min(size_of(box)) < 1:
        raise Error(f"the region holds no voxel of {volume.name}, whose shape is {volume.data.shape}.")
    return box


def apply(
    model: Model,
    given: Given,
    mask: Source | None,
    box: Box,
    output: str | Sequence[str] | None,
    dtype: DTypeLike,
    options: Mapping[str, Any],
    progress: Progress | None,
) -> Any:
    """One output, or a tuple of several, as images of the given kind."""
    names = output_names(model, output)
    arrays = segment(model, given.volume.source(), mask, box, names, dtype, options, progress)
    corner = [span.start for span in reversed(box)]
    outputs = [(arrays[name], model._output(name, dtype, given.volume.shape)) for name in names]
    results = [given.result(array, corner, classes=each.classes, segments=each.segments) for array, each in outputs]
    return results[0] if isinstance(output, str | None) else tuple(results)


def feature_source(given: Given, feature_image: Any, name: str = "the feature image") -> Source:
    return take(feature_image, name, like=given.volume.axes).volume.source()


@overload
def predict(
    model: Model,
    image: AnyImage,
    output: str | None = ...,
    *,
    mask: Any = ...,
    dtype: DTypeLike = ...,
    region: slice | Box | None = ...,
    feature_image: Any = ...,
    axes: str | None = ...,
    spacing: str | None = ...,
    progress: Progress | None = ...,
    **options: Unpack[PredictionOptions],
) -> AnyImage: ...
@overload
def predict(model: Model, image: AnyImage, output: Names, **options: Any) -> tuple[AnyImage, ...]: ...
def predict(
    model: Model,
    image: Any,
    output: str | Names | None = None,
    *,
    mask: Any = None,
    dtype: DTypeLike = "uint8",
    region: slice | Box | None = None,
    feature_image: Any = None,
    axes: str | None = None,
    spacing: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Any:
    """Segments an image, like `stackseg predict`, or with a ClusterModel like `stackseg cluster --model`.

    Args:
        model: From `train`, `fit_clusters` or `load`.
        image: For a fit that was made on a feature image alone, a feature image.
        output: One of `model.outputs`, or a list of them. A CHMModel gives "probability" (the default), "labels" and
            "uncertainty"; a ClusterModel "labels" (the default), "membership", "typicality", "product", "superpixels".
        mask: Outputs are 0 where this is 0.
        dtype: Of probabilities and maps: uint8 (0 to 255), uint16, or float32 (0 to 1).
        region: Only this part, as in `np.s_[10:20, :512]`. It gets the values that it has in the whole.
        feature_image: For a fit that was made on an image and a feature image together.
        axes, spacing, progress: As for `train`.
        **options: `threads` and `memory`. For a CHMModel whose pixel size is not the image's, `resample=True` or
            `ignore_spacing=True`.

    Returns:
        An image of the same kind and geometry, or a tuple of them. Several channels make an axis of their own.
    """
    output_names(model, output)
    given = take(image, "the image", axes, spacing, channels=model.channels)
    if feature_image is not None:
        options["feature_image"] = feature_source(given, feature_image)
    box = _box_of(region, given.volume)
    return apply(model, given, given.companion(mask, "the mask"), box, output, dtype, options, progress)
