"""Measures StackSeg's speed and accuracy beside its peers: ./run bench [SUITE [ROW ...]]

A suite is a file in suites/ with a docstring and ROWS, a dictionary of functions that take a harness.Bench.
"""

import argparse
import importlib
import os
import shlex
import tempfile
from pathlib import Path

from harness import HERE, ROOT, Bench


def main() -> None:
    suites = {file.stem: importlib.import_module(f"suites.{file.stem}") for file in sorted(HERE.glob("suites/*.py"))}
    parser = argparse.ArgumentParser(
        prog="./run bench",
        description="Measures speed and accuracy beside the peers, and prints a Markdown table.",
        epilog="\n".join(f"{name}: {suite.__doc__}\n  rows: {' '.join(suite.ROWS)}" for name, suite in suites.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suite", nargs="?", default="speed", choices=suites)
    parser.add_argument("rows", nargs="*", help="the rows to measure (default: all)")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="default: ../shared/data")
    parser.add_argument("--threads", type=int, default=2, help="cores for StackSeg and the peers (default: 2)")
    parser.add_argument("--seeds", type=int, default=3, help="seeds or runs to average (default: 3)")
    parser.add_argument("--options", default="", help="more options for training, as in --options='--stages 3'")
    arguments = parser.parse_intermixed_args()
    rows = suites[arguments.suite].ROWS
    if unknown := [name for name in arguments.rows if name not in rows]:
        parser.error(f"{arguments.suite} has no row {unknown[0]}. Its rows are {', '.join(rows)}.")
    if min(arguments.threads, arguments.seeds) < 1:
        parser.error("--threads and --seeds must be at least 1.")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is no folder. docs/benchmarks.md lists the data sets; name theirs with --data.")
    if hasattr(os, "sched_setaffinity"):  # The peers use every core that they are allowed.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])

    print("| Measure | Result | Beside |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory(prefix="stackseg-bench-") as scratch:
        options = shlex.split(arguments.options)
        bench = Bench(arguments.data.resolve(), Path(scratch), arguments.threads, arguments.seeds, options)
        for name in arguments.rows or rows:
            rows[name](bench)


if __name__ == "__main__":
    main()
