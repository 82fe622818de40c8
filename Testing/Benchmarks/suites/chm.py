"""The default cascade beside the forest and the U-Net."""

from statistics import fmean

import numpy as np
import score
from harness import Bench
from supervised import Model, binary_scores, cost, f_values, mean_binary_scores, models, peer_scores, predict, stack

MEMBRANE, MITOCHONDRION = 0, 3


def membrane_models(bench: Bench) -> list[Model]:
    return models(bench, stack(bench, "isbi"), "--foreground", MEMBRANE)


def isbi(bench: Bench) -> None:
    ours = mean_binary_scores(bench, stack(bench, "isbi"), membrane_models(bench), MEMBRANE, rand=True)
    bench.report("isbi: F / best F; V-Rand", f"{f_values(ours)}; {ours['v_rand']:.4f}", "the paper: F 0.807")
    bench.report("isbi: training, whole process", cost(ours), "the paper: 15 h")


def peer(bench: Bench, name: str) -> None:
    theirs = peer_scores(bench, name, stack(bench, "isbi"), MEMBRANE)
    ours = fmean(model.training.seconds for model in membrane_models(bench))
    bench.report(f"{name} on isbi: F / best F; V-Rand", f"{f_values(theirs)}; {theirs['v_rand']:.4f}")
    bench.report(
        f"{name} on isbi: training; prediction",
        f"{theirs['train_s']:.1f} s; {theirs['mpixel_per_s']:.2f} Mpixel/s",
        f"{theirs['train_s'] / ours:.1f} × StackSeg's training time",
    )


def mitochondria(bench: Bench) -> None:
    task = stack(bench, "vnc")
    ours = mean_binary_scores(bench, task, models(bench, task, "--foreground", MITOCHONDRION), MITOCHONDRION)
    bench.report("vnc mitochondria: F / best F; training", f"{f_values(ours)}; {cost(ours)}")


def padding(bench: Bench) -> None:
    task = stack(bench, "isbi")
    image, truth = score.read(task.test_image), score.read(task.test_labels) == MEMBRANE
    margin = round(image.shape[1] * (0.7**-0.5 - 1))  # 30 % of the padded area.
    top, left = margin // 3, 3 * margin // 4
    tissue = np.s_[:, top : top + image.shape[1], left : left + image.shape[2]]
    for colour, value in (("black", 0), ("white", 255)):
        padded = bench.save(np.pad(image, ((0, 0), (top, margin - top), (left, margin - left)), constant_values=value))
        changes = [
            score.binary(score.as_probability(score.read(predict(bench, model.path, padded))[tissue]), truth)["f"]
            - binary_scores(predict(bench, model.path, task.test_image), task.test_labels, MEMBRANE)["f"]
            for model in membrane_models(bench)
        ]
        bench.report(f"isbi in 30 % {colour} padding: change of F on the tissue", f"{fmean(changes):+.4f}")


ROWS = {
    "isbi": isbi,
    "forest": lambda bench: peer(bench, "forest.py"),
    "unet": lambda bench: peer(bench, "unet.py"),
    "mitochondria": mitochondria,
    "padding": padding,
}
