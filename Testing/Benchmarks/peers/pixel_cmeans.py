#!/usr/bin/env python3
"""Phases as a Python user finds them: scikit-fuzzy's c-means on every pixel, after a Gaussian of one pixel.

    pixel_cmeans.py IMAGE CLUSTERS LABELS_OUT

Prints the time taken, without start-up and file I/O.
"""

import json
import sys
import time

import numpy as np
import skfuzzy
import tifffile
from scipy import ndimage
from skimage import io


def main(path: str, clusters: str, output: str) -> None:
    image = io.imread(path).astype(np.float32)
    start = time.perf_counter()
    pixels = ndimage.gaussian_filter(image, 1).reshape(1, -1)
    # Its tolerance bounds the norm of all changes together. This one stands for 1e-4 in each membership.
    tolerance = 1e-4 * np.sqrt(image.size * int(clusters))
    membership = skfuzzy.cmeans(pixels, int(clusters), 1.8, error=tolerance, maxiter=300, seed=0)[1]
    labels = membership.argmax(0).astype(np.uint8).reshape(image.shape)
    print(json.dumps({"seconds": round(time.perf_counter() - start, 3)}))
    tifffile.imwrite(output, labels, photometric="minisblack")


if __name__ == "__main__":
    main(*sys.argv[1:])
