"""Takes NumPy, ITK and SimpleITK images apart, and makes results of the same kind."""

import sys
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from . import _core
from ._images import (
    NANOMETRES_PER_MILLIMETRE,
    UNKNOWN_SIZE,
    Geometry,
    Image,
    Segment,
    Source,
    Triple,
    Volume,
    conventions_of_part,
    guess_axes,
    rearrange,
    result_axes,
)
from ._messages import Error
from ._options import Spacing

Corner = Sequence[int]  # Of a result within its input: x, y, z.

# No microscope has finer voxels, in nanometres. Such numbers are in another unit.
FINEST_VOXEL = 0.005


class Given:
    """An array that a user gave. Its subclasses stand for the other kinds of image."""

    classes: Sequence[int] = ()
    segments: Sequence[Segment] = ()
    objects = ""
    geometry: Geometry | None = None
    conventions: dict[str, Any] | None = None
    #: The voxel size that the user gave in place of the image's own.
    override: Triple = UNKNOWN_SIZE
    volume: Volume

    def __init__(self, image: Any) -> None:
        self.image = image

    def open(self, name: str) -> tuple[Any, str | None, Triple]:
        """The array, its axes if they are known, and the voxel size."""
        if not all(hasattr(self.image, attribute) for attribute in ("shape", "dtype", "__getitem__")):
            raise TypeError(
                f"{name} must be an array, an itk.Image, a SimpleITK.Image or a stackseg.Image, not"
                f" {type(self.image).__name__}. stackseg.read() reads files."
            )
        return self.image, None, UNKNOWN_SIZE

    def dress(self, array: np.ndarray, axes: str, corner: Corner, **meaning: Any) -> Any:
        return array

    def spacing(self, own: Sequence[float], unit: float = NANOMETRES_PER_MILLIMETRE) -> list[float]:
        """That of a result."""
        return [given / unit or length for length, given in zip(own, self.override, strict=False)]

    def result(self, pixels: np.ndarray, corner: Corner = (0, 0, 0), **meaning: Any) -> Any:
        """An image of this kind from the engine's pixels. `meaning` is an Image's classes, segments or objects."""
        axes = result_axes(self.volume.axes, pixels.shape[-1])
        return self.dress(rearrange(pixels, "zyxc", axes), axes, corner, **meaning)

    def source(self) -> Source:
        return self.volume.source()._replace(
            classes=list(self.classes),
            segments=self.segments,
            geometry=self.geometry,
            objects=self.objects,
            conventions=self.conventions,
        )


class _GivenImage(Given):
    def open(self, name: str) -> tuple[Any, str | None, Triple]:
        self.classes, self.segments, self.geometry = self.image.classes, self.image.segments, self.image.geometry
        self.objects = self.image.objects
        self.conventions = self.image.conventions
        return self.image.array, self.image.axes, self.image.voxel_size

    def dress(self, array: np.ndarray, axes: str, corner: Corner, **meaning: Any) -> Any:
        geometry = self.image.geometry
        if geometry is None and any(corner):
            geometry = Geometry.plain(self.volume.voxel_size)
        if geometry is not None:
            geometry = geometry._replace(spacing=self.spacing(geometry.spacing, geometry.unit)).cut(corner)
        lists: dict[str, Any] = {
            name: values if isinstance(values, str) else list(values) for name, values in meaning.items()
        }
        rows = range(corner[1], corner[1] + array.shape[axes.index("y")])
        whole = not any(corner) and len(rows) == self.volume.shape.size[1]
        conventions = dict(self.image.conventions) if whole else conventions_of_part(self.image, rows)
        return Image(array, axes, self.volume.voxel_size, geometry, conventions=conventions, **lists)


def _open_toolkit_image(array: np.ndarray, spacing: Sequence[float], name: str) -> tuple[Any, str, Triple]:
    if len(spacing) not in (2, 3):
        raise Error(f"{name} has {len(spacing)} dimensions, but StackSeg works on 2D and 3D images.")
    axes = "zyx"[-len(spacing) :] + "c" * (array.ndim - len(spacing))
    return array, axes, _core.voxel_size_of_millimetres([*spacing, 1][:3])


def _placed(result: Any, given: Given, first_index: Corner) -> Any:
    """Puts an image of either toolkit on the given image's grid."""
    result.SetOrigin(given.image.GetOrigin())
    result.SetSpacing(given.spacing(list(given.image.GetSpacing())))
    result.SetDirection(given.image.GetDirection())
    result.SetOrigin(result.TransformIndexToPhysicalPoint(first_index))
    return result


def _toolkit_geometry(first: Sequence[float], spacing: Sequence[float], direction: np.ndarray) -> Geometry:
    """`first` is the first voxel's position, and `direction` has a column for each axis."""
    axes = np.eye(3)
    axes[: len(spacing), : len(spacing)] = direction.reshape(len(spacing), -1).T
    return Geometry([*spacing, 1][:3], [*first, 0][:3], axes.tolist(), NANOMETRES_PER_MILLIMETRE)


