"""napari_latency.py IMAGE STROKES: the seconds from the end of a stroke until its overlay is drawn.

Prints a line of times for strokes on an empty painting, and one for strokes added to the given ones. Each stroke
interrupts the training of the default model, as when the user paints on.
"""

import sys
import time
from pathlib import Path

from napari_window import PluginWindow, register_plugin

STROKES = 7


def time_stroke(window: PluginWindow, number: int) -> float:
    overlay = window.session.overlay
    window.paint(1 + number % 2, *((40 + 50 * number, x) for x in (100, 140, 180)))
    start, before = time.perf_counter(), overlay.shown
    window.wait(lambda: overlay.shown is not before)
    window.viewer.screenshot(flash=False)  # Draws it.
    return time.perf_counter() - start


def main() -> None:
    image, strokes = map(Path, sys.argv[1:])
    register_plugin()
    with PluginWindow() as window:
        window.open(image)
        window.paint(2, (20, 100), (20, 180))
        print(*(time_stroke(window, number) for number in range(STROKES)))
        before = window.session.painting.labels.version
        window.session.open_labels(strokes)
        window.wait(lambda: window.session.painting.labels.version != before)
        print(*(time_stroke(window, number) for number in range(STROKES)))


if __name__ == "__main__":
    main()
