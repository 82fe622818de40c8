"""Painting, training and saving in the real window under Xvfb."""

import fcntl
import re
import signal
from pathlib import Path

import nrrd
import numpy as np
import pytest
import tifffile
from desktop import SIDEBAR, WHEEL_DOWN
from viewing import ALERT, ORANGE, SIDE, SKY, at, matches, save

STROKES = Path("stack-strokes.seg.nrrd")
JOURNAL = Path("stack-strokes.seg.nrrd.unsaved")
NOTICE = (SIDEBAR + 2, 2)


@pytest.fixture
def bright(stackseg):
    """Of a noisy stack that is bright on the right, but in its last section at the bottom."""
    mask = np.zeros((3, SIDE, SIDE), bool)
    mask[:2, :, 64:] = mask[2, 64:] = True
    save("stack.tif", np.random.default_rng(0).normal(80 + 90 * mask, 12).astype(np.uint8))
    return mask


def painted(window, colour):
    """By voxel, above the scale bar."""
    return matches(window.panes()[2:460:4, 2::4], colour)


def paint(window, key, *voxels):
    window.keys(key)
    window.drag(*[at(*voxel) for voxel in voxels])
    window.move((2, 2))  # Takes the brush's outline away.


def test_paint_erase_and_undo(view, bright):
    with view("stack.tif") as window:
        paint(window, "1", (10, 20), (100, 20))
        window.wait(lambda: painted(window, ORANGE)[18:23, 10:101].all())
        stroke = painted(window, ORANGE)
        assert stroke.sum() == stroke[18:23, 8:103].sum()
        window.keys("bracketright")
        paint(window, "2", (30, 10), (30, 90))
        window.wait(lambda: painted(window, SKY)[10:91, 27:34].all())
        paint(window, "e", (70, 10), (70, 30))
        window.wait(lambda: not painted(window, ORANGE)[:, 67:74].any())
        window.keys("Down")
        window.wait(lambda: not painted(window, SKY).any())
        window.keys("Up", "u")
        window.wait(lambda: painted(window, ORANGE)[20, 70] and painted(window, SKY).any())
        with window.control():
            window.keys("z")
        window.wait(lambda: (painted(window, ORANGE) == stroke).all() and not painted(window, SKY).any())
        window.keys("u", "u")
        window.wait(lambda: not painted(window, ORANGE).any() and "unsaved" not in window.title())
        assert not JOURNAL.exists()


def shows(window, second_class):
    """The second class is tinted blue, and the background not at all."""
    pixels = window.panes()[2:460:4, 2::4]
    tint = pixels[..., 2] - pixels[..., 0]
    return np.mean(np.where(second_class[: len(tint)], tint > 20, tint == 0)) > 0.85


def test_training_refreshes_the_overlay_and_the_command_reads_what_is_saved(view, bright, stackseg):
    Path("stack-strokes.chm").write_text("an earlier model")
    with view("stack.tif", "--section", 1) as window:
        paint(window, "1", (10, 10), (55, 50), (10, 110))
        window.keys("t")
        window.wait_for_text("one class only")
        window.expect({NOTICE: ALERT})
        paint(window, "2", (118, 10), (72, 50), (118, 100))
        window.keys("t")
        window.wait(lambda: shows(window, bright[1]))
        strokes = painted(window, ORANGE) + 2 * painted(window, SKY)
        window.drag((2, 2), button=WHEEL_DOWN)
        window.wait(lambda: shows(window, bright[2]))
        window.wait_for_text("Trained")
        window.keys("s")
        window.wait_for_text("stack-strokes-2.chm")
    with view("stack.tif", "--overlay", "model-classes") as window:
        window.wait_for_text("Opened")
        window.wait(lambda: shows(window, bright[0]))
    assert Path("stack-strokes.chm").read_text() == "an earlier model" and not JOURNAL.exists()
    saved, header = nrrd.read(str(STROKES), index_order="C")
    assert (saved[0, : len(strokes)] == strokes).all() and header["Segment1_Name"] == "Class 2"

    stackseg("train", "--image", "stack.tif", "--labels", STROKES, "--preset", "fast", "--model", "own.chm")
    for model in ("own.chm", "stack-strokes-2.chm"):
        stackseg("predict", "--model", model, "--image", "stack.tif", "--labels", "out.tif", "--overwrite")
        assert np.mean(tifffile.imread("out.tif") == 1 + bright) > 0.9


