"""The array behind the layer that the user paints in."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._images import Box, intersect, relative, size_of
from .._lazy import LazyArray, locate

SIDE = 128
Key = tuple[int, int, int]  # The z, y and x of a tile's first pixel.


class Tile(NamedTuple):
    packed: bytes
    values: frozenset[int]  # Without 0.

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Tile":
        values = np.flatnonzero(np.bincount(pixels.ravel()))
        return cls(zlib.compress(pixels.tobytes(), 1), frozenset(values.tolist()) - {0})

    def pixels(self) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(1, SIDE, SIDE)


def _tiles_over(box: Box) -> Iterator[tuple[Key, Box]]:
    starts = (
        range(span.start // step * step, span.stop, step) for span, step in zip(box, (1, SIDE, SIDE), strict=True)
    )
    for z, y, x in itertools.product(*starts):
        yield (z, y, x), np.s_[z : z + 1, y : y + SIDE, x : x + SIDE]


class PaintedLabels(LazyArray):
    """Bytes in 2D or 3D, of which 0 is unlabelled. Only tiles with paint take memory, so the stack may have any size.

    A tile never changes once it is made, so a copy of `tiles` is a snapshot.
    """

    def __init__(self, shape: Sequence[int], tiles: dict[Key, Tile] | None = None) -> None:
        super().__init__(shape, np.uint8, self._read_box)
        self.tiles = dict(tiles or {})
        #: Grows with every change.
        self.version = 0

    def _in_3d(self, box: Box) -> Box:
        return (slice(0, 1), *box)[-3:]

    def _read_box(self, box: Box) -> np.ndarray:
        wanted = self._in_3d(box)
        pixels = np.zeros(size_of(wanted), np.uint8)
        for key, place in _tiles_over(wanted):
            if tile := self.tiles.get(key):
                shared = intersect(place, wanted)
                pixels[relative(shared, wanted)] = tile.pixels()[relative(shared, place)]
        return pixels.reshape(size_of(box))

    def __setitem__(self, index: Any, values: Any) -> None:
        box, within = locate(index, self.shape)
        pixels = self._read_box(box)
        pixels[within] = values
        wanted = self._in_3d(box)
        pixels = pixels.reshape(size_of(wanted))
        for key, place in _tiles_over(wanted):
            shared = intersect(place, wanted)
            part, old = pixels[relative(shared, wanted)], self.tiles.get(key)
            if old or part.any():
                changed = old.pixels().copy() if old else np.zeros((1, SIDE, SIDE), np.uint8)
                changed[relative(shared, place)] = part
                self._put(key, Tile.of(changed))

    def _put(self, key: Key, tile: Tile) -> None:
        if tile != self.tiles.get(key):
            self.version += 1
            if tile.values:
                self.tiles[key] = tile
            else:
                del self.tiles[key]

    def replace(self, tiles: dict[Key, Tile]) -> None:
        self.tiles = dict(tiles)
        self.version += 1

    def values(self) -> set[int]:
        return set().union(*(tile.values for tile in self.tiles.values()))

    def sections(self) -> list[int]:
        return sorted({z for z, _, _ in self.tiles})
