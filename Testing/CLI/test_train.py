"""stackseg train and predict on synthetic EM sections."""

import json
import re
import subprocess
import zlib

import numpy as np
import pytest
import tifffile
from synthetic_em import MEMBRANE, MITOCHONDRION, make_stack
from training import f_value, predict, save, train

QUICK = ("--stages", 0)


@pytest.fixture(scope="module")
def lesson():
    return make_stack(3, 256, seed=1)


@pytest.fixture(scope="module")
def exam():
    return make_stack(2, 256, seed=2)


@pytest.fixture(scope="module")
def model(module_stackseg, lesson):
    return train(module_stackseg, lesson.image, lesson.classes, "--foreground", MEMBRANE, "--unlabelled", "none")[0]


@pytest.fixture
def small(lesson):
    return lesson.image[0, :96, :96], (lesson.classes[0, :96, :96] == MEMBRANE).astype(np.uint8)


def test_membranes_are_found_and_the_outputs_agree(stackseg, model, exam):
    probability = predict(stackseg, model, exam.image, "--type", "float32")
    assert f_value(probability > 0.5, exam.classes == MEMBRANE) > 0.82
    assert np.array_equal(predict(stackseg, model, exam.image, output="--labels"), 255 * (probability > 0.5))
    assert np.abs(predict(stackseg, model, exam.image) - 255 * probability).max() < 0.501
    uncertainty = predict(stackseg, model, exam.image, "--type", "float32", output="--uncertainty")
    gap, wrong = 1 - np.abs(2 * probability - 1), (probability > 0.5) != (exam.classes == MEMBRANE)
    assert (uncertainty > gap - 1e-6).all() and np.median(uncertainty) < 0.1
    assert np.mean(uncertainty[wrong] > 0.5) > np.mean(gap[wrong] > 0.5) + 0.05  # Mirror images disagree there.


def test_a_greedy_cascades_uncertainty_is_the_gap_between_the_classes(stackseg, small):
    model, _ = train(stackseg, *small, "--foreground", 1, *QUICK)
    probability = predict(stackseg, model, small[0], "--type", "float32")
    uncertainty = predict(stackseg, model, small[0], "--type", "float32", output="--uncertainty")
    assert np.allclose(uncertainty, 1 - np.abs(2 * probability - 1), atol=1e-6)


def test_instruction_sets_agree_closely(stackseg, model, exam):
    best = predict(stackseg, model, exam.image, "--type", "float32")
    targets = re.search(r"It has (.*)\.", stackseg.fails("info", model, "--simd", "none", code=2))[1].split(", ")
    for target in targets:
        assert np.abs(predict(stackseg, model, exam.image, "--type", "float32", "--simd", target) - best).max() < 1e-3


@pytest.mark.parametrize("value", [0, 255])
def test_padding_is_background_and_hardly_changes_the_tissue(stackseg, model, exam, value):
    truth = exam.classes == MEMBRANE
    padded = predict(stackseg, model, np.pad(exam.image, ((0, 0), (17, 33), (38, 12)), constant_values=value))
    tissue = padded[:, 17:-33, 38:-12]
    assert padded.sum() == tissue.sum()
    assert abs(f_value(tissue > 127, truth) - f_value(predict(stackseg, model, exam.image) > 127, truth)) < 0.01


def test_blank_sections_have_no_objects(stackseg, model):
    random = np.random.default_rng(0)
    noise = random.normal(size=(200, 200))
    y, x = np.mgrid[:200, :200]
    dust = np.hypot(x - 60, y - 70)
    sections = [0 * noise, 255 + 0 * noise, 128 + noise, 2 + noise.clip(-2), 128 + 9 * noise, 100 + x / 20 + noise]
    sections += [np.where(noise > 2.5, 0, 200), 128.0 + (noise > 2), 200 + 2 * noise - 100 * (dust < 9)]
    found = predict(stackseg, model, np.round(sections).astype(np.uint8), "--type", "float32")
    assert np.isfinite(found).all()
    assert [int((section[dust > 25] > 0.5).sum()) for section in found] == [0] * len(sections)


