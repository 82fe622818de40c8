"""Builds a lab's project outside the checkout, and runs the main job with it."""

import shutil
import subprocess
from pathlib import Path

import tifffile
from synthetic_em import MEMBRANE, make_stack

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    return subprocess.run([str(part) for part in command], check=True, **options)


def check_consumer(folder, *definitions):
    """Trains on one synthetic stack and predicts another. The definitions go to CMake."""
    shutil.copytree(ROOT / "Testing/Install/Consumer", folder, dirs_exist_ok=True)
    shutil.copy2(ROOT / "Examples/SegmentMembranes.cxx", folder)
    run("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", "--log-level=WARNING", *definitions)
    run("cmake", "--build", folder / "build")

    train, test = make_stack(2, 128, seed=1), make_stack(2, 128, seed=2)
    inputs = {
        "train.tif": train.image,
        "labels.tif": (train.classes != MEMBRANE).astype("uint8"),
        "test.tif": test.image,
    }
    for name, pixels in inputs.items():
        tifffile.imwrite(folder / name, pixels)
    run(folder / "build/SegmentMembranes", *inputs, "probability.tif", cwd=folder, env={})
    found, truth = tifffile.imread(folder / "probability.tif") > 127, test.classes == MEMBRANE
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.7
