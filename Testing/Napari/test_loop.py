"""Painting, the overlay, places and files, in the real window."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import stackseg
import tifffile

AROUND_DISCS = (10, 10), (75, 20), (75, 170), (20, 170), (20, 94), (100, 94), (180, 30), (180, 180)


def paint_discs(window):
    window.paint(2, (48, 34), (48, 62), (36, 48), (60, 48))
    window.paint(2, (36, 132), (60, 148))


def paint_both(window):
    paint_discs(window)
    window.paint(1, *AROUND_DISCS)
    window.settle()


def agreement(window, mask):
    return np.mean((np.squeeze(window.session.overlay.prediction.data) == 2) == mask)


def painted(window):
    return np.asarray(window.session.painting.labels)


def test_the_prediction_follows_strokes_and_sections_and_leaves_the_background_untinted(window, discs, monkeypatch):
    monkeypatch.setattr("stackseg.napari._learning.train", stackseg.train)
    paint_discs(window)
    window.settle()
    assert painted(window)[0, 48, 34:63].tolist() == [2] * 29 and not window.session.trained
    window.paint(1, *AROUND_DISCS)
    quick = window.wait(lambda: window.session.overlay.shown)
    assert agreement(window, discs[0]) > 0.95
    window.settle()
    assert window.session.is_final and window.session.overlay.shown is window.session.trained.model is not quick
    assert np.ptp(window.colour_at(140, 96)) > 50 and np.ptp(window.colour_at(170, 20)) == 0

    window.viewer.dims.set_current_step(0, 3)
    window.settle()
    assert agreement(window, discs[3]) > 0.95
    assert np.ptp(window.colour_at(96, 40)) > 50 and np.ptp(window.colour_at(48, 48)) == 0


def test_the_window_answers_while_training_and_a_stroke_cancels_it(window, monkeypatch):
    begun, stopped = threading.Event(), threading.Event()

    def endless(*_, progress, **__):
        begun.set()
        try:
            while True:
                progress(0.5)
                stopped.wait(0.001)
        finally:
            stopped.set()

    monkeypatch.setattr("stackseg.napari._learning.train", endless)
    window.paint(2, (48, 48))
    window.paint(1, (10, 10))
    window.wait(lambda: begun.is_set() and window.panel.progress.value() == 50)
    monkeypatch.setattr("stackseg.napari._learning.train", stackseg.train)
    window.paint(1, (100, 10), (100, 60))
    window.wait(lambda: window.session.overlay.shown)
    assert stopped.is_set()


def test_a_zoomed_view_gets_the_values_of_the_whole_in_their_place(window):
    paint_both(window)
    whole = stackseg.predict(window.session.trained.model, stackseg.read("stack.tif"), ["labels", "uncertainty"])
    window.viewer.scene.camera.zoom *= 3
    window.viewer.dims.set_current_step(0, 3)
    window.settle()
    for layer, expected in zip(window.session.layers, whole, strict=False):
        z, y, x = np.round(np.divide(layer.data_to_world((0, 0, 0)), (40, 4, 4))).astype(int)
        _, height, width = layer.data.shape
        assert z == 3 and y > 0 and height < 100
        assert np.array_equal(layer.data[0], expected.array[z, y : y + height, x : x + width])


def test_the_next_place_is_shown_and_can_be_marked_complete_and_undone(window):
    paint_both(window)
    before = painted(window)
    window.key("u")
    window.key("n")
    window.settle()
    session = window.session
    (best, *_) = stackseg.suggest(session.trained.model, stackseg.read("stack.tif"), labels=before)
    assert session.overlay.uncertainty.visible and window.viewer.dims.current_step[0] == best.region[0].start
    assert np.allclose(window.viewer.scene.camera.center[1:], [2 * (s.start + s.stop - 1) for s in best.region[1:]])

    window.press("Box is complete")
    expected = before.copy()
    expected[best.region] = np.maximum(before[best.region], 1)
    assert np.array_equal(painted(window), expected) and not session.places.layer.data
    session.painting.layer.undo()
    assert np.array_equal(painted(window), before)
    window.press("Section is complete")
    assert painted(window)[best.region[0]].all()


def test_what_is_saved_is_what_the_command_reads_and_is_reopened(window, discs):
    window.panel.classes.list.item(1).setText('Disc "A" <b>')
    paint_both(window)
    strokes, model = painted(window), window.session.trained.model
    window.press("Save labels", "stack-strokes.seg.nrrd")
    window.press("Save model", "stack-strokes.chm")
    window.settle()
    saved = stackseg.read_labels("stack-strokes.seg.nrrd", "stack.tif", unlabelled=0)
    assert np.array_equal(saved.array, strokes) and saved.segments[1].name == 'Disc "A" <b>'
    assert not list(Path("state").rglob("*.npz"))

    window.clear()
    window.open(Path("stack.tif"))
    assert np.array_equal(painted(window), strokes) and window.session.painting.is_saved
    assert window.session.overlay.shown == model and agreement(window, discs[0]) > 0.95


def test_strokes_on_an_opened_model_go_on_from_it(window, discs):
    stackseg.train(stackseg.read("stack.tif"), discs, foreground=1, preset="fast").save("given.chm")
    window.press("Open model", "given.chm")
    window.settle()
    assert agreement(window, discs[0]) > 0.98
    window.paint(1, (10, 10), (10, 60))
    window.settle()
    assert window.session.overlay.shown != stackseg.load("given.chm") and agreement(window, discs[0]) > 0.98


@pytest.mark.parametrize("output", ["labels", "probability"])
def test_the_whole_stack_is_segmented_slab_by_slab(window, monkeypatch, output):
    monkeypatch.setattr("stackseg.napari._learning.SLAB_VOXELS", 100 * 192)
    paint_both(window)
    window.panel.output.setCurrentText(output)
    window.press("Segment the stack", "out.nrrd")
    window.settle()
    written, expected = (
        stackseg.read("out.nrrd"),
        window.session.trained.model.predict(stackseg.read("stack.tif"), output),
    )
    assert np.array_equal(written.array, expected.array) and np.allclose(written.voxel_size, (4, 4, 40))
    assert written.classes == expected.classes


def test_cancelling_leaves_the_old_file_and_the_image_is_never_replaced(window, monkeypatch):
    paint_both(window)
    Path("out.tif").write_text("earlier")
    may_go_on, predict = threading.Event(), stackseg.predict
    monkeypatch.setattr("stackseg.napari._learning.predict", lambda *a, **k: may_go_on.wait() and predict(*a, **k))
    window.press("Segment the stack", "out.tif")
    window.press("Cancel")
    may_go_on.set()
    window.press("Segment the stack", "other.tif")
    window.settle()
    assert Path("out.tif").read_text() == "earlier" and Path("other.tif").exists()
    window.press("Save labels", "stack.tif")
    assert "the image itself" in window.panel.status.text()


def test_labels_outlive_a_failed_save_and_a_closed_session(window):
    window.press("Add a class")
    window.paint(3, (20, 20), (20, 90))
    window.press("Save labels", "missing/labels.seg.nrrd")
    window.settle()
    assert "Problem" in window.panel.status.text()
    strokes = painted(window)
    window.clear()
    window.open(Path("stack.tif"))
    assert strokes.max() == 3 and np.array_equal(painted(window), strokes) and "Recovered" in window.panel.status.text()


KILLED = """
import os, pathlib, signal
from napari_window import PluginWindow, register_plugin
register_plugin()
window = PluginWindow()
window.open(pathlib.Path("stack.tif"))
assert not window.session.painting.recovered, "It took the journal of a running window."
window.paint(1, (100, 20), (100, 90))
window.settle()
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_labels_outlive_a_killed_napari_and_windows_keep_theirs_apart(window, monkeypatch):
    window.paint(2, (20, 20), (20, 90))
    window.settle()
    monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -9
    window.clear()
    window.open(Path("stack.tif"))
    assert painted(window)[0, 100, 20:90].all() and painted(window).max() == 1
    window.press("Save labels", "theirs.tif")
    window.settle()
    window.clear()
    window.open(Path("stack.tif"))
    assert painted(window)[0, 20, 20:90].tolist() == [2] * 70


