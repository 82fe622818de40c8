"""Names may have any letters, and an output replaces its former self. On Windows, each library could fail at either."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import Program
from imagefiles import assert_same, names, noise, pixels

MODELS = Path(__file__).parent / "models"
NAME = "Größe 细胞 срез 🔬"  # No Windows code page has them all.


@pytest.mark.parametrize("extension", ["tif", "ome.tif", "nrrd", "nhdr", "mrc", "mha", "mhd", "nii.gz", "png", "h5"])
def test_each_format_is_written_replaced_and_read(stackseg: Program, extension: str) -> None:
    Path(NAME).mkdir()
    output = f"{NAME}/{NAME}.{extension}"
    for seed in (0, 1):
        data = noise((20, 30), np.uint16, seed)
        tifffile.imwrite(f"{NAME}.tif", data)
        stackseg("convert", f"{NAME}.tif", output, "--overwrite")
    assert all(name.startswith(NAME) for name in names(NAME))
    assert_same(pixels(stackseg, output), data)


def test_models_folders_tables_and_messages(stackseg: Program) -> None:
    shutil.copy(MODELS / "standard-v2.chm", f"{NAME}.chm")
    shutil.copy(MODELS / "image.tif", f"{NAME}.tif")
    stackseg("predict", "--model", f"{NAME}.chm", "--image", f"{NAME}.tif", "--probability", f"{NAME}/")
    outputs = {"--table": f"{NAME}.csv", "--mesh": f"{NAME}.ply", "--report": f"{NAME}.html"}
    for _ in range(2):
        stackseg("objects", "--probability", NAME, *sum(outputs.items(), ()), "--overwrite")
    assert names(".") == sorted([NAME, f"{NAME}.chm", f"{NAME}.tif", *outputs.values()])
    assert NAME in Path(f"{NAME}.html").read_text("utf-8")
    assert f"{NAME}.mrc does not exist" in stackseg.fails("info", f"{NAME}.mrc")
