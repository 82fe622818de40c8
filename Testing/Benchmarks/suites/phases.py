"""Clustering of phases in SEM, fluorescence and generated volumes, beside Otsu's thresholds and pixel_cmeans.py."""

from pathlib import Path
from statistics import fmean, median

import numpy as np
import score
from harness import Bench
from scipy import ndimage
from skimage import filters

SIDE = 96


def labelled(bench: Bench, folder: str, count: int | None = None) -> list[tuple[Path, np.ndarray]]:
    """Each image, and where it has anything but its lowest label: the matrix, or the background."""
    images = sorted((bench.data / folder / "images").iterdir())[:count]
    truths = [score.read(image.parents[1] / "labels" / image.name) for image in images]
    return [(image, truth > truth.min()) for image, truth in zip(images, truths, strict=True)]


def cluster(bench: Bench, image: Path, clusters: int, *options: object) -> tuple[np.ndarray, str, float]:
    """The labels, what was looked for, and the seconds."""
    labels = bench.path()
    run = bench.stackseg(
        "cluster", "--image", image, "--clusters", clusters, "--labels", labels, *bench.options, *options
    )
    return score.read(labels), run.json()["look_for"], run.seconds


def thresholded(image: np.ndarray, sigma: float, clusters: int) -> np.ndarray:
    smooth = ndimage.gaussian_filter(image.astype(np.float32), sigma)
    return np.digitize(smooth, filters.threshold_multiotsu(smooth, clusters))


def real(bench: Bench) -> None:
    for folder, count in (
        ("superalloy/test", None),
        ("superalloy/test-different", None),
        ("nuclei/test", 20),
        ("nuclei/test", None),
    ):
        ours, kinds, otsu = [], [], []
        for image, truth in labelled(bench, folder, count):
            labels, kind, _ = cluster(bench, image, 2)
            ours.append(score.clusters(labels, truth))
            kinds.append(kind)
            otsu.append(score.clusters(thresholded(score.read(image), 1, 2), truth))
        bench.report(
            f"{folder}, {len(ours)} images, two clusters",
            f"{fmean(ours):.4f}; as phases in {kinds.count('phases')}",
            f"Otsu after a Gaussian of 1: {fmean(otsu):.4f}",
        )


def phantom(kind: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Levels 80, 120 and 160 under lighting of ±20 %, with noise of deviation 40; and the truth."""
    random = np.random.default_rng(100 + seed)
    shape = (SIDE,) * 3
    grid = np.ogrid[:SIDE, :SIDE, :SIDE]
    if kind == "balls":
        truth = np.zeros(shape, np.uint8)
        for i in range(120):
            distances = sum((axis - centre) ** 2 for axis, centre in zip(grid, random.uniform(0, SIDE, 3), strict=True))
            truth[distances < random.uniform(5, 13) ** 2] = 1 + i % 2
    else:
        fields = ndimage.gaussian_filter(random.standard_normal((3, *shape), np.float32), (0, 5, 5, 5))
        layers = np.digitize(fields[0], np.quantile(fields[0], (1 / 3, 2 / 3)))
        truth = (layers if kind == "layers" else fields.argmax(0)).astype(np.uint8)
    wave = np.sin(sum(axis * rate for axis, rate in zip(grid, random.uniform(1, 2, 3) / SIDE, strict=True)) + 2 * seed)
    lighting = 0.8 + 0.4 * (wave - wave.min()) / np.ptp(wave)
    return ((80 + 40.0 * truth) * lighting + random.normal(0, 40, shape)).astype(np.float32), truth


def phantoms(bench: Bench) -> None:
    for kind in ("grains", "balls", "layers"):
        ours, theirs = [], []
        for seed in bench.seeds:
            image, truth = phantom(kind, seed)
            ours.append(1 - score.clusters(cluster(bench, bench.save(image), 3)[0], truth))
            theirs.append(
                min(1 - score.clusters(thresholded(image, sigma, 3), truth) for sigma in (1, 1.25, 1.5, 2, 2.5))
            )
        bench.report(
            f"Three phases in {SIDE}³ voxels, as {kind}: share wrong",
            f"{fmean(ours):.4f}, {fmean(ours) / fmean(theirs):.2f} of the peer's",
            f"The best Gaussian and multi-Otsu: {fmean(theirs):.4f}",
        )


def speed(bench: Bench) -> None:
    sets = {
        "superalloy/test": ([image for image, _ in labelled(bench, "superalloy/test")], 2),
        "nuclei/test, first 6": ([image for image, _ in labelled(bench, "nuclei/test", 6)], 2),
        f"Grains in {SIDE}³ voxels": ([bench.save(phantom("grains", 0)[0])], 3),
    }
    for name, (images, clusters) in sets.items():
        peers = [bench.peer("pixel_cmeans.py", image, clusters, bench.path()) for image in images]
        whole, work = fmean(run.seconds for run in peers), fmean(run.json()["seconds"] for run in peers)
        for options in ((), ("--look-for", "phases")):
            ours = fmean(median(cluster(bench, image, clusters, *options)[2] for _ in range(3)) for image in images)
            bench.report(
                " ".join((f"{name}, whole process", *options)),
                f"{1000 * ours:.0f} ms",
                f"pixel_cmeans.py: {whole / ours:.0f} × as long; {work / ours:.0f} × without its start-up and files",
            )


def scaling(bench: Bench) -> None:
    volume = bench.save(np.pad(phantom("grains", 0)[0].clip(0, 255).astype(np.uint8), (0, 4 * SIDE), "symmetric"))
    for options in ((), ("--memory", "128M")):
        run = bench.stackseg("cluster", "--image", volume, "--clusters", 3, "--labels", bench.path(), *options)
        result = f"{run.seconds:.2f} s, {1e9 * run.seconds / (5 * SIDE) ** 3:.1f} ns a voxel, {run.megabytes:.0f} MB"
        bench.report(" ".join((f"{5 * SIDE}³ voxels", *options)), result, run.json()["look_for"])


ROWS = {row.__name__: row for row in (real, phantoms, speed, scaling)}
