"""Segments Dask arrays, with the same results as `stackseg.predict`, `objects` and `cells` give in one piece."""

import itertools
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef
from numpy.typing import DTypeLike

from ._blocks import Block, Job, Statistics, Survey, gather
from ._images import Box, Volume, dense, intersect, rearrange, relative, result_axes, size_of
from ._kinds import take
from ._messages import Error, pass_on
from ._models import Model
from ._objects import run_with_files, take_probability
from ._options import Progress, Spacing, type_name
from ._prediction import output_names

__all__ = ["cells", "objects", "predict"]


def _chunks_under(box: Box, edges: Sequence[np.ndarray]) -> list[tuple[tuple[int, ...], Box]]:
    """The index and the box of each chunk that a box touches."""
    ranges = [
        range(np.searchsorted(along, span.start, "right") - 1, np.searchsorted(along, span.stop))
        for span, along in zip(box, edges, strict=True)
    ]
    return [
        (index, tuple(slice(int(along[i]), int(along[i + 1])) for i, along in zip(index, edges, strict=True)))
        for index in itertools.product(*ranges)
    ]


def _measure(job: Job, survey: Survey, *parts: list[np.ndarray]) -> Statistics:
    """`parts` are those of the image, and then of the mask."""
    held = [[dense(part, shape.dtype) for part in some] for some, shape in zip(parts, job.shapes, strict=True)]
    return job.measure(survey, map(survey.fetcher, held))


def _joined(box: Box, dtype: np.dtype, boxes: list[Box], chunks: list[np.ndarray]) -> np.ndarray:
    if boxes == [box]:
        return dense(chunks[0], dtype)
    pixels = np.empty((*size_of(box), chunks[0].shape[-1]), dtype)
    for chunk_box, chunk in zip(boxes, chunks, strict=True):
        shared = intersect(chunk_box, box)
        pixels[relative(shared, box)] = chunk[relative(shared, chunk_box)]
    return pixels


def _segment(job: Job, block: Block, boxes: list[Box], measured: list[Statistics], *chunks: list[Any]) -> Any:
    """`chunks` are those of the image, and then of the mask."""
    pixels = [
        _joined(block.input_box, shape.dtype, boxes, some) for some, shape in zip(chunks, job.shapes, strict=True)
    ]
    answers, notes = job.segment(block, pixels, gather(block, measured))
    pass_on(notes)
    return answers


