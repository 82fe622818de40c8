"""What resin, grid bars, folds and other disturbances cost a model that was trained on clean sections."""

import numpy as np
import score
from disturbances import DISTURBANCES, body, spots
from harness import Bench
from scipy import ndimage
from supervised import Model, Task, models, predict, stack


def found_in(bench: Bench, model: Model, image: np.ndarray) -> np.ndarray:
    return score.read(predict(bench, model.path, bench.save(image), "--labels")) > 0


def f_value(found: np.ndarray, truth: np.ndarray) -> float:
    return 2 * np.count_nonzero(found & truth) / max(np.count_nonzero(found) + np.count_nonzero(truth), 1)


def disturbed(bench: Bench, name: str, foreground: int) -> None:
    task = stack(bench, name)
    trained = models(bench, task, "--foreground", foreground)
    test, truth = score.read(task.test_image), score.read(task.test_labels) == foreground
    cleans = [found_in(bench, model, test) for model in trained]
    for what, disturb in DISTURBANCES.items():
        image, tissue = disturb(test, np.random.default_rng(0))
        outside = ~ndimage.maximum_filter(tissue, (1, 17, 17))
        losses, shares = [], []
        for model, clean in zip(trained, cleans, strict=True):
            found = found_in(bench, model, image)
            losses.append(f_value(clean[tissue], truth[tissue]) - f_value(found[tissue], truth[tissue]))
            shares.append(found[outside].sum() / max(outside.sum(), 1))
        bench.report(f"{name}, {what}: loss of F; foreground outside", f"{np.mean(losses):.3f}; {np.mean(shares):.2%}")


def calibrated(bench: Bench) -> None:
    random = np.random.default_rng(0)
    for name, make, usual, others in (("spots", spots, 30, (3, 100, 400)), ("CT", body, 150, (110, 130, 190))):
        image, truth = make(usual, random)
        files = bench.save(image), bench.save(truth.astype(np.uint8))
        trained = models(bench, Task(*files, *files), "--foreground", 1)
        for size in (usual, *others):
            image, truth = make(size, random)
            mean = np.mean([f_value(found_in(bench, model, image), truth) for model in trained])
            bench.report(f"{name}, {size} for {usual}: F", f"{mean:.3f}")


ROWS = {
    "membranes": lambda bench: disturbed(bench, "isbi", 0),
    "mitochondria": lambda bench: disturbed(bench, "vnc", 3),
    "calibrated": calibrated,
}
