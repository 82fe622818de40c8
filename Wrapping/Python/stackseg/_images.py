"""Arrays of any layout as the engine sees them: boxes of z, y, x, with the channels last."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._messages import Error

Box: TypeAlias = tuple[slice, ...]
Triple: TypeAlias = tuple[float, float, float]

UNKNOWN_SIZE: Triple = (0.0, 0.0, 0.0)
NANOMETRES_PER_MILLIMETRE = 1e6

# A last axis up to this long is taken for channels, such as RGB's.
MOST_COLOURS = 4

# Of the chunks that are held so as not to read them again.
MOST_HELD_BYTES = 2**30


class Geometry(NamedTuple):
    """Where voxels lie, as a file says it. All run x, y, z."""

    spacing: Sequence[float]
    origin: Sequence[float]
    direction: Sequence[Sequence[float]]  # The unit vector of each axis.
    unit: float  # Nanometres in the unit of spacing and origin.

    @classmethod
    def plain(cls, voxel_size: Triple) -> "Geometry":
        """Of an image that says nothing but its voxel size."""
        spacing = [size / NANOMETRES_PER_MILLIMETRE or 1 for size in voxel_size]
        return cls(spacing, [0, 0, 0], np.eye(3).tolist(), NANOMETRES_PER_MILLIMETRE)

    def cut(self, corner: Sequence[int], steps: Sequence[int] = (1, 1, 1)) -> "Geometry":
        """Of the voxels that lie `steps` apart from `corner`."""
        origin = self.origin + np.multiply(corner, self.spacing) @ np.asarray(self.direction)
        direction = np.sign(steps)[:, None] * np.asarray(self.direction) + 0  # No negative zeros.
        return Geometry((np.abs(steps) * self.spacing).tolist(), origin.tolist(), direction.tolist(), self.unit)


class Segment(NamedTuple):
    """What a label value is called, and how it is shown."""

    value: int
    name: str = ""
    colour: Sequence[float] | None = None  # Red, green and blue from 0 to 1.


@dataclass(eq=False)
class Image:
    """An array with what its file says about it. `read` returns one, and results for one keep its geometry."""

    array: np.ndarray
    #: A letter for each axis of the array, as in "zyx" or "yxc". None guesses, as for plain arrays.
    axes: str | None = None
    #: In nanometres along x, y and z; 0 where unknown.
    voxel_size: Triple = UNKNOWN_SIZE
    geometry: Geometry | None = None
    #: For a probability, the label value that each channel stands for.
    classes: Sequence[int] = field(default_factory=list)
    #: For labels, as a 3D Slicer segmentation has them.
    segments: Sequence[Segment] = field(default_factory=list)
    #: For a probability, what its model has learnt of the objects, as JSON. `objects` and `cells` read it.
    objects: str = ""
    #: What else its file said, such as an orientation tag or a data bar, for results to keep.
    conventions: dict[str, Any] = field(default_factory=dict, repr=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.array.astype(dtype or self.array.dtype, copy=bool(copy))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def dtype(self) -> np.dtype:
        return self.array.dtype

    @property
    def ndim(self) -> int:
        return self.array.ndim

    def __getitem__(self, index: Any) -> Any:
        """Slices, and single sections or channels, give an Image in its place. Other indices give what NumPy gives."""
        pixels = self.array[index]
        parts = list(index) if isinstance(index, tuple) else [index]
        if not all(
            part is Ellipsis or (isinstance(part, slice | Integral) and type(part) is not bool) for part in parts
        ):
            return pixels
        gap = parts.index(Ellipsis) if Ellipsis in parts else len(parts)
        parts[gap : gap + 1] = [slice(None)] * (self.ndim - len(parts) + (gap < len(parts)))
        axes = self.axes or guess_axes(self.shape, "the image", len(self.classes) or None)
        kept = "".join(axis for axis, part in zip(axes, parts, strict=True) if isinstance(part, slice))
        if "x" not in kept or "y" not in kept:
            return pixels
        taken = {axis: range(length)[part] for axis, length, part in zip(axes, self.shape, parts, strict=True)}
        runs = {axis: run if isinstance(run, range) else range(run, run + 1) for axis, run in taken.items()}
        corner, steps = zip(
            *((run.start, run.step) for run in (runs.get(axis, range(1)) for axis in "xyz")), strict=True
        )
        x, y, z = (size * abs(step) for size, step in zip(self.voxel_size, steps, strict=True))
        geometry = (self.geometry or Geometry.plain(self.voxel_size)).cut(corner, steps)
        classes = [self.classes[channel] for channel in runs.get("c", range(1))] if self.classes else []
        return Image(
            pixels,
            kept,
            (x, y, z),
            geometry,
            classes,
            self.segments,
            self.objects if len(classes) == len(self.classes) else "",
            conventions_of_part(self, runs["y"]),
        )


def conventions_of_part(image: Image, rows: range) -> dict[str, Any]:
    """Cutting or flipping an image without a position gives it none, so its labels still meet it voxel by voxel."""
    conventions = {key: value for key, value in image.conventions.items() if key != "itk_geometry"}
    geometry = image.geometry or Geometry.plain(image.voxel_size)
    if not (conventions.get("states_position") or np.any(geometry.origin) or np.any(geometry.direction != np.eye(3))):
        conventions["position_is_relative"] = True
    if bar := conventions.get("data_bar_rows"):
        height = image.shape[(image.axes or guess_axes(image.shape, "the image")).index("y")]
        conventions["data_bar_rows"] = sum(row >= height - bar for row in rows) if rows.step > 0 else 0
    return conventions


class Shape(NamedTuple):
    size: tuple[int, ...]
    channels: int
    dtype: np.dtype
    voxel_size: Triple
    name: str

    @property
    def box(self) -> Box:
        return tuple(slice(0, length) for length in self.size)


class Source(NamedTuple):
    """An image that the engine reads piece by piece."""

    shape: Shape
    #: Returns dense pixels over at least the given box, and the box that they cover.
    fetch: Callable[[Box], tuple[np.ndarray, Box]]
    #: Whether fetching costs no memory.
    resident: bool = False
    classes: Sequence[int] = ()
    segments: Sequence[Segment] = ()
    geometry: Geometry | None = None
    objects: str = ""
    conventions: dict[str, Any] | None = None


class Output(NamedTuple):
    """A result, as the engine describes it."""

    shape: tuple[int, ...]  # z, y, x and channel.
    dtype: np.dtype
    corner: Sequence[int]  # Within its input: x, y, z.
    classes: Sequence[int]
    segments: Sequence[Segment]
    objects: str

    @classmethod
    def of(cls, fields: tuple[Any, ...]) -> "Output":
        shape, dtype, corner, classes, segments, objects = fields
        return cls(shape, np.dtype(dtype), corner, classes, [*map(Segment._make, segments)], objects)

    @property
    def channels(self) -> int:
        return self.shape[-1]


def size_of(box: Box) -> tuple[int, ...]:
    return tuple(span.stop - span.start for span in box)


def relative(box: Box, to: Box) -> Box:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, to, strict=True))


def intersect(one: Box, other: Box) -> Box:
    return tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other, strict=True))


def split(size: Sequence[int], steps: Sequence[int]) -> list[Box]:
    """Boxes that cover an image, in storage order."""
    spans = [
        [slice(start, min(start + step, length)) for start in range(0, length, step)]
        for step, length in zip(steps, size, strict=True)
    ]
    return list(itertools.product(*spans))


def spatial(values: Sequence[Any], axes: str) -> tuple[Any, ...]:
    """Those along z, y and x, of a value for each axis; 1 for an axis that is missing."""
    return tuple(dict(zip(axes, values, strict=True)).get(axis, 1) for axis in "zyx")


def guess_axes(shape: Sequence[int], name: str, channels: int | None = None) -> str:
    """`channels` is how many are expected, if that is known."""
    if len(shape) == 2:
        return "yx"
    coloured = len(shape) > 2 and (shape[-1] <= MOST_COLOURS or shape[-1] == channels)
    unclear = (
        len(shape) == 3
        and not coloured
        and channels is None
        and shape[-1] <= _core.max_classes  # It may be a probability's classes.
        and shape[-1] < min(shape[:-1])
    )
    if len(shape) == 3 and not unclear:
        return "yxc" if coloured else "zyx"
    if len(shape) == 4 and coloured:
        return "zyxc"
    examples = 'axes="yxc" or axes="zyx"' if len(shape) == 3 else 'axes="zyxc" or axes="czyx"'
    raise Error(f"{name} has the shape {tuple(shape)}. Name its axes, as in {examples}.")


def check_axes(axes: str, shape: Sequence[int], name: str) -> None:
    if len(axes) != len(shape) or len(set(axes)) != len(axes) or not set("yx") <= set(axes) <= set("tzyxc"):
        raise Error(f"{name} has the shape {tuple(shape)}, so its axes aren't {axes!r}. Give y, x, and z or c if any.")
    if "t" in axes and shape[axes.index("t")] != 1:
        raise Error(f"{name} has {shape[axes.index('t')]} time points. Give one at a time.")
    if 0 in shape:
        raise Error(f"{name} has no pixels: its shape is {tuple(shape)}.")


def rearrange(array: Any, axes: str, wanted: str = "zyxc") -> Any:
    """A view of a NumPy or Dask array with other axes. Those that it drops or adds have the length 1."""
    if axes == wanted:
        return array
    array = array[tuple(slice(None) if axis in wanted else 0 for axis in axes)]
    kept = [axis for axis in axes if axis in wanted]
    array = array.transpose([kept.index(axis) for axis in wanted if axis in kept])
    return array[tuple(slice(None) if axis in kept else None for axis in wanted)]


def index_of(box: Sequence[Any], axes: str) -> tuple[Any, ...]:
    """Selects a box from an array with these axes."""
    return tuple(box["zyx".index(axis)] if axis in "zyx" else slice(None) for axis in axes)


def result_axes(axes: str, channels: int) -> str:
    """Channels stand where the input has its own, or else last."""
    return axes.replace("c", "") if channels == 1 else axes if "c" in axes else axes + "c"


def engine_type(dtype: np.dtype, name: str) -> np.dtype:
    if dtype.kind not in "buif" or dtype.itemsize > 8:
        raise TypeError(f"{name} must hold real numbers of up to 64 bits, not {dtype}.")
    return np.dtype({"bool": "uint8", "float16": "float32"}.get(dtype.name, dtype.name))


def dense(array: Any, dtype: np.dtype) -> np.ndarray:
    """Copies only if it has to."""
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def holding(pixels: np.ndarray, box: Box) -> Callable[[Box], tuple[np.ndarray, Box]]:
    """A Source's fetch for pixels that are in memory."""
    return lambda _: (pixels, box)


