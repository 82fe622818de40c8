"""Does one job through Python or Dask, and prints its seconds: python_job.py THREADS JOB INPUT SCRATCH MORE

Python's clock runs from arrays to arrays. Dask's runs from OME-Zarr to OME-Zarr, on workers that have started.
suites/interfaces.py runs it, where the stackseg package is on the path.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import stackseg

CLUSTERS = 3
CHUNKS = (16, 256, 256)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def in_memory(threads: int, job: str, path: str, scratch: Path, more: str) -> float:
    image = stackseg.read(path)
    labels = stackseg.read_labels(more, path) if job in ("train", "evaluate") else None
    jobs: dict[str, Callable[..., object]] = {
        "train": lambda **options: stackseg.train(image, labels, foreground=0, **options),
        "predict": lambda **options: stackseg.predict(stackseg.load(more), image, **options),
        "cluster": partial(stackseg.cluster, image, CLUSTERS),
        "select": partial(stackseg.select, image, CLUSTERS),
        "cells": partial(stackseg.cells, image),
        "evaluate": partial(stackseg.evaluate, labels, probability=image, foreground=0),
        "convert": lambda **_: stackseg.write(scratch.with_suffix(".nrrd"), stackseg.read(path)),
    }
    return seconds(partial(jobs[job], threads=threads))


def on_dask(workers: int, path: str, scratch: Path, model: str) -> float:
    import zarr
    from distributed import Client, LocalCluster
    from stackseg import ome_zarr

    image = stackseg.read(path).array
    image = image.reshape(-1, *image.shape[-2:])
    axes: Any = [{"name": axis, "type": "space"} for axis in "zyx"]
    datasets: Any = [{"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 1]}]}]
    group = zarr.create_group(scratch / "in.zarr")
    group.attrs["ome"] = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": datasets}]}
    group.create_array("0", data=image, chunks=tuple(map(min, CHUNKS, image.shape)))
    cluster = LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        client.run(__import__, "stackseg.ome_zarr")
        stores = scratch / "in.zarr", scratch / "out.zarr"
        return seconds(lambda: ome_zarr.predict(stackseg.load(model), *stores, scheduler=client))


if __name__ == "__main__":
    threads, job, path, scratch, more = sys.argv[1:]
    if job == "dask":
        print(on_dask(int(threads), path, Path(scratch), more))
    else:
        print(in_memory(int(threads), job, path, Path(scratch), more))
