import re
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
from synthetic_em import CYTOPLASM, MEMBRANE, MITOCHONDRION, VESICLE, make_stack


def test_a_synthetic_stack_follows_its_seed_and_looks_like_its_labels():
    stack = make_stack(2, 256, seed=1)
    assert np.array_equal(stack.image, make_stack(2, 256, seed=1).image)
    assert not np.array_equal(stack.image, make_stack(2, 256, seed=2).image)
    assert np.array_equal(stack.cells == 0, stack.classes == MEMBRANE)
    for stained in (MEMBRANE, MITOCHONDRION, VESICLE):
        assert stack.image[stack.classes == stained].mean() < stack.image[stack.classes == CYTOPLASM].mean() - 10


def test_the_membrane_demo_finds_membranes_and_cells_in_a_folder_that_it_has_used_before(stackseg):
    Path("membranes").mkdir()
    for name in ("membranes.chm", "membranes.tif", "cells.tif", "overlay.png"):
        Path("membranes", name).write_text("from an earlier run")
    demo = Path(__file__).parents[2] / "Examples/demo.py"
    command = [sys.executable, demo, "membranes", "--folder", ".", "--program", stackseg.path]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert float(re.search(r"^F-value +(\S+)", output, re.M)[1]) > 0.85
    assert float(re.search(r"^V-Rand +(\S+)", output, re.M)[1]) > 0.9
    assert imagecodecs.imread("membranes/overlay.png").shape == (512, 3 * 512 + 16, 3)


def test_the_mitochondria_demo_ends_with_a_table_and_a_report(stackseg):
    demo = Path(__file__).parents[2] / "Examples/demo.py"
    command = [sys.executable, demo, "mitochondria", "--folder", ".", "--program", stackseg.path]
    assert "volume_um3" in subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    files = ("--truth", "mitochondria/test-labels.tif", "--labels", "mitochondria/ids.tif")
    assert stackseg.json("evaluate", *files, "--foreground", MITOCHONDRION, "--kind", "mask")["f"] > 0.7
    assert "The largest objects" in Path("mitochondria/report.html").read_text()
