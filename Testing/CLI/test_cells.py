import re
from pathlib import Path

import nrrd
import numpy as np
import pytest
import tifffile


def honeycomb(sections):
    """Sixteen square cells in each section, with a gap in every wall."""
    y, x = np.mgrid[:126, :126] % 32
    walls = ((x >= 30) & (abs(y - 15) > 1)) | ((y >= 30) & (abs(x - 15) > 1))
    return np.uint8([255 * walls] * sections)


def test_ids_are_unique_across_sections_whatever_the_threads(stackseg):
    tifffile.imwrite("p.tif", honeycomb(5), photometric="minisblack")
    for threads in (1, 2):
        result = stackseg.json("cells", "--probability", "p.tif", "--labels", f"{threads}.tif", "--threads", threads)
        assert result == {"cells": 80, "dimensions": 2}
    cells = tifffile.imread("1.tif")
    assert np.array_equal(cells, tifffile.imread("2.tif"))
    assert np.array_equal(np.unique(cells[:, 15::32, 15::32]), np.arange(1, 81))


def test_near_isotropic_voxels_give_cells_in_3d_and_keep_their_size(stackseg):
    tifffile.imwrite("p.tif", honeycomb(16), photometric="minisblack")
    result = stackseg.json("cells", "--probability", "p.tif", "--labels", "c.nrrd", "--spacing", "8x8x10nm")
    assert result == {"cells": 16, "dimensions": 3}
    assert stackseg.json("info", "c.nrrd")["voxel_size_nm"] == pytest.approx([8, 8, 10])


def test_a_volume_streams_and_gives_the_same_ids_in_any_memory(stackseg):
    tifffile.imwrite("p.tif", honeycomb(300), photometric="minisblack")
    command = ("cells", "--probability", "p.tif", "--dimensions", 3, "--labels")
    least = re.search(r"--memory (\w+) at least", stackseg.fails(*command, "c.tif", "--memory", "48M"))[1]
    assert not Path("c.tif").exists()
    assert stackseg.json(*command, "c.tif", "--memory", least)["cells"] == 16
    stackseg(*command, "ample.tif")
    assert np.array_equal(tifffile.imread("c.tif"), tifffile.imread("ample.tif"))


def test_a_probability_of_separate_objects_gets_a_pointer_to_objects(stackseg):
    y, x = np.mgrid[:120, :120] % 40
    tifffile.imwrite("p.tif", np.uint8(255 * (np.hypot(x - 20, y - 20) < 7)))
    assert "give it to objects" in stackseg("cells", "--probability", "p.tif", "--labels", "c.tif").stderr


def test_the_foreground_picks_the_channel(stackseg):
    walls = honeycomb(1)[0]
    nrrd.write("p.nrrd", np.stack([0 * walls, walls]), {"kinds": ["vector", "domain", "domain"]})
    command = ("cells", "--probability", "p.nrrd", "--labels", "c.tif")
    assert "--foreground" in stackseg.fails(*command, code=2)
    assert "--classes" in stackseg.fails(*command, "--foreground", 4)
    assert "Its classes are 1, 4" in stackseg.fails(*command, "--foreground", 3, "--classes", "1,4")
    assert stackseg.json(*command, "--foreground", 4, "--classes", "1,4")["cells"] == 16


def test_bad_input_leaves_no_output_and_harms_none(stackseg):
    probability = np.float32(honeycomb(5) / 255)
    probability[4, 2, 1] = np.nan
    tifffile.imwrite("p.tif", probability, photometric="minisblack")
    command = ("cells", "--probability", "p.tif", "--labels", "c.tif")
    assert "(1, 2, 4)" in stackseg.fails(*command)
    assert "--threshold" in stackseg.fails(*command, "--threshold", 128, code=2)
    assert [file.name for file in Path().iterdir()] == ["p.tif"]
    Path("c.tif").write_text("a week's work")
    assert "--overwrite" in stackseg.fails(*command)
    assert Path("c.tif").read_text() == "a week's work"


@pytest.mark.parametrize("dtype, top", [("uint8", 1), ("bool", 1), ("uint16", 255), ("int64", 255)])
def test_a_probability_far_below_its_types_range_is_refused(stackseg, dtype, top):
    walls = honeycomb(5)
    tifffile.imwrite("truth.tif", walls, photometric="minisblack")
    tifffile.imwrite("p.tif", (walls // 255 * top).astype(dtype), photometric="minisblack")
    for command in [("cells", "--labels", "c.tif"), ("evaluate", "--truth", "truth.tif", "--foreground", 255)]:
        assert "spans its type's range" in stackseg.fails(*command, "--probability", "p.tif")
    assert not Path("c.tif").exists()


def test_leading_zeros_are_not_octal(stackseg):
    tifffile.imwrite("p.tif", honeycomb(1))
    command = ("cells", "--probability", "p.tif", "--labels", "c.tif", "--overwrite", "--min-size")
    assert stackseg.json(*command, "01000") == stackseg.json(*command, 1000) != stackseg.json(*command, 0o1000)


@pytest.mark.parametrize("job", ["cells", "objects"])
def test_pixels_outside_the_mask_may_hold_anything(stackseg, job):
    probability = np.float32(honeycomb(5) / 255)
    mask = np.ones(probability.shape, np.uint8)
    mask[:, :9] = 0
    tifffile.imwrite("m.tif", mask, photometric="minisblack")
    for name, outside in (("zero", 0), ("nan", np.nan)):
        tifffile.imwrite("p.tif", np.where(mask, probability, np.float32(outside)), photometric="minisblack")
        stackseg(job, "--probability", "p.tif", "--mask", "m.tif", "--labels", f"{name}.tif")
    assert tifffile.imread("nan.tif").any() and (tifffile.imread("nan.tif") == tifffile.imread("zero.tif")).all()
