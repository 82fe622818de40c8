"""python -m stackseg.napari [IMAGE]: napari with the plugin's panel, ready to paint on the image."""

import argparse

import napari

from .. import Error
from ._reader import layers_of
from ._widget import StackSegWidget


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m stackseg.napari", description="Paint labels and learn from them.")
    parser.add_argument("image", nargs="?", help="an image file, or a folder of sections")
    path = parser.parse_args().image
    try:
        layers = layers_of(path) if path else []
    except (Error, OSError) as error:
        parser.exit(1, f"stackseg: {error}\n")
    viewer = napari.Viewer()
    for data, settings, _ in layers:
        viewer.add_image(data, **settings)
    widget = StackSegWidget(viewer)
    viewer.window.add_dock_widget(widget, name="StackSeg")
    if layers:
        widget.start()
    napari.run()


if __name__ == "__main__":
    main()
