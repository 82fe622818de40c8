#!/usr/bin/env python3
"""Objects as a Python user makes them: object_libraries.py measure|split|mesh INPUT OUTPUT

Prints the time from reading the input to having written the output, without start-up.
"""

import csv
import json
import sys
import time

import cc3d
import numpy as np
import tifffile
import zmesh
from scipy import ndimage
from skimage.feature import peak_local_max
from skimage.morphology import remove_small_objects
from skimage.segmentation import watershed


def measure(mask: np.ndarray, output: str) -> None:
    found = cc3d.statistics(cc3d.connected_components(mask, connectivity=6), no_slice_conversion=True)
    rows = np.column_stack([found["voxel_counts"], found["centroids"], found["bounding_boxes"]])
    with open(output, "w", newline="") as file:
        csv.writer(file).writerows(rows[1:].tolist())


def split(probability: np.ndarray, output: str) -> None:
    """The watershed on the distance from scikit-image's gallery, after the usual cleaning."""
    mask = ndimage.binary_fill_holes(ndimage.gaussian_filter(probability, 1) > 127)
    distance = ndimage.distance_transform_edt(mask)
    peaks = peak_local_max(distance, min_distance=10, labels=mask, exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    tifffile.imwrite(output, remove_small_objects(watershed(-distance, markers, mask=mask), 200))


def mesh(ids: np.ndarray, output: str) -> None:
    """Marching cubes alone: not smoothed, and not simplified."""
    mesher = zmesh.Mesher((10, 10, 10))
    mesher.mesh(ids, close=True)
    with open(output, "wb") as file:
        for each in mesher.ids():
            file.write(mesher.get(each, normals=False, reduction_factor=0).to_ply())


if __name__ == "__main__":
    start = time.perf_counter()
    {"measure": measure, "split": split, "mesh": mesh}[sys.argv[1]](tifffile.imread(sys.argv[2]), sys.argv[3])
    print(json.dumps({"seconds": time.perf_counter() - start}))
