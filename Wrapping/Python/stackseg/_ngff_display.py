"""The OME-Zarr metadata that tells a viewer how to show a result."""

import colorsys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._images import Output, Segment


def _colour(segment: Segment, position: int) -> list[int]:
    """Golden steps keep any number of hues apart."""
    return [round(255 * part) for part in segment.colour or colorsys.hsv_to_rgb(0.618034 * position % 1, 0.7, 1)]


def label_metadata(segments: Sequence[Segment], source: str | None) -> dict[str, Any]:
    """The value of "image-label"."""
    shown = [segment for segment in segments if segment.value != 0]
    metadata: dict[str, Any] = {"source": {"image": source}} if source else {}
    if shown:
        metadata["colors"] = [
            {"label-value": each.value, "rgba": [*_colour(each, i), 255]} for i, each in enumerate(shown)
        ]
        metadata["properties"] = [{"label-value": each.value, "name": each.name} for each in shown]
    return metadata


def channel_metadata(name: str, output: Output, classes: Sequence[Segment]) -> dict[str, Any]:
    """The value of "omero", for fractions. `classes` are those of the model's labels."""
    top = 1 if output.dtype.kind == "f" else int(np.iinfo(output.dtype).max)
    known = {each.value: each for each in classes}
    channels = [known.get(value, Segment(value)) for value in output.classes] or [Segment(0, name, (1, 1, 1))]
    return {
        "channels": [
            {
                "label": each.name or f"{name} {each.value}",
                "color": bytes(_colour(each, i)).hex().upper(),
                "window": {"min": 0, "max": top, "start": 0, "end": top},
                "active": True,
            }
            for i, each in enumerate(channels)
        ]
    }
