"""Default settings beside the peers, on one thread, on AVX2 and at ten times the size: medians of five runs."""

from collections.abc import Callable
from functools import partial
from math import prod
from pathlib import Path
from statistics import median

from harness import Bench, Run
from large_stacks import Shape, cached_tiff, command, inputs, model
from supervised import binary_scores, predict, stack, unet_rates

SECTIONS: Shape = (150, 512, 512)
RUNS = 5


def once(bench: Bench, job: str, image: Path, more: Path | None, *options: object, threads: int = 0) -> Run:
    run = bench.stackseg(*command(job, image, more, bench.scratch / "output"), *options, threads=threads)
    for output in bench.scratch.glob("output*"):
        output.unlink()
    return run


def main_jobs(bench: Bench) -> dict[str, Callable[..., Run]]:
    task = stack(bench, "isbi")
    return {
        "Training": partial(once, bench, "train", task.train_image, task.train_labels),
        "Prediction": partial(once, bench, "predict", cached_tiff(bench, SECTIONS, False), model(bench)),
    }


def peers(bench: Bench) -> None:
    task, jobs = stack(bench, "isbi"), main_jobs(bench)
    rounds = []
    for _ in range(RUNS):
        figures = {"ours": prod(SECTIONS) / jobs["Prediction"]().seconds / 1e6} | unet_rates(bench)
        figures["training"] = jobs["Training"]().seconds
        forest = bench.peer("forest.py", task.train_image, task.train_labels, 0, task.test_image, bench.path()).json()
        rounds.append(figures | {"forest.py": forest["mpixel_per_s"], "forest's training": forest["train_s"]})
    medians = {name: median(each[name] for each in rounds) for name in rounds[0]}
    ours, training, theirs = medians.pop("ours"), medians.pop("training"), medians.pop("forest's training")
    for name, rate in medians.items():
        bench.report("Prediction, whole process", f"{ours:.1f} Mpixel/s", f"{ours / rate:.2f} × {name}'s {rate:.3g}")
    best_f = binary_scores(predict(bench, model(bench), task.test_image), task.test_labels, 0)["best_f"]
    bench.report(
        f"Training to best F {best_f:.4f}, whole process",
        f"{training:.2f} s",
        f"{theirs / training:.1f} × as fast as forest.py's {theirs:.1f} s",
    )


def threads(bench: Bench) -> None:
    for name, job in main_jobs(bench).items():
        runs = bench.alternate({"all": job, "one": partial(job, threads=1)}, RUNS)
        many, one = runs["all"].seconds, runs["one"].seconds
        bench.report(f"{name}, {bench.threads} threads; one", f"{many:.2f} s; {one:.2f} s", f"{one / many:.2f} ×")


def avx2(bench: Bench) -> None:
    for name, job in main_jobs(bench).items():
        runs = bench.alternate({"best": job, "AVX2": partial(job, "--simd", "AVX2")}, RUNS)
        best, limited = runs["best"].seconds, runs["AVX2"].seconds
        bench.report(f"{name}, best target; AVX2", f"{best:.2f} s; {limited:.2f} s", f"{best / limited:.2f} ×")


def size(bench: Bench) -> None:
    growths: dict[str, tuple[Shape, Shape]] = {
        "more sections": ((30, 797, 1013), (300, 797, 1013)),
        "a larger section": ((1, 3001, 3511), (1, 9490, 11103)),
    }
    for name, shapes in growths.items():
        for job in ("train", "predict", "cluster", "cells", "evaluate", "convert"):
            jobs = {str(shape): partial(once, bench, job, *inputs(bench, job, shape)) for shape in shapes}
            small, large = bench.alternate(jobs, RUNS).values()
            growth = prod(shapes[1]) / prod(shapes[0])
            time, memory = large.seconds / small.seconds / growth, large.megabytes / small.megabytes / growth
            bench.report(
                f"{job}, ten times the size by {name}: time; memory per voxel",
                f"{time:.2f} ×; {memory:.2f} ×",
                f"{small.seconds:.2f} to {large.seconds:.2f} s; {small.megabytes:.0f} to {large.megabytes:.0f} MB",
            )


ROWS = {row.__name__: row for row in (peers, threads, avx2, size)}
