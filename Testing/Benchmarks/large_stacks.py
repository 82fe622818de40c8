"""Stacks of any size made of real sections, and a model for them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import score
import tifffile
from harness import Bench
from supervised import models, stack

SIDE = 1024
SECTIONS = 4769  # 5.0 GB.


@cache
def model(bench: Bench) -> Path:
    bench.seeds = range(1)
    return models(bench, stack(bench, "isbi"), "--foreground", 0)[0].path


def tissue(bench: Bench, count: int, side: int = SIDE) -> Iterator[np.ndarray]:
    """Real sections, mirrored out to the size and shifted, so that no two are alike."""
    real = score.read(stack(bench, "isbi").test_image)
    for z in range(count):
        section = np.roll(real[z % len(real)], z // len(real), axis=1)
        yield np.pad(section, (0, side - len(section)), mode="symmetric")


def write_tiff(bench: Bench, count: int, side: int = SIDE, **options: object) -> Path:
    path = bench.path()
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for section in tissue(bench, count, side):
            tiff.write(section, metadata=None, **options)
    return path
