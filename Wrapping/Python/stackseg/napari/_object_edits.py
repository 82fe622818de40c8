"""Merging and splitting objects in an array of ids. Each gives the voxels whose id is to change."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

Voxel = tuple[int, ...]
Indices = tuple[np.ndarray, ...]


def split_off(
    ids: np.ndarray, kept: Voxel, parted: Voxel, membrane: np.ndarray | None, steps: Sequence[float]
) -> Indices:
    """The part of an object that goes with `parted` and not with `kept`, which lie in it too.

    The cut runs where the object is narrowest or, for cells, along the likeliest `membrane` between the two.
    """
    inside = ids == ids[kept]
    box = ndimage.find_objects(inside.view(np.uint8))[0]
    corner = np.array([span.start for span in box])
    inside = inside[box]
    if membrane is None:
        rim = [(0, 0) if length == 1 else (1, 1) for length in inside.shape]  # Beyond its box is outside.
        depth = ndimage.distance_transform_edt(np.pad(inside, rim), steps)
        relief = -depth[
            tuple(slice(before, length + before) for (before, _), length in zip(rim, inside.shape, strict=True))
        ]
    else:
        relief = ndimage.gaussian_filter(membrane[box].astype(np.float32), 2 * min(steps) / np.asarray(steps))
    seeds = np.zeros(inside.shape, np.uint8)
    for number, voxel in enumerate((kept, parted), 1):
        seeds[_bottom_below(relief, inside, tuple(voxel - corner))] = number
    if not (seeds == 1).any():  # Both lie in one hollow, so there is no neck: cut halfway.
        seeds[:] = 0
        seeds[tuple(kept - corner)], seeds[tuple(parted - corner)] = 1, 2
        relief = ndimage.distance_transform_edt(seeds == 0, steps)
    part = np.nonzero(watershed(relief, seeds, mask=inside) == 2)
    return tuple(along + start for along, start in zip(part, corner, strict=True))


def _bottom_below(relief: np.ndarray, inside: np.ndarray, voxel: Voxel) -> Voxel:
    """Follows the steepest way down. A seed that was left on a slope would be flooded by the other."""
    while True:
        near = tuple(slice(max(along - 1, 0), along + 2) for along in voxel)
        heights = np.where(inside[near], relief[near], np.inf)
        if heights.min() >= relief[voxel]:
            return voxel
        offsets = np.unravel_index(heights.argmin(), heights.shape)
        voxel = tuple(int(span.start + offset) for span, offset in zip(near, offsets, strict=True))
