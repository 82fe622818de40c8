"""Python and Dask beside the command line, on the same cores: ./run python Testing/Benchmarks/python_speed.py"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from statistics import median
from typing import Any

import numpy as np
import stackseg
import zarr
from distributed import Client, LocalCluster
from harness import ROOT
from stackseg import ome_zarr

sys.path.append(str(ROOT / "Examples"))
import synthetic_em  # noqa: E402

CORES = 2
CHUNKS = (16, 256, 256)


def command(words: str) -> Callable[[], object]:
    program = [str(ROOT / "build/bin/stackseg"), *words.split(), "--threads", str(CORES), "--overwrite", "--quiet"]
    return lambda: subprocess.check_output(program)


def compare(title: str, pixels: int, runs: int, theirs: Callable[[], object], **ours: Callable[[], object]) -> None:
    """Takes turns, so that a change in the machine's load hits all alike."""
    seconds: dict[str, list[float]] = {}
    for _ in range(runs):
        for name, job in {"command": theirs, **ours}.items():
            start = time.perf_counter()
            job()
            seconds.setdefault(name, []).append(time.perf_counter() - start)
    base = median(seconds["command"])
    for name, times in seconds.items():
        took = median(times)
        print(
            f"| {title}: {name} | {took:.2f} s | {pixels / took / 1e6:.1f} Mpixel/s | {base / took:.2f} |", flush=True
        )


def write_store(image: np.ndarray) -> None:
    axes: Any = [{"name": axis, "type": "space"} for axis in "zyx"]
    datasets: Any = [{"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 1]}]}]
    group = zarr.create_group("in.zarr")
    group.attrs["ome"] = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": datasets}]}
    group.create_array("0", data=image, chunks=CHUNKS)


def in_memory(stack: synthetic_em.Stack, model: stackseg.Model, runs: int) -> None:
    train = command("train --image stack.tif --labels labels.tif --foreground 2 --model again.chm")
    compare(
        "Train",
        stack.image.size,
        runs,
        train,
        python=lambda: stackseg.train(stack.image, stack.classes, foreground=2, threads=CORES),
    )
    image = np.tile(stack.image, (4, 2, 2))
    stackseg.write("image.tif", image)
    predict = command("predict --model m.chm --image image.tif --probability p.tif")
    compare("Predict", image.size, runs, predict, python=lambda: stackseg.predict(model, image, threads=CORES))
    cluster = command("cluster --image image.tif --clusters 3 --labels c.tif")
    compare("Cluster", image.size, runs, cluster, python=lambda: stackseg.cluster(image, 3, threads=CORES))


def on_dask(stack: synthetic_em.Stack, model: stackseg.Model, runs: int, sections: int) -> None:
    image = np.resize(np.tile(stack.image, (1, 2, 2)), (sections, 1024, 1024))
    stackseg.write("large.tif", image)
    write_store(image)
    words = f"--model m.chm --image in.zarr --probability p.zarr --workers {CORES} --overwrite --quiet".split()
    cluster = LocalCluster(n_workers=CORES, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        compare(
            "OME-Zarr",
            image.size,
            runs,
            command("predict --model m.chm --image large.tif --probability p.tif"),
            running_cluster=lambda: ome_zarr.predict(model, "in.zarr", "p.zarr", scheduler=client, overwrite=True),
            with_start_up=lambda: subprocess.check_output([sys.executable, "-m", "stackseg._zarr_command", *words]),
        )
    if not np.array_equal(zarr.open_array("p.zarr/0")[:], stackseg.read("p.tif").array):
        raise SystemExit("Dask's result differs from the command line's.")
    stored = zarr.open_array("p.zarr/0").nbytes_stored() / image.size
    print(f"The probability takes {stored:.2f} bytes a voxel.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("memory", "dask"))
    parser.add_argument("--runs", type=int, default=3, help="to take the median of (default: 3)")
    parser.add_argument("--sections", type=int, default=512, help="of 1024×1024, for Dask (default: 512)")
    arguments = parser.parse_args()
    stack = synthetic_em.make_stack(sections=8, size=512)
    model = stackseg.train(stack.image, stack.classes, foreground=synthetic_em.MEMBRANE)
    print("| Job | Time | Throughput | Speed beside the command line |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory(prefix="stackseg-bench-") as scratch, chdir(scratch):
        stackseg.write("stack.tif", stack.image)
        stackseg.write("labels.tif", stack.classes)
        model.save("m.chm")
        if arguments.only != "dask":
            in_memory(stack, model, arguments.runs)
        if arguments.only != "memory":
            on_dask(stack, model, arguments.runs, arguments.sections)


if __name__ == "__main__":
    main()