def test_the_seed_and_not_the_threads_decide_the_model(stackseg, small):
    options = [("--threads", 1), ("--threads", 3), ("--seed", 1)]
    one, three, other = (train(stackseg, *small, "--stages", 1, *each)[0].read_bytes() for each in options)
    assert one == three != other


def test_several_classes_keep_their_values(stackseg, lesson, exam):
    model, log = train(stackseg, lesson.image, lesson.classes * np.uint16(300), "--stages", 1)
    assert "held-back F" in log
    labels = predict(stackseg, model, exam.image, output="--labels")
    assert set(np.unique(labels)) <= set(np.unique(lesson.classes * np.uint16(300)))
    assert f_value(labels == 300 * MEMBRANE, exam.classes == MEMBRANE) > 0.8
    assert f_value(labels == 300 * MITOCHONDRION, exam.classes == MITOCHONDRION) > 0.6


def test_colour_alone_can_tell_the_classes_apart(stackseg, small):
    noise = np.random.default_rng(0).normal(100, 10, (*small[1].shape, 3))
    save("rgb.tif", (noise + 30 * small[1][..., None] * np.array([1, -1, 0])).astype(np.uint8), photometric="rgb")
    stackseg("train", "--image", "rgb.tif", "--labels", save("l.tif", small[1]), "--model", "m.chm", *QUICK)
    stackseg("predict", "--image", "rgb.tif", "--model", "m.chm", "--labels", "o.tif")
    assert f_value(tifffile.imread("o.tif") == 1, small[1] == 1) > 0.9


@pytest.mark.parametrize("noise", [0, 10])
def test_objects_on_a_flat_background_are_not_taken_for_padding(stackseg, noise):
    y, x = np.mgrid[:128, :128]
    objects = np.hypot(x % 64 - 30, y % 64 - 33) < 14
    image = (objects * np.random.default_rng(0).normal(200, noise, objects.shape)).astype(np.uint8)
    model, _ = train(stackseg, image, objects.astype(np.uint8), *QUICK)
    assert f_value(predict(stackseg, model, image.T, output="--labels") == 1, objects.T) > 0.97


@pytest.mark.parametrize("kind", ["strokes", "box"])
def test_a_few_labels_are_enough(stackseg, lesson, exam, kind):
    dense = 1 + (lesson.classes == MEMBRANE).astype(np.uint8)
    labels = np.zeros_like(dense)
    if kind == "box":
        labels[1, 40:170, 60:200] = dense[1, 40:170, 60:200]
    else:
        labels[1, ::2, 8::16] = dense[1, ::2, 8::16]
    model, _ = train(stackseg, lesson.image, labels, "--foreground", 2, "--unlabelled", 0)
    assert f_value(predict(stackseg, model, exam.image) > 127, exam.classes == MEMBRANE) > 0.7


@pytest.mark.parametrize(
    ("sections", "options", "dimensions"),
    [
        (16, (), "2"),
        (16, ("--spacing", "4x4x50nm"), "2"),
        (16, ("--spacing", "4x4x8nm"), "3"),
        (2, ("--spacing", "4x4x4nm"), "2"),
        (2, ("--dimensions", 3), "3"),
        (2, ("--dimensions", "sections"), "sections"),
    ],
)
def test_the_dimensions_follow_the_voxels_unless_stated(stackseg, sections, options, dimensions):
    stack = make_stack(sections, 72, seed=3)
    model, log = train(stackseg, stack.image, stack.cells, "--foreground", 0, "--stages", 1, *options)
    assert stackseg.json("info", model)["dimensions"] == dimensions
    assert {"2": "in 2D", "3": "in 3D", "sections": "neighbouring sections"}[dimensions] in log
    assert f_value(predict(stackseg, model, stack.image) > 127, stack.cells == 0) > 0.8
    if dimensions != "2":
        one = save("one.tif", stack.image[0])
        assert "needs depth" in stackseg.fails("predict", "--model", model, "--image", one, "--labels", "x.tif")


