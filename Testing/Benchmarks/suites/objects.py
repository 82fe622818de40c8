"""Objects, neurons in 3D, measurements and meshes, beside cc3d, zmesh and scikit-image; and a million objects."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import score
import tifffile
from harness import Bench, Run
from supervised import Task, models, predict, stack

TEN_NM = ("--spacing", "10x10x10nm")


def ids_from(bench: Bench, job: str, task: Task, foreground: object, *options: object) -> list[Path]:
    """The test images' ids, for each seed."""
    results = []
    for model in models(bench, task, "--foreground", foreground, *options):
        results.append(bench.path("" if task.test_image.is_dir() else ".tif"))
        bench.stackseg(job, "--probability", predict(bench, model.path, task.test_image), "--labels", results[-1])
    return results


def with_ids(bench: Bench, name: str) -> Task:
    train, test = (bench.data / name / f"{part}-ids.tif" for part in ("train", "test"))
    return replace(stack(bench, name), train_labels=train, test_labels=test)


def spread(values: list[float]) -> str:
    return f"{fmean(values):.3f} ({min(values):.3f} to {max(values):.3f})"


def nuclei(bench: Bench) -> None:
    task = Task(*(bench.data / "nuclei" / part / role for part in ("train", "test") for role in ("images", "ids")))
    scores = [
        score.objects(score.read_files(ids, task.test_labels)) for ids in ids_from(bench, "objects", task, "objects")
    ]
    bench.report("nuclei, trained on ids: object F", spread([each["object_f"] for each in scores]))


def lucchi(bench: Bench) -> None:
    truth = score.read(with_ids(bench, "lucchi").test_labels)
    found = [score.read(ids) for ids in ids_from(bench, "objects", stack(bench, "lucchi"), 255)]
    bench.report(
        "lucchi, trained on a mask: object F", spread([score.objects([(ids, truth)])["object_f"] for ids in found])
    )
    errors = [abs(np.count_nonzero(ids) / np.count_nonzero(truth) - 1) for ids in found]
    bench.report("lucchi: error of the volume fraction", spread(errors))


def neurons(bench: Bench) -> None:
    for name in ("snemi", "medulla"):
        task = with_ids(bench, name)
        scores = [
            score.neurons(*score.read_pair(ids, task.test_labels)) for ids in ids_from(bench, "cells", task, "objects")
        ]
        bench.report(f"{name}, trained on ids: Rand F in 3D", spread(scores))


def race(bench: Bench, title: str, peer: str, source: Path, *command: object) -> None:
    def theirs() -> Run:
        run = bench.peer("object_libraries.py", peer, source, bench.scratch / "peer-output")
        return replace(run, seconds=run.json()["seconds"])

    runs = bench.alternate(
        {"ours": lambda: bench.stackseg(*command, "--overwrite"), "theirs": theirs}, len(bench.seeds)
    )
    ours, other = runs["ours"], runs["theirs"]
    bench.report(
        title,
        f"{ours.seconds:.3f} s, {ours.megabytes:.0f} MB",
        f"{other.seconds:.3f} s, {other.megabytes:.0f} MB: {other.seconds / ours.seconds:.1f}×",
    )


def speed(bench: Bench) -> None:
    task = stack(bench, "lucchi")
    probability = predict(bench, models(bench, task, "--foreground", 255)[0].path, task.test_image)
    mask = bench.save(np.uint8(score.read(probability) > 127))
    ids = bench.save(score.read(with_ids(bench, "lucchi").test_labels))
    race(
        bench,
        "`measure` on a mask, beside cc3d",
        "measure",
        mask,
        "measure",
        "--labels",
        mask,
        "--table",
        bench.path(".csv"),
    )
    race(bench, "Meshes, beside zmesh", "mesh", ids, "measure", "--labels", ids, "--mesh", bench.path(".ply"), *TEN_NM)
    race(
        bench,
        "`objects`, beside scipy and scikit-image",
        "split",
        probability,
        "objects",
        "--probability",
        probability,
        "--labels",
        bench.path(),
    )


def lattice(bench: Bench, cells: bool) -> Path:
    """5.0 GB with a ball, or a walled cube, in every cube of 17 voxels."""
    z, y, x = np.abs(np.mgrid[:17, :17, :17] - 8)
    tile = np.maximum(np.maximum(x, y), z) == 8 if cells else x * x + y * y + z * z < 36
    sections = np.tile(np.where(tile, np.uint8(250), np.uint8(2)), (1, 100, 100))
    path = bench.path()
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for number in range(102 * 17):
            tiff.write(sections[number % 17], metadata=None, contiguous=True)
    return path


def huge(bench: Bench) -> None:
    def show(title: str, key: str, *command: object) -> None:
        run = bench.stackseg(*command, "--memory", "512M")
        bench.report(
            f"{title}: 5.0 Gvoxel, {run.json()[key]:,} objects", f"{run.seconds:.0f} s, {run.megabytes:.0f} MB"
        )

    balls, ids = lattice(bench, False), bench.path()
    show("`objects`", "objects", "objects", "--probability", balls, "--labels", ids, "--compress", *TEN_NM)
    balls.unlink()
    show("`measure`", "objects", "measure", "--labels", ids, "--table", bench.path(".csv"))
    walls = lattice(bench, True)
    show("`cells`", "cells", "cells", "--probability", walls, "--labels", bench.path(), "--compress", *TEN_NM)
    walls.unlink()


ROWS = {row.__name__: row for row in (nuclei, lucchi, neurons, speed, huge)}
