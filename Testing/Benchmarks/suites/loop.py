"""The tutorial's loop on mitochondria: going on from a model, correcting errors, and labelling where it suggests."""

import os
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

import numpy as np
import score
from desktop import virtual_display
from harness import HERE, ROOT, Bench
from scipy import ndimage
from supervised import Task, binary_scores, predict, stack

MITOCHONDRION = 3
STROKE_LENGTH, STROKE_WIDTH = 80, 3  # As in the data sets' own scripted strokes.
BOX = 128


def train(bench: Bench, image: Path, labels: Path, seed: int, *options: object) -> Path:
    """From labels in which 0 is unlabelled, 1 background and 2 mitochondrion."""
    model = bench.path(".chm")
    files = ("--image", image, "--labels", labels, "--model", model)
    bench.stackseg("train", *files, "--unlabelled", 0, "--foreground", 2, "--seed", seed, *options, *bench.options)
    return model


def f_of(bench: Bench, model: Path, task: Task, foreground: int = MITOCHONDRION) -> float:
    return binary_scores(predict(bench, model, task.test_image), task.test_labels, foreground)["f"]


def full_labels(task: Task) -> np.ndarray:
    return 1 + (score.read(task.train_labels) == MITOCHONDRION).astype(np.uint8)


def listed(values: list[float], sign: str = "") -> str:
    return f"{fmean(values):{sign}.3f} ({', '.join(f'{value:{sign}.3f}' for value in values)})"


def few_strokes(bench: Bench) -> None:
    task = stack(bench, "vnc")
    scribbles = score.read(bench.data / "vnc/train-scribbles.tif")
    numbered, count = ndimage.label(scribbles, np.pad(np.ones((1, 3, 3)), ((1, 1), (0, 0), (0, 0))))
    before, changes = [], []
    for seed in bench.seeds:
        first = train(bench, task.train_image, bench.data / "vnc/train-one-section.tif", seed)
        chosen = 1 + np.random.default_rng(seed).choice(count, 3, replace=False)
        strokes = bench.save(scribbles * np.isin(numbered, chosen))
        before.append(f_of(bench, first, task))
        changes.append(f_of(bench, train(bench, task.train_image, strokes, seed, "--from", first), task) - before[-1])
    bench.report("One vnc section, then three strokes: change in F", listed(changes, "+"), f"From {listed(before)}")


def new_data(bench: Bench) -> None:
    vnc, lucchi = stack(bench, "vnc"), stack(bench, "lucchi")
    labels, section = bench.save(full_labels(vnc)), bench.data / "lucchi/train-one-section.tif"
    continued, alone = list[float](), list[float]()
    for seed in bench.seeds:
        start = ("--from", train(bench, vnc.train_image, labels, seed))
        for scores, options in ((continued, start), (alone, ())):
            scores.append(f_of(bench, train(bench, lucchi.train_image, section, seed, *options), lucchi, 255))
    bench.report("A vnc model, then one lucchi section: F", listed(continued), f"That section alone: {listed(alone)}")


def stroke_in(error: np.ndarray) -> np.ndarray:
    """A straight line through the deepest point of a connected error, along its length and within it."""
    middle = np.unravel_index(ndimage.distance_transform_edt(np.pad(error, 1))[1:-1, 1:-1].argmax(), error.shape)
    pixels = np.argwhere(error)
    axes = np.linalg.eigh(np.cov(pixels.T))[1]
    across, along = np.abs((pixels - middle) @ axes).T
    stroke = np.zeros_like(error)
    stroke[tuple(pixels[(across <= STROKE_WIDTH / 2) & (along <= STROKE_LENGTH / 2)].T)] = True
    return stroke


