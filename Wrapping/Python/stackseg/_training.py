from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._images import Segment
from ._kinds import several, take
from ._models import CHMModel
from ._options import Progress, TrainingOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack


def train(
    image: Any,
    labels: Any,
    *,
    mask: Any = None,
    axes: str | None = None,
    spacing: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[TrainingOptions],
) -> CHMModel:
    """Learns to segment from labelled images, like `stackseg train`.

    Args:
        image: An image, or a list of images of any sizes.
        labels: Whole numbers on the image's grid, or a list of such. Each value is a class.
        mask: Where to look (not 0), or a list of such.
        axes: Of a plain array, as in "zyx" or "cyx". The default is "yx", "zyx", or with up to four channels last.
        spacing: The voxel size in place of the image's own, as in "4x4x50nm" (x, y, z).
        progress: Called with the share that is done.
        **options: The command's options, with _ for -. `foreground=V` learns that value against the rest,
            `unlabelled=V` leaves those pixels out, and `preset="accurate"` takes longer.

    Returns:
        The model. Its `report` has each classifier's held-back F, and notes on what was chosen from the data.
    """
    triples, segments = [], list[Segment]()
    for suffix, one_image, one_labels, one_mask in several("image", image, labels, mask):
        given = take(one_image, f"the image{suffix}", axes, spacing)
        truth = take(one_labels, f"the label image{suffix}", like=given.volume.axes.replace("c", ""))
        triples.append((given.volume.source(), truth.volume.source(), given.companion(one_mask, f"the mask{suffix}")))
        segments += truth.segments
    cascade, scores, notes = _core.train(triples, segments, options, progress)
    classifiers = [dict(zip(("stage", "level", "top_down", "held_back_f"), each, strict=True)) for each in scores]
    return CHMModel(cascade, {"classifiers": classifiers, "notes": notes})
