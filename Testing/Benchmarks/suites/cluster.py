"""Clustering on texture mosaics, sonar and EM, beside cmeans.py."""

from pathlib import Path
from statistics import fmean, median

import numpy as np
import score
import tifffile
from harness import Bench
from scipy import ndimage

TUNED = 12  # The defaults were chosen on the first twelve mosaics.
UNREFINED = ("--refine-borders", "no")  # Variants are compared on the paper's own borders.
FEW_FEATURES = "mean,variance,sobel,log,gabor:6"


def mosaics(bench: Bench) -> list[Path]:
    return sorted((bench.data / "outex/images").iterdir())


def labels_of(bench: Bench, image: Path, clusters: object, *options: object) -> np.ndarray:
    labels = bench.path()
    bench.stackseg("cluster", "--image", image, "--clusters", clusters, "--labels", labels, *bench.options, *options)
    return score.read(labels)


def accuracy(bench: Bench, labels: np.ndarray) -> float:
    return score.clusters(labels, score.read(bench.data / "outex/truth.png"))


def summary(values: list[float]) -> str:
    return f"{fmean(values):.4f} ({fmean(values[:TUNED]):.4f}, {fmean(values[TUNED:]):.4f}); {min(values):.2f}"


def outex(bench: Bench) -> None:
    values = [accuracy(bench, labels_of(bench, image, 5)) for image in mosaics(bench)]
    bench.report("outex, defaults: all 50 (first 12, other 38); worst", summary(values))


def variants(bench: Bench) -> None:
    for options in ("", "--select none", "--features paper", "--method flicm", "--method pfcm", "--method kmeans"):
        values = [accuracy(bench, labels_of(bench, image, 5, *UNREFINED, *options.split())) for image in mosaics(bench)]
        bench.report(f"outex, unrefined {options}: all 50 (first 12, other 38); worst", summary(values))


def indices(bench: Bench) -> None:
    for index in ("xb", "vxb"):
        values = [
            accuracy(bench, labels_of(bench, image, 5, *UNREFINED, "--select", index)) for image in mosaics(bench)
        ]
        bench.report(f"outex, --select {index}: all 50 (first 12, other 38); worst", summary(values))


def counts(bench: Bench) -> None:
    found = [labels_of(bench, image, "auto", *UNREFINED) for image in mosaics(bench)]
    tally = ", ".join(
        f"{count} in {times}"
        for count, times in zip(*np.unique([labels.max() for labels in found], return_counts=True), strict=True)
    )
    bench.report(
        "outex, --clusters auto: all 50 (first 12, other 38); worst",
        summary([accuracy(bench, labels) for labels in found]),
        tally,
    )


def noise(bench: Bench) -> None:
    results: dict[tuple[str, str], list[list[float]]] = {}
    for seed, image in enumerate(mosaics(bench)):
        fields = ndimage.gaussian_filter(
            np.random.default_rng(seed).standard_normal((8, 512, 512), np.float32), (0, 24, 24)
        )
        added = bench.path()
        tifffile.imwrite(added, fields, imagej=True, metadata={"axes": "CYX"})
        for features in ("default", FEW_FEATURES):
            for select in ("none", "auto"):
                options = (*UNREFINED, "--features", features, "--select", select)
                pair = [
                    accuracy(bench, labels_of(bench, image, 5, *options, *more))
                    for more in ((), ("--feature-image", added))
                ]
                results.setdefault((features, select), []).append(pair)
        added.unlink()
    for (features, select), pairs in results.items():
        clean, noisy = np.mean(pairs, 0)
        bench.report(
            f"outex, features {features}, --select {select}: alone; with eight of smooth noise",
            f"{clean:.4f}; {noisy:.4f}",
        )