def correct(labels: np.ndarray, found: np.ndarray, truth: np.ndarray, count: int) -> None:
    """Paints a stroke of the true class on each of the largest errors."""
    errors = []
    for z, value in np.ndindex(len(truth), 2):
        numbered, _ = ndimage.label((truth[z] == value + 1) & (found[z] != value))
        sizes = np.bincount(numbered.ravel())[1:]
        boxes = ndimage.find_objects(numbered)
        errors += [(sizes[i], z, value + 1, boxes[i], numbered[boxes[i]] == i + 1) for i in np.argsort(sizes)[-count:]]
    for _, z, value, box, error in sorted(errors, key=lambda each: each[0])[-count:]:
        labels[z][box][stroke_in(error)] = value


def corrections(bench: Bench) -> None:
    task = stack(bench, "vnc")
    truth, first, last = full_labels(task), [], []
    for seed in bench.seeds:
        labels = score.read(bench.data / "vnc/train-scribbles.tif")
        model = train(bench, task.train_image, bench.save(labels), seed)
        first.append(f_of(bench, model, task))
        for _ in range(5):
            correct(labels, score.read(predict(bench, model, task.train_image)) > 127, truth, 10)
            model = train(bench, task.train_image, bench.save(labels), seed)
        last.append(f_of(bench, model, task))
    bench.report(
        "vnc's strokes, then five rounds of ten on the largest errors: F", listed(last), f"From {listed(first)}"
    )


def suggestions(bench: Bench) -> None:
    task = stack(bench, "vnc")
    truth, section = full_labels(task), bench.data / "vnc/train-one-section.tif"
    first = score.read(section)
    scores: dict[tuple[str, str], list[float]] = defaultdict(list)
    for seed in bench.seeds:
        files = ("--model", train(bench, task.train_image, section, seed), "--image", task.train_image)
        boxes = bench.stackseg("suggest", *files, "--labels", section, "--count", 10, "--size", BOX).json()["boxes"]
        random = np.random.default_rng(seed)
        unlabelled = np.flatnonzero(~first.any((1, 2)))
        corners = {
            "suggested": [(box["z"][0], box["y"][0], box["x"][0]) for box in boxes],
            "random": [
                (random.choice(unlabelled), *random.integers(0, np.array(first.shape[1:]) - BOX + 1)) for _ in boxes
            ],
        }
        found, rest = {}, first == 0
        for kind, places in corners.items():
            labels = first.copy()
            for z, y, x in places:
                labels[z, y : y + BOX, x : x + BOX] = truth[z, y : y + BOX, x : x + BOX]
            model = train(bench, task.train_image, bench.save(labels), seed)
            scores["the test sections", kind].append(f_of(bench, model, task))
            found[kind] = score.read(predict(bench, model, task.train_image)) > 127
            rest &= labels == 0
        for kind, mask in found.items():
            scores["the rest of that stack", kind].append(score.overlap(mask[rest], truth[rest] == 2)["f"])
    for where in ("the test sections", "the rest of that stack"):
        bench.report(
            f"One vnc section and ten suggested boxes: F on {where}",
            listed(scores[where, "suggested"]),
            f"Ten random ones: {listed(scores[where, 'random'])}",
        )


def napari(bench: Bench) -> None:
    files = (bench.data / "isbi" / name for name in ("train-image.tif", "train-scribbles.tif"))
    with virtual_display() as display:
        command: list[str | Path] = [ROOT / "run", "napari", "--python", HERE / "napari_latency.py", *files]
        environment = os.environ | {
            "DISPLAY": display,
            "XDG_STATE_HOME": str(bench.scratch),
            "NAPARI_CONFIG": str(bench.path(".yaml")),
        }
        lines = subprocess.run(
            command, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout.splitlines()
    for title, line in zip(("its first strokes", "the 420 scripted strokes"), lines, strict=True):
        times = [float(word) for word in line.split()]
        bench.report(
            f"In napari on isbi with {title}, from a stroke's end to the overlay",
            f"median {median(times):.2f} s, worst of {len(times)} {max(times):.2f} s",
        )


ROWS = {
    "strokes": few_strokes,
    "new-data": new_data,
    "corrections": corrections,
    "suggestions": suggestions,
    "napari": napari,
}
