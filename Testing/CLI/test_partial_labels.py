"""Labels that cover only a part, lie otherwise than their image, or belong to another."""

import re

import mrcfile
import numpy as np
import pytest
import tifffile
from synthetic_em import MEMBRANE, make_stack

QUICK = ("--preset", "fast", "--stages", 0)
STACK = make_stack(4, 160, seed=1)
TRUTH = 255 * np.uint8(STACK.classes == MEMBRANE)


def command(labels, image=STACK.image):
    tifffile.imwrite("i.tif", image, photometric="minisblack")
    tifffile.imwrite("l.tif", labels, photometric="minisblack")
    return ("train", "--image", "i.tif", "--labels", "l.tif", "--model", "m.chm", "--overwrite", *QUICK)


@pytest.fixture
def train(stackseg):
    """Returns the model's bytes, and the log."""

    def run(labels, *options, image=STACK.image, foreground=255):
        log = stackseg(*command(labels, image), "--foreground", foreground, *options).stderr
        return (stackseg.folder / "m.chm").read_bytes(), log

    return run


def only(part, labels=TRUTH, blank=0):
    painted = np.full_like(labels, blank)
    painted[part] = labels[part]
    return painted


@pytest.mark.parametrize(
    ("part", "region"), [(np.s_[2], "z=2"), (np.s_[2, :100, :90], "0:90,0:100,2:3"), (np.s_[:, 70:, 60:], "60:,70:")]
)
@pytest.mark.parametrize(("foreground", "blank"), [(255, 0), (0, 0), (0, 255)])
def test_the_unpainted_part_is_left_out_as_if_that_had_been_said(train, part, region, foreground, blank):
    labels = only(part, TRUTH if foreground else 255 - TRUTH, blank)
    model, log = train(labels, foreground=foreground)
    assert "left out as unlabelled" in log
    assert model == train(labels, "--labelled", region, foreground=foreground)[0]


def test_painted_and_unlabelled_zero_mean_the_same_and_all_does_not(train):
    labels = only(np.s_[2])
    stated = train(labels, "--labelled", "z=2")[0]
    assert stated == train(labels, "--labelled", "painted")[0] == train(labels, "--unlabelled", 0)[0]
    assert stated != train(labels, "--labelled", "all", "--keep-chance-model")[0]


def test_blank_parts_without_objects_stay_background(train):
    y, x = np.mgrid[:160, :160]
    truth = only(np.s_[:2, :80, :80], np.uint8([np.hypot(x % 20 - 10, y % 20 - 10) < 6] * 4) * 255)
    image = np.uint8(np.random.default_rng(0).normal(80 + truth / 4, 10))
    model, log = train(truth, image=image)
    assert "learnt as it is" in log and model == train(truth, "--labelled", "all", image=image)[0]


def test_the_log_lists_each_class(stackseg, train):
    inside = np.count_nonzero(TRUTH[1:3])
    log = train(TRUTH, "--labelled", "z=1", "--labelled", "z=2")[1]
    assert f"background: {TRUTH[1:3].size - inside}; foreground: {inside}." in log
    log = stackseg(*command(STACK.classes)).stderr
    assert all(f"value {v}: {n}" in log for v, n in zip(*np.unique(STACK.classes, return_counts=True), strict=True))


def test_one_labelled_image_is_placed_as_the_error_advises(stackseg, train):
    assert "--labelled z=N" in stackseg.fails(*command(TRUTH[3]))
    assert train(TRUTH[3], "--labelled", "z=3")[0] == train(TRUTH, "--labelled", "z=3")[0]
    region = ("--labelled", "10:110,20:,z=1")
    assert train(TRUTH[1, 20:, 10:110], *region)[0] == train(TRUTH, *region)[0]


@pytest.mark.parametrize(
    ("flip", "labels"), [("y", TRUTH[:, ::-1]), ("xy", TRUTH[:, ::-1, ::-1]), ("transposed", TRUTH.swapaxes(1, 2))]
)
def test_flipped_labels_give_the_model_of_the_right_ones(train, flip, labels):
    model, log = train(labels)
    assert re.search("Warning: The labels fit .*--flip none", log)
    assert model == train(TRUTH)[0] == train(labels, "--flip", flip)[0]


def test_one_section_drawn_on_an_mrc_file_is_flipped_before_training(stackseg):
    mrcfile.write("i.mrc", STACK.image.astype(np.float32))
    arguments = [str(each).replace("i.tif", "i.mrc") for each in command(only(np.s_[2])[:, ::-1])]
    report = stackseg.json(*arguments, "--foreground", 255)
    assert "upside down" in report["warnings"][0] and any("left out" in note for note in report["notes"])
    stackseg("predict", "--model", "m.chm", "--image", "i.mrc", "--labels", "o.tif")
    found = tifffile.imread("o.tif")
    assert np.mean(found == TRUTH) > np.mean(found == TRUTH[:, ::-1]) + 0.1


def test_labels_of_another_image_give_no_model(stackseg):
    arguments = command(255 * np.uint8(make_stack(4, 160, seed=9).classes == MEMBRANE))
    assert "no better than chance" in stackseg.fails(*arguments, "--foreground", 255)
    assert not (stackseg.folder / "m.chm").exists()
    stackseg(*arguments, "--foreground", 255, "--keep-chance-model")
    assert (stackseg.folder / "m.chm").exists()