def speed(bench: Bench) -> None:
    ours, theirs, work, accuracies = [], [], [], []
    for image in mosaics(bench)[:10]:
        labels = bench.path()
        run = bench.peer("cmeans.py", image, 5, labels)
        theirs.append(run.seconds)
        work.append(run.json()["seconds"])
        accuracies.append(accuracy(bench, score.read(labels)))
        ours.append(bench.stackseg("cluster", "--image", image, "--clusters", 5, "--labels", bench.path()).seconds)
    bench.report(
        "One mosaic, whole process, median of ten",
        f"{1000 * median(ours):.0f} ms",
        f"cmeans.py: {median(theirs):.2f} s, {median(theirs) / median(ours):.0f} × as long "
        f"({median(work):.2f} s without start-up and files); accuracy {fmean(accuracies):.2f}",
    )


def tiled(bench: Bench, tiles: int) -> Path:
    """The first mosaic, mirrored over and over."""
    return bench.save(np.pad(score.read(mosaics(bench)[0]), (0, 512 * (tiles - 1)), "symmetric"))


def scaling(bench: Bench) -> None:
    for tiles, options in ((2, ()), (16, ()), (16, ("--memory", "128M"))):
        command = ("cluster", "--image", tiled(bench, tiles), "--clusters", 5, *options)
        runs = [bench.stackseg(*command, "--labels", bench.path()) for _ in range(3)]
        seconds = median(run.seconds for run in runs)
        result = f"{seconds:.2f} s, {1e9 * seconds / (512 * tiles) ** 2:.1f} ns a pixel, {runs[0].megabytes:.0f} MB"
        bench.report(" ".join((f"{512 * tiles:,}² pixels", *options)), result)


def agreement(bench: Bench) -> None:
    converged = (*UNREFINED, "--sweeps", 32, "--sample-size", 1_000_000)
    shares = [
        score.clusters(labels_of(bench, image, 5, *UNREFINED), labels_of(bench, image, 5, *converged))
        for image in mosaics(bench)
    ]
    bench.report(
        "outex: labels that agree with a converged whole-image fit, mean; least",
        f"{fmean(shares):.4f}; {min(shares):.4f}",
    )
    shares = []
    for image in mosaics(bench)[:4]:
        large = bench.save(np.tile(score.read(image), (8, 8)))
        shares.append(score.clusters(labels_of(bench, large, 5, *UNREFINED), labels_of(bench, large, 5, *converged)))
    bench.report(
        "The same for four mosaics tiled to 4,096², and so fitted on a sample",
        f"{fmean(shares):.4f}; {min(shares):.4f}",
    )


def sidescan(bench: Bench) -> None:
    ours, theirs, commonest = [], [], []
    for image in sorted((bench.data / "sonar/sidescan/images").iterdir()):
        truth = score.read(image.parents[1] / "labels" / image.name)
        labels = bench.path()
        bench.peer("cmeans.py", image, 3, labels)
        ours.append(score.clusters(labels_of(bench, image, 3), truth))
        theirs.append(score.clusters(score.read(labels), truth))
        commonest.append(score.clusters(np.zeros_like(truth), truth))
    bench.report(
        "sidescan, three clusters, ten strips",
        f"{fmean(ours):.4f}",
        f"cmeans.py: {fmean(theirs):.4f}; one cluster: {fmean(commonest):.4f}",
    )


def em(bench: Bench) -> None:
    # Membrane with glia and synapses; mitochondria; cytoplasm.
    truth = np.array([0, 0, 0, 1, 0, 2])[score.read(bench.data / "vnc/test-labels.tif")]
    for options in ("", "--superpixel-size 4 --features gaussian:2,gaussian:4,variance,mean:8"):
        labels = labels_of(bench, bench.data / "vnc/test-image.tif", 3, *options.split())
        beside = f"one cluster: {score.clusters(np.zeros_like(truth), truth):.4f}"
        bench.report(f"vnc, three clusters, {options or 'defaults'}", f"{score.clusters(labels, truth):.4f}", beside)


ROWS = {row.__name__: row for row in (outex, variants, counts, noise, speed, scaling, agreement, sidescan, em, indices)}
