"""Shows StackSeg at work on generated images: ./run demo [NAME ...]"""

import argparse
from pathlib import Path

import membrane_demo
import mitochondria_demo
import seafloor_demo
from demo_tools import Demo

ROOT = Path(__file__).resolve().parents[1]
DEMOS = {"membranes": membrane_demo.run, "seafloor": seafloor_demo.run, "mitochondria": mitochondria_demo.run}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run demo", description="Segments generated images, and draws the results.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(DEMOS)} (default: all)")
    parser.add_argument("--folder", type=Path, default=ROOT / "demo", help="where to write (default: demo/)")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/stackseg", help="the stackseg to run")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in DEMOS]:
        parser.error(f"there is no demo called {unknown[0]}. The demos are {', '.join(DEMOS)}.")
    for name in arguments.names or DEMOS:
        DEMOS[name](Demo(arguments.program.resolve(), arguments.folder / name))


if __name__ == "__main__":
    main()
