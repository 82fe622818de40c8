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
