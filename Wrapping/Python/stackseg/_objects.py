"""From a probability to objects or cells, and from those to measurements."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._jobs import Outcome, run
from ._kinds import Given, take
from ._models import CHMModel
from ._options import Path, Progress, Spacing, lists_options
from ._prediction import AnyImage


class Table(dict[str, np.ndarray]):
    """A column of values under each name, with a row for each object. `pandas.DataFrame(table)` takes it."""

    #: What `stackseg measure` prints as JSON: counts and volume fractions, in all and for each class.
    summary: dict[str, Any]
    #: Each class's share of each section, as columns too.
    profile: dict[str, np.ndarray]


def take_probability(probability: Any, axes: str | None, spacing: Spacing | None, options: dict[str, Any]) -> Given:
    model, classes = options.get("model"), options.get("classes")
    classes = model.info["classes"] if classes is None and isinstance(model, CHMModel) else classes
    given = take(probability, "the probability", axes, spacing, channels=None if classes is None else len(classes))
    given.volume.whole_chunks = True
    return given


def run_with_files(
    job: str,
    leading: str,
    given: Given,
    options: dict[str, Any],
    outputs: Sequence[str],
    progress: Progress | None,
    write: Callable[[np.ndarray, Sequence[int]], None] | None = None,
) -> Outcome:
    """Takes mesh, report and overwrite out of the options, and writes those files."""
    overwrite = options.pop("overwrite", False)
    paths = {name: os.fspath(path) for name in ("mesh", "report") if (path := options.pop(name, None)) is not None}
    for path in paths.values():
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(f"{path} already exists. Choose another name, or replace it with overwrite=True.")
    outcome = run(job, leading, given, options, outputs, progress, paths, write)
    for path in paths.values():
        _core.write_document(path, outcome.files[path], overwrite)
    return outcome


@lists_options("objects")
def objects(
    probability: AnyImage,
    *,
    mesh: Path | None = None,
    report: Path | None = None,
    overwrite: bool = False,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> AnyImage:
    """Labels the separate objects in a probability, like `stackseg objects`.

    Ids run from 1, as uint16, or as uint32 if there are more. A `stackseg.Image` from `predict` or `read` knows what
    its model has learnt of the objects. With any other kind of image, give that as `model`.

    `mesh`, `report` and `overwrite` are as for `measure`; `axes`, `spacing` and `progress` as for `train`.
    """
    given = take_probability(probability, axes, spacing, options)
    options.update(mesh=mesh, report=report, overwrite=overwrite)
    return run_with_files("objects", "probability", given, options, ["labels"], progress).images["labels"][0]


@lists_options("cells")
def cells(
    probability: AnyImage,
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> AnyImage:
    """Labels the cells that a membrane probability encloses, from 1 and as uint32, like `stackseg cells`.

    `model` is as for `objects`; `axes`, `spacing` and `progress` are as for `train`.
    """
    given = take_probability(probability, axes, spacing, options)
    return run("cells", "probability", given, options, ["labels"], progress).images["labels"][0]


@lists_options("measure")
def measure(
    labels: Any,
    image: Any = None,
    *,
    mesh: Path | None = None,
    report: Path | None = None,
    overwrite: bool = False,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Table:
    """Measures each object, like `stackseg measure`.

    Args:
        labels: Object ids, classes or a mask; 0 is the background. A Dask or Zarr array is read piece by piece.
        image: For the intensity columns, and the report's pictures.
        mesh: A .ply, .stl or .obj file to write the surfaces to.
        report: An HTML file to write.
        overwrite: Whether those may replace files.
        axes, spacing, progress: As for `train`.
    """
    given = take(labels, "the labels", axes or {2: "yx", 3: "zyx"}.get(_rank_of(labels)), spacing, channels=1)
    if image is not None:
        image = take(image, "the image", like=given.volume.axes)
        image.volume.whole_chunks = True
    given.volume.whole_chunks = True
    options.update(image=image, mesh=mesh, report=report, overwrite=overwrite)
    outcome = run_with_files("measure", "labels", given, options, ["table", "profile"], progress)
    table = Table(outcome.tables["table"])
    table.summary, table.profile = outcome.report, outcome.tables["profile"]
    return table


def _rank_of(labels: Any) -> int:
    """Of a plain array. Labels have no channels, however narrow they are."""
    return 0 if hasattr(labels, "axes") or hasattr(labels, "GetSpacing") else len(getattr(labels, "shape", ()))
