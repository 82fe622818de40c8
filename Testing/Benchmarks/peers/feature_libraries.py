#!/usr/bin/env python3
"""One feature by ITK, VIGRA, scikit-image and OpenCV: feature_libraries.py IMAGE FEATURE

A peer does the least that gives the feature at its default scale, from floats, or from bytes where it needs them.
Libraries without threads get a band of the image for each core. Prints each one's median time, without file I/O.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import cv2
import numpy as np
import SimpleITK as sitk
import tifffile
from skimage import feature, filters
from vigra import analysis, taggedView
from vigra import filters as vigra

CORES = len(os.sched_getaffinity(0))
WINDOW, CUT = (7, 7), 2.5  # StackSeg's default window, and its Gaussians' radius in sigmas.
ANGLES = np.arange(6) * np.pi / 6
Peers = dict[str, Callable[..., object]]


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * int(np.ceil(CUT * sigma)) + 1,) * 2, sigma)


def slopes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Sobel(image, cv2.CV_32F, 1, 0), cv2.Sobel(image, cv2.CV_32F, 0, 1)


def moments(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The window's mean, and the mean of its squares."""
    return cv2.blur(image, WINDOW), cv2.sqrBoxFilter(image, cv2.CV_32F, WINDOW)


def variance(image: np.ndarray) -> np.ndarray:
    mean, squares = moments(image)
    return cv2.subtract(squares, cv2.multiply(mean, mean))


def lacunarity(image: np.ndarray) -> np.ndarray:
    """Plus one."""
    mean, squares = moments(image)
    return cv2.divide(squares, cv2.multiply(mean, mean))


def shape(image: np.ndarray) -> np.ndarray:
    mean, squares = moments(cv2.multiply(image, image))
    return cv2.divide(cv2.multiply(mean, mean), squares, scale=2)


def gabor(image: np.ndarray) -> list[np.ndarray]:
    def part(angle: float, phase: float) -> np.ndarray:
        return cv2.filter2D(image, -1, cv2.getGaborKernel((17, 17), 3, angle, 6, 1, phase, cv2.CV_32F))

    return [cv2.magnitude(part(angle, 0), part(angle, np.pi / 2)) for angle in ANGLES]


def differential(image: np.ndarray) -> list[np.ndarray]:
    smooth = blur(image, 1.5)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order, ksize=1) for order in ((2, 0), (0, 2), (1, 1)))
    mean, radius = cv2.addWeighted(xx, 0.5, yy, 0.5, 0), cv2.magnitude(cv2.addWeighted(xx, 0.5, yy, -0.5, 0), xy)
    return [smooth, cv2.magnitude(*slopes(smooth)), cv2.add(mean, radius), cv2.subtract(mean, radius)]


def hog(grey: np.ndarray) -> np.ndarray:
    """One cell at every pixel."""
    return cv2.HOGDescriptor(WINDOW, WINDOW, (1, 1), WINDOW, 8).compute(grey, (1, 1))


def haar(image: np.ndarray) -> list[np.ndarray]:
    """The sixteen profiles are separable."""
    maps = []
    for radius in (10, 5):
        x = np.arange(-radius, radius + 1, dtype=np.float32)
        profiles = np.ones_like(x), np.sign(x), np.where(3 * np.abs(x) <= radius, 2, -1).astype(np.float32)
        maps += [
            cv2.sepFilter2D(image, -1, a, b) for a in profiles for b in profiles if a is not b or a is not profiles[0]
        ]
    return maps


def sift(grey: np.ndarray) -> object:
    points = cv2.KeyPoint_convert(np.indices(grey.shape, np.float32)[::-1].reshape(2, -1).T, size=2)
    return cv2.SIFT_create().compute(grey, points)


def haralick(statistic: str) -> Peers:
    def windows(grey: np.ndarray) -> list[np.ndarray]:
        views = np.lib.stride_tricks.sliding_window_view(grey >> 5, WINDOW).reshape(-1, *WINDOW)
        return [
            feature.graycoprops(feature.graycomatrix(view, [1], [0, np.pi / 2], 8, True), statistic) for view in views
        ]

    return {"scikit-image, bytes": windows}


