"""The places that are worth labelling."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

SIDE = 200


def noisy(grey, seed=0):
    return np.random.default_rng(seed).normal(grey, 25).clip(0, 255).astype(np.uint8)


def stripes(depth):
    return np.broadcast_to(np.arange(SIDE) // 20 % 2, (depth, SIDE, SIDE)).astype(np.uint8)


def save(name, pixels):
    tifffile.imwrite(name, pixels, photometric="minisblack")
    return name


@pytest.fixture(scope="module")
def model(module_stackseg):
    folder = module_stackseg.folder
    files = [
        "--image",
        save(folder / "i.tif", noisy(80 + 90 * stripes(2))),
        "--labels",
        save(folder / "l.tif", stripes(2)),
    ]
    module_stackseg("train", *files, "--foreground", 1, "--preset", "fast", "--levels", 1, "--model", "m.chm")
    return folder / "m.chm"


@pytest.fixture
def suggest(stackseg, model):
    """On stripes, but for a patch of the grey between them in section 2, and a blank section 3."""
    grey = 80 + 90 * stripes(4)
    grey[2, 120:184, 30:94] = 125
    pixels = noisy(grey, 1)
    pixels[3] = 125
    save("stack.tif", pixels)
    return lambda *options, image="stack.tif": stackseg.json(
        "suggest", "--model", model, "--image", image, "--size", 64, *options
    )["boxes"]


def slices(box):
    return tuple(slice(*box[axis]) for axis in "zyx")


def test_the_first_box_holds_the_doubtful_patch_and_states_its_mean_uncertainty(suggest, stackseg, model):
    boxes = suggest("--count", 12)
    assert len(boxes) == 12 and boxes[0]["z"] == [2, 3]
    assert abs(boxes[0]["y"][0] - 120) <= 16 and abs(boxes[0]["x"][0] - 30) <= 16
    stackseg("predict", "--model", model, "--image", "stack.tif", "--uncertainty", "u.tif")
    uncertainty = ndimage.minimum_filter(tifffile.imread("u.tif"), (1, 5, 5), mode="nearest")
    covered = np.zeros((4, SIDE, SIDE), int)
    for box in boxes:
        assert box["uncertainty"] == pytest.approx(uncertainty[slices(box)].mean() / 255)
        covered[slices(box)] += 1
    assert covered.max() == 1 and covered.sum() == 12 * 64 * 64 and not covered[3].any()
    stackseg("convert", "stack.tif", "cut.tif", "--region", boxes[0]["region"])
    assert np.array_equal(tifffile.imread("cut.tif"), tifffile.imread("stack.tif")[slices(boxes[0])][0])


def test_labelled_places_and_those_outside_the_region_are_passed_over(suggest, stackseg, model):
    labels = np.zeros((4, SIDE, SIDE), np.uint8)
    labels[2] = 1
    assert {box["z"][0] for box in suggest("--labels", save("labels.tif", labels))} == {0, 1}
    assert {box["z"][0] for box in suggest("--labels", "labels.tif", "--unlabelled", 1)} == {2}
    assert suggest("--labels", "labels.tif", "--unlabelled", "none") == []
    assert [box["region"] for box in suggest("--region", "10:50,100:130,1:2")] == ["10:50,100:130,1:2"]


def test_the_answer_follows_neither_threads_nor_count(suggest):
    assert suggest("--count", 3, "--threads", 1) == suggest("--count", 9)[:3]


def test_separate_images_are_ranked_together(suggest, stackseg):
    (stackseg.folder / "images").mkdir()
    for z, section in enumerate(tifffile.imread("stack.tif")):
        save(f"images/s{z}.tif", section[: SIDE - z])
    boxes = suggest("--count", 5, image="images")
    assert len(boxes) == 5 and boxes[0]["image"].endswith("s2.tif") and len({box["image"] for box in boxes}) > 1


def test_a_huge_stack_is_sampled_from_end_to_end(suggest):
    header = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 200 200 4000\nencoding: raw\n\n"
    section = tifffile.imread("stack.tif")[2].tobytes()
    with open("long.nrrd", "wb") as file:  # Blank but for its last 200 sections, of which 20 samples hit one.
        file.write(header)
        file.seek(len(header) + 3800 * len(section))
        file.write(section * 200)
    (section,) = {box["z"][0] for box in suggest("--max-voxels", 20 * SIDE * SIDE, image="long.nrrd")}
    assert section >= 3800
