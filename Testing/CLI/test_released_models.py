"""Models saved by a release give the same answers for ever. The files in models/ were made from generated images."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile

FOLDER = Path(__file__).parent / "models"


@pytest.mark.parametrize(
    "name",
    [
        "2d-v1.chm",
        "3d-classes-v1.chm",
        "paper-v1.chm",
        "standard-v2.chm",
        "3d-classes-v2.chm",
        "textures-v1.pflicm",
        "textures-v2.pflicm",
        "phases-v2.pflicm",
    ],
)
def test_a_released_model_gives_its_recorded_answers(stackseg, name):
    model = FOLDER / name
    if model.suffix == ".chm":
        command = ("predict", "--model", model, "--probability", "o.tif")
    else:
        command = ("cluster", "--model", model, "--membership", "o.tif")
    stackseg(*command, "--image", FOLDER / "image.tif")
    expected = tifffile.imread(model.with_suffix(".tif"))
    assert expected.std() > 20
    assert np.abs(tifffile.imread("o.tif").astype(int) - expected).max() <= (name != "standard-v2.chm")


def test_the_standard_model_gives_its_answers_on_every_instruction_set(stackseg):
    command = ("predict", "--model", FOLDER / "standard-v2.chm", "--image", FOLDER / "image.tif")
    for name in re.findall(r"\w+", stackseg.fails(*command, "--simd", "none", code=2).split("It has")[1]):
        stackseg(*command, "--simd", name, "--probability", f"{name}.tif")
        assert np.array_equal(tifffile.imread(f"{name}.tif"), tifffile.imread(FOLDER / "standard-v2.tif")), name
