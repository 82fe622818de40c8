from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._errors import Error
from ._kinds import several, take
from ._options import CellOptions, EvaluationOptions, Progress
from ._prediction import AnyImage

if TYPE_CHECKING:
    from typing_extensions import Unpack


def evaluate(
    truth: Any,
    *,
    probability: Any = None,
    labels: Any = None,
    axes: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[EvaluationOptions],
) -> dict[str, Any]:
    """Scores a probability or labels against the truth, and returns what `stackseg evaluate --json` prints.

    Args:
        truth: True labels, or a list of such, whose pixels are pooled.
        probability: Of the `foreground`, or with a last axis for the classes.
        labels: In place of a probability.
        axes: Of the result, if its channels aren't last.
        progress: As for `train`.
        **options: `foreground` and `unlabelled` as for `train`. `kind` says what labels hold: "mask", "classes",
            "clusters" or "cells". `classes` are those of a probability's channels, if not the truth's.
    """
    if (probability is None) == (labels is None):
        raise Error("give the result to score as either probability= or labels=.")
    pairs = []
    for suffix, one_truth, one_result in several("truth", truth, labels if probability is None else probability):
        true = take(one_truth, f"the truth{suffix}", like=axes and axes.replace("c", ""), channels=1).volume
        result = take(one_result, f"the result{suffix}", axes, like=true.axes.replace("c", ""))
        if options.get("classes") is None:
            options["classes"] = result.classes
        pairs.append((true.source(), result.volume.source()))
    return json.loads(_core.evaluate(pairs, probability is not None, options, progress))


def cells(
    probability: AnyImage,
    *,
    axes: str | None = None,
    spacing: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[CellOptions],
) -> AnyImage:
    """Labels the cells that a membrane probability encloses, from 1 and as uint32, like `stackseg cells`.

    With several channels, `foreground` is the membranes' class and `classes` gives each channel's. The other options
    are the command's, with _ for -; `axes`, `spacing` and `progress` are as for `train`.
    """
    classes = options.get("classes")
    given = take(probability, "the probability", axes, spacing, channels=None if classes is None else len(classes))
    ids = np.empty((*given.volume.shape.size, 1), _core.cell_type)
    options["classes"] = given.classes if classes is None else classes
    _core.find_cells(given.volume.source(), ids, options, progress)
    return given.result(ids)
