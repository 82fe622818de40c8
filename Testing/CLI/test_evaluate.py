import json
import subprocess
import sys
from pathlib import Path

import nrrd
import numpy as np
import pytest
import tifffile

ROOT = Path(__file__).resolve().parents[2]


def save(name, pixels):
    Path(name).parent.mkdir(exist_ok=True)
    pixels = np.asarray(pixels)
    tifffile.imwrite(
        name, pixels.astype(np.uint8 if pixels.dtype in (bool, int) else pixels.dtype), photometric="minisblack"
    )
    return name


def save_channels(name, planes):
    nrrd.write(name, np.float32(planes).transpose(0, 2, 1), {"kinds": ["vector", "domain", "domain"]})
    return name


def blocks(values, seed, shape=(3, 8, 9)):
    return np.random.default_rng(seed).choice(values, shape).repeat(5, -1).repeat(5, -2)


def f_value(found, real):
    return 2 * (found & real).sum() / (found.sum() + real.sum())


@pytest.fixture
def evaluate(stackseg):
    return lambda truth, *options: stackseg.json("evaluate", "--truth", save("truth.tif", truth), *options)


@pytest.mark.parametrize(("dtype", "top"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_a_probability_is_scored_at_a_half_and_at_its_best_threshold(evaluate, dtype, top):
    truth = blocks([0, 255], 1)
    real = truth == 0
    pixels = ((0.25 * real + 0.41 * np.random.default_rng(2).random(truth.shape)) * top).astype(dtype)
    scores = evaluate(truth, "--foreground", 0, "--probability", save("p.tif", pixels))
    found = pixels > top / 2
    assert scores["f"] == pytest.approx(f_value(found, real))
    assert scores["precision"] == pytest.approx(real[found].mean())
    assert scores["recall"] == pytest.approx(found[real].mean())
    assert scores["g_mean"] == pytest.approx(np.sqrt(found[real].mean() * (~found[~real]).mean()))
    assert scores["accuracy"] == pytest.approx((found == real).mean())
    assert scores["best_threshold"] == 0.25
    assert scores["best_f"] == pytest.approx(f_value(pixels > top / 4, real))


def test_folders_are_pooled_by_stem(stackseg):
    truths = [blocks([0, 1], 1, (4, 5)), blocks([0, 1], 2, (9, 3))]
    masks = [blocks([0, 255], 3, (4, 5)), blocks([0, 255], 4, (9, 3))]
    for stem, truth, mask in zip("ab", truths, masks, strict=True):
        save(f"truth/{stem}.tiff", truth)
        save(f"masks/{stem}.tif", mask)
    save("masks/unlabelled.tif", masks[0])
    options = ("evaluate", "--truth", "truth", "--labels", "masks", "--foreground", 1, "--kind", "mask")
    real, found = (np.concatenate([image.ravel() > 0 for image in images]) for images in (truths, masks))
    assert stackseg.json(*options)["f"] == pytest.approx(f_value(found, real))
    assert "1 of 3 files have no truth" in stackseg(*options).stderr
    save("truth/alone.tif", truths[0])
    assert "alone.tif" in stackseg.fails(*options)


def test_sections_without_a_truth_are_left_out(stackseg):
    ids = np.arange(1, 41).reshape(5, 8).repeat(3, 0)
    for stem in "abc":
        save(f"cells/{stem}.tif", (ids if stem == "b" else ids.T.reshape(ids.shape)).astype(np.uint16))
    save("truth/b.tif", ids)
    scores = stackseg.json("evaluate", "--truth", "truth", "--labels", "cells")
    assert scores.pop("notes") == ["2 of 3 files have no truth and are not scored."]
    assert [scores[key] for key in ("sections", "v_rand", "v_info", "rand_f")] == pytest.approx([1, 1, 1, 1])


def test_each_class_is_scored_from_labels_or_from_channels(evaluate):
    truth = blocks([0, 2, 5, 9], 1, (8, 9))
    planes = [0.3 * (truth == value) + 0.5 * np.random.default_rng(value).random(truth.shape) for value in (2, 5, 9)]
    labels = np.array([2, 5, 9])[np.argmax(planes, 0)]
    known = truth != 0
    expected = {value: pytest.approx(f_value(labels[known] == value, truth[known] == value)) for value in (2, 5, 9)}
    for result in (
        ("--labels", save("labels.tif", labels)),
        ("--probability", save_channels("p.nrrd", planes)),
        ("--probability", save_channels("q.nrrd", planes[::-1]), "--classes", "9,5,2"),
    ):
        scores = evaluate(truth, "--unlabelled", 0, *result)
        assert scores["accuracy"] == pytest.approx((labels == truth)[known].mean())
        assert {entry["value"]: entry["f"] for entry in scores["classes"]} == expected
    one_class = ("--unlabelled", 0, "--foreground", 5)
    assert evaluate(truth, *one_class, "--labels", "labels.tif")["f"] == expected[5]
    above_half = f_value(planes[1][known] > 0.5, truth[known] == 5)
    assert evaluate(truth, *one_class, "--probability", "p.nrrd")["f"] == pytest.approx(above_half)


def test_clusters_are_matched_one_to_one(evaluate):
    scores = evaluate([[1, 1, 1, 2, 2, 3]], "--labels", save("c.tif", [[8, 8, 4, 4, 4, 4]]), "--kind", "clusters")
    assert scores["accuracy"] == pytest.approx(4 / 6)
    assert [entry.get("cluster") for entry in scores["classes"]] == [8, 4, None]


def test_cells_are_scored_between_the_true_membranes(evaluate):
    truth = [[9, 9, 0, 9, 9]]
    for cells, v_rand, v_info in (([7, 0, 0, 0, 3], 1, 1), ([1, 1, 1, 1, 1], 2 / 3, 0), ([0, 0, 0, 0, 0], 0, 0)):
        scores = evaluate(truth, "--foreground", 0, "--kind", "cells", "--labels", save("c.tif", [cells]))
        assert (scores["v_rand"], scores["v_info"]) == pytest.approx((v_rand, v_info))
    faint = save("p.tif", np.float32([[0.15, 0.15, 0.25, 0.15, 0.15]]))
    scores = evaluate(truth, "--foreground", 0, "--kind", "cells", "--probability", faint)
    assert (scores["v_rand"], scores["v_rand_threshold"]) == (1, 0.2)


def test_the_text_names_each_score(stackseg):
    save("t.tif", blocks([1, 2], 1))
    lines = stackseg("evaluate", "--truth", "t.tif", "--labels", "t.tif").stdout.splitlines()
    assert "Accuracy          1.0000" in lines
    assert lines[-3].split() == ["Class", "Pixels", "F-value", "G-mean", "Precision", "Recall"]


TWO, THREE = blocks([0, 255], 1), blocks([1, 2, 3], 1)


@pytest.mark.parametrize(
    ("truth", "result", "options", "code", "cause"),
    [
        (TWO, TWO, "--foreground 0 --labels", 1, "--kind mask"),
        (THREE, THREE % 3 + 1, "--labels", 1, "--kind mask"),
        (TWO, THREE, "--foreground 0 --labels", 1, "--kind mask"),
        (TWO, blocks(range(200), 1), "--foreground 0 --labels", 1, "--probability"),
        (THREE, THREE, "--kind cells --labels", 1, "--foreground"),
        (THREE - 1, THREE - 1, "--labels", 1, "--unlabelled"),
        (TWO, TWO, "--kind mask --labels", 2, "--foreground"),
        (TWO, TWO, "--probability", 2, "--foreground"),
        (TWO, TWO, "--foreground 7 --probability", 1, "no pixel of the --foreground value 7"),
        (TWO * 0, TWO, "--foreground 0 --probability", 1, "one class only"),
        (TWO, TWO[:2], "--foreground 0 --probability", 1, "45×40×2"),
        (TWO, TWO // 255, "--foreground 0 --probability", 1, "only 0 and 1"),
        (TWO, np.float32(TWO), "--foreground 0 --probability", 1, "is 255"),
        (TWO, np.float32(TWO * np.nan), "--foreground 0 --probability", 1, "is nan"),
        (TWO, np.float32(TWO / 2), "--foreground 0 --labels", 1, "whole numbers"),
        (TWO, np.arange(TWO.size, dtype=np.uint16).reshape(TWO.shape), "--kind clusters --labels", 1, "too many"),
    ],
)
def test_doubtful_input_gets_one_line(stackseg, truth, result, options, code, cause):
    arguments = ("--truth", save("t.tif", truth), *options.split(), save("r.tif", result))
    assert cause in stackseg.fails("evaluate", *arguments, code=code)


def test_scores_agree_with_the_independent_scorer(evaluate):
    def independent(kind, result, *options):
        command = [sys.executable, ROOT / "Testing/Benchmarks/score.py", kind, result, "truth.tif", *options]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    truth = blocks([0, 255], 1)
    noisy = 0.3 * (truth == 0) + 0.5 * np.random.default_rng(3).random(truth.shape)
    ours = evaluate(truth, "--foreground", 0, "--kind", "cells", "--probability", save("p.tif", np.uint8(255 * noisy)))
    theirs = independent("binary", "p.tif", "0", "--rand")
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=6e-5)

    labels = save("c.tif", np.roll(blocks(range(5), 2), 2, -1))
    ours = evaluate(truth, "--foreground", 0, "--kind", "cells", "--labels", labels)
    assert ours["v_rand"] == pytest.approx(independent("cells", labels, "0")["v_rand"], abs=6e-5)
    ours = evaluate(THREE, "--kind", "clusters", "--labels", labels)
    assert ours["accuracy"] == pytest.approx(independent("clusters", labels)["accuracy"], abs=6e-5)


def test_objects_are_matched_by_half_their_union_and_splits_and_merges_counted(stackseg):
    truth = np.repeat([[1, 1, 0, 2, 2, 2, 2, 0, 3, 4, 0, 5]], 2, 0)
    found = np.repeat([[9, 9, 0, 1, 1, 2, 2, 0, 3, 3, 0, 0]], 2, 0)
    for name, ids in (("truth.tif", truth), ("found.tif", found), ("mask.tif", found > 0)):
        tifffile.imwrite(name, np.uint8(ids))
    command = ("evaluate", "--kind", "objects", "--truth", "truth.tif", "--labels")
    scores = stackseg.json(*command, "found.tif")
    assert [scores[key] for key in ("found", "true", "hits", "splits", "merges")] == [4, 5, 1, 1, 1]
    assert scores["object_f"] == pytest.approx(2 / 9)
    assert stackseg.json(*command, "mask.tif")["hits"] == 2


def test_objects_in_unlabelled_areas_are_not_false(stackseg):
    tifffile.imwrite("truth.tif", np.uint8([[1, 1, 0, 0, 0, 9, 9, 9]] * 2))
    tifffile.imwrite("found.tif", np.uint8([[1, 1, 0, 2, 0, 0, 3, 3]] * 2))
    command = ("evaluate", "--kind", "objects", "--truth", "truth.tif", "--labels", "found.tif")
    scores = stackseg.json(*command, "--unlabelled", 9)
    assert [scores[key] for key in ("found", "true", "hits")] == [2, 1, 1]


def test_the_objects_of_one_class_are_found_in_a_class_map_or_a_mask(stackseg):
    classes = np.uint8([[2, 2, 1, 1, 0, 2, 2, 1]] * 2)
    tifffile.imwrite("classes.tif", classes)
    tifffile.imwrite("mask.tif", np.uint8(classes == 2))
    command = ("evaluate", "--kind", "objects", "--truth", "classes.tif", "--foreground", 2, "--labels")
    for result in ("classes.tif", "mask.tif"):
        scores = stackseg.json(*command, result)
        assert [scores[key] for key in ("found", "true", "hits")] == [2, 2, 2]


def test_profiles_that_are_not_linked_score_low_over_the_volume(stackseg):
    truth = np.broadcast_to(np.arange(1, 41, dtype=np.uint16), (8, 5, 40))
    tifffile.imwrite("truth.tif", truth, photometric="minisblack")
    tifffile.imwrite("found.tif", truth + 40 * np.arange(8, dtype=np.uint16)[:, None, None], photometric="minisblack")
    command = ("evaluate", "--truth", "truth.tif", "--labels", "found.tif")
    scores = stackseg.json(*command)
    assert [scores[key] for key in ("v_rand", "rand_f", "vi_split", "vi_merge")] == pytest.approx([1, 2 / 9, 3, 0])
    assert "v_rand" not in stackseg.json(*command, "--dimensions", 3)
