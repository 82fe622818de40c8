"""Runs any of the engine's jobs on images in memory."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._images import Output, Volume, size_of
from ._kinds import Given, several, take
from ._messages import Error, Note, pass_on
from ._models import Model, load, require_model
from ._options import Progress, rows_of


class Outcome(NamedTuple):
    #: What the command prints as JSON.
    report: dict[str, Any]
    #: By keyword, a result of the same kind for each of the leading images.
    images: dict[str, list[Any]]
    #: By keyword or path, the outputs that are neither images nor tables.
    files: dict[str, bytes]
    #: By keyword, each table's columns.
    tables: dict[str, dict[str, np.ndarray]]


def _region_text(region: Any, volume: Volume) -> Any:
    """Slices along the volume's axes, as the engine reads them."""
    if isinstance(region, list):
        return [_region_text(each, volume) for each in region]
    if isinstance(region, str):
        return region
    slices = region if isinstance(region, tuple) else (region,)
    spatial = [axis for axis in volume.axes if axis in "zyx"]
    if len(slices) > len(spatial) or not all(isinstance(span, slice) and span.step in (None, 1) for span in slices):
        raise Error(f"a region must be slices without steps along {', '.join(spatial)}, as in np.s_[10:20, :512].")
    spans = dict(zip(spatial, slices, strict=False))
    lengths = zip("zyx", volume.shape.size, strict=True)
    box = tuple(slice(*spans.get(axis, slice(None)).indices(length)) for axis, length in lengths)
    if min(size_of(box)) < 1:
        raise Error(f"the region holds no voxel of {volume.name}, whose shape is {volume.data.shape}.")
    return ",".join(f"{span.start}:{span.stop}" for span in reversed(box))


def _companion(image: Any, name: str, role: str, leader: Given) -> Given | None:
    if image is None or isinstance(image, Given):
        return image
    return take(image, name, like=leader.volume.axes.replace("c", "") if role == "labels" else leader.volume.axes)


def _model(model: Any) -> Model:
    return load(model) if isinstance(model, str | os.PathLike) else require_model(model)


def run(
    job: str,
    leading: str,
    given: Given | list[Given],
    options: Mapping[str, Any],
    outputs: Sequence[str] = (),
    progress: Progress | None = None,
    paths: Mapping[str, str] | None = None,
    write: Callable[[np.ndarray, Sequence[int]], None] | None = None,
) -> Outcome:
    """Runs a job on the images of its keyword `leading`.

    `options` are its other keywords. An image among them lies on the leading image's grid, and is a list if that is.
    `outputs` are the keywords of the outputs that are wanted, and `paths` the names of those whose format follows
    their name. With `write`, an image is not returned, but passed on in storage order: pieces of z, y, x and channel,
    each with its corner in x, y and z.
    """
    rows, leaders = rows_of(job), given if isinstance(given, list) else [given]
    keywords: dict[str, Any] = {output: output for output in outputs} | dict(paths or {})
    images, models = {}, {}
    for keyword, value in {**options, leading: given}.items():
        role, key = rows[keyword].role if keyword in rows else None, f"the {keyword.replace('_', ' ').strip()}"
        if role is None or role == "output":
            raise TypeError(f"unexpected keyword argument {keyword!r}")
        if value is None:
            continue
        if role in ("image", "labels"):
            taken = [_companion(one, key + at, role, leader) for at, leader, one in several(leading, given, value)]
            images[key] = [None if each is None else each.source() for each in taken]
        elif role == "model":
            models[key] = _model(value)._engine
        elif role == "region":
            value = _region_text(value, leaders[0].volume)
        keywords[keyword] = key if key in images or key in models else value

    made: list[tuple[str, Given, Output, np.ndarray]] = []

    def allocate(keyword: str, i: int, fields: tuple[Any, ...]) -> Any:
        if write:
            return write
        output = Output.of(fields)
        made.append((keyword, leaders[i], output, np.empty(output.shape, output.dtype)))
        return made[-1][-1]

    notes: list[Note] = []
    try:
        report, files, tables = _core.run_job(job, keywords, images, models, allocate, progress, notes)
    finally:
        pass_on(notes)
    results: dict[str, list[Any]] = {}
    for keyword, leader, output, pixels in made:
        result = leader.result(
            pixels, output.corner, classes=output.classes, segments=output.segments, objects=output.objects
        )
        results.setdefault(keyword, []).append(result)
    return Outcome(
        json.loads(report),
        results,
        files,
        {key: {name: np.asarray(values) for name, values in table.items()} for key, table in tables.items()},
    )
