"""The default, learned cascade on what microscopes do to a stack; grey levels; and going on from a model."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from synthetic_em import MEMBRANE, MITOCHONDRION, make_stack
from training import f_value, predict, save, train


@pytest.fixture(scope="module")
def lesson():
    return make_stack(6, 256, seed=1)


@pytest.fixture(scope="module")
def exam():
    return make_stack(2, 384, seed=2)


@pytest.fixture(scope="module")
def model(module_stackseg, lesson):
    return train(module_stackseg, lesson.image, lesson.cells, "--foreground", 0)[0]


@pytest.fixture(scope="module")
def clean(module_stackseg, model, exam):
    return predict(module_stackseg, model, exam.image) > 127


def warnings_of(stackseg, model, image, *options):
    files = ("--image", save("t.tif", image), "--uncertainty", "u.tif", "--labels", "o.tif", "--overwrite")
    return " ".join(stackseg.json("predict", "--model", model, *files, *options).get("warnings", []))


def test_the_default_learns_its_features_and_records_its_choices(stackseg, model, clean, exam):
    info = stackseg.json("info", model)
    assert (info["preset"], info["version"], info["intensity"], info["label_kind"]) == ("standard", 2, "local", "areas")
    assert not info["held_back_f_is_optimistic"]
    assert 0.8 < info["held_back_f"] < f_value(clean, exam.cells == 0) + 0.03


def test_one_labelled_section_gives_a_score_that_is_called_optimistic(stackseg, lesson):
    model, log = train(stackseg, lesson.image[0], lesson.cells[0], "--foreground", 0, "--preset", "fast")
    assert "optimistic" in log
    assert stackseg.json("info", model)["held_back_f_is_optimistic"]


def test_the_threads_change_no_model_and_no_instruction_set_changes_an_answer(stackseg, lesson, model, exam):
    small = lesson.image[0, :96, :96], lesson.cells[0, :96, :96]
    options = [("--threads", 1), ("--threads", 5), ("--seed", 1)]
    one, five, other = (train(stackseg, *small, "--foreground", 0, *each)[0].read_bytes() for each in options)
    assert one == five != other
    best = predict(stackseg, model, exam.image, "--type", "float32")
    last = stackseg.fails("info", model, "--simd", "none", code=2).split()[-1].rstrip(".")
    assert np.array_equal(predict(stackseg, model, exam.image, "--type", "float32", "--simd", last), best)


def disturbed(kind, image):
    """The image, and where it still shows the tissue."""
    random = np.random.default_rng(0)
    _, y, x = np.indices(image.shape)
    wide, everywhere = image * 8.0 + 20000, np.ones(image.shape, bool)
    if kind in ("resin", "grid bar", "fold"):
        tissue = abs(y - 0.5 * x - 100) > 15 if kind == "fold" else x < 200
        return np.where(tissue, image, random.normal(230 if kind == "resin" else 10, 4, image.shape)), tissue
    if kind == "hole":
        tissue = np.hypot(x - 150, y - 200) > 70
        return wide * tissue, tissue
    if kind == "turned":
        weight = ndimage.rotate(np.ones(image.shape), 4, (1, 2), reshape=False, order=1, mode="grid-constant")
        return wide * weight, weight > 0.999
    if kind == "hot pixels":
        return np.where(random.random(image.shape) < 1e-4, 65535, wide), everywhere
    return {"shading": image * (0.5 + x / 384), "tiles": image + 40.0 * (x // 128 % 2)}[kind], everywhere


@pytest.mark.parametrize("kind", ["resin", "grid bar", "fold", "hole", "turned", "hot pixels", "shading", "tiles"])
def test_the_tissue_survives_what_an_acquisition_does(stackseg, model, exam, clean, kind):
    image, tissue = disturbed(kind, exam.image)
    found, truth = predict(stackseg, model, image.astype(np.float32)) > 127, exam.cells == 0
    assert f_value(found[tissue], truth[tissue]) > f_value(clean[tissue], truth[tissue]) - 0.04
    outside = ~ndimage.maximum_filter(tissue, (1, 17, 17))
    assert found[outside].sum() <= 0.01 * outside.sum()


def test_a_huge_offset_loses_no_precision(stackseg, model, exam, clean):
    assert np.mean((predict(stackseg, model, exam.image + 1e12) > 127) == clean) > 0.999


def test_unlike_sections_are_named_and_uncertain(stackseg, model, exam, clean):
    section, noise = exam.image[0].astype(np.float32), np.random.default_rng(0).normal(size=exam.image.shape[1:])
    larger = ndimage.zoom(section[:128, :128], 3, order=3) + 4 * noise
    stack = np.float32([section, 255 - section, 100 + 5 * noise, 0 * noise, section + 70 * noise, larger])
    said = warnings_of(stackseg, model, stack)
    for words in (
        "section 1, looks inverted",
        "--invert",
        "sections 2-3, looks blank",
        "section 4, has far more noise",
    ):
        assert words in said
    assert "section 5, looks at another scale" in said
    assert "section 0" not in said
    uncertainty = tifffile.imread("u.tif")
    assert uncertainty[0].mean() < 60
    assert uncertainty[1:].min() == 255
    assert not tifffile.imread("o.tif")[2:4].any()

    assert warnings_of(stackseg, model, 255 - exam.image, "--invert") == ""
    assert np.mean((tifffile.imread("o.tif") > 0) == clean) > 0.999


def test_an_inverted_image_without_thin_things_is_named_too(stackseg):
    y, x = np.mgrid[:192, :192]
    truth = np.hypot(x % 64 - 32, y % 48 - 24) < 15
    image, other = (np.uint8(np.random.default_rng(seed).normal(140 - 70 * truth, 12)) for seed in (0, 1))
    model, _ = train(stackseg, image, np.uint8(truth), "--foreground", 1, "--preset", "fast", "--intensity", "local")
    assert "--invert" in warnings_of(stackseg, model, 255 - other)
    assert warnings_of(stackseg, model, other) == warnings_of(stackseg, model, 255 - other, "--invert") == ""


def spots(count, seed):
    random = np.random.default_rng(seed)
    light = np.zeros((2, 256, 256))
    light[random.integers(2, size=count), random.integers(256, size=count), random.integers(256, size=count)] = 1
    light = ndimage.gaussian_filter(light, (0, 3, 3)) * 18 * np.pi
    return np.uint16(random.poisson(400 * light + 20) + 100), light > 0.5


@pytest.mark.parametrize("preset", ["standard", "fast"])
def test_calibrated_values_are_kept_where_the_labels_show_that_they_matter(stackseg, preset):
    image, truth = spots(16, 0)
    model, log = train(stackseg, image, np.uint8(truth), "--foreground", 1, "--preset", preset)
    assert "--intensity local" in log
    assert stackseg.json("info", model)["intensity"] == "absolute"
    for count in (3, 150):
        image, truth = spots(count, 1)
        assert f_value(predict(stackseg, model, image) > 127, truth) > 0.88
    image, truth = spots(16, 2)
    assert "scaled to match" in warnings_of(stackseg, model, np.float32(image / 65535))
    assert f_value(tifffile.imread("o.tif") > 0, truth) > 0.8


def test_each_choice_can_be_overridden(stackseg, lesson):
    choices = {
        "intensity": "section",
        "constant_areas": "content",
        "label_kind": "strokes",
        "cell_size": 8,
        "levels": 2,
        "mirroring": "pairs",
    }
    options = [word for name, value in choices.items() for word in ("--" + name.replace("_", "-"), value)]
    model, _ = train(stackseg, lesson.image[0, :96, :96], lesson.cells[0, :96, :96], "--foreground", 0, *options)
    assert choices.items() <= stackseg.json("info", model).items()
    files = ("--image", "i.tif", "--labels", "l.tif", "--model", "x.chm", "--foreground", 0)
    assert "--preset fast" in stackseg.fails("train", *files, "--preset", "standard", "--stages", 1, code=2)
    assert "--dimensions" in stackseg.fails("train", *files, "--mirroring", "turns", code=2)


def test_thirty_two_classes_are_learnt(stackseg):
    y, x = np.mgrid[:128, :256]
    labels = np.uint8(1 + y // 32 * 8 + x // 32)
    image = np.float32(10 * labels + np.random.default_rng(0).normal(0, 2, labels.shape))
    model, _ = train(stackseg, image, labels)
    assert np.mean(predict(stackseg, model, image, output="--labels") == labels) > 0.8


def test_going_on_with_a_few_strokes_of_one_class_forgets_nothing(stackseg, model, exam, clean):
    strokes = np.zeros(exam.image.shape, np.uint8)
    strokes[0, 100, 50:90] = exam.cells[0, 100, 50:90] > 0
    options = ("--from", model, "--unlabelled", 0, "--foreground", 2)
    found = predict(stackseg, train(stackseg, exam.image, strokes, *options)[0], exam.image) > 127
    assert f_value(found, exam.cells == 0) > f_value(clean, exam.cells == 0) - 0.01


def test_going_on_keeps_the_classes_values_and_learns_a_new_one(stackseg, lesson, exam):
    two = np.where(lesson.classes == MEMBRANE, 5, 9).astype(np.uint8)
    earlier = train(stackseg, lesson.image[:2], two[:2], "--preset", "fast")[0].rename("earlier.chm")
    more = np.where(lesson.classes == MITOCHONDRION, 7, np.where(two == 9, 9, 0)).astype(np.uint8)
    command = ("train", "--image", save("i.tif", lesson.image), "--labels", save("l.tif", more), "--model", "x.chm")
    assert "--unlabelled 0" in stackseg.fails(*command, "--from", earlier)
    model, _ = train(stackseg, lesson.image, more, "--from", earlier, "--unlabelled", 0)
    found = predict(stackseg, model, exam.image, output="--labels")
    assert f_value(found == 5, exam.classes == MEMBRANE) > 0.6
    assert f_value(found == 7, exam.classes == MITOCHONDRION) > 0.6


def test_going_on_with_a_foreground_keeps_the_classes_and_other_channels_are_refused(stackseg, lesson):
    image, labels = lesson.image[0, :96, :96], np.uint8(lesson.cells[0, :96, :96] > 0) * 255
    earlier = train(stackseg, image, labels, "--preset", "fast")[0].rename("earlier.chm")
    model, _ = train(stackseg, image, labels, "--from", earlier, "--foreground", 0)
    assert np.mean(predict(stackseg, model, image, output="--labels") == labels) > 0.9
    files = ("--image", save("rgb.tif", np.dstack([image] * 3), photometric="rgb"), "--labels", "l.tif")
    assert "same channels" in stackseg.fails("train", *files, "--model", "x.chm", "--from", earlier)


def test_labels_under_a_mask_change_nothing(stackseg, lesson):
    image, labels = lesson.image[0], np.uint8(lesson.cells[0] == 0)
    mask = np.tri(256, dtype=np.uint8)
    options = ("--mask", save("mask.tif", mask), "--preset", "fast")
    one, other = (train(stackseg, image, each, *options)[0].read_bytes() for each in (labels, labels | 1 - mask))
    assert one == other
