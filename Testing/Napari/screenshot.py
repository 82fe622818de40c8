"""Makes docs/napari.png from a generated stack: ./run napari --python Testing/Napari/screenshot.py"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import stackseg

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "Examples"), str(ROOT / "Testing/Benchmarks")]


def main() -> None:
    from napari_window import PluginWindow, register_plugin
    from synthetic_em import MEMBRANE, MITOCHONDRION, VOXEL_NM, make_stack

    stack = make_stack(6, 512, seed=3)
    stackseg.write("stack.tif", stackseg.Image(stack.image, "zyx", VOXEL_NM))
    truth = 1 + (stack.classes[0] == MEMBRANE) + 2 * (stack.classes[0] == MITOCHONDRION)
    register_plugin()
    with PluginWindow() as window:
        window.open(Path("stack.tif"))
        painting = window.session.painting
        painting.rename(2, "Membrane")
        painting.rename(painting.add_class(), "Mitochondrion")
        labels = np.zeros_like(truth, np.uint8)
        for box in (np.s_[40:200, 30:190], np.s_[300:460, 100:260]):
            labels[box] = truth[box]
        painting.labels[0] = labels
        painting.layer.refresh()
        window.settle()
        (place,) = stackseg.suggest(
            window.session.trained.model,
            window.session.stack.image,
            labels=painting.snapshot(),
            count=1,
            region=np.s_[:1],
        )
        window.session.places.visit(place.region)
        window.viewer.reset_view()
        painting.take_brush(2)
        window.settle()
        window.viewer.screenshot(str(ROOT / "docs/napari.png"), canvas_only=False, flash=False)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ.update(XDG_STATE_HOME=folder, NAPARI_CONFIG=f"{folder}/settings.yaml")
    main()