def test_a_stack_far_larger_than_memory_is_read_only_where_needed(window):
    window.clear()
    section = tifffile.imread("stack.tif")[0]
    header = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 192 192 8000000\nencoding: raw\n\n"
    with open("huge.nrrd", "wb") as file:  # 295 GB, nearly all of it a hole.
        file.write(header + section.tobytes() * 20)
        file.truncate(len(header) + 8_000_000 * section.size)
    window.open(Path("huge.nrrd"))
    paint_both(window)
    assert window.session.is_final and window.session.overlay.prediction.data[0, 140, 96] == 2


@pytest.mark.parametrize("kind", ["grey", "rgb", "channels"])
def test_other_layers_and_their_labels_can_be_used(window, discs, kind):
    window.clear()
    section = tifffile.imread("stack.tif")[0]
    if kind == "channels":
        stackseg.write("two.nrrd", np.dstack([section // 4, section]), axes="yxc")
        window.viewer.open("two.nrrd", plugin="stackseg")
    else:
        window.viewer.add_image(
            np.dstack([section] * 3) if kind == "rgb" else section, scale=(2, 2), translate=(30, -9)
        )
    own = window.viewer.add_labels(np.where(np.arange(192)[:, None] < 80, 1 + discs[0], 0))
    window.start()
    window.viewer.layers.selection.active = own
    window.press("Take labels")
    window.settle()
    assert agreement(window, discs[0]) > 0.97
    window.paint(2, (140, 96))
    assert painted(window)[140, 96] == 2
