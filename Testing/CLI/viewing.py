"""What the viewer's tests share. Their images have 128×128 pixels, and the window shows each as 4×4."""

import numpy as np
import tifffile
from desktop import SIDEBAR, STATUS, Window

SIDE, ZOOM = 128, 4
SIZE = f"{SIDEBAR + SIDE * ZOOM}x{SIDE * ZOOM + STATUS}"
ORANGE, SKY, GREEN, YELLOW, VERMILION = (230, 159, 0), (86, 180, 233), (0, 158, 115), (240, 228, 66), (213, 94, 0)
BACKDROP, ALERT = (16, 16, 18), (110, 36, 30)
SLIDERS = {"section": 130, "opacity": 170, "threshold": 210}


def save(name, stack, voxel_nm=(4, 4, 40)):
    x, y, z = voxel_nm
    metadata = {"axes": "ZYX", "unit": "nm", "spacing": z}
    tifffile.imwrite(name, stack, imagej=True, resolution=(1 / x, 1 / y), metadata=metadata)
    return name


def at(x, y):
    """Where a voxel is in the window."""
    return SIDEBAR + ZOOM * x + ZOOM // 2, ZOOM * y + ZOOM // 2


def matches(pixels, colour, tolerance=3):
    return np.abs(pixels - np.broadcast_to(colour, 3)).max(-1) <= tolerance


class Viewer(Window):
    def panes(self):
        return self.pixels()[:-STATUS, SIDEBAR:]

    def expect(self, colours):
        """Waits until each point of the window has its colour or grey."""

        def seen():
            pixels = self.pixels()
            return {(x, y): pixels[y, x] for x, y in colours}

        try:
            self.wait(lambda: all(matches(colour, colours[point]) for point, colour in seen().items()))
        except AssertionError as error:
            raise AssertionError(f"saw {seen()} for {colours}") from error

    def slide(self, name, share):
        self.drag((120, SLIDERS[name]), (12 + round(215 * share), SLIDERS[name]))
