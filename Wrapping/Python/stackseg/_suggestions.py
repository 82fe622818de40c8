from typing import Any, NamedTuple

from ._images import Box
from ._jobs import run
from ._kinds import take
from ._models import Model, require_model
from ._options import Progress, Spacing, lists_options


class Suggestion(NamedTuple):
    """A box in one section that is worth labelling."""

    #: Slices along the image's axes in space, as `region=` takes them.
    region: Box
    #: The model's mean uncertainty there, from 0 to 1. Thin outlines count as 0.
    uncertainty: float


@lists_options("suggest")
def suggest(
    model: Model,
    image: Any,
    *,
    labels: Any = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Suggestion]:
    """The places where more labels should help a model most, best first, like `stackseg suggest`.

    What `labels` cover already is passed over. `axes`, `spacing` and `progress` are as for `train`.
    """
    given = take(image, "the image", axes, spacing, channels=require_model(model).channels)
    report = run("suggest", "image", given, {**options, "model": model, "labels": labels}, progress=progress).report
    in_space = [axis for axis in given.volume.axes if axis in "zyx"]
    return [Suggestion(tuple(slice(*box[axis]) for axis in in_space), box["uncertainty"]) for box in report["boxes"]]
