import numpy as np
import pytest
import tifffile


def test_help_lists_the_commands(stackseg):
    assert "info" in stackseg("--help").stdout
    assert stackseg.run().returncode == 2


@pytest.mark.parametrize(
    "option", [("--memory", "512"), ("--threads", "0"), ("--simd", "none"), ("--folder", "both"), ("--unknown",)]
)
def test_wrong_usage_exits_with_2_and_names_the_option(stackseg, option):
    assert option[0] in stackseg.fails("info", "a.tif", *option, code=2)


def test_a_missing_file_is_named(stackseg):
    assert "a.tif does not exist" in stackseg.fails("info", "a.tif")


def test_info_gives_text_or_json(stackseg):
    tifffile.imwrite("a.tif", np.zeros((5, 6, 7), np.uint16))
    assert "7×6×5" in stackseg("info", "a.tif").stdout
    info = stackseg.json("info", "a.tif")
    assert (info["size"], info["channels"], info["type"]) == ([7, 6, 5], 1, "uint16")


@pytest.mark.parametrize(
    "command",
    [
        "cells --probability p.tif --labels c.tif --smoothing",
        "train --image i.tif --labels l.tif --model m.chm --min-gain",
        "train --image i.tif --labels l.tif --model m.chm --stages",
        "cluster --image i.tif --clusters 2 --labels c.tif -m",
        "cluster --image i.tif --clusters 2 --labels c.tif --superpixel-size",
        "cluster --image i.tif --labels c.tif --clusters",
        "info a.tif --threads",
    ],
)
def test_a_decimal_comma_is_never_dropped(stackseg, command):
    assert "1,5" in stackseg.fails(*command.split(), "1,5", code=2)