@dataclass(eq=False)
class Volume:
    """Anything that slices like an array, with its axes named."""

    data: Any
    axes: str
    name: str
    voxel_size: Triple = UNKNOWN_SIZE
    #: For a job that asks for one section after another: each of the data's chunks is then computed or decoded once.
    whole_chunks: bool = False

    def __post_init__(self) -> None:
        check_axes(self.axes, self.data.shape, self.name)
        lengths = dict(zip(self.axes, self.data.shape, strict=True))
        size = tuple(lengths.get(axis, 1) for axis in "zyx")
        dtype = engine_type(np.dtype(self.data.dtype), self.name)
        self.shape = Shape(size, lengths.get("c", 1), dtype, self.voxel_size, self.name)

    def read(self, box: Sequence[Any]) -> np.ndarray:
        """The box's rows may be an array of indices."""
        data = getattr(self.data, "oindex", self.data)  # Zarr's way to take those.
        return dense(rearrange(np.asarray(data[index_of(box, self.axes)]), self.axes), self.shape.dtype)

    def source(self) -> Source:
        if isinstance(self.data, np.ndarray):
            view = rearrange(np.asarray(self.data), self.axes)
            if view.flags.c_contiguous and view.flags.aligned and view.dtype == self.shape.dtype:
                return Source(self.shape, holding(view, self.shape.box), resident=True)
        return Source(self.shape, self._fetch)

    def _fetch(self, box: Box) -> tuple[np.ndarray, Box]:
        chunk = getattr(self.data, "chunksize", None) or getattr(self.data, "chunks", None)
        if self.whole_chunks and chunk:
            steps = [chunk[self.axes.index(axis)] if axis in self.axes else 1 for axis in "zyx"]
            whole = tuple(slice(a.start // n * n, -(-a.stop // n) * n) for a, n in zip(box, steps, strict=True))
            layer = (whole[0], *self.shape.box[1:])
            for larger in (intersect(layer, self.shape.box), intersect(whole, self.shape.box)):
                if math.prod(size_of(larger)) * self.shape.channels * self.shape.dtype.itemsize <= MOST_HELD_BYTES:
                    return self.read(larger), larger
        return self.read(box), box