def test_an_outline_is_filled_only_if_it_is_closed(view, bright):
    def fill(x, y):
        window.move(at(x, y))
        window.keys("g")
        window.move((2, 2))

    with view("stack.tif") as window:
        paint(window, "2", (50, 20), (100, 20), (100, 90), (50, 90), (50, 40))
        fill(70, 50)
        window.wait_for_text("don't enclose")
        paint(window, "2", (50, 40), (50, 20))
        paint(window, "2", (0, 30), (20, 30), (20, 0))
        window.wait(lambda: painted(window, SKY)[10, 20])
        outline = painted(window, SKY)
        fill(70, 50)
        fill(5, 15)  # The image's corner closes this one.
        expected = outline.copy()
        expected[20:90, 50:100] = expected[:30, :20] = True
        window.wait(lambda: (painted(window, SKY) == expected).all())
        window.keys("u", "u")
        window.wait(lambda: (painted(window, SKY) == outline).all())


def test_strokes_stay_apart_when_the_viewer_falls_behind(view, bright):
    with view("stack.tif") as window:
        window.keys("1")
        window.catch_up()
        window.process.send_signal(signal.SIGSTOP)
        window.drag(at(10, 20), at(60, 20), at(60, 40))
        window.drag(at(10, 90), at(100, 90))
        window.move((2, 2))
        window.process.send_signal(signal.SIGCONT)
        window.wait(lambda: painted(window, ORANGE)[90, 10:101].all())
        strokes = painted(window, ORANGE)
        assert strokes[20, 10:61].all() and strokes[20:41, 60].all()
        strokes[18:23, 8:63] = strokes[18:43, 58:63] = strokes[88:93, 8:103] = False
        assert not strokes.any()


@pytest.fixture
def model(bright, stackseg):
    files = ["--image", "stack.tif", "--labels", save("labels.tif", bright.astype(np.uint8)), "--model", "m.chm"]
    stackseg("train", *files, "--foreground", 1, "--stages", 1)
    return "m.chm"


def test_strokes_go_on_from_a_given_model_and_closing_asks_about_the_result(view, bright, model, stackseg):
    with view("stack.tif", "--model", model) as window:
        paint(window, "1", (10, 10), (30, 10))
        window.keys("s", "t")
        window.wait_for_text("Trained")
        window.keys("q")
        window.expect({NOTICE: ALERT})
        window.keys("s")
        assert window.process.wait(60) == 0
    stackseg("predict", "--model", "stack-strokes.chm", "--image", "stack.tif", "--labels", "out.tif")
    assert np.mean((tifffile.imread("out.tif") == 255) == bright) > 0.97


def test_the_next_places_are_the_commands_and_are_shown(view, model, stackseg):
    image = np.tile(tifffile.imread("stack.tif"), (1, 3, 3))
    image[1, 200:300, 100:200] = np.random.default_rng(1).normal(125, 12, (100, 100))
    boxes = stackseg.json("suggest", "--model", model, "--image", save("large.tif", image))["boxes"]
    with view("large.tif", "--model", model, "--overlay", "model-uncertainty") as window:
        for box in boxes[:2]:
            window.keys("n")
            window.wait_for_text(box["region"])
            window.wait(lambda box=box: f"z {box['z'][0]} " in window.title())
            window.expect({(SIDEBAR + 127, 256): 255, (SIDEBAR + 384, 256): 255, (SIDEBAR + 256, 127): 255})
            window.move((SIDEBAR + 128, 128))
            window.keys("i")
            window.wait(
                lambda box=box: re.search(f"x {box['x'][0]}, y {box['y'][0]}, .*Uncertainty", window.log.read_text())
            )


def test_live_prediction_of_part_of_a_section_equals_the_commands(view, model, stackseg):
    stackseg("predict", "--model", "m.chm", "--image", "stack.tif", "--probability", "p.tif")
    seen = None
    for source in (["--probability", "p.tif"], ["--model", "m.chm"]):
        with view("stack.tif", *source, "--zoom", 16) as window:
            window.keys("End")
            window.drag(at(60, 60), at(80, 40))
            window.move((2, 2))
            if seen is None:  # Once the pan has ended, and has been filled in.
                window.wait(lambda: np.mean(np.diff(window.panes()[190:440, :, :2]) < -10) > 0.97)
                window.wait(lambda: (window.panes()[:440].std(-1).min(1) < 0.1).any())
                seen = window.panes()
            window.wait(lambda expected=seen: (window.panes() == expected).all())


