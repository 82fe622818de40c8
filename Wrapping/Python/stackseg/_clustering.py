from __future__ import annotations

import json
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import Error, with_keywords
from ._images import Source
from ._kinds import Given, several, take
from ._models import ClusterModel
from ._options import ClusterOptions, FeatureOptions, Progress
from ._prediction import AnyImage, Names, apply, feature_source

if TYPE_CHECKING:
    from typing_extensions import Unpack

Count = int | Literal["auto"]


class _Input(NamedTuple):
    given: Given
    image: Source | None
    features: Source | None
    mask: Source | None


def _take_input(suffix: str, image: Any, features: Any, mask: Any, axes: str | None, spacing: str | None) -> _Input:
    if image is None and features is None:
        raise Error("give an image, a feature_image or both.")
    name = f"the feature image{suffix}"
    if image is None:
        given = take(features, name, axes, spacing, features=True)
        sources: tuple[Source | None, Source | None] = (None, given.volume.source())
    else:
        given = take(image, f"the image{suffix}", axes, spacing)
        sources = (given.volume.source(), None if features is None else feature_source(given, features, name))
    return _Input(given, *sources, given.companion(mask, f"the mask{suffix}"))


def _fit(
    inputs: list[_Input], clusters: Count, options: Mapping[str, Any], progress: Progress | None
) -> tuple[ClusterModel, _core.Grains]:
    sources = [(each.image, each.features, each.mask) for each in inputs]
    engine, text, grains = _core.fit_clusters(sources, {**options, "clusters": clusters}, progress)
    report = json.loads(text)
    for note in report["notes"]:
        warnings.warn(with_keywords(note), stacklevel=3)
    return ClusterModel(engine, report), grains


def _half(progress: Progress | None, start: float) -> Progress | None:
    return None if progress is None else lambda done: progress(start + done / 2)


def fit_clusters(
    image: Any,
    clusters: Count,
    *,
    feature_image: Any = None,
    mask: Any = None,
    axes: str | None = None,
    spacing: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[ClusterOptions],
) -> ClusterModel:
    """Finds textures without labels, like `stackseg cluster --save-model`. `predict` applies the fit.

    Args:
        image: An image, a list of images that share the fit, or None to cluster a `feature_image` alone.
        clusters: How many, or "auto".
        feature_image: Your own features, one a channel, or a list of such.
        mask, axes, spacing, progress: As for `train`.
        **options: The command's options, with _ for -, such as `method`, `select`, `features` and `superpixel_size`.

    Returns:
        The fit. Its `report` has the chosen features, the centres and the validity indices.
    """
    if image is None:
        rows = [(suffix, None, one, inside) for suffix, one, inside in several("feature_image", feature_image, mask)]
    else:
        rows = several("image", image, feature_image, mask)
    inputs = [_take_input(suffix, one, features, inside, axes, spacing) for suffix, one, features, inside in rows]
    return _fit(inputs, clusters, options, progress)[0]


def cluster(
    image: Any,
    clusters: Count,
    output: str | Names = "labels",
    *,
    feature_image: Any = None,
    mask: Any = None,
    dtype: DTypeLike = "uint8",
    axes: str | None = None,
    spacing: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[ClusterOptions],
) -> Any:
    """Segments one image by texture, like `stackseg cluster`. Labels count from 1.

    It equals `predict(fit_clusters(image, clusters), image, output)`, but computes features once where it can.
    """
    taken = _take_input("", image, feature_image, mask, axes, spacing)
    model, grains = _fit([taken], clusters, options, _half(progress, 0))
    applying = {
        "threads": options.get("threads"),
        "memory": options.get("memory"),
        "feature_image": None if image is None else taken.features,
        "grains": grains,
        "checked": True,
    }
    box = taken.given.volume.shape.box
    return apply(model, taken.given, taken.mask, box, output, dtype, applying, _half(progress, 0.5))


class Selection(NamedTuple):
    """What `select` chose."""

    #: The chosen channels, ascending.
    components: list[int]
    #: A feature image of these channels alone.
    features: Any
    #: As ClusterModel.report. For the paper's rule, "progression" has the index after each step.
    report: dict[str, Any]


def select(
    feature_image: Any,
    clusters: Count,
    *,
    mask: Any = None,
    axes: str | None = None,
    spacing: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[ClusterOptions],
) -> Selection:
    """Chooses the channels of a feature image that cluster it well, like itk::XieBeniFeatureSelector.

    By default it keeps those that differ between clusters; `select="xb"` or "vxb" is the paper's forward selection.
    The arguments are those of `fit_clusters`.
    """
    taken = _take_input("", None, feature_image, mask, axes, spacing)
    report = _fit([taken], clusters, options, progress)[0].report
    assert report is not None
    volume = taken.given.volume
    chosen = np.take(volume.read(volume.shape.box), report["chosen_components"], axis=-1)
    return Selection(report["chosen_components"], taken.given.result(chosen), report)


def texture_features(
    image: AnyImage,
    *,
    mask: Any = None,
    axes: str | None = None,
    spacing: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[FeatureOptions],
) -> AnyImage:
    """The features that clustering computes, as float32 channels. `features` lists them, as in "gabor:6,lbp"."""
    given = take(image, "the image", axes, spacing)
    made = []

    def allocate(channels: int) -> np.ndarray:
        made.append(np.empty((*given.volume.shape.size, channels), np.float32))
        return made[0]

    _core.compute_features(given.volume.source(), given.companion(mask, "the mask"), allocate, options, progress)
    return given.result(made[0])