class _GivenITK(Given):
    def open(self, name: str) -> tuple[Any, str | None, Triple]:
        if not hasattr(self.image, "GetBufferedRegion"):
            self.filter, self.image = self.image, self.image.GetOutput()  # An output doesn't keep its filter alive.
        if source := self.image.GetSource():
            source.UpdateLargestPossibleRegion()
        array = sys.modules["itk"].array_view_from_image(self.image)
        first = self.image.TransformIndexToPhysicalPoint(self.image.GetBufferedRegion().GetIndex())
        direction = sys.modules["itk"].array_from_matrix(self.image.GetDirection())
        opened = _open_toolkit_image(np.asarray(array), list(self.image.GetSpacing()), name)
        self.geometry = _toolkit_geometry(list(first), list(self.image.GetSpacing()), direction)
        self.conventions = {"states_position": True}
        return opened

    def dress(self, array: np.ndarray, axes: str, corner: Corner, **meaning: Any) -> Any:
        itk, dimensions = sys.modules["itk"], self.image.GetImageDimension()
        if "c" in axes:  # Left alone, ITK would take three channels for colours.
            pixel = {"uint8": "unsigned char", "uint16": "unsigned short"}.get(array.dtype.name, "float")
            array = array.astype(np.float32, copy=False) if pixel == "float" else array
            result = itk.image_from_array(array, ttype=itk.VectorImage[itk.ctype(pixel), dimensions])
        else:
            if array.dtype == np.uint32:  # ITK's label maps are not wrapped for these.
                array = array.astype(np.uint16 if array.max() < 2**16 else np.uint64)
            result = itk.image_from_array(array)
        start = self.image.GetBufferedRegion().GetIndex()
        return _placed(result, self, [start[i] + corner[i] for i in range(dimensions)])


class _GivenSimpleITK(Given):
    def open(self, name: str) -> tuple[Any, str | None, Triple]:
        array = sys.modules["SimpleITK"].GetArrayViewFromImage(self.image)
        image = self.image
        opened = _open_toolkit_image(array, image.GetSpacing(), name)
        self.geometry = _toolkit_geometry(image.GetOrigin(), image.GetSpacing(), np.array(image.GetDirection()))
        self.conventions = {"states_position": True}
        return opened

    def dress(self, array: np.ndarray, axes: str, corner: Corner, **meaning: Any) -> Any:
        result = sys.modules["SimpleITK"].GetImageFromArray(array, isVector="c" in axes)
        return _placed(result, self, corner[: self.image.GetDimension()])


def _kind_of(image: Any) -> type[Given]:
    """Tells without importing either toolkit, which takes seconds."""
    if isinstance(image, Image):
        return _GivenImage
    if isinstance(image, getattr(sys.modules.get("SimpleITK"), "Image", ())):
        return _GivenSimpleITK
    of_itk = hasattr(image, "GetBufferedRegion") or hasattr(image, "UpdateLargestPossibleRegion")
    return _GivenITK if "itk" in sys.modules and of_itk else Given


def _voxel_size_of(spacing: Spacing) -> Triple:
    if isinstance(spacing, str):
        return _core.parse_voxel_size(spacing)
    forms = '"4x4x50nm", (4, 4, 50) in nanometres or (0.2, 0.2, "um")'
    parts: list[Any] = list(spacing) if np.iterable(spacing) else []
    unit = _core.nanometres_in(parts.pop()) if parts and isinstance(parts[-1], str) else 1
    if len(parts) not in (2, 3) or not all(isinstance(part, Real) for part in parts):
        raise TypeError(f"spacing must be the voxel size along x, y and z, as in {forms}, not {spacing!r}.")
    x, y, z = (float(part) * unit for part in [*parts, 0][:3])
    if not unit or not all(size == 0 or FINEST_VOXEL <= size < np.inf for size in (x, y, z)):
        raise Error(f"spacing={spacing!r} is no voxel size. Give it as in {forms}.")
    if x != y == z != 0:
        raise Error(
            f'spacing={spacing!r} seems to run z, y, x. Give x first, or if it is first, "{x:g}x{y:g}x{z:g}nm".'
        )
    return x, y, z


def with_spacing(voxel_size: Triple, spacing: Spacing | None) -> Triple:
    """Overrides the axes that `spacing` gives."""
    x, y, z = UNKNOWN_SIZE if spacing is None else _voxel_size_of(spacing)
    return x or voxel_size[0], y or voxel_size[1], z or voxel_size[2]


def take(
    image: Any,
    name: str,
    axes: str | None = None,
    spacing: Spacing | None = None,
    *,
    channels: int | None = None,
    like: str | None = None,
    features: bool = False,
) -> Given:
    """Where the axes must be guessed, `channels` are the expected ones, `like` the axes of an image on the same grid,
    and `features` says that the last axis is channels however long it is."""
    given = _kind_of(image)(image)
    data, own_axes, voxel_size = given.open(name)
    if own_axes and axes and own_axes != axes:
        raise Error(f"{name} has the axes {own_axes!r}, not {axes!r}.")
    axes = own_axes or axes
    if like and len(data.shape) != len(like):
        like = like.replace("c", "")
    if axes is None and like and 0 <= len(data.shape) - len(like) <= 1:
        axes = like if "c" in like else like + "c" * (len(data.shape) - len(like))
    axes = axes or guess_axes(data.shape, name, data.shape[-1] if features else channels)
    given.override = with_spacing(UNKNOWN_SIZE, spacing)
    given.volume = Volume(data, axes, name, with_spacing(voxel_size, spacing))
    return given


def take_each(image: Any, name: str, axes: str | None, spacing: Spacing | None, **hints: Any) -> Given | list[Given]:
    """Takes one image, or each of a list."""
    taken = [take(one, name + suffix, axes, spacing, **hints) for suffix, one in several(name, image)]
    return taken if isinstance(image, list | tuple) else taken[0]


def several(name: str, first: Any, *others: Any) -> list[tuple[Any, ...]]:
    """Pairs up single images, or lists of them, and puts a suffix for their names first. None stands for any number."""
    if not isinstance(first, list | tuple):
        return [("", first, *others)]
    columns = [[None] * len(first) if other is None else other for other in others]
    if not first or any(not isinstance(column, list | tuple) or len(column) != len(first) for column in columns):
        raise Error(f"{name} is a list of {len(first)}. It needs at least one, and lists of that length to go with it.")
    return [(f" at [{i}]", *row) for i, row in enumerate(zip(first, *columns, strict=True))]
