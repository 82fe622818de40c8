"""The PFLICM paper's Tables 2 to 5, and its comparison with random features, on a SAS image with three clusters."""

from functools import cache
from statistics import fmean, stdev
from typing import Any

import numpy as np
from harness import Bench

METHODS = {"xb": ("pflicm", "flicm", "pfcm", "kmeans"), "vxb": ("pflicm", "pfcm")}
SIX_FEATURES = ("hog", "homogeneity", "lacunarity", "lbp", "shape", "sobel")


@cache
def report(bench: Bench, *options: object) -> dict[str, Any]:
    image = bench.data / "sonar/sas/full44.png"
    return bench.stackseg(
        "cluster", "--image", image, "--clusters", 3, "--look-for", "textures", *bench.options, *options
    ).json()


def progression(bench: Bench, index: str, method: str, features: str = "paper") -> list[dict[str, Any]]:
    return report(bench, "--features", features, "--select", index, "--method", method)["progression"]


def number(value: float) -> str:
    return "merged" if value > 1000 else f"{value:.3f}"


def cell(step: dict[str, Any]) -> str:
    return number(step["index"]) + ("" if step["index"] > 1000 else f" ± {step['deviation']:.3f}")


def table2(bench: Bench) -> None:
    for index, methods in METHODS.items():
        paths = [progression(bench, index, method) for method in methods]
        lowest = [min(path, key=lambda step: step["index"]) for path in paths]
        for name, steps in (("lowest", lowest), ("all features", [path[-1] for path in paths])):
            bench.report(f"Table 2: {index.upper()}, {name}", "; ".join(map(cell, steps)), "; ".join(methods))


def progression_table(bench: Bench, table: int, index: str) -> None:
    for count, steps in enumerate(
        zip(*(progression(bench, index, method) for method in METHODS[index]), strict=True), 1
    ):
        added = "; ".join(f"{method} + {step['feature']}" for method, step in zip(METHODS[index], steps, strict=True))
        bench.report(f"Table {table}: {index.upper()} of {count}", "; ".join(map(cell, steps)), added)


def five_runs(bench: Bench, features: str, method: str = "pflicm") -> list[dict[str, Any]]:
    options = ("--features", features, "--select", "none", "--method", method, "--starts", 1)
    return [report(bench, *options, "--seed", seed) for seed in range(5)]


def spread(runs: list[dict[str, Any]], key: str) -> str:
    values = [run[key] for run in runs]
    return f"{fmean(values):.4g} ± {stdev(values):.2g}"


def table5(bench: Bench) -> None:
    feature = progression(bench, "xb", "kmeans")[0]["feature"]
    for method in METHODS["xb"]:
        runs = five_runs(bench, feature, method)
        result = "; ".join(spread(runs, key) for key in ("xb_numerator", "xb_denominator", "xb"))
        bench.report(f"Table 5: {method} on {feature}: numerator; denominator; XB", result)


def random(bench: Bench) -> None:
    choices = {
        f"random, seed {seed}": list(np.random.default_rng(seed).permutation(SIX_FEATURES)[:3]) for seed in bench.seeds
    }
    for index in METHODS:
        steps = progression(bench, index, "pflicm", ",".join(SIX_FEATURES))
        choices[f"by {index.upper()}"] = [step["feature"] for step in steps[:3]]
    for name, features in choices.items():
        runs = five_runs(bench, ",".join(features))
        bench.report(
            f"Three of six features, {name}: XB; VXB",
            f"{spread(runs, 'xb')}; {spread(runs, 'vxb')}",
            ", ".join(features),
        )


def grid(bench: Bench) -> None:
    for index in METHODS:
        chosen = report(bench, "--features", "paper", "--select", "none", "--tune", index)["parameters"]
        bench.report(
            f"Grid search by {index.upper()}: a, b, m, q",
            ", ".join(f"{value:g}" for value in chosen.values()),
            "the paper: 14, 1.4, 1.8, 2.8",
        )


ROWS = {
    "table2": table2,
    "table3": lambda bench: progression_table(bench, 3, "xb"),
    "table4": lambda bench: progression_table(bench, 4, "vxb"),
    "table5": table5,
    "random": random,
    "grid": grid,
}
