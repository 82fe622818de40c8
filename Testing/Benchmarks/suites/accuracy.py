"""The default preset on every labelled set, from full labels, one section and strokes; and `accurate`."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

import score
from harness import Bench
from supervised import cost, f_values, mean_binary_scores, mean_class_scores, models, photographs, predict, stack

Row = Callable[[Bench], None]
FOLDERS = ("horses", "myelin", "nuclei", "superalloy")


def binary(name: str, foreground: int, *options: object, partial: str = "") -> Row:
    def row(bench: Bench) -> None:
        task = (photographs if name in FOLDERS else stack)(bench, name)
        rules: tuple[object, ...] = ("--foreground", foreground)
        if partial:
            task = replace(task, train_labels=bench.data / name / f"train-{partial}.tif")
            rules = ("--foreground", 2, "--unlabelled", 0)
        trained = models(bench, task, *rules, *options)
        ours = mean_binary_scores(bench, task, trained, foreground, rand=name == "isbi" and not partial)
        beside = f"V-Rand {ours['v_rand']:.4f}" if "v_rand" in ours else ""
        if partial == "one-section":
            found = [score.read(predict(bench, model.path, task.test_image)) > 127 for model in trained]
            beside = "volume fractions " + ", ".join(f"{each.mean():.2%}" for each in found)
        title = " ".join(filter(None, (name, partial, *map(str, options))))
        bench.report(f"{title}: F / best F; training", f"{f_values(ours)}; {cost(ours)}", beside)

    return row


def classes(name: str) -> Row:
    def row(bench: Bench) -> None:
        task = (photographs if name in FOLDERS else stack)(bench, name)
        ours = mean_class_scores(bench, task, models(bench, task), None)
        each = [value for key, value in ours.items() if key.startswith("f_") and key[2:].isdigit()]
        result = f"{ours['accuracy']:.4f}; {fmean(each):.4f}; {cost(ours)}"
        bench.report(f"{name}: accuracy; mean F; training", result, ", ".join(f"{value:.3f}" for value in each))

    return row


ROWS = {
    "isbi": binary("isbi", 0),
    "snemi": binary("snemi", 0),
    "medulla": binary("medulla", 0),
    "vnc": binary("vnc", 3),
    "lucchi": binary("lucchi", 255),
    "vnc-section": binary("vnc", 3, partial="one-section"),
    "lucchi-section": binary("lucchi", 255, partial="one-section"),
    "isbi-strokes": binary("isbi", 0, partial="scribbles"),
    "vnc-strokes": binary("vnc", 3, partial="scribbles"),
    "lucchi-strokes": binary("lucchi", 255, partial="scribbles"),
    "vnc-classes": classes("vnc"),
    "myelin": classes("myelin"),
    "nuclei": binary("nuclei", 255),
    "superalloy": classes("superalloy"),
    "horses": binary("horses", 255, "--symmetry", "mirror"),
    "vnc-accurate": binary("vnc", 3, "--preset", "accurate"),
    "lucchi-accurate": binary("lucchi", 255, "--preset", "accurate"),
    "isbi-accurate": binary("isbi", 0, "--preset", "accurate"),
}
