#!/usr/bin/env python3
"""Cells from a membrane probability as a Python user makes them, with scikit-image: watershed.py PROBABILITY

Prints the time taken, without start-up and file I/O.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tifffile
from scipy import ndimage
from skimage.segmentation import watershed


def cells(section: np.ndarray) -> np.ndarray:
    return watershed(section, ndimage.label(section < 128)[0])


if __name__ == "__main__":
    stack = tifffile.imread(sys.argv[1])
    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(cells, stack.reshape(-1, *stack.shape[-2:])))
    print(json.dumps({"seconds": time.perf_counter() - start}))
