from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stackseg
from stackseg.napari._object_edits import split_off


@pytest.fixture(params=[{}, {"foreground": 2}], ids=["classes", "foreground"])
def found(window, discs, request):
    stackseg.train(stackseg.read("stack.tif"), 1 + discs, preset="fast", **request.param).save("discs.chm")
    window.press("Open model", "discs.chm")
    window.press("Find")
    objects = window.wait(lambda: window.panel.objects.found)
    window.wait(lambda: window.panel.objects.table.model().rowCount())
    return objects


def test_the_table_and_the_layer_select_each_other(window, found):
    table = window.panel.objects.table
    assert table.model().rowCount() == len(np.unique(found.ids)) - 1 >= 5
    last = found.ids[3, 150, 150]
    table.selectRow(last - 1)
    assert found.layer.selected_label == last and window.viewer.dims.current_step[0] == 3
    assert np.allclose(window.viewer.scene.camera.center[1:], 4 * 150, atol=8)
    window.viewer.reset_view()
    window.drag((96, 40))
    window.wait(lambda: table.currentIndex().row() == found.ids[3, 96, 40] - 1)


def test_clicks_merge_and_split_and_the_table_and_files_follow(window, found):
    before = found.ids.copy()
    rows = window.panel.objects.table.model().rowCount()

    def wait_for(count):
        window.wait(lambda: window.panel.objects.table.model().rowCount() == count)

    window.drag((48, 48))
    window.drag((48, 140), shift=True)
    wait_for(rows - 1)
    assert np.array_equal(found.ids, np.where(before == before[0, 48, 140], before[0, 48, 48], before))
    found.layer.undo()
    wait_for(rows)

    window.drag((140, 84))
    window.drag((140, 108), shift=True)
    wait_for(rows + 1)
    assert found.ids[0, 140, 84] != found.ids[0, 140, 108] and np.array_equal(found.ids > 0, before > 0)
    for button, name in (("Save objects", "ids.tif"), ("Save table", "table.csv")):
        window.press(button, name)
        window.settle()
    assert np.array_equal(stackseg.read(Path("ids.tif")).array, found.ids)
    assert pd.read_csv("table.csv")["voxels"].tolist() == np.bincount(found.ids.ravel())[1:].tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_split_cuts_at_the_neck_or_the_membrane_wherever_the_clicks_are(seed):
    random = np.random.default_rng(seed)
    _, y, x = np.mgrid[:1, :50, :80]
    left, right = np.hypot(y - 25, x - 20) < 15, np.hypot(y - 25, x - 48) < 15
    clicks = [tuple(random.choice(np.argwhere(side & (abs(x - 34) > 4)))) for side in (left, right)]
    membrane = np.maximum(255 - 7 * abs(x - 34), 0)
    for inside, relief in ((left | right, None), (np.ones_like(left), membrane)):
        parted = np.zeros_like(left)
        parted[split_off(inside.astype(np.uint32), *clicks, relief, (1, 1, 1))] = True
        assert parted[inside & (x > 36)].all() and not parted[(x < 32) | ~inside].any()
