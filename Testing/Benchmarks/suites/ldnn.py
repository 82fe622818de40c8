"""LDNN alone on the paper's five tables. The held-back rows, on which settings are chosen, never see test data."""

import gzip
import json
from dataclasses import dataclass
from functools import partial
from statistics import fmean, median

import numpy as np
from harness import ROOT, Bench, means

Split = tuple[np.ndarray, np.ndarray]  # Rows to train on, and to test. The label is the last column.

RANDOM_SPLITS = 10
QUADRATIC = 1  # stackseg::Loss


@dataclass
class Table:
    size: tuple[int, int]  # The paper's.
    paper_error: float
    candidates: list[dict[str, float]]  # Members of stackseg::NetworkOptions. A fixed split uses the first.


SMALL_CANDIDATES: list[dict[str, float]] = [
    {"inputNoise": noise, "epochs": epochs} for noise in (0, 0.5, 1) for epochs in (10, 100)
]
IJCNN1 = {"epochs": 600, "learningRate": 0.02, "weightDecay": 0.01, "loss": QUADRATIC}
LANDSAT = {"epochs": 2000, "learningRate": 0.02, "weightDecay": 0.003, "inputNoise": 0.12}
MNIST = {"epochs": 80, "learningRate": 0.003, "weightDecay": 0.03, "inputNoise": 1, "scaleEachInput": False}
TABLES = {
    "ijcnn1": Table((10, 8), 1.28, [IJCNN1, {}]),
    "landsat": Table((9, 9), 7.98, [LANDSAT, {}]),
    "mnist": Table((9, 9), 1.23, [MNIST, {}]),
    "wisconsin": Table((2, 2), 0.8, SMALL_CANDIDATES),
    "pima": Table((2, 2), 17.97, SMALL_CANDIDATES),
}


def read_digits(bench: Bench, part: str) -> np.ndarray:
    def content(name: str, header: int) -> np.ndarray:
        return np.frombuffer(
            gzip.decompress((bench.data / f"mnist/{part}-{name}-ubyte.gz").read_bytes())[header:], "u1"
        )

    return np.column_stack([content("images-idx3", 16).reshape(-1, 28 * 28), content("labels-idx1", 8)])


def read_table(bench: Bench, name: str) -> np.ndarray:
    return np.loadtxt(bench.data / f"tables/{name}.csv", delimiter=",", skiprows=1)


def fixed_split(bench: Bench, name: str) -> Split:
    if name == "mnist":
        return read_digits(bench, "train"), read_digits(bench, "t10k")
    return read_table(bench, f"{name}-train"), read_table(bench, f"{name}-test")


def random_split(rows: np.ndarray, share: float, seed: int) -> Split:
    shuffled, cut = np.random.default_rng(seed).permutation(rows), round(share * len(rows))
    return shuffled[:cut], shuffled[cut:]


def save(bench: Bench, split: Split) -> list[object]:
    """The first arguments of LDNNBenchmark and of table_forest.py."""
    files = [bench.scratch / name for name in ("train.raw", "test.raw")]
    for rows, file in zip(split, files, strict=True):
        rows.astype(np.float32).tofile(file)
    return [*files, split[0].shape[1]]


def train(bench: Bench, tables: list[object], options: dict[str, float]) -> dict[str, float]:
    return bench.run(ROOT / "build/bin/LDNNBenchmark", *tables, bench.threads, json.dumps(options)).json()


def measure(bench: Bench, table: Table, split: Split, options: dict[str, float], seed: int) -> dict[str, float]:
    return train(
        bench, save(bench, split), {"groups": table.size[0], "groupSize": table.size[1], "seed": seed} | options
    )


def held_back_error(bench: Bench, table: Table, rows: np.ndarray, options: dict[str, float]) -> float:
    return fmean(measure(bench, table, random_split(rows, 0.8, seed), options, seed)["error"] for seed in bench.seeds)


def report(bench: Bench, name: str, runs: list[dict[str, float]], over: str) -> None:
    table, ours, errors = TABLES[name], means(runs), [run["error"] for run in runs]
    bench.report(
        f"{name}, {table.size[0]}×{table.size[1]}: test error, mean of {len(runs)} {over} (range); training",
        f"{ours['error']:.2f} % ({min(errors):.2f} to {max(errors):.2f}); {ours['seconds']:.2f} s",
        f"the paper: {table.paper_error} %",
    )


def on_fixed_split(name: str, bench: Bench) -> None:
    table, split = TABLES[name], fixed_split(bench, name)
    report(bench, name, [measure(bench, table, split, table.candidates[0], seed) for seed in bench.seeds], "seeds")


def on_random_splits(name: str, bench: Bench) -> None:
    """Every row is tested in some split, so settings are chosen anew within each split's training rows."""
    table, runs = TABLES[name], []
    for seed in range(RANDOM_SPLITS):
        split = random_split(read_table(bench, name), 2 / 3, seed)
        options = min(table.candidates, key=partial(held_back_error, bench, table, split[0]))
        runs.append(measure(bench, table, split, options, seed))
    report(bench, name, runs, "splits")


def on_held_back_rows(name: str, bench: Bench) -> None:
    table, rows = TABLES[name], fixed_split(bench, name)[0]
    for options in table.candidates:
        bench.report(f"{name}: held-back error with {options}", f"{held_back_error(bench, table, rows, options):.2f} %")


def beside_forest(bench: Bench) -> None:
    for name in ("ijcnn1", "mnist"):
        tables = save(bench, fixed_split(bench, name))
        turns = [
            (train(bench, tables, {"seed": seed}), bench.peer("table_forest.py", *tables).json()) for seed in range(5)
        ]
        ours, theirs = ({key: median(run[key] for run in runs) for key in runs[0]} for runs in zip(*turns, strict=True))
        bench.report(
            f"{name}, default settings, median of five: test error; training",
            f"{ours['error']:.2f} %; {ours['seconds']:.2f} s",
            f"the forest: {theirs['error']:.2f} %; {theirs['seconds']:.1f} s, "
            f"{theirs['seconds'] / ours['seconds']:.1f} × as long",
        )


FIXED = ("ijcnn1", "landsat", "mnist")
ROWS = (
    {name: partial(on_fixed_split if name in FIXED else on_random_splits, name) for name in TABLES}
    | {f"{name}-held-back": partial(on_held_back_rows, name) for name in FIXED}
    | {"forest": partial(beside_forest)}
)
