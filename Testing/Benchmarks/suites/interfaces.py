"""Every job through every interface, on inputs that nothing was tuned to."""

import shutil
import sys
from dataclasses import replace
from functools import cache, partial
from math import prod
from pathlib import Path

from harness import HERE, ROOT, Bench, Run
from large_stacks import Shape, command, inputs, model
from supervised import unet_rates

SHAPES: dict[str, Shape] = {
    "small": (3, 217, 333),
    "stack": (121, 797, 1013),
    "section": (1, 9001, 10007),
    "tiny sections": (5000, 47, 61),
}
PIECES = 16
DEEP: Shape = (61, 397, 509)
MODELS = {
    "`accurate`": ("isbi", "--foreground 0 --preset accurate"),
    "`paper`": ("isbi", "--foreground 0 --preset paper"),
    "sectioned": ("isbi", "--foreground 0 --dimensions sections"),
    "3D": ("fibsem", "--foreground 0 --dimensions 3"),
    "five classes": ("vnc", ""),
}


def through(bench: Bench, interface: str, job: str, image: Path, more: Path | None) -> Run:
    folder = bench.path("")
    folder.mkdir()
    output = folder / "output"
    if interface == "command":
        run = bench.stackseg(*command(job, image, more, output))
    elif interface.startswith("ITK"):
        pieces, suffix = 1 if interface == "ITK whole" else PIECES, ".nrrd" if job == "convert" else ".tif"
        run = bench.run(
            ROOT / "build/bin/FilterBenchmark", bench.threads, job, pieces, image, f"{output}{suffix}", more
        )
    else:
        script = (ROOT / ".env-python/bin/python", HERE / "python_job.py", bench.threads)
        run = bench.run(*script, "dask" if interface == "Dask" else job, image, output, more)
        run = replace(run, seconds=float(run.output))
    shutil.rmtree(folder)
    return run


@cache
def peer_rate(bench: Bench, job: str) -> tuple[str, float] | None:
    """In Mpixel/s, on an input that suits the peer. The suites speed and files have those of train and convert."""
    section, sections = (1, 512, 512), (15, 512, 512)
    if job == "predict":
        return max(unet_rates(bench).items(), key=lambda entry: entry[1])
    if job == "cluster":
        run = bench.peer("cmeans.py", inputs(bench, job, section)[0], 3, bench.path())
        return "cmeans.py", prod(section) / run.json()["seconds"] / 1e6
    if job == "cells":
        run = bench.peer("watershed.py", inputs(bench, job, sections)[0])
        return "watershed.py", prod(sections) / run.json()["seconds"] / 1e6
    if job == "evaluate":
        large = (150, 512, 512)
        run = bench.run(sys.executable, HERE / "score.py", "binary", *inputs(bench, job, large), 0)
        return "score.py", prod(large) / run.seconds / 1e6
    return None


def compare(bench: Bench, title: str, job: str, shape: Shape, image: Path, more: Path | None) -> None:
    names = ["command", *(["ITK whole", "ITK streamed"] if job != "evaluate" else []), "Python in memory"]
    names += ["Dask"] if job == "predict" else []
    runs = bench.alternate({name: partial(through, bench, name, job, image, more) for name in names}, len(bench.seeds))
    rates = {name: prod(shape) / run.seconds / 1e6 for name, run in runs.items()}
    peer = peer_rate(bench, job)
    bench.report(
        f"{title}, {'×'.join(map(str, shape[::-1]))}: Mpixel/s (MB)",
        "; ".join(f"{name} {rates[name]:.3g}" + f" ({runs[name].megabytes:.0f})" * (name != "Dask") for name in runs),
        f"the command is {rates['command'] / peer[1]:.2f} × {peer[0]}'s {peer[1]:.3g}" if peer else "",
    )


def on_every_shape(job: str, bench: Bench) -> None:
    for name, shape in SHAPES.items():
        compare(bench, f"{job}, {name}", job, shape, *inputs(bench, job, shape))


def other_models(bench: Bench) -> None:
    for name, (data, options) in MODELS.items():
        shape = (4, *DEEP[1:]) if "paper" in name else DEEP
        compare(
            bench, f"predict, {name}", "predict", shape, inputs(bench, "predict", shape)[0], model(bench, data, options)
        )


def long_stack(bench: Bench) -> None:
    """Long enough for Dask's scheduling to count as little as on a real job."""
    shape = (512, 1024, 1024)
    compare(bench, "predict, long stack", "predict", shape, *inputs(bench, "predict", shape))


JOBS = ("predict", "train", "cluster", "select", "cells", "evaluate", "convert")
ROWS = {job: partial(on_every_shape, job) for job in JOBS} | {
    "models": partial(other_models),
    "long": partial(long_stack),
}
