from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar, overload

from numpy.typing import DTypeLike

from ._images import Box
from ._jobs import Outcome, run
from ._kinds import take
from ._models import Model, require_model
from ._options import Progress, Spacing, lists_options, type_name

AnyImage = TypeVar("AnyImage")
Names = tuple[str, ...] | list[str]


def output_names(model: Model, output: str | Sequence[str] | None) -> Sequence[str]:
    outputs = require_model(model).outputs
    names = outputs[:1] if output is None else [output] if isinstance(output, str) else output
    for name in names:
        model._engine.require_output(name)
    return names


def chosen(outcome: Outcome, output: str | Sequence[str]) -> Any:
    """One result, or a tuple of several."""
    return outcome.images[output][0] if isinstance(output, str) else tuple(outcome.images[name][0] for name in output)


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
    spacing: Spacing | None = ...,
    progress: Progress | None = ...,
    **options: Any,
) -> AnyImage: ...
@overload
def predict(model: Model, image: AnyImage, output: Names, **options: Any) -> tuple[AnyImage, ...]: ...
@lists_options("predict")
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
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Any:
    """Segments an image, like `stackseg predict`.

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

    Returns:
        An image of the same kind and geometry, or a tuple of them. Several channels make an axis of their own.
    """
    names = output_names(model, output)
    given = take(image, "the image", axes, spacing, channels=model.channels)
    options.update(model=model, mask=mask, dtype=type_name(dtype), region=region, feature_image=feature_image)
    return chosen(run("predict", "image", given, options, names, progress), names[0] if output is None else output)
