"""Trains, predicts and scores for the suites that measure CHM. Scores are score.py's."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import score
from harness import Bench, Run, means


@dataclass(frozen=True)
class Task:
    train_image: Path
    train_labels: Path
    test_image: Path
    test_labels: Path


@dataclass
class Model:
    path: Path
    training: Run

    def cost(self) -> dict[str, float]:
        return {"seconds": self.training.seconds, "megabytes": self.training.megabytes}


def stack(bench: Bench, name: str) -> Task:
    return Task(
        *(bench.data / name / f"{part}-{role}.tif" for part in ("train", "test") for role in ("image", "labels"))
    )


def photographs(bench: Bench, name: str) -> Task:
    return Task(*(bench.data / name / part / role for part in ("train", "test") for role in ("images", "labels")))


@cache
def models(bench: Bench, task: Task, *options: object) -> list[Model]:
    """One for each seed."""
    trained = []
    for seed in bench.seeds:
        path = bench.path(".chm")
        files = ("--image", task.train_image, "--labels", task.train_labels, "--model", path)
        trained.append(Model(path, bench.stackseg("train", *files, "--seed", seed, *options, *bench.options)))
    return trained


@cache
def predict(bench: Bench, model: Path, image: Path, output: str = "--probability") -> Path:
    result = bench.path("" if image.is_dir() else ".tif")
    bench.stackseg("predict", "--model", model, "--image", image, output, result)
    return result


def binary_scores(probability: Path, truth: Path, foreground: int, rand: bool = False) -> dict[str, float]:
    found, real = score.read_pair(probability, truth)
    return score.binary(score.as_probability(found), real == foreground, rand)


def mean_binary_scores(
    bench: Bench, task: Task, trained: list[Model], foreground: int, rand: bool = False
) -> dict[str, float]:
    return means(
        binary_scores(predict(bench, model.path, task.test_image), task.test_labels, foreground, rand) | model.cost()
        for model in trained
    )


def mean_class_scores(bench: Bench, task: Task, trained: list[Model], unlabelled: int | None) -> dict[str, float]:
    def scores(model: Model) -> dict[str, float]:
        labels = predict(bench, model.path, task.test_image, "--labels")
        return score.classes(*score.read_pair(labels, task.test_labels), unlabelled) | model.cost()

    return means(map(scores, trained))


@cache
def peer_scores(bench: Bench, name: str, task: Task, foreground: int, *options: object) -> dict[str, float]:
    """With the peer's own figures, train_s and mpixel_per_s, which leave out start-up and files."""
    result = bench.path()
    run = bench.peer(name, task.train_image, task.train_labels, foreground, task.test_image, result, *options)
    return binary_scores(result, task.test_labels, foreground, True) | run.json() | {"megabytes": run.megabytes}


def unet_rates(bench: Bench) -> dict[str, float]:
    """In Mpixel/s, by runtime."""
    task = stack(bench, "isbi")
    torch = bench.peer("unet.py", task.train_image, task.train_labels, 0, task.test_image, bench.path(), "--seconds", 1)
    return {"unet.py": torch.json()["mpixel_per_s"]} | bench.peer("unet_runtimes.py", task.test_image).json()


def f_values(scores: dict[str, float]) -> str:
    return f"{scores['f']:.4f} / {scores['best_f']:.4f}"


def cost(scores: dict[str, float]) -> str:
    return f"{scores['seconds']:.1f} s, {scores['megabytes']:.0f} MB"
