"""A real napari window, with the plugin loaded from its manifest. ./run test-napari gives it a display."""

from pathlib import Path

import numpy as np
import pytest
import stackseg
from napari_window import PluginWindow, register_plugin

SIDE = 192


@pytest.fixture
def discs(tmp_path, monkeypatch):
    """The mask of stack.tif: bright discs in noise, which lie elsewhere in the last section."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    y, x = np.mgrid[:SIDE, :SIDE]
    centres = [[(48, 48), (48, 140), (140, 96)]] * 3 + [[(96, 40), (150, 150)]]
    mask = np.stack([np.any([np.hypot(y - cy, x - cx) < 20 for cy, cx in each], 0) for each in centres])
    pixels = np.random.default_rng(0).normal(80 + 90 * mask, 12).clip(0, 255).astype(np.uint8)
    stackseg.write("stack.tif", stackseg.Image(pixels, "zyx", (4, 4, 40)))
    return mask


@pytest.fixture(scope="session")
def shared_window():
    """Opening a window takes seconds, so the tests share one."""
    register_plugin()
    with PluginWindow() as window:
        yield window


@pytest.fixture
def window(shared_window, discs, monkeypatch):
    """Its final model is a fast one too, unless a test puts stackseg.train back."""
    monkeypatch.setattr("stackseg.napari._learning.train", lambda *a, **k: stackseg.train(*a, **k | {"preset": "fast"}))
    shared_window.open(Path("stack.tif"))
    yield shared_window
    shared_window.clear()