FEATURES: dict[str, Peers] = {
    "gaussian": {
        "OpenCV": lambda x: blur(x, 2),
        "VIGRA": lambda x: vigra.gaussianSmoothing(x, 2, window_size=CUT),
        "scikit-image": lambda x: filters.gaussian(x, 2, truncate=CUT),
        "ITK": lambda x: sitk.SmoothingRecursiveGaussian(x, 2),
    },
    "mean": {"OpenCV": lambda x: cv2.blur(x, WINDOW), "ITK": lambda x: sitk.BoxMean(x, (3, 3))},
    "variance": {"OpenCV": variance, "ITK": lambda x: sitk.BoxSigma(x, (3, 3))},
    "lacunarity": {"OpenCV": lacunarity},
    "shape": {"OpenCV": shape},
    "sobel": {
        "OpenCV": lambda x: cv2.magnitude(*slopes(x)),
        "scikit-image": filters.sobel,
        "ITK": sitk.SobelEdgeDetection,
    },
    "log": {
        "OpenCV": lambda x: cv2.Laplacian(blur(x, 1.5), -1),
        "VIGRA": lambda x: vigra.laplacianOfGaussian(x, 1.5, window_size=CUT),
        "ITK": lambda x: sitk.LaplacianRecursiveGaussian(x, 1.5),
    },
    "differential": {
        "OpenCV": differential,
        "VIGRA": lambda x: [
            each(x, 1.5, window_size=CUT)
            for each in (vigra.gaussianSmoothing, vigra.gaussianGradientMagnitude, vigra.hessianOfGaussianEigenvalues)
        ],
    },
    "structure": {
        "OpenCV": lambda x: cv2.cornerMinEigenVal(blur(x, 1), 7),
        "VIGRA": lambda x: vigra.structureTensorEigenvalues(x, 1, 2, window_size=CUT),
    },
    "gabor": {"OpenCV": gabor},
    "hog": {"OpenCV, bytes": hog},
    "lbp": {"scikit-image, bytes": lambda x: feature.local_binary_pattern(x, 8, 1, "uniform")},
    "contrast": haralick("contrast"),
    "correlation": haralick("correlation"),
    "energy": haralick("ASM"),
    "homogeneity": haralick("homogeneity"),
    "haar": {"OpenCV": haar},
    "sift": {"OpenCV, bytes": sift},
    "canny": {
        "OpenCV, bytes": lambda x: blur(cv2.Canny(blur(x, 1.5), 40, 80, L2gradient=True).astype(np.float32), 1.5),
        "VIGRA": lambda x: analysis.cannyEdgeImage(x, 1.5, 5, 1),
        "ITK": lambda x: sitk.CannyEdgeDetection(x, 3, 6, (2.25, 2.25)),
    },
}

# These peers take microseconds a pixel, so they are timed on a corner, and the time is scaled up.
CORNERS = {"hog": 512, "sift": 128} | dict.fromkeys(("contrast", "correlation", "energy", "homogeneity"), 64)


def seconds(job: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    once()
    return median(once() for _ in range(5))


def best_seconds(library: str, function: Callable[..., object], grey: np.ndarray) -> float:
    image = grey if library.endswith("bytes") else grey.astype(np.float32)
    if library == "ITK":
        converted = sitk.GetImageFromArray(image)
        return seconds(lambda: function(converted))
    image = taggedView(image, "yx") if library == "VIGRA" else image
    bands = [image[rows[0] : rows[-1] + 1] for rows in np.array_split(range(len(image)), CORES)]
    with ThreadPoolExecutor(CORES) as pool:
        return min(seconds(lambda: function(image)), seconds(lambda: list(pool.map(function, bands))))


def main(path: str, name: str) -> None:
    whole = tifffile.imread(path)
    grey = whole[: CORNERS.get(name), : CORNERS.get(name)].copy()
    peers = FEATURES.get(name, {}).items()
    print(json.dumps({library: best_seconds(library, job, grey) * whole.size / grey.size for library, job in peers}))


if __name__ == "__main__":
    main(*sys.argv[1:])
