"""Training on many classes, and a 3D model under a tight memory budget."""

import numpy as np
import score
from harness import Bench
from supervised import stack


def classes(bench: Bench) -> None:
    image = score.read(stack(bench, "isbi").train_image)[0]
    ranks = image.ravel().argsort().argsort().reshape(image.shape)
    for count in (4, 32):
        labels = bench.save(np.uint8(1 + ranks * count // ranks.size))
        run = bench.stackseg("train", "--image", bench.save(image), "--labels", labels, "--model", bench.path(".chm"))
        bench.report(f"Training {count} classes on one section", f"{run.seconds:.1f} s, {run.megabytes:.0f} MB")


def memory(bench: Bench) -> None:
    task = stack(bench, "fibsem")
    image = bench.save(np.pad(score.read(task.test_image), ((0, 50), (0, 700), (0, 600)), mode="symmetric"))
    for preset in ("fast", "standard"):
        model = bench.path(".chm")
        files = ("--image", task.train_image, "--labels", task.train_labels, "--model", model)
        bench.stackseg("train", *files, "--foreground", 0, "--dimensions", 3, "--preset", preset)
        for budget in ("4G", "256M", "128M"):
            title = f"800×800×100 with `{preset}` in 3D, `--memory {budget}`"
            try:
                run = bench.stackseg(
                    "predict", "--model", model, "--image", image, "--probability", bench.path(), "--memory", budget
                )
                bench.report(title, f"{run.seconds:.1f} s, {run.megabytes:.0f} MB")
            except SystemExit as refusal:
                bench.report(title, str(refusal).splitlines()[-1])


ROWS = {row.__name__: row for row in (classes, memory)}
