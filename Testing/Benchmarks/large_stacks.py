"""Stacks of any size made of real sections, and a model for them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import score
import tifffile
from harness import Bench
from supervised import stack

Shape = tuple[int, int, int]  # Sections, rows and columns.
LONG: Shape = (4769, 1024, 1024)  # 5.0 GB.


@cache
def model(bench: Bench, name: str = "isbi", options: str = "--foreground 0") -> Path:
    task, path = stack(bench, name), bench.path(".chm")
    files = ("--image", task.train_image, "--labels", task.train_labels, "--model", path)
    bench.stackseg("train", *files, *options.split(), *bench.options)
    return path


def tissue(bench: Bench, shape: Shape, labels: bool = False) -> Iterator[np.ndarray]:
    """Real sections or their labels, shifted so that no two are alike, and cut down or mirrored out to the size."""
    task = stack(bench, "isbi")
    real = score.read(task.test_labels if labels else task.test_image)
    count, rows, columns = shape
    for z in range(count):
        section = np.roll(real[z % len(real)], z // len(real), axis=1)[:rows, :columns]
        yield np.pad(section, ((0, rows - section.shape[0]), (0, columns - section.shape[1])), mode="symmetric")


def write_tiff(bench: Bench, shape: Shape, labels: bool = False, **options: object) -> Path:
    path = bench.path()
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for section in tissue(bench, shape, labels):
            tiff.write(section, metadata=None, **options)
    return path


@cache
def probability(bench: Bench, image: Path) -> Path:
    path = bench.path()
    bench.stackseg("predict", "--model", model(bench), "--image", image, "--probability", path)
    return path


def command(job: str, image: Path, more: Path | None, output: Path) -> list[object]:
    """The arguments of stackseg for a job. `more` is the labels or the model; `output` gets its suffix here."""
    tiff = output.with_suffix(".tif")
    commands: dict[str, list[object]] = {
        "train": ["train", "--image", image, "--labels", more, "--foreground", 0, "--model", output],
        "predict": ["predict", "--image", image, "--model", more, "--probability", tiff],
        "cluster": ["cluster", "--image", image, "--clusters", 3, "--labels", tiff],
        "select": ["cluster", "--feature-image", image, "--clusters", 3, "--report", output],
        "cells": ["cells", "--probability", image, "--labels", tiff],
        "evaluate": ["evaluate", "--probability", image, "--truth", more, "--foreground", 0],
        "convert": ["convert", image, output.with_suffix(".nrrd")],
    }
    return commands[job]


def inputs(bench: Bench, job: str, shape: Shape) -> tuple[Path, Path | None]:
    """The `image` and `more` of command()."""
    image = cached_tiff(bench, shape, False)
    more = cached_tiff(bench, shape, True) if job in ("train", "evaluate") else None
    if job == "select":
        features = bench.path(".nrrd")
        bench.stackseg(
            *command("cluster", image, None, bench.path()),
            "--features",
            "mean,variance,gabor",
            "--save-features",
            features,
        )
        return features, None
    if job == "predict":
        return image, model(bench)
    if job in ("cells", "evaluate"):
        return probability(bench, image), more
    return image, more


cached_tiff = cache(write_tiff)
