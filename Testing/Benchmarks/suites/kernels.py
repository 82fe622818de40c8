"""Each kernel's share of the arithmetic that one core can do, on every instruction set."""

from harness import ROOT, Bench


def peak(bench: Bench) -> None:
    for target, rates in bench.run(ROOT / "build/bin/KernelBenchmark").json().items():
        most = rates.pop("peak")
        for name, rate in rates.items():
            bench.report(f"{name}, {target}", f"{rate:.0f} Gflop/s", f"{100 * rate / most:.0f} % of {most:.0f}")


ROWS = {"peak": peak}
