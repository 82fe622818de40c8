#!/usr/bin/env python3
"""Score a segmentation against its truth, independently of the product.

    score.py binary PROBABILITY TRUTH FOREGROUND [--rand]
    score.py cells LABELS TRUTH MEMBRANE
    score.py classes LABELS TRUTH [UNLABELLED]
    score.py clusters LABELS TRUTH

Prints one JSON object. Inputs are TIFF or PNG files, or folders of them paired by stem and pooled over pixels.
An integer probability image spans its type's range.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from skimage import measure

THRESHOLDS = np.arange(1, 20) / 20


def read(path: str | Path) -> np.ndarray:
    return np.squeeze(
        tifffile.imread(path) if Path(path).suffix.lower().startswith(".tif") else np.asarray(Image.open(path))
    )


def read_pair(result: Path, truth: Path) -> tuple[np.ndarray, np.ndarray]:
    if truth.is_dir():
        pairs = read_files(result, truth)
        return np.concatenate([a.ravel() for a, _ in pairs]), np.concatenate([b.ravel() for _, b in pairs])
    found, real = read(result), read(truth)
    if found.shape != real.shape:
        raise SystemExit(f"{result} is {found.shape} but {truth} is {real.shape}")
    return found, real


def read_files(result: Path, truth: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each pair of two folders' files, or the one pair."""
    if not truth.is_dir():
        return [read_pair(result, truth)]
    return [read_pair(next(result.glob(f"{file.stem}.*")), file) for file in sorted(truth.iterdir())]


def sections(stack: np.ndarray) -> np.ndarray:
    return stack.reshape(-1, *stack.shape[-2:])


def as_probability(image: np.ndarray) -> np.ndarray:
    return image / np.float32(np.iinfo(image.dtype).max) if image.dtype.kind in "iu" else image


def overlap(found: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    hit, claimed, real = (np.count_nonzero(m) for m in (found & truth, found, truth))
    true_negative_rate = 1 - (claimed - hit) / (truth.size - real)
    return {
        "f": 2 * hit / (claimed + real),
        "g_mean": float(np.sqrt(hit / real * true_negative_rate)),
        "accuracy": 1 - (claimed + real - 2 * hit) / truth.size,
    }


def v_rand(cells: np.ndarray, true_membrane: np.ndarray) -> float:
    """Foreground-restricted Rand F-score of one section.

    Borders (0) go to the nearest cell, so it is close to, not equal to, Fiji's.
    """
    if cells.max() == 0:
        return 0.0
    cells = cells[tuple(ndimage.distance_transform_edt(cells == 0, return_distances=False, return_indices=True))]
    truth = measure.label(~true_membrane, connectivity=1)
    found, truth = cells[truth > 0].astype(np.int64), truth[truth > 0].astype(np.int64)
    both, rows, columns = (
        (np.unique(k, return_counts=True)[1].astype(float) ** 2).sum()
        for k in (truth * (found.max() + 1) + found, truth, found)
    )
    return 2 * both / (rows + columns)


def binary(probability: np.ndarray, truth: np.ndarray, rand: bool = False) -> dict[str, float]:
    """F-value, G-mean and accuracy at 0.5; the best F-value, and V-Rand, over thresholds."""
    if probability.shape != truth.shape:
        raise SystemExit(f"shapes differ: {probability.shape} and {truth.shape}")
    if truth.all() or not truth.any():
        raise SystemExit("the truth must hold both foreground and background")
    scores = overlap(probability > 0.5, truth)
    scores["best_f"] = max(overlap(probability > t, truth)["f"] for t in THRESHOLDS)
    if rand:
        pairs = list(zip(sections(probability), sections(truth), strict=False))
        scores["v_rand"] = max(
            np.mean([v_rand(measure.label(p <= t, connectivity=1), y) for p, y in pairs]) for t in THRESHOLDS[1:14:2]
        )
    return {name: round(float(value), 4) for name, value in scores.items()}


def classes(labels: np.ndarray, truth: np.ndarray, unlabelled: int | None) -> dict[str, float]:
    """Pixel accuracy, and each class's F-value."""
    known = truth != unlabelled
    labels, truth = labels[known], truth[known]
    scores = {"accuracy": np.mean(labels == truth)} | {
        f"f_{c}": overlap(labels == c, truth == c)["f"] for c in np.unique(truth)
    }
    return {name: round(float(value), 4) for name, value in scores.items()}


def clusters(labels: np.ndarray, truth: np.ndarray) -> float:
    """Pixel accuracy under the best one-to-one match of clusters to classes."""
    found, real = (np.unique(a, return_inverse=True)[1].ravel() for a in (labels, truth))
    table = np.zeros((real.max() + 1, found.max() + 1))
    np.add.at(table, (real, found), 1)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / real.size)


def shared_voxels(found: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of a found and a true id that overlap, and by how many voxels."""
    pairs, counts = np.unique(found.astype(np.int64) << 32 | truth, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def objects(pairs: list[tuple[np.ndarray, np.ndarray]]) -> dict[str, float]:
    """F-value over objects, where a hit overlaps a true object by over half of their union. 0 is none."""
    hits = claimed = real = 0
    for found, truth in pairs:
        a, b, both = shared_voxels(found, truth)
        union = np.bincount(a, both)[a] + np.bincount(b, both)[b] - both
        hits += np.count_nonzero((a > 0) & (b > 0) & (2 * both > union))
        claimed, real = claimed + np.unique(a[a > 0]).size, real + np.unique(b[b > 0]).size
    return {"object_f": round(2 * hits / (claimed + real), 4), "found": claimed, "true": real}


def neurons(found: np.ndarray, truth: np.ndarray) -> float:
    """Rand F-score over the whole volume, on the voxels whose true id isn't 0."""
    a, b, both = shared_voxels(found[truth > 0], truth[truth > 0])
    return float(
        2 * (both.astype(float) ** 2).sum() / ((np.bincount(a, both) ** 2).sum() + (np.bincount(b, both) ** 2).sum())
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=["binary", "cells", "classes", "clusters"])
    parser.add_argument("result", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("value", type=int, nargs="?")
    parser.add_argument("--rand", action="store_true")
    args = parser.parse_args()
    if args.value is None and args.kind in ("binary", "cells"):
        parser.error(f"{args.kind} needs the label value to score")
    result, truth = read_pair(args.result, args.truth)
    if args.kind == "binary":
        print(json.dumps(binary(as_probability(result), truth == args.value, args.rand)))
    elif args.kind == "cells":
        print(
            json.dumps(
                {"v_rand": round(np.mean(list(map(v_rand, sections(result), sections(truth == args.value)))), 4)}
            )
        )
    elif args.kind == "classes":
        print(json.dumps(classes(result, truth, args.value)))
    else:
        print(json.dumps({"accuracy": round(clusters(result, truth), 4)}))
