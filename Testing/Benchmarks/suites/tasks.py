"""The other presets, sparse labels, drift, 3D, several classes, photographs and cells."""

import filecmp
from dataclasses import replace
from statistics import fmean

import numpy as np
import score
from harness import Bench
from supervised import (
    Model,
    Task,
    cost,
    f_values,
    mean_binary_scores,
    mean_class_scores,
    models,
    peer_scores,
    photographs,
    predict,
    stack,
)


def cells_v_rand(bench: Bench, task: Task, model: Model) -> float:
    cells = bench.path()
    bench.stackseg("cells", "--probability", predict(bench, model.path, task.test_image), "--labels", cells)
    return fmean(map(score.v_rand, score.read(cells), score.read(task.test_labels) == 0))


def membranes(bench: Bench, title: str, task: Task, beside: str, *options: object) -> None:
    trained = models(bench, task, "--foreground", 0, *options)
    ours = mean_binary_scores(bench, task, trained, 0, rand=True)
    bench.report(f"{title}: F / best F; training", f"{f_values(ours)}; {cost(ours)}", beside)
    cells = fmean(cells_v_rand(bench, task, model) for model in trained)
    bench.report(f"{title}: V-Rand of the best threshold; of `cells`", f"{ours['v_rand']:.4f}; {cells:.4f}")


def paper(bench: Bench) -> None:
    membranes(bench, "isbi, `paper`", stack(bench, "isbi"), "the paper: F 0.807; 15 h", "--preset", "paper")


def accurate(bench: Bench) -> None:
    membranes(bench, "isbi, `accurate`", stack(bench, "isbi"), "", "--preset", "accurate")


def cells(bench: Bench) -> None:
    membranes(bench, "isbi", stack(bench, "isbi"), "")


def scribbles(bench: Bench) -> None:
    task = replace(stack(bench, "isbi"), train_labels=bench.data / "isbi/train-scribbles.tif")
    ours = mean_binary_scores(bench, task, models(bench, task, "--foreground", 2, "--unlabelled", 0), 0)
    membrane_is_2 = bench.save(np.where(score.read(task.test_labels) == 0, 2, 1).astype(np.uint8))
    forest = peer_scores(bench, "forest.py", replace(task, test_labels=membrane_is_2), 2, 0)
    bench.report(
        "isbi scribbles: F / best F; training", f"{f_values(ours)}; {cost(ours)}", f"forest.py: {f_values(forest)}"
    )


def drift(bench: Bench) -> None:
    task = stack(bench, "isbi")
    images, labels = (
        np.split(np.concatenate(list(map(np.stack, zip(score.read(even), score.read(odd), strict=True)))), 2)
        for even, odd in ((task.train_image, task.test_image), (task.train_labels, task.test_labels))
    )
    halves = Task(*map(bench.save, (images[0], labels[0], images[1], labels[1])))
    membranes(bench, "isbi, sections 0-14 train and 15-29 test", halves, "")


def fibsem(bench: Bench) -> None:
    task = stack(bench, "fibsem")
    forest = f"forest.py: {f_values(peer_scores(bench, 'forest.py', task, 0))}"
    for dimensions in (2, 3):
        ours = mean_binary_scores(bench, task, models(bench, task, "--foreground", 0, "--dimensions", dimensions), 0)
        bench.report(f"fibsem in {dimensions}D: F / best F; training", f"{f_values(ours)}; {cost(ours)}", forest)


def classes(bench: Bench) -> None:
    task = stack(bench, "vnc")
    together = mean_class_scores(bench, task, models(bench, task), None)
    bench.report("vnc, five classes: accuracy; training", f"{together['accuracy']:.4f}; {cost(together)}")
    for value, name in enumerate(("membrane", "glia", "mitochondria", "synapses", "cytoplasm"), 1):
        beside = ""
        if name in ("membrane", "mitochondria"):
            alone = mean_binary_scores(bench, task, models(bench, task, "--foreground", value), value)
            beside = f"a model of its own: {alone['f']:.4f}"
        bench.report(f"vnc, five classes: F of {name}", f"{together[f'f_{value}']:.4f}", beside)


def horses(bench: Bench) -> None:
    task = photographs(bench, "horses")
    ours = mean_binary_scores(bench, task, models(bench, task, "--foreground", 255, "--symmetry", "mirror"), 255)
    result = f"{ours['f']:.4f}, {ours['g_mean']:.4f}, {ours['accuracy']:.4f}; {cost(ours)}"
    bench.report("horses: F, G-mean, accuracy; training", result, "the paper: 0.8989, 0.9439, 0.9537")


def msrc(bench: Bench) -> None:
    task = photographs(bench, "msrc")
    ours = mean_class_scores(bench, task, models(bench, task, "--unlabelled", 0), 0)
    first = mean_class_scores(bench, task, models(bench, task, "--unlabelled", 0, "--stages", 0), 0)
    beside = f"the first classifier alone: {first['accuracy']:.4f}"
    bench.report("msrc: accuracy; training", f"{ours['accuracy']:.4f}; {cost(ours)}", beside)


def volume(bench: Bench) -> None:
    task = stack(bench, "fibsem")
    model = models(bench, task, "--foreground", 0, "--dimensions", 3)[0].path
    small = score.read(task.test_image)
    image = bench.save(np.pad(small, [(0, 1024 - side) for side in small.shape], mode="symmetric"))
    outputs = bench.path(), bench.path()
    unlimited, bounded = (
        bench.stackseg("predict", "--model", model, "--image", image, "--probability", output, "--memory", memory)
        for output, memory in zip(outputs, ("20G", "2G"), strict=True)
    )
    same = "identical" if filecmp.cmp(*outputs, shallow=False) else "DIFFERENT"
    bench.report(
        "3D model on 1,024³ voxels, `--memory 2G`",
        f"{1024**3 / bounded.seconds / 1e6:.1f} Mvoxel/s, {bounded.megabytes:.0f} MB, {same} output",
        f"{unlimited.seconds / bounded.seconds:.2f} × the rate with `--memory 20G`",
    )


ROWS = {row.__name__: row for row in (cells, scribbles, drift, fibsem, volume, classes, horses, msrc, accurate, paper)}
