from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._jobs import Outcome, run
from ._kinds import take, take_each
from ._messages import Error
from ._models import ClusterModel
from ._options import Progress, Spacing, lists_options, type_name
from ._prediction import AnyImage, Names, chosen

Count = int | Literal["auto"]
_lists_options = lists_options("cluster", without=("image", "feature_image", "model", "dtype", "ignore_spacing"))


def _run(
    image: Any,
    feature_image: Any,
    axes: str | None,
    spacing: Spacing | None,
    options: dict[str, Any],
    outputs: Sequence[str],
    progress: Progress | None,
) -> Outcome:
    if image is not None:
        given = take_each(image, "the image", axes, spacing)
        return run("cluster", "image", given, {**options, "feature_image": feature_image}, outputs, progress)
    if feature_image is None:
        raise Error("give an image, a feature_image or both.")
    given = take_each(feature_image, "the feature image", axes, spacing, features=True)
    return run("cluster", "feature_image", given, options, outputs, progress)


@_lists_options
def fit_clusters(
    image: Any,
    clusters: Count,
    *,
    feature_image: Any = None,
    mask: Any = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> ClusterModel:
    """Finds phases or textures without labels, like `stackseg cluster`. `predict` applies the fit.

    Args:
        image: An image, a list of images that share the fit, or None to cluster a `feature_image` alone.
        clusters: How many, or "auto".
        feature_image: Your own features, one a channel, or a list of such.
        mask, axes, spacing, progress: As for `train`.

    Returns:
        The fit. Its `report` has the verdict, each cluster's share, the centres and the chosen features.
    """
    options.update(clusters=clusters, mask=mask)
    outcome = _run(image, feature_image, axes, spacing, options, ["save_model"], progress)
    return ClusterModel(_core.Predictor.decode(outcome.files["save_model"], "the fit"), outcome.report)


@_lists_options
def cluster(
    image: Any,
    clusters: Count,
    output: str | Names = "labels",
    *,
    feature_image: Any = None,
    mask: Any = None,
    dtype: DTypeLike = "uint8",
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Any:
    """Segments one image by brightness or texture, like `stackseg cluster`. Labels count from 1.

    It equals `predict(fit_clusters(image, clusters), image, output)`, but computes features once where it can.
    """
    if isinstance(feature_image if image is None else image, list | tuple):
        raise TypeError("cluster() takes one image. For several, use fit_clusters() and predict().")
    names = [output] if isinstance(output, str) else output
    if unknown := [name for name in names if name not in ClusterModel.outputs]:
        raise Error(f"clustering gives {', '.join(ClusterModel.outputs)}, but no {unknown[0]}.")
    options.update(clusters=clusters, mask=mask, dtype=type_name(dtype))
    return chosen(_run(image, feature_image, axes, spacing, options, names, progress), output)


class Selection(NamedTuple):
    """What `select` chose."""

    #: The chosen channels, ascending.
    components: list[int]
    #: A feature image of these channels alone.
    features: Any
    #: As ClusterModel.report. For the paper's rule, "progression" has the index after each step.
    report: dict[str, Any]


@_lists_options
def select(
    feature_image: Any,
    clusters: Count,
    *,
    mask: Any = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Selection:
    """Chooses the channels of a feature image that cluster it well, like itk::XieBeniFeatureSelector.

    By default it keeps those that differ between clusters; `select="xb"` or "vxb" is the paper's forward selection.
    The arguments are those of `fit_clusters`.
    """
    given = take(feature_image, "the feature image", axes, spacing, features=True)
    options.update(clusters=clusters, mask=mask)
    report = run("cluster", "feature_image", given, options, progress=progress).report
    kept = np.take(given.volume.read(given.volume.shape.box), report["chosen_components"], axis=-1)
    return Selection(report["chosen_components"], given.result(kept), report)


def texture_features(
    image: AnyImage,
    *,
    mask: Any = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> AnyImage:
    """The features that clustering computes, as float32 channels.

    The options are `features`, as in "gabor:6,lbp", `dimensions` (2 or 3) and `threads`.
    """
    given = take(image, "the image", axes, spacing)
    made = []

    def allocate(channels: int) -> np.ndarray:
        made.append(np.empty((*given.volume.shape.size, channels), np.float32))
        return made[0]

    inside = None if mask is None else take(mask, "the mask", like=given.volume.axes.replace("c", "")).source()
    _core.compute_features(given.volume.source(), inside, allocate, options, progress)
    return given.result(made[0])
