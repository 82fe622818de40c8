"""Learns membranes from one generated EM stack, and finds them and the cells in another."""

import numpy as np
import tifffile
from demo_tools import Demo, as_rgb, label_colours, tinted
from synthetic_em import MEMBRANE, VOXEL_NM, make_stack

ORANGE = np.array([255, 110, 0])


def write_stacks(demo: Demo) -> None:
    print(f"Drawing two synthetic EM stacks in {demo.folder}", flush=True)
    for name, stack in (("train", make_stack(6, seed=0)), ("test", make_stack(4, seed=1))):
        for role, pixels in (("image", stack.image), ("labels", stack.classes)):
            tifffile.imwrite(
                demo.folder / f"{name}-{role}.tif",
                pixels,
                imagej=True,
                resolution=(1 / VOXEL_NM[0], 1 / VOXEL_NM[1]),
                metadata={"axes": "ZYX", "unit": "nm", "spacing": VOXEL_NM[2]},
            )


def run(demo: Demo) -> None:
    write_stacks(demo)
    demo.stackseg(
        f"train --image train-image.tif --labels train-labels.tif --foreground {MEMBRANE} --model membranes.chm"
    )
    demo.stackseg("predict --model membranes.chm --image test-image.tif --probability membranes.tif")
    demo.stackseg(f"evaluate --truth test-labels.tif --foreground {MEMBRANE} --probability membranes.tif")
    demo.stackseg("cells --probability membranes.tif --labels cells.tif")
    demo.stackseg(f"evaluate --truth test-labels.tif --foreground {MEMBRANE} --labels cells.tif")

    image, membranes, cells = (
        tifffile.imread(demo.folder / f"{name}.tif")[0] for name in ("test-image", "membranes", "cells")
    )
    demo.save_picture(
        [
            as_rgb(image),
            tinted(image, ORANGE, 0.8 * membranes / 255),
            tinted(image, label_colours(cells), 0.45 * (1 - membranes / 255)),
        ],
        "a section that training never saw, the membranes found in it, and its cells",
    )
