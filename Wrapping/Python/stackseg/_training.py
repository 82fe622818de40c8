from typing import Any

from . import _core
from ._jobs import run
from ._kinds import take_each
from ._models import CHMModel
from ._options import Progress, Spacing, lists_options


@lists_options("train")
def train(
    image: Any,
    labels: Any,
    *,
    mask: Any = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> CHMModel:
    """Learns to segment from labelled images, like `stackseg train`.

    Args:
        image: An image, or a list of images of any sizes.
        labels: Whole numbers on the image's grid, or a list of such. Each value is a class.
        mask: Where to look (not 0), or a list of such.
        axes: Of a plain array, as in "zyx" or "cyx". The default is "yx", "zyx", or with up to four channels last.
        spacing: The voxel size along x, y and z in place of the image's own: "4x4x50nm", (4, 4, 50) in nanometres, or
            (0.2, 0.2, "um").
        progress: Called with the share that is done.

    Returns:
        The model. Its `report` has each classifier's held-back F, and notes on what was chosen from the data.
    """
    given = take_each(image, "the image", axes, spacing)
    outcome = run("train", "image", given, {**options, "labels": labels, "mask": mask}, ["model"], progress)
    del outcome.report["model"]  # It names no file.
    return CHMModel(_core.Predictor.decode(outcome.files["model"], "the model"), outcome.report)
