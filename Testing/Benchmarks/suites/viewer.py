"""The viewer under Xvfb, from an input to the pixels on the screen. Build it first, with ./run build --viewer."""

import re
import shutil
import time
from pathlib import Path
from statistics import median

import numpy as np
from desktop import SIDEBAR, STATUS, Window, virtual_display
from harness import ROOT, Bench
from large_stacks import LONG, model, write_tiff

PROGRAM = ROOT / "build/bin/stackseg-view"
SIZE = f"{SIDEBAR + LONG[2]}x{LONG[2] + STATUS}"  # A screen pixel for each voxel.
POLL_SECONDS = 0.002


def glance(window: Window) -> np.ndarray:
    return window.pixels(SIDEBAR, 480, LONG[2], 4)


def is_tinted(pixels: np.ndarray) -> bool:
    return bool(np.ptp(pixels, axis=-1).max() > 20)


def peak_megabytes(window: Window) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{window.process.pid}/status").read_text())[0]) / 1024


def page(window: Window, tinted: bool) -> float:
    before = glance(window)
    start = time.perf_counter()
    window.keys("Down")
    window.wait(lambda: ((now := glance(window)) != before).any() and is_tinted(now) == tinted, POLL_SECONDS)
    seconds = time.perf_counter() - start
    time.sleep(0.1)
    return seconds


def paging(bench: Bench) -> None:
    image = write_tiff(bench, LONG)
    with virtual_display() as display:
        for title, options in (("", []), (", with a live model", ["--model", model(bench)])):
            start = time.perf_counter()
            with Window(display, PROGRAM, image, "--section", LONG[0] // 2, "--size", SIZE, *options) as window:
                first = time.perf_counter() - start
                bench.report(f"First picture of a 5 GB TIFF{title}", f"{first:.2f} s, {peak_megabytes(window):.0f} MB")
                time.sleep(1)
                times = [1000 * page(window, bool(options)) for _ in range(30)]
                bench.report(
                    f"Next 1,024² section{title}",
                    f"median {median(times):.0f} ms, worst of 30 {max(times):.0f} ms, {peak_megabytes(window):.0f} MB",
                )
    image.unlink()


def train_once(display: str, image: Path, strokes: Path) -> float:
    with Window(display, PROGRAM, image, "--strokes", strokes, "--size", SIZE) as window:
        time.sleep(0.5)
        before = glance(window)
        start = time.perf_counter()
        window.keys("t")
        window.wait(lambda: (glance(window) != before).any(), POLL_SECONDS)
        return time.perf_counter() - start


def training(bench: Bench) -> None:
    strokes = shutil.copyfile(bench.data / "isbi/train-scribbles.tif", bench.path())
    with virtual_display() as display:
        times = [train_once(display, bench.data / "isbi/train-image.tif", strokes) for _ in bench.seeds]
    bench.report("From the train key to a new overlay, on the isbi strokes", f"{median(times):.2f} s")


ROWS = {"paging": paging, "training": training}