@pytest.mark.parametrize("feature", ["patch:3", "stencil", "haar", "hog", "sift", "gabor", "canny", "radon"])
def test_each_of_the_papers_features_streams_without_seams(stackseg, small, feature):
    model, _ = train(stackseg, small[0][:48, :48], small[1][:48, :48], "--features", feature, *QUICK)
    whole = predict(stackseg, model, small[0], "--type", "float32")
    part = predict(stackseg, model, small[0], "--type", "float32", "--region", "41:70,33:59")
    assert whole.std() > 0.05
    assert np.array_equal(part, whole[..., 33:59, 41:70])


@pytest.mark.parametrize("preset", ["accurate", "paper"])
def test_any_preset_takes_other_sizes(stackseg, small, exam, preset):
    sizes = ("--stages", 1, "--levels", 2, "--groups", 4, "--group-size", 2, "--min-gain=-1")
    model, _ = train(stackseg, *small, "--preset", preset, *sizes)
    info = stackseg.json("info", model)
    assert (info["stages"], info["levels"], info["network"]) == (1, 2, [4, 2])
    assert f_value(predict(stackseg, model, exam.image, output="--labels") == 1, exam.classes == MEMBRANE) > 0.7


def test_the_least_memory_that_is_named_does(stackseg, lesson):
    files = ("--image", save("i.tif", np.tile(lesson.image, (2, 2, 2))), "--model", "m.chm", "--foreground", 0)
    command = ("train", *files, "--labels", save("l.tif", np.tile(lesson.cells, (2, 2, 2))), *QUICK)
    least = re.search(r"--memory (\d+M)", stackseg.fails(*command, "--memory", "45M"))[1]
    assert "% of the labelled pixels" in stackseg(*command, "--memory", least).stderr


def test_bad_training_input_gets_one_line_and_no_model(stackseg, small):
    image, labels = small
    with_nan = image.astype(np.float32)
    with_nan[50, 40] = np.nan
    for pixels, truth, options, cause in [
        (image, labels[1:], (), "l.tif is 96×95 but i.tif is 96×96"),
        (image, 0 * labels, (), "one class only"),
        (image, labels, ("--foreground", 9), "no pixel of the --foreground value 9"),
        (image, labels * np.float32(0.5), (), "whole numbers"),
        (image, labels, ("--dimensions", 3), "needs depth"),
        (with_nan, labels, (), "NaN or infinite pixel at (40, 50, 0)"),
        (0 * image, labels, (), "nothing to learn from"),
    ]:
        files = ("--image", save("i.tif", pixels), "--labels", save("l.tif", truth), "--model", "m.chm")
        assert cause in stackseg.fails("train", *files, *options)
    for options in [("--levels", 0), ("--stages", "two"), ("--features", "hoq"), ("--image", "i.tif")]:
        stackseg.fails("train", *files, *options, code=2)
    assert "gone.tif" in stackseg.fails("train", "--image", "gone.tif", *files[2:])
    assert sorted(path.name for path in stackseg.folder.iterdir()) == ["i.tif", "l.tif"]


def test_a_damaged_or_newer_model_is_named(stackseg, model, small):
    good = model.read_bytes()
    body = good.split(b"\n", 1)[1]
    command = ("predict", "--model", "bad.chm", "--image", save("i.tif", small[0]), "--probability", "p.tif")
    for content, cause in [
        (good[:-9], "damaged"),
        (good[:-9] + bytes([good[-9] ^ 1]) + good[-8:], "damaged"),
        (b"", "not a StackSeg model"),
        (b"StackSeg chm 99 %d\n" % zlib.crc32(body) + body, "Use a newer StackSeg"),
    ]:
        (stackseg.folder / "bad.chm").write_bytes(content)
        assert re.search(f"bad.chm.*{cause}", stackseg.fails(*command))
    assert not (stackseg.folder / "p.tif").exists()


def test_the_cxx_example_gives_the_command_lines_result(stackseg):
    stack = make_stack(2, 64, seed=3)
    expected = predict(stackseg, train(stackseg, stack.image, stack.cells, "--foreground", 0)[0], stack.image)
    subprocess.run([stackseg.path.with_name("SegmentMembranes"), "i.tif", "l.tif", "t.tif", "e.tif"], check=True)
    assert np.array_equal(tifffile.imread("e.tif"), expected)