def predict(
    model: Model,
    image: da.Array,
    output: str | None = None,
    *,
    mask: da.Array | np.ndarray | None = None,
    dtype: DTypeLike = "uint8",
    axes: str | None = None,
    spacing: Spacing | None = None,
    block: Sequence[int] | None = None,
    memory: int | str | None = None,
    **options: Any,
) -> da.Array:
    """Applies a CHMModel or a ClusterModel to a Dask array with any chunks.

    The engine says which voxels each block depends on, and which rows give a section's grey levels. Nothing is read
    before the result is computed, unless a ClusterModel must check pixels of another type than it was fitted on.

    Args:
        model, output, mask, dtype, axes: As for `stackseg.predict`, with one output.
        spacing: The voxel size, as in "4x4x50nm", to be checked against the model's.
        block: The size of the result's chunks along (z,) y and x. The default joins the input's chunks until little
            work goes into halos. It doesn't change the result.
        memory: The engine's working memory in each task; by default a core's share of half the worker's machine.
        **options: Those of `stackseg.predict` that change the answer, such as `resample` and `invert`.
    """
    output_names(model, output)
    if not isinstance(image, da.Array):
        raise TypeError(f"image must be a Dask array, not {type(image).__name__}. stackseg.predict() takes others.")
    if np.isnan(image.shape).any():
        raise Error("the image's chunk sizes are unknown. Call its compute_chunk_sizes() first.")
    volume: Volume = take(image, "the image", axes, spacing, channels=model.channels).volume
    inside = None if mask is None else take(da.asarray(mask), "the mask", like=volume.axes.replace("c", "")).volume
    job = Job(model, volume, inside, output, {**options, "dtype": type_name(dtype), "memory": memory})
    pixels = rearrange(image, volume.axes).rechunk({3: -1})
    inputs = [pixels, rearrange(inside.data, inside.axes).rechunk((*pixels.chunks[:3], 1))] if inside else [pixels]
    size = job.choose_block(pixels.chunksize, block)
    blocks = job.split(size)
    surveys, needs = job.surveys(blocks, pixels.chunksize[0])

    token = tokenize(bytes(model), inputs, job.name, job.output, job.shape, job.simd, size, job.options)
    name, job_key, survey_name = (f"stackseg-{role}-{token}" for role in (job.name, "job", "survey"))
    graph: dict[Any, Any] = {job_key: DataNode(job_key, job)}
    arrays = list(inputs)
    for i, survey in enumerate(surveys):
        held = []
        for array in inputs:
            parts = [array[sections][:, rows, columns].rechunk(-1) for sections, rows, columns in survey.boxes()]
            arrays += parts
            held.append(List(*(TaskRef((part.name, 0, 0, 0, 0)) for part in parts)))
        graph[survey_name, i] = Task((survey_name, i), _measure, TaskRef(job_key), survey, *held)

    edges = [np.cumsum((0, *lengths)) for lengths in pixels.chunks[:3]]
    for one, need in zip(blocks, needs, strict=True):
        key = (name, *(span.start // step for span, step in zip(one.box, size, strict=True)), 0)
        under = _chunks_under(one.input_box, edges)
        chunks = [List(*(TaskRef((array.name, *index, 0)) for index, _ in under)) for array in inputs]
        measured = List(*(TaskRef((survey_name, i)) for i in need))
        graph[key] = Task(key, _segment, TaskRef(job_key), one, [each for _, each in under], measured, *chunks)

    shape = (*job.shape.size, job.output.channels)
    layers = HighLevelGraph.from_collections(name, graph, arrays)
    result = da.Array(layers, name, (*size, shape[-1]), shape=shape, meta=np.empty((0,) * 4, job.output.dtype))
    return rearrange(result, "zyxc", result_axes(volume.axes, job.output.channels))


def _paint(shape: tuple[int, ...], values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.repeat(values, lengths).reshape(shape)


def _ids(
    job: str, probability: Any, axes: str | None, spacing: Spacing | None, progress: Progress | None, options: Any
) -> da.Array:
    """Each chunk is a task that paints it from its runs."""
    given = take_probability(probability, axes, spacing, options)
    bands: list[tuple[int, tuple[int, ...], np.ndarray, np.ndarray]] = []

    def keep(pixels: np.ndarray, corner: Sequence[int]) -> None:
        flat = pixels.ravel()
        starts = np.flatnonzero(np.append(True, flat[1:] != flat[:-1]))
        bands.append((corner[2], pixels.shape, flat[starts], np.diff(starts, append=flat.size).astype(np.int32)))

    run_with_files(job, "probability", given, options, ["labels"], progress, keep)
    depth, _, width = given.volume.shape.size
    heights = tuple(shape[1] for z, shape, _, _ in bands if z == 0)
    name = f"stackseg-{job}-{tokenize(bands)}"
    keys = [(name, z, i % len(heights), 0, 0) for i, (z, *_) in enumerate(bands)]
    graph = {key: Task(key, _paint, *band[1:]) for key, band in zip(keys, bands, strict=True)}
    ids = da.Array(graph, name, ((1,) * depth, heights, (width,), (1,)), dtype=bands[0][2].dtype)
    return rearrange(ids, "zyxc", result_axes(given.volume.axes, 1))


def objects(
    probability: da.Array,
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> da.Array:
    """Like `stackseg.objects`, for ids that don't fit in memory. `stackseg.measure` takes the result.

    An id depends on the whole image, so this computes the probability at once, a layer of chunks at a time. It keeps
    the ids as runs, from which the result's chunks are painted when they are needed.
    """
    return _ids("objects", probability, axes, spacing, progress, options)


def cells(
    probability: da.Array,
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> da.Array:
    """Like `stackseg.cells`, in the way of `objects`."""
    return _ids("cells", probability, axes, spacing, progress, options)
