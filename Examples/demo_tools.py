"""What the demos share: running the program in their folder, and drawing."""

import os
import shlex
import subprocess
import time
from pathlib import Path

import imagecodecs
import numpy as np


class Demo:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def stackseg(self, arguments: str) -> None:
        """Shows a command, and runs it. It replaces what an earlier run of the demo wrote."""
        print(f"\n$ stackseg {arguments}", flush=True)
        start = time.perf_counter()
        status = subprocess.run([str(self.program), *shlex.split(arguments), "--overwrite"], cwd=self.folder).returncode
        if status != 0:
            raise SystemExit(status)
        print(f"({time.perf_counter() - start:.1f} s)")

    def save_picture(self, panels: list[np.ndarray], caption: str) -> None:
        """Puts RGB panels of one height side by side."""
        gap = np.full((len(panels[0]), 8, 3), 255)
        picture = np.hstack([part for panel in panels for part in (gap, panel)][1:])
        path = self.folder / "overlay.png"
        imagecodecs.imwrite(path, picture.round().astype(np.uint8))
        print(f"\n{os.path.relpath(path)} shows {caption}.")


def as_rgb(grey: np.ndarray) -> np.ndarray:
    return np.repeat(grey[..., None], 3, -1).astype(float)


def tinted(grey: np.ndarray, colour: np.ndarray, opacity: np.ndarray | float) -> np.ndarray:
    """`colour` and `opacity` are one for all pixels, or one for each."""
    return as_rgb(grey) + np.asarray(opacity)[..., None] * (colour - as_rgb(grey))


def label_colours(labels: np.ndarray) -> np.ndarray:
    """Hues that step round the circle by the golden ratio, so that near values differ."""
    return 150 + 105 * np.cos(2 * np.pi * (0.618034 * labels[..., None] + np.arange(3) / 3))
