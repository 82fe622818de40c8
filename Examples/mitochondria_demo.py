"""Learns mitochondria from one generated EM stack, and counts and measures them in another."""

import os

from demo_tools import Demo
from membrane_demo import write_stacks
from synthetic_em import MITOCHONDRION


def run(demo: Demo) -> None:
    write_stacks(demo)
    foreground = f"--foreground {MITOCHONDRION}"
    demo.stackseg(f"train --image train-image.tif --labels train-labels.tif {foreground} --model mitochondria.chm")
    demo.stackseg("predict --model mitochondria.chm --image test-image.tif --probability p.tif")
    demo.stackseg(
        "objects --probability p.tif --image test-image.tif --labels ids.tif"
        " --table objects.csv --mesh objects.ply --report report.html"
    )
    print("\nThe table begins:")
    for line in (demo.folder / "objects.csv").read_text().splitlines()[:4]:
        print("".join(f"{value:14}" for value in line.split(",")[:5]).rstrip())
    print(f"\nOpen {os.path.relpath(demo.folder / 'report.html')} in a browser.")
