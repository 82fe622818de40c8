"""The C++ examples do what they say. SegmentMembranes and ClusterTextures are tested beside their commands."""

import re
import subprocess
from pathlib import Path

import numpy as np
import tifffile
from conftest import ROOT, Program
from imagefiles import noise, read_nrrd

MODELS = Path(__file__).parent / "models"


def run_example(stackseg: Program, name: str, *arguments: str | Path) -> str:
    return subprocess.run(
        [stackseg.path.with_stem(name), *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def test_classify_pixels_fills_in_two_textures(stackseg: Program) -> None:
    truth = np.tile(np.uint8(1 + (np.arange(128) >= 64)), (128, 1))
    tifffile.imwrite("image.tif", np.where(truth == 1, noise(truth.shape), 112 + noise(truth.shape) // 8))
    tifffile.imwrite("strokes.tif", truth * (np.arange(128) % 16 == 8)[:, None])
    run_example(stackseg, "ClassifyPixels", "image.tif", "strokes.tif", "labels.tif")
    assert (tifffile.imread("labels.tif") == truth).mean() > 0.95


def test_label_cells_gives_the_commands_ids(stackseg: Program) -> None:
    probability = MODELS / "standard-v2.tif"
    count = stackseg.json("cells", "--probability", probability, "--labels", "command.nrrd")["cells"]
    assert run_example(stackseg, "LabelCells", probability, "example.nrrd") == f"{count} cells\n"
    assert count > 1 and np.array_equal(read_nrrd("example.nrrd")[0], read_nrrd("command.nrrd")[0])


def test_measure_objects_finds_the_commands_objects(stackseg: Program) -> None:
    model, image = MODELS / "standard-v2.chm", MODELS / "image.tif"
    stackseg("predict", "--model", model, "--image", image, "--probability", "p.tif")
    count = stackseg.json("objects", "--probability", "p.tif", "--labels", "ids.tif")["objects"]
    assert run_example(stackseg, "MeasureObjects", model, image, "table.csv") == f"{count} objects\n"
    assert count > 0 and len(Path("table.csv").read_text().splitlines()) == 1 + count


def test_each_itk_class_that_can_be_made_has_an_example() -> None:
    examples = "".join(path.read_text() for path in ROOT.glob("Examples/*.cxx"))
    headers = "".join(path.read_text() for path in ROOT.glob("Modules/*/include/itk*.h"))
    classes = re.findall(r"itkNewMacro\(Self\);\s*itkTypeMacro\((\w+)", headers)
    assert classes and [name for name in classes if f"itk::{name}" not in examples] == []
