"""Arrays whose pixels are read or computed only when they are asked for."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._images import Box


def locate(index: Any, shape: Sequence[int]) -> tuple[Box, tuple[int | slice, ...]]:
    """The box that an index of integers and slices touches, and the index that picks the same from that box."""
    parts = list(index) if isinstance(index, tuple) else [index]
    gap = next((i for i, part in enumerate(parts) if part is Ellipsis), len(parts))
    given = len(parts) - (gap < len(parts))
    if given > len(shape):
        raise IndexError(f"{given} indices are too many for the shape {tuple(shape)}.")
    parts[gap : gap + 1] = [slice(None)] * (len(shape) - given)
    box, within = [], list[int | slice]()
    for part, length in zip(parts, shape, strict=True):
        if isinstance(part, slice):
            picked = range(length)[part]
            first, last = sorted((picked[0], picked[-1])) if picked else (0, -1)
            within.append(slice(None, None, picked.step))
        elif isinstance(part, int | np.integer):
            first = last = range(length)[operator.index(part)]
            within.append(0)
        else:
            raise IndexError(f"only integers and slices index this array, not {type(part).__name__}.")
        box.append(slice(first, last + 1))
    return tuple(box), tuple(within)


class LazyArray:
    """Slices like a NumPy array. `read` returns the pixels of a box that isn't empty."""

    def __init__(self, shape: Sequence[int], dtype: DTypeLike, read: Callable[[Box], np.ndarray]) -> None:
        self.shape = tuple(shape)
        self.dtype = np.dtype(dtype)
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self._read = read

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> np.ndarray:
        box, within = locate(index, self.shape)
        lengths = [span.stop - span.start for span in box]
        if 0 in lengths:
            return np.empty(lengths, self.dtype)[within]
        if isinstance(within[0], slice) and abs(within[0].step) > 1:  # Sections that are skipped aren't read.
            picked = range(self.shape[0])[box[0]][within[0]]
            return np.stack([self._read((slice(i, i + 1), *box[1:]))[(0, *within[1:])] for i in picked])
        return self._read(box)[within]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[...], dtype)

    def astype(self, dtype: DTypeLike, copy: bool = True) -> np.ndarray:
        return np.asarray(self, dtype)

    def __repr__(self) -> str:
        return f"<LazyArray {self.shape} {self.dtype}>"
