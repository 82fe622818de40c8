"""What every suite uses: timed runs of StackSeg and the peers, scratch files, and the report."""

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import tifffile

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# These tie OpenBLAS to one kind of processor, which would slow the peers down.
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


@dataclass
class Run:
    """A whole process, from its start to its exit."""

    seconds: float
    megabytes: float
    output: str

    def json(self) -> dict[str, Any]:
        return json.loads(self.output)


class Bench:
    def __init__(self, data: Path, scratch: Path, threads: int, seeds: int, options: list[str]) -> None:
        self.data = data
        self.scratch = scratch
        self.threads = threads
        self.seeds = range(seeds)
        self.options = options
        self._numbers = itertools.count()

    def path(self, suffix: str = ".tif") -> Path:
        """An unused name in the scratch folder."""
        return self.scratch / f"{next(self._numbers)}{suffix}"

    def save(self, stack: np.ndarray) -> Path:
        path = self.path()
        tifffile.imwrite(path, stack, photometric="minisblack")
        return path

    def run(self, *command: object) -> Run:
        environment = {name: value for name, value in os.environ.items() if name not in BLAS_OVERRIDES}
        usage = self.scratch / "usage"
        words = [str(word) for word in command]
        measured = [sys.executable, "-S", str(HERE / "measure.py"), str(usage), *words]
        result = subprocess.run(measured, env=environment, capture_output=True, text=True)
        if result.returncode != 0:
            raise SystemExit(f"{' '.join(words)} failed:\n{result.stderr}")
        seconds, peak = map(float, usage.read_text().split())
        return Run(seconds, peak / 2**20, result.stdout)

    def alternate(self, jobs: Mapping[str, Callable[[], Run]], rounds: int) -> dict[str, Run]:
        """Each job's median. They take turns, so that a change in the machine's load hits all alike."""
        turns = [[job() for job in jobs.values()] for _ in range(rounds)]
        return {
            name: Run(median(run.seconds for run in runs), median(run.megabytes for run in runs), runs[0].output)
            for name, runs in zip(jobs, zip(*turns, strict=True), strict=True)
        }

    def stackseg(self, *arguments: object, threads: int = 0) -> Run:
        return self.run(ROOT / "build/bin/stackseg", *arguments, "--threads", threads or self.threads, "--json")

    def peer(self, name: str, *arguments: object) -> Run:
        return self.run(sys.executable, HERE / "peers" / name, *arguments)

    def report(self, measure: str, result: str, beside: str = "") -> None:
        print(f"| {measure} | {result} | {beside} |", flush=True)


def means(runs: Iterable[dict[str, float]]) -> dict[str, float]:
    listed = list(runs)
    return {name: fmean(run[name] for run in listed) for name in listed[0]}