def test_real_membranes_reach_the_papers_accuracy(stackseg, shared):
    data = shared / "data/isbi"
    files = ("--image", data / "train-image.tif", "--labels", data / "train-labels.tif")
    stackseg("train", *files, "--foreground", 0, "--model", "m.chm")
    stackseg("predict", "--model", "m.chm", "--image", data / "test-image.tif", "--probability", "p.tif")
    scores = stackseg.json("evaluate", "--truth", data / "test-labels.tif", "--foreground", 0, "--probability", "p.tif")
    assert scores["f"] > 0.803


def discs(count, background=60, level=160, seed=0):
    """Fluorescent blobs in noise. The first one crosses the left edge."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:120, :120]
    truth = np.zeros((120, 120), bool)
    for centre in [(60, 3), *random.uniform(10, 110, (count - 1, 2))]:
        truth |= np.hypot(y - centre[0], x - centre[1]) < 8
    return (np.where(truth, level, background) + random.normal(0, 10, truth.shape)).clip(0, 255).astype(np.uint8), truth


@pytest.fixture(scope="module")
def disc_model(module_stackseg):
    images, truths = zip(*(discs(15, seed=seed) for seed in range(3)), strict=True)
    save(module_stackseg.folder / "d.tif", np.array(images))
    save(module_stackseg.folder / "dl.tif", np.uint8(truths))
    module_stackseg("train", "--image", "d.tif", "--labels", "dl.tif", "--model", "d.chm", "--stages", 1)
    return module_stackseg.folder / "d.chm"


@pytest.mark.parametrize("case", ["hot pixel", "few objects", "saturated", "clipped background"])
def test_ordinary_flaws_lose_no_objects(stackseg, disc_model, case):
    options = {"few objects": (1,), "saturated": (15, 60, 400), "clipped background": (15, -15)}
    image, truth = discs(*options.get(case, (15,)), seed=7)
    if case == "hot pixel":
        image = image.astype(np.float32)
        image[5, 90] = -3e38
    found = predict(stackseg, disc_model, image, output="--labels") == 1
    assert f_value(found, truth) > 0.85
    assert found[56:64, :8].all()


def test_grey_saved_as_rgb_is_grey(stackseg, disc_model):
    image = discs(15, seed=7)[0]
    command = ("predict", "--model", disc_model, "--image", "rgb.tif", "--probability", "p.tif", "--overwrite")
    save("rgb.tif", np.dstack([image] * 3), photometric="rgb")
    stackseg(*command)
    assert np.array_equal(tifffile.imread("p.tif"), predict(stackseg, disc_model, image))
    save("rgb.tif", np.dstack([image, image, image.T]), photometric="rgb")
    assert "Convert it to grey" in stackseg.fails(*command)


def test_what_a_mask_hides_does_not_matter(stackseg, disc_model):
    image = discs(15, seed=7)[0]
    mask = np.tri(120, k=30, dtype=np.uint8)
    results = [predict(stackseg, disc_model, each, "--mask", save("m.tif", mask)) for each in (image, image * mask)]
    assert np.array_equal(*results)


def test_crops_come_from_inside_the_mask(stackseg):
    image, truth = discs(15)
    mask = np.zeros((200, 120, 120), np.uint8)
    mask[77] = 1
    options = ("--mask", save("m.tif", mask), "--memory", "70M", *QUICK)
    model, _ = train(stackseg, np.array([image] * 200), np.uint8([truth] * 200), *options)
    assert f_value(predict(stackseg, model, image, output="--labels") == 1, truth) > 0.9


def test_notes_reach_the_log_and_the_json_and_warnings_outlast_quiet(stackseg):
    image, truth = discs(15)
    files = ("--image", save("i.tif", np.array([image, image])))
    files += ("--labels", save("l.tif", np.uint8([truth, 0 * truth])), "--model", "m.chm", "--overwrite", *QUICK)
    files += ("--labelled", "all")
    result = stackseg("train", *files, "--json")
    report = json.loads(result.stdout)
    assert any("in 2D" in note for note in report["notes"]) and all(note in result.stderr for note in report["notes"])
    (warning,) = report["warnings"]
    assert stackseg("train", *files, "--quiet").stderr == f"Warning: {warning}\n"
