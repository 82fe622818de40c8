"""The commands in the manual run as they are printed."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from synthetic_em import MEMBRANE, make_stack

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(("page", "result"), [("tutorial.md", "cells.tif"), ("command-line.md", "classes.nrrd")])
def test_a_page_runs_from_top_to_bottom(stackseg, page, result):
    stack = make_stack(3, 96)
    truth = 1 + (stack.classes == MEMBRANE).astype(np.uint8)
    labels = truth * (np.arange(3) == 1)[:, None, None]
    for name, pixels in (("stack.tif", stack.image), ("labels.tif", labels), ("truth.tif", truth)):
        tifffile.imwrite(name, pixels, photometric="minisblack")
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))
    path = f"{stackseg.path.parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", script], env=os.environ | {"PATH": path}, check=True)
    assert stackseg.json("info", result)["size"] == [96, 96, 3]


def test_links_lead_to_files():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
