"""Labels as people save them mean what the clean ones mean. evaluate shows that pixel by pixel, and trains nothing."""

import itertools
import json
from pathlib import Path

import imagecodecs
import nrrd
import numpy as np
import pytest
import tifffile
from imagefiles import noise, read_nrrd, write_png

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def smooth(array, times=1):
    for _ in range(times):
        for axis in (-1, -2):
            array = (np.roll(array, 1, axis) + array + np.roll(array, -1, axis)) / 3
    return array


def blobs(seed, classes=2, shape=(96, 96)):
    """Classes from 0, which is the commonest."""
    fields = smooth(np.random.default_rng(seed).random((classes, *shape)), 12)
    fields[0] += 0.015
    return fields.argmax(0).astype(np.uint8)


def picture(labels):
    return (60 + 60 * labels + noise(labels.shape) // 6).astype(np.uint8)


def save(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    if name.endswith(".tif"):
        tifffile.imwrite(name, data, photometric="rgb" if data.shape[-1] in (3, 4) else "minisblack")
    else:
        imagecodecs.imwrite(name, np.ascontiguousarray(data), **{"level": 75} if name.endswith(".jpg") else {})
    return name


def save_indexed(name, indices, colours, *chunks):
    Path(name).parent.mkdir(exist_ok=True)
    write_png(name, indices, indices.shape[1], 8, 3, [(b"PLTE", np.uint8(colours).tobytes()), *chunks])
    return name


@pytest.fixture
def agreement(stackseg):
    """The share of labelled pixels that have the expected value, and their number."""

    def compare(labels, expected, *options):
        if isinstance(expected, np.ndarray):
            expected = save("expected.tif", expected)
        scores = stackseg.json("evaluate", "--truth", labels, "--labels", expected, "--kind", "classes", *options)
        return scores["accuracy"], scores["pixels"]

    return compare


def train(stackseg, *options):
    """The log, and the model's classes."""
    log = stackseg("train", *options, "--model", "m.chm", "--overwrite", "--preset", "fast", "--stages", 0).stderr
    return log, stackseg.json("info", "m.chm")["label_values"]


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_colours_are_classes_with_their_grey_levels(agreement, name):
    labels = blobs(0, 3)
    save(name, np.uint8([(0, 0, 0), RED, BLUE])[labels])
    assert agreement(name, np.uint8([0, 76, 29])[labels], "--unlabelled", "none") == (1, labels.size)
    save(name, np.uint8([(0, 0, 0, 255), (9, 9, 9, 255), (200, 200, 200, 255)])[labels])
    assert agreement(name, np.uint8([0, 9, 200])[labels], "--unlabelled", "none") == (1, labels.size)


def test_colours_of_one_grey_level_stay_apart(agreement):
    labels = blobs(0, 3)
    save("a.png", np.uint8([(76, 76, 76), RED, (0, 130, 0)])[labels])
    assert agreement("a.png", np.uint8([76, 78, 77])[labels]) == (1, labels.size)


def test_transparent_is_unlabelled_beside_two_colours_and_else_the_background(agreement):
    labels = blobs(1, 3)
    save("rgba.png", np.uint8([(9, 9, 9, 0), (0, 0, 0, 128), (*RED, 128)])[labels])
    assert agreement("rgba.png", np.uint8([5, 0, 76])[labels]) == (1, np.count_nonzero(labels))
    save_indexed("indexed.png", labels, [GREEN, RED, BLUE], (b"tRNS", b"\0"))
    assert agreement("indexed.png", labels) == (1, np.count_nonzero(labels))
    assert agreement("indexed.png", labels, "--unlabelled", "none") == (1, labels.size)
    save("ink.png", np.uint8([(0, 0), (0, 255), (0, 255)])[labels])
    assert agreement("ink.png", np.uint8(labels > 0) * 255) == (1, labels.size)


@pytest.mark.parametrize("opacity", [1, 0.5])
def test_colours_painted_over_the_image(stackseg, agreement, opacity):
    labels = blobs(2, 3)
    grey = (40 + noise(labels.shape) // 2)[..., None].repeat(3, -1)
    paint = np.uint8([RED, RED, BLUE])[labels]
    save("a.png", np.where(labels[..., None] > 0, np.uint8(opacity * paint) + np.uint8((1 - opacity) * grey), grey))
    log, classes = train(stackseg, "--image", save("image.png", picture(labels)), "--labels", "a.png")
    assert len(classes) == 3 and "painted over" in log
    assert agreement("a.png", np.uint8(classes)[[0, 2, 1]][labels]) == (1, labels.size)


def test_palettes_that_differ_go_by_colour(agreement):
    for i, order in enumerate(itertools.permutations(range(3))):
        labels = blobs(i, 3)
        save_indexed(
            f"labels/{i}.png", np.argsort(order).astype(np.uint8)[labels], np.uint8([GREEN, RED, BLUE])[[*order]]
        )
        save(f"clean/{i}.png", labels)
    for options in ([], ["--foreground", 1]):
        assert agreement("labels", "clean", "--unlabelled", "none", *options)[0] == 1


def test_a_mask_that_was_shrunk_to_a_palette_answers_to_its_grey_value(agreement):
    labels = blobs(0)
    save_indexed("a.png", 1 - labels, [(255, 255, 255), (0, 0, 0)])
    assert agreement("a.png", labels * 255, "--foreground", 255)[0] == 1


@pytest.mark.parametrize("seed", range(3))
def test_soft_edges_are_cut_at_half(agreement, seed):
    mask = blobs(seed)
    shrunk = blobs(seed, shape=(192, 192)).reshape(96, 2, 96, 2).mean((1, 3))
    for soft in (smooth(mask), smooth(mask, 3), shrunk):
        levels = np.uint8(np.round(255 * soft))
        clean = np.uint8(levels >= 128) * 255
        for name in (save("a.png", levels), save("rgb.tif", levels[..., None].repeat(3, -1))):
            assert agreement(name, clean) == (1, mask.size)
        assert agreement(save("real.tif", np.float32(levels) / 255), clean // 255)[0] == 1
        assert agreement(save("wide.tif", np.uint16(levels) * 257), np.uint16(clean) * 257)[0] == 1
        assert agreement(save_indexed("indexed.png", 255 - levels, np.arange(255, -1, -1).repeat(3)), clean)[0] == 1


@pytest.mark.parametrize("seed", range(3))
def test_jpeg_masks(agreement, seed):
    for values, least in (([0, 255], 1), ([0, 128, 255], 0.999)):
        clean = np.uint8(values)[blobs(seed, len(values))]
        assert agreement(save("a.jpg", clean), clean, "--unlabelled", "none", "--foreground", values[1])[0] >= least
        resaved = save("a.png", imagecodecs.imread("a.jpg"))
        assert agreement(resaved, clean, "--unlabelled", "none", "--foreground", values[1])[0] >= least
    labels = blobs(seed, 3)
    save("a.jpg", np.uint8([(0, 0, 0), RED, GREEN])[labels])
    assert agreement("a.jpg", np.uint8([0, 76, 150])[labels], "--unlabelled", "none")[0] > 0.95


def test_real_membranes_saved_in_many_ways(agreement, shared):
    image, cells = (tifffile.imread(shared / f"data/isbi/train-{name}.tif", key=0) for name in ("image", "labels"))
    rgb = cells[..., None].repeat(3, -1)
    ways = {"a.jpg": cells, "soft.png": np.uint8(np.round(smooth(cells.astype(float)))), "rgb.jpg": rgb}
    ways["painted.png"] = np.where(rgb == 0, image[..., None], np.uint8(RED))
    for name, pixels in ways.items():
        assert agreement(save(name, pixels), cells, "--foreground", 0)[0] > 0.99, name


def test_thin_classes_and_object_ids_are_never_taken_for_soft_edges(stackseg):
    strokes = np.zeros((96, 96), np.uint8)
    strokes[4::8, 10:80] = np.arange(1, 13)[:, None] * 21
    with_ignored = np.where(np.arange(96) < 85, strokes // 21, 255).astype(np.uint8)
    spots = [
        np.kron(np.arange(256, dtype=np.uint8).reshape(16, 16), np.pad(np.ones((n, n), np.uint8), 3)) for n in (1, 3, 6)
    ]
    tiles = np.arange(256, dtype=np.uint8).reshape(16, 16).repeat(5, 0).repeat(5, 1)
    for labels in (strokes, with_ignored, tiles, *spots):
        options = ("--labels", save("found.tif", np.uint8(labels > 0)), "--kind", "mask", "--foreground", "nonzero")
        assert stackseg.json("evaluate", "--truth", save("a.tif", labels), *options)["accuracy"] == 1


def test_files_that_disagree_and_stray_values_are_merged(stackseg, agreement):
    for i, middle in enumerate([127, 128, 128]):
        labels = np.uint8([0, middle, 255])[blobs(i, 3)]
        save(f"clean/{i}.png", np.uint8([0, 128, 255])[blobs(i, 3)])
        labels[np.nonzero(labels == middle)[0][0], np.nonzero(labels == middle)[1][0]] = 130
        labels[50, 50:52] = 7
        save(f"labels/{i}.png", labels)
        save(f"ones/{i}.tif", np.uint16(blobs(i)) if i else blobs(i) * 255)
        save(f"masks/{i}.png", blobs(i) * 255)
    assert agreement("labels", "clean", "--unlabelled", "none") == (1, 3 * (96 * 96 - 2))
    assert agreement("labels", "clean", "--unlabelled", "none", "--as-stored")[0] < 0.95
    assert agreement("ones", "masks", "--foreground", 255)[0] == 1
    log = stackseg("evaluate", "--truth", "labels", "--labels", "clean", "--unlabelled", "none").stderr
    assert "127" in log and "0.png" in log and "130 (3 pixels" in log


def test_object_ids_stop_training_with_advice_that_works(stackseg):
    ids = np.kron(np.arange(1001, 1010).reshape(3, 3), np.pad(np.ones((14, 14), np.int32), 9)).astype(np.int32)
    pair = ("--image", save("image.png", picture(np.uint8(ids > 0))), "--labels", save("ids.tif", ids))
    message = stackseg.fails("train", *pair, "--unlabelled", "none", "--model", "m.chm")
    assert "--foreground nonzero" in message and "--as-stored" in message
    assert len(train(stackseg, *pair, "--unlabelled", "none", "--as-stored")[1]) == 10
    train(stackseg, *pair, "--foreground", "nonzero")
    stackseg("predict", "--model", "m.chm", "--image", "image.png", "--labels", "out.tif")
    assert (tifffile.imread("out.tif") == 255 * (ids > 0)).mean() > 0.99


def test_a_sliver_among_a_few_objects_does_not_make_them_classes(stackseg):
    ids = np.kron(np.uint8([[1, 2, 3], [4, 0, 0]]), np.pad(np.ones((14, 14), np.uint8), 9))
    ids[40:60, 70:90] = 5 * np.eye(20, dtype=np.uint8)
    pair = ("--image", save("image.png", picture(np.uint8(ids > 0))), "--labels", save("ids.png", ids))
    assert "object ids" in stackseg.fails("train", *pair, "--unlabelled", "none", "--model", "m.chm")


def test_a_mask_for_each_class(stackseg):
    labels = blobs(0, 3)
    image = ("--image", save("image.png", picture(labels)))
    dark = ("--labels", save("dark.png", np.uint8(labels == 1) * 255))
    bright = ("--labels", save("bright.jpg", np.uint8(labels == 2) * 255))
    assert "--labels for each mask" in stackseg.fails("train", *image, *dark, *image, *bright, "--model", "m.chm")
    assert train(stackseg, *image, *dark, *bright, "--unlabelled", "none")[1] == [0, 1, 2]
    stackseg("predict", "--model", "m.chm", *image, "--labels", "out.seg.nrrd")
    found, header = read_nrrd("out.seg.nrrd")
    assert (found == labels).mean() > 0.9 and (header["Segment0_Name"], header["Segment1_Name"]) == ("dark", "bright")


def test_labkit(stackseg, agreement):
    labels = np.stack([blobs(z, 3, (20, 30)) for z in range(2)])
    points = {name: (np.argwhere(labels == value)[:, ::-1] + 5).tolist() for value, name in ((1, "cell"), (2, "axon"))}
    interval = {"min": [5, 5, 5], "max": [34, 24, 6], "n": 3}
    document = {"interval": interval, "labels": points | {"unused": []}, "colors": {"axon": "#FF0000"}}
    Path("a.tif.labeling").write_text(json.dumps(document))
    assert agreement("a.tif.labeling", labels) == (1, np.count_nonzero(labels))
    assert stackseg.json("info", "a.tif.labeling")["segments"][1] == {"value": 2, "name": "axon", "colour": [1, 0, 0]}
    for text in ("{", "[]", json.dumps(document).replace("34", "20")):
        Path("b.labeling").write_text(text)
        assert "damaged" in stackseg.fails("info", "b.labeling")


@pytest.mark.parametrize(
    "image, label",
    [
        ("{}", "{}_mask"),
        ("{}", "mask_{}"),
        ("a{}", "a{}_Labels"),
        ("img_{}", "mask_{}"),
        ("img{}", "GT{}"),
        ("{}_ch00", "{}-seg"),
    ],
)
@pytest.mark.parametrize("labelled", [[2], [1, 10, 11]])
def test_names_pair_up_after_a_common_start_or_end(agreement, image, label, labelled):
    for i in (1, 2, 10, 11):
        save(f"images/{image.format(i)}.png", blobs(i))
    for i in labelled:
        save(f"labels/{label.format(i)}.tif", blobs(i))
    assert agreement("labels", "images") == (1, len(labelled) * 96 * 96)


def test_names_with_other_numbers_never_pair_and_skipped_labels_are_named(stackseg):
    save("images/s_1.png", blobs(1))
    save("labels/s_2.png", blobs(1))
    assert "s_2.png has no file" in stackseg.fails("evaluate", "--truth", "labels", "--labels", "images")
    save("images/s_2.png", blobs(1))
    Path("labels/s_1.gif").write_text("GIF89a")
    assert "s_1.gif" in stackseg.fails("evaluate", "--truth", "labels", "--labels", "images")


@pytest.mark.parametrize("image, label", [("w{}", "w{}_masks"), ("{}_raw", "{}_gt"), ("w{}", "drawn w{}")])
def test_images_and_labels_in_one_folder(stackseg, image, label):
    for i in range(2):
        save(f"data/{image.format(i)}.png", picture(blobs(i)))
        save(f"data/{label.format(i)}.png", blobs(i))
        save(f"images/{i}.png", picture(blobs(i)))
        save(f"labels/{i}.png", blobs(i))
    train(stackseg, "--image", "data", "--labels", "data")
    together = Path("m.chm").read_bytes()
    train(stackseg, "--image", "images", "--labels", "labels")
    assert Path("m.chm").read_bytes() == together


SPACING = np.array([0.004, 0.005, 0.05])
ORIGIN = np.array([1, 2, 3])


def save_placed(name, data, directions=None, origin=ORIGIN):
    """`data` runs x, y, z."""
    directions = np.diag(SPACING) if directions is None else directions
    nrrd.write(name, data, {"space": "left-posterior-superior", "space directions": directions, "space origin": origin})
    return name


@pytest.mark.parametrize("origin", [ORIGIN, np.zeros(3)])
def test_any_flip_order_of_axes_crop_and_finer_grid_meets_the_image(agreement, origin):
    random = np.random.default_rng(0)
    labels = noise((9, 8, 7)) % 3 + 1
    save_placed("image.nrrd", labels, origin=origin)
    for order in itertools.permutations(range(3)):
        for _ in range(4):
            first, factors, signs = random.integers(0, 3, 3), random.integers(1, 4, 3), random.choice([1, -1], 3)
            data = labels[first[0] :, first[1] :, first[2] :]
            count = data.size
            data = np.kron(data, np.ones(factors, np.uint8))[:: signs[0], :: signs[1], :: signs[2]]
            corner = (first - 0.5 + (np.where(signs > 0, 0, np.array(data.shape) - 1) + 0.5) / factors) * SPACING
            directions = np.diag(SPACING / factors * signs)[[*order]]
            save_placed("labels.nrrd", data.transpose(order), directions, origin + corner)
            assert agreement("labels.nrrd", "image.nrrd") == (1, count)


def test_a_rotated_grid_is_resampled(agreement):
    def disc(positions):
        return 1 + np.uint8(np.hypot(positions[..., 0] - 0.2, positions[..., 1] - 0.1) < 0.09)

    save_placed("image.nrrd", disc(np.stack(np.mgrid[:80, :60, :2], -1) * SPACING))
    directions = np.array([[0.0016, 0.0012, 0], [-0.0012, 0.0016, 0], [0, 0, 0.05]])
    start = np.array([0.1, -0.25, 0])
    save_placed(
        "labels.nrrd", disc(start + np.stack(np.mgrid[:320, :320, :2], -1) @ directions), directions, ORIGIN + start
    )
    accuracy, count = agreement("labels.nrrd", "image.nrrd")
    assert accuracy > 0.99 and count > 0.9 * 80 * 60 * 2


def test_labels_without_a_position_go_by_index_and_those_elsewhere_are_refused(stackseg, agreement):
    labels = noise((9, 8, 7)) % 3 + 1
    save_placed("image.nrrd", labels)
    for name in (
        save("a.tif", labels.T),
        save_placed("bare.nrrd", labels, np.eye(3), np.zeros(3)),
        save_placed("nibabel.nrrd", labels, np.diag([-1, -1, 1]), np.zeros(3)),
        save_placed("recalibrated.nrrd", labels, np.diag(SPACING * 2)),
    ):
        assert agreement(name, "image.nrrd") == (1, labels.size)
    save_placed("far.nrrd", labels, origin=ORIGIN + 1000)
    assert "wholly outside" in stackseg.fails("evaluate", "--truth", "far.nrrd", "--labels", "image.nrrd")
    assert agreement("far.nrrd", "image.nrrd", "--as-stored") == (1, labels.size)
    assert "9×8×6" in stackseg.fails("evaluate", "--truth", save("a.tif", labels.T[1:]), "--labels", "image.nrrd")


def test_parts_and_turned_pictures_find_their_place(stackseg, agreement):
    labels = noise((6, 9)) % 3 + 1
    stackseg("convert", save("whole.tif", labels), "part.tif", "--region", "2:7,1:")
    assert agreement("part.tif", "whole.tif") == agreement("whole.tif", "part.tif") == (1, 25)
    stackseg("convert", save("larger.tif", np.pad(labels, 1)), "other.tif", "--region", "3:8,2:7")
    assert agreement("other.tif", "part.tif") == (1, 25)
    for tag, shown in ((5, labels.T), (6, np.rot90(labels, -1)), (7, labels[::-1, ::-1].T), (8, np.rot90(labels))):
        tifffile.imwrite("turned.tif", labels, extratags=[(274, "H", 1, tag, True)])
        assert agreement(save("shown.png", shown), "turned.tif") == (1, labels.size)


def test_a_mask_hides_the_same_voxels_however_it_is_stored(stackseg):
    labels = blobs(0)
    save_placed("image.nrrd", picture(labels).T[..., None])
    train(stackseg, "--image", "image.nrrd", "--labels", save("labels.png", labels))
    mask = np.uint8(np.arange(96) < 43)[:, None].repeat(96, 1) * 255
    results = []
    for name in (
        save("plain.png", mask),
        save("soft.jpg", mask),
        save("red.png", mask[..., None] * np.uint8([1, 0, 0])),
        save_placed(
            "flipped.nrrd", mask[::-1].T[..., None], np.diag(SPACING * [1, -1, 1]), ORIGIN + SPACING * [0, 95, 0]
        ),
        save_placed("cropped.nrrd", mask[:50].T[..., None]),
    ):
        stackseg(
            "predict", "--model", "m.chm", "--image", "image.nrrd", "--mask", name, "--labels", "o.nrrd", "--overwrite"
        )
        results.append(read_nrrd("o.nrrd")[0])
    assert results[0][0, :43].any() and not results[0][0, 43:].any()
    assert all((result == results[0]).all() for result in results)


@pytest.mark.parametrize("values", [[2, 3, 41, 43], [0, 1, 1, 2]])
def test_a_small_class_among_class_numbers_is_kept(agreement, values):
    labels = np.uint8(values[:3]).repeat(32)[:, None].repeat(96, 1)
    labels[80:83, 80:83] = values[3]
    labels[80:83, 83:85] = values[3] if values[3] > 31 else values[2]
    assert agreement(save("a.tif", labels), labels, "--unlabelled", "none") == (1, labels.size)


def test_a_mask_of_ones_beside_a_jpeg(agreement):
    save("labels/0.jpg", blobs(0) * 255)
    save("labels/1.tif", blobs(1))
    for i in range(2):
        save(f"clean/{i}.png", blobs(i) * 255)
    assert agreement("labels", "clean", "--foreground", 255)[0] == 1


def test_a_transparent_index_is_the_background_beside_a_void_one(agreement):
    labels = blobs(1, 3)
    save_indexed("a.png", labels, [GREEN, RED, BLUE], (b"tRNS", b"\0"))
    assert agreement("a.png", labels, "--unlabelled", 2) == (1, np.count_nonzero(labels != 2))


@pytest.mark.parametrize("origin", [-2 * SPACING, ORIGIN])
def test_labels_that_lost_their_origin_go_by_index(agreement, origin):
    labels = noise((9, 8, 7)) % 3 + 1
    save_placed("image.nrrd", labels, origin=origin)
    assert agreement(save_placed("lost.nrrd", labels, origin=np.zeros(3)), "image.nrrd") == (1, labels.size)


def test_faint_values_of_a_mask_are_inside(stackseg):
    labels = blobs(0)
    image = ("--image", save("image.png", picture(labels)))
    train(stackseg, *image, "--labels", save("labels.png", labels))
    soft = np.uint8(np.round(255 * smooth(blobs(1), 3)))
    for name, mask in (("soft", soft), ("hard", np.uint8(soft > 0))):
        stackseg("predict", "--model", "m.chm", *image, "--mask", save(f"{name}.png", mask), "--labels", f"{name}.tif")
    assert (tifffile.imread("soft.tif") == tifffile.imread("hard.tif")).all()
