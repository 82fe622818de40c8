"""The coarser levels of a result, which viewers show when they are zoomed out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import zarr

from ._images import Box, index_of, rearrange, spatial, split

# A level is halved until it fits on a screen.
COARSEST_SIDE = 1024

# What a task writes, unless one chunk or shard is larger.
PIECE = (16, 1024, 1024)


class Coarser(NamedTuple):
    """A level. Both run z, y, x."""

    size: tuple[int, ...]
    #: How many voxels of the finest level one of this level spans.
    factors: tuple[float, ...]


def halvings(size: Sequence[int], voxel_size: Sequence[float]) -> list[Coarser]:
    """Sections are joined only once pixels are as large as the step between them. `voxel_size` runs z, y, x."""
    levels = [Coarser(tuple(size), (1, 1, 1))]
    while max(levels[-1].size[1:]) > COARSEST_SIDE:
        depth, height, width = levels[-1].factors
        joins_sections = levels[-1].size[0] > 1 and 0 < voxel_size[0] * depth < 1.5 * voxel_size[2] * width
        factors = (depth * (1 + joins_sections), 2 * height, 2 * width)
        levels.append(Coarser(tuple(int(-(-length // f)) for length, f in zip(size, factors, strict=True)), factors))
    return levels[1:]


class Shrinking(NamedTuple):
    """Makes one level from the one before."""

    finer: zarr.Array
    coarser: zarr.Array
    axes: str
    factors: tuple[float, ...]
    #: Labels take the value of one voxel under them, and fractions the mean of all.
    of_labels: bool

    def pieces(self) -> list[Box]:
        """No two share a file."""
        files = spatial(self.coarser.shards or self.coarser.chunks, self.axes)
        steps = [max(most // side, 1) * side for most, side in zip(PIECE, files, strict=True)]
        return split(spatial(self.coarser.shape, self.axes), steps)

    def fill(self, box: Box) -> None:
        taps = []  # Along each axis, a row of the finer level's indices for each voxel that is averaged.
        for span, factor, length in zip(box, self.factors, spatial(self.finer.shape, self.axes), strict=True):
            count = 1 if self.of_labels else max(round(factor), 1)
            places = (np.arange(span.start, span.stop) + (np.arange(count)[:, None] + 0.5) / count) * factor
            taps.append(np.minimum(places.astype(np.int64), length - 1))
        under = tuple(slice(int(each.min()), int(each.max()) + 1) for each in taps)
        pixels = rearrange(np.asarray(self.finer[index_of(under, self.axes)]), self.axes)
        for axis, (rows, span) in enumerate(zip(taps, under, strict=True)):
            first, *others = (pixels.take(row - span.start, axis) for row in rows)
            pixels = sum(others, first.astype(np.float32)) / len(rows) if others else first
        if pixels.dtype != self.coarser.dtype:
            pixels = np.rint(pixels).astype(self.coarser.dtype)
        self.coarser[index_of(box, self.axes)] = rearrange(pixels, "zyxc", self.axes)
