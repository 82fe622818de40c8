"""Segments an OME-Zarr image of any size into another, on a dask.distributed cluster."""

import copy
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from distributed import Client, Future, LocalCluster, as_completed
from numpy.typing import DTypeLike

from . import _core
from ._blocks import Job
from ._images import UNKNOWN_SIZE, Volume, spatial
from ._kinds import with_spacing
from ._messages import Error, Note, Option, pass_on, spelled
from ._models import Model
from ._ngff import Level, locate
from ._ngff_display import channel_metadata, label_metadata
from ._options import Path, Progress, Spacing, type_name
from ._resumable import Result

__all__ = ["Summary", "predict"]


class Summary(NamedTuple):
    """What a job did."""

    voxels: int
    blocks: int
    #: The blocks that an earlier run had finished.
    resumed_blocks: int


@contextmanager
def _connect(scheduler: Client | str | None, workers: int) -> Iterator[Client]:
    if isinstance(scheduler, Client):
        yield scheduler
    elif scheduler is not None:
        with Client(scheduler, set_as_default=False) as client:
            yield client
    else:
        # The engine keeps to its own budget, and Dask would only pause workers for memory that it can't spill.
        # Even without a dashboard the scheduler opens its port, which another cluster may hold.
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            memory_limit=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        )
        with cluster, Client(cluster, set_as_default=False) as client:
            yield client


def _wait(client: Client, futures: list[Future], heard: Callable[[int], object]) -> list[Any]:
    """The results, in no order."""
    results = []
    try:
        for count, future in enumerate(as_completed(futures, loop=client.loop), 1):
            results.append(future.result())
            heard(count)
    finally:
        for future in futures:
            future.release()
    return results


def predict(
    model: Model,
    image: Path,
    target: Path,
    output: str | None = None,
    *,
    mask: Path | None = None,
    scheduler: Client | str | None = None,
    workers: int | None = None,
    dtype: DTypeLike = "uint8",
    level: int = 0,
    spacing: Spacing | None = None,
    block: Sequence[int] | None = None,
    memory: int | str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Writes one output of a CHMModel or a ClusterModel as an OME-Zarr image, like `stackseg-zarr`.

    Workers read and write the stores themselves. Call it again to resume an interrupted job; that is refused unless
    the model, the options and the input's pixels are the same.

    Args:
        model, output, dtype, spacing, progress: As for `stackseg.predict`, with one output.
        image, target: Folders, or URLs that fsspec opens, which all workers can reach. Labels that go into
            `image/labels/NAME` become labels of that image.
        mask: An OME-Zarr image with a level of the input's size. Outputs are 0 where it is 0.
        scheduler: A Client, or a scheduler's address. By default a cluster is started on this machine, for which a
            script needs `if __name__ == "__main__":`.
        workers: The processes of that local cluster; by default one for each core.
        level: Of the input's pyramid; 0 is the finest.
        block, memory, **options: As for `stackseg.dask.predict`.
        overwrite: Starts afresh in place of an earlier result of StackSeg. Nothing else is ever replaced.
    """
    if workers is not None and (workers < 1 or scheduler is not None):
        raise Error(Option("workers"), " must be at least 1, and goes only with a local cluster.")
    store = locate(target)
    if any(f"{locate(each)}/".startswith(f"{store}/") for each in (image, mask) if each):
        raise Error(f"{target} is or holds the input. Choose another name for the output.")
    source = Level(image, level)
    voxel_size = with_spacing(source.voxel_size(), spacing)
    volume = Volume(source.array, source.axes, str(image), voxel_size)
    levels = [source, Level(mask, 0).of_size(volume.shape.size)] if mask else [source]
    inside = Volume(levels[1].array, levels[1].axes, str(mask)) if mask else None
    job = Job(model, volume, inside, output, {**options, "dtype": type_name(dtype), "memory": memory})
    chunk = list(spatial(source.array.chunks, source.axes))
    size = job.choose_block(chunk, block)
    blocks = job.split(size)
    surveys, needs = job.surveys(blocks, chunk[0])
    of_labels, label_name = job.name in ("labels", "superpixels"), source.label_name(store)
    if label_name and not of_labels:
        raise Error(f"{target} lies among the image's labels, which a {job.name} is not. Write it beside the image.")
    pyramid = source.result_levels(voxel_size, bool(label_name))
    multiscale = source.result_multiscale(job.name, job.output.channels, with_spacing(UNKNOWN_SIZE, spacing), pyramid)
    names = [axis["name"] for axis in multiscale["axes"]]
    result = Result(
        store,
        job,
        [each for each in (volume, inside) if each],
        size,
        source.result_axes(job.output.channels),
        names,
        pyramid,
    )
    stamps = [each.stamp() for each in levels]

    with _connect(scheduler, workers or min(_core.default_threads(), len(blocks))) as client:

        def submit(method: Any, arguments: Sequence[tuple[Any, ...]]) -> list[Future]:
            name = f"stackseg-{method.__name__}-{uuid.uuid4().hex}"
            # As a task's result, unlike scattered data, it outlives the worker that holds it.
            shared = client.submit(copy.copy, copy.copy(result), pure=False)
            return [client.submit(method, shared, *each, key=(name, i)) for i, each in enumerate(arguments)]

        open_result = partial(result.open, len(blocks), chunk, source.zarr_format, source.array.shards is not None)
        rehearsing = overwrite and result.replaces_another()
        digests = None if rehearsing else open_result(overwrite)
        measured = submit(Result.measure, [(survey,) for survey in surveys])
        inputs = [(one, *(measured[i] for i in need)) for one, need in zip(blocks, needs, strict=True)]
        if digests is None:  # The earlier result stays until this job is known to run.
            _wait(client, submit(Result.rehearse, inputs[:1]), lambda _: None)
            digests = open_result(overwrite)
        earlier = [(i, digest.tobytes(), *inputs[i]) for i, digest in enumerate(digests) if digest.any()]
        finished = set(_wait(client, submit(Result.verify, earlier), lambda _: None)) - {None}
        missing = [i for i in range(len(blocks)) if i not in finished]
        notes: list[list[Note]] = _wait(
            client,
            submit(Result.fill, [(i, *inputs[i]) for i in missing]),
            lambda count: progress and progress((len(finished) + count) / len(blocks)),
        )
        for step in result.add_levels(of_labels):
            _wait(client, client.map(step.fill, step.pieces(), pure=False), lambda _: None)
    for name, each, stamp in zip((image, mask), levels, stamps, strict=False):
        if each.stamp() != stamp:
            raise Error(f"{name} changed while it was being read. Once it is final, run the job again.")
    if of_labels:
        display = "image-label", label_metadata(job.output.segments, label_name and "../../")
    else:
        display = "omero", channel_metadata(job.name, job.output, job.describe("labels").segments)
    result.complete(source.attributes_of(multiscale, *display))
    if label_name:
        source.list_among_labels(label_name)
    pass_on({spelled(note[0]): note for each in notes for note in each}.values())
    depth, height, width = job.shape.size
    return Summary(depth * height * width, len(blocks), len(finished))