@pytest.mark.parametrize("name", ["strokes.seg.nrrd", "strokes.tif"])
@pytest.mark.parametrize("calibrated", [True, False])
def test_saved_strokes_return_to_their_place(view, bright, name, calibrated):
    if not calibrated:
        tifffile.imwrite("stack.tif", tifffile.imread("stack.tif"), photometric="minisblack")
    with view("stack.tif", "--strokes", name, "--section", 2) as window:
        paint(window, "2", (10, 20), (100, 90))
        window.keys("s")
        window.wait_for_text("Saved")
        window.wait(lambda: "unsaved" not in window.title() and painted(window, SKY)[90, 100])
        before = painted(window, SKY)
    with view("stack.tif", "--strokes", name) as window:
        assert not painted(window, SKY).any()
        window.keys("End")
        window.wait(lambda: (painted(window, SKY) == before).all())


@pytest.mark.parametrize("answer", ["s", "d"])
def test_closing_asks_about_unsaved_strokes(view, bright, answer):
    with view("stack.tif") as window:
        paint(window, "1", (10, 20), (100, 20))
        window.ask_to_close()
        window.expect({NOTICE: ALERT})
        window.keys("Escape")
        window.wait(lambda: not matches(window.panes()[2, 2], ALERT))
        window.keys("q", "q")
        window.expect({NOTICE: ALERT})
        window.keys(answer)
        assert window.process.wait(60) == 0
    assert STROKES.exists() == (answer == "s") and not JOURNAL.exists()


def test_strokes_outlive_a_killed_viewer(view, bright):
    with view("stack.tif") as window:  # Leaving the block kills it.
        paint(window, "1", (10, 20), (40, 20))
        window.keys("s")
        window.wait_for_text("Saved")
        paint(window, "e", (10, 20), (40, 20))
        paint(window, "2", (70, 70), (100, 100))
        window.catch_up()
        window.wait(lambda: painted(window, SKY)[100, 100])
        before = painted(window, SKY)
    with view("stack.tif") as window:
        window.wait_for_text("Recovered")
        assert (painted(window, SKY) == before).all() and not painted(window, ORANGE).any()
        assert "unsaved" in window.title()


def test_saving_spares_a_file_that_someone_else_wrote_meanwhile(view, bright):
    with view("stack.tif") as window:
        STROKES.write_text("a colleague's")
        paint(window, "1", (10, 20), (40, 20))
        window.keys("s")
        window.wait_for_text("stack-strokes-2.seg.nrrd")
    assert STROKES.read_text() == "a colleague's"


def test_strokes_that_cannot_be_saved_are_copied_elsewhere(view, bright, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with view("stack.tif", "--strokes", "missing/s.seg.nrrd") as window:
        paint(window, "1", (10, 20), (40, 20))
        window.wait_for_text("would not outlive a crash")
        window.keys("q", "s")
        window.wait_for_text("A copy of the strokes")
        window.expect({NOTICE: ALERT})
    assert nrrd.read("s.seg.nrrd")[0].any()


def test_saving_on_a_cut_out_spares_the_strokes_outside_it(view, bright, stackseg):
    with view("stack.tif") as window:
        paint(window, "1", (10, 20), (40, 20))
        window.wait(lambda: painted(window, ORANGE).any())
        window.keys("End")
        window.wait(lambda: not painted(window, ORANGE).any())
        paint(window, "2", (10, 20), (40, 20))
        window.keys("s")
        window.wait_for_text("Saved")
    whole = STROKES.read_bytes()
    stackseg("convert", "stack.tif", "crop.tif", "--region", "z=1:3")
    with view("crop.tif", "--strokes", STROKES) as window:
        paint(window, "2", (70, 70), (100, 100))
        window.keys("s")
        window.wait_for_text("stack-strokes-2.seg.nrrd")
    assert STROKES.read_bytes() == whole


def test_a_running_viewers_journal_is_left_alone(view, bright):
    with view("stack.tif") as window:
        paint(window, "1", (10, 20), (40, 20))
        window.catch_up()
    theirs = JOURNAL.read_bytes()
    with JOURNAL.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # As the other viewer does.
        with view("stack.tif") as window:
            assert "unsaved" not in window.title()
            paint(window, "2", (70, 70), (100, 100))
            window.catch_up()
    assert JOURNAL.read_bytes() == theirs
    with view("stack.tif") as window:
        window.wait_for_text("stack-strokes-2.seg.nrrd")
    with view("stack.tif", "--strokes", "stack-strokes-2.seg.nrrd") as window:
        assert painted(window, SKY)[100, 100]
