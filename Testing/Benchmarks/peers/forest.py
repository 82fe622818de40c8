#!/usr/bin/env python3
"""ilastik's pixel-classification recipe: its full 2D feature set (VIGRA) and a 100-tree forest.

    forest.py TRAIN_IMAGE TRAIN_LABELS FOREGROUND TEST_IMAGE PROBABILITY_OUT [UNLABELLED]

The forest is scikit-learn's, which predicts about four times faster than ilastik's default (VIGRA's).
Prints the training time and the prediction rate, without start-up and file I/O.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tifffile
import vigra
from sklearn.ensemble import RandomForestClassifier
from vigra import filters

SAMPLES = 30_000


def features(section: np.ndarray) -> np.ndarray:
    image = vigra.taggedView(section.astype(np.float32), "yx")
    planes = [filters.gaussianSmoothing(image, 0.3)]
    for sigma in (0.7, 1.0, 1.6, 3.5, 5.0, 10.0):
        smooth = filters.gaussianSmoothing(image, sigma)
        planes += [
            smooth,
            smooth - filters.gaussianSmoothing(image, 0.66 * sigma),
            filters.laplacianOfGaussian(image, sigma),
            filters.gaussianGradientMagnitude(image, sigma),
            filters.structureTensorEigenvalues(image, sigma, sigma / 2),
            filters.hessianOfGaussianEigenvalues(image, sigma),
        ]
    return np.hstack([np.asarray(plane).reshape(section.size, -1) for plane in planes])


def main(
    train_image: str, train_labels: str, foreground: str, test_image: str, output: str, unlabelled: str = "-1"
) -> None:
    images, labels, tests = (tifffile.imread(path) for path in (train_image, train_labels, test_image))
    threads = len(os.sched_getaffinity(0))
    known = {z: pixels for z, truth in enumerate(labels) if len(pixels := np.flatnonzero(truth != int(unlabelled)))}
    images, labels, random = images[list(known)], labels[list(known)], np.random.default_rng(0)
    picks = [random.permutation(pixels)[: SAMPLES // len(known)] for pixels in known.values()]
    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        x = np.vstack(list(pool.map(lambda image, pick: features(image)[pick], images, picks)))
        y = np.hstack([truth.ravel()[pick] == int(foreground) for truth, pick in zip(labels, picks, strict=False)])
        forest = RandomForestClassifier(100, n_jobs=threads, random_state=0).fit(x, y).set_params(n_jobs=1)
        trained = time.perf_counter()
        result = np.stack(list(pool.map(lambda image: forest.predict_proba(features(image))[:, 1], tests)))
        done = time.perf_counter()
    tifffile.imwrite(output, result.reshape(tests.shape).astype(np.float32), photometric="minisblack")
    print(
        json.dumps(
            {"train_s": round(trained - start, 1), "mpixel_per_s": round(tests.size / (done - trained) / 1e6, 3)}
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
