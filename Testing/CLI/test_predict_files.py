"""predict on parts, at other pixel sizes, within a memory budget, and from and to 3D Slicer."""

import re
from pathlib import Path

import nrrd
import numpy as np
import pytest
import tifffile
from imagefiles import assert_same, names, pixels, read_nrrd

SMALL = ("--stages", 1, "--levels", 2, "--groups", 2, "--group-size", 2, "--min-gain=-1")


def discs(shape, zoom=1, seed=0):
    """A periodic pattern of blobs in noise, and its truth. With `zoom`, the same scene at more pixels."""
    z, y, x = np.meshgrid(
        np.arange(shape[0]), *((np.arange(n * zoom) + 0.5) / zoom for n in shape[1:]), indexing="ij", sparse=True
    )
    truth = np.sin(x / 4 + z / 4) * np.sin(y / 5) > 0.3
    grain = np.random.default_rng(seed).normal(0, 12, shape).repeat(zoom, 1).repeat(zoom, 2)
    return (90 + 60 * truth + grain).clip(0, 255).astype(np.uint8), truth.astype(np.uint8)


def save(path, stack):
    tifffile.imwrite(path, stack, photometric="minisblack")


@pytest.fixture(scope="module")
def models(module_stackseg):
    image, truth = discs((24, 40, 50))
    save(module_stackseg.folder / "image.tif", image)
    save(module_stackseg.folder / "labels.tif", truth)
    for dimensions in (2, 3):
        pair = ("--image", "image.tif", "--labels", "labels.tif", "--foreground", 1, "--spacing", "10x10x10nm")
        module_stackseg("train", *pair, "--dimensions", dimensions, "--model", f"{dimensions}.chm", *SMALL)
    return {dimensions: module_stackseg.folder / f"{dimensions}.chm" for dimensions in (2, 3)}


def predict(stackseg, model, image, *options, output="p.nrrd"):
    stackseg("predict", "--model", model, "--image", image, "--probability", output, "--overwrite", *options)
    return pixels(stackseg, output)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("scale", [[], ["--resample", "--spacing", "6x7x15nm"]])
def test_regions_equal_the_whole_and_join_into_it(stackseg, models, dimensions, scale):
    save("image.tif", discs((7, 61, 83), seed=1)[0])
    save("mask.tif", discs((7, 61, 83), seed=1)[0] > 80)
    options = ("--type", "float32", "--mask", "mask.tif", *scale)
    whole = predict(stackseg, models[dimensions], "image.tif", *options)
    assert whole.std() > 0.2 and not whole[~tifffile.imread("mask.tif")].any()
    parts = {
        "z=3:": np.s_[3:],
        ":31,:,:3": np.s_[:3, :, :31],
        "31:,:9,:3": np.s_[:3, :9, 31:],
        "31:,9:,:3": np.s_[:3, 9:, 31:],
    }
    for i, (region, place) in enumerate(parts.items()):
        part = predict(stackseg, models[dimensions], "image.tif", *options, "--region", region, output=f"part{i}.tif")
        assert_same(part, whole[place])
    stackseg("convert", *Path().glob("part*.tif"), "joined.tif")
    assert_same(tifffile.imread("joined.tif"), whole)


def test_a_region_of_a_folder_keeps_the_stems(stackseg, models):
    Path("in").mkdir()
    for z, section in enumerate(discs((4, 30, 40))[0]):
        save(f"in/s{z + 8}.tif", section)
    stackseg("predict", "--model", models[2], "--image", "in", "--labels", "out", "--region", "z=1:3")
    assert names("out") == ["s10.tif", "s9.tif"]


def test_a_model_runs_as_it_is_within_20_percent(stackseg, models):
    save("image.tif", discs((2, 30, 40))[0])
    unknown = predict(stackseg, models[2], "image.tif")
    for options in [("8nm",), ("12x12x90nm",), ("12nm", "--resample"), ("50nm", "--ignore-spacing")]:
        assert_same(predict(stackseg, models[2], "image.tif", "--spacing", *options), unknown)
    command = ("predict", "--image", "image.tif", "--labels", "l.tif", "--spacing")
    message = stackseg.fails(*command, "12.5nm", "--model", models[2])
    assert all(word in message for word in ("12.5×12.5", "10×10×10 nm", "--resample", "--ignore-spacing"))
    assert "--resample" in stackseg.fails(*command, "10x10x50nm", "--model", models[3])
    assert "too far apart" in stackseg.fails(*command, "10um", "--model", models[2], "--resample")


def test_resampling_answers_on_the_image_grid_as_at_the_model_scale(stackseg, models):
    image, truth = discs((2, 40, 50), zoom=3, seed=1)
    save("image.tif", image)
    command = ("predict", "--model", models[2], "--image", "image.tif", "--spacing", "3.3333nm")
    stackseg(*command, "--resample", "--labels", "resampled.tif")
    assert np.mean((tifffile.imread("resampled.tif") == 255) == truth) > 0.97
    assert stackseg.json("info", "resampled.tif")["voxel_size_nm"] == [3.3333, 3.3333, None]


def test_the_pixel_type_does_not_matter(stackseg, models):
    image = discs((2, 100, 120), seed=1)[0]
    results = []
    for stored in (image, image.astype(np.uint16) * 257, (image / 255).astype(np.float32)):
        save("image.tif", stored)
        results.append(predict(stackseg, models[2], "image.tif", "--type", "float32"))
    for other in results[1:]:
        np.testing.assert_allclose(other, results[0], atol=1e-4)
        assert_same(other > 0.5, results[0] > 0.5)


def test_a_probability_in_mrc_spans_its_type(stackseg, models):
    save("image.tif", discs((2, 30, 40))[0])
    expected = predict(stackseg, models[2], "image.tif", "--type", "uint16")
    assert_same(predict(stackseg, models[2], "image.tif", output="p.mrc"), expected)


def test_names_and_colours_go_from_slicer_through_a_model_and_back(stackseg):
    image, truth = discs((6, 60, 70))
    grid = {"space": "left-posterior-superior", "space directions": np.diag([0.5, 0.5, 4])}
    nrrd.write("image.nrrd", image, {**grid, "space origin": [1, 2, 3]}, index_order="C")
    strokes = np.where(np.arange(70) % 5 == 0, 0, truth + 1).astype(np.uint8)[1:5, 10:, 4:]
    segments = {}
    for i, (name, colour) in enumerate([("cytosol", "1 0 0"), ("vesicle & co", "0 0.5 1")]):
        segments |= {f"Segment{i}_Name": name, f"Segment{i}_Color": colour, f"Segment{i}_LabelValue": i + 1}
    nrrd.write("strokes.seg.nrrd", strokes, {**grid, "space origin": [3, 7, 7], **segments}, index_order="C")
    stackseg("train", "--image", "image.nrrd", "--labels", "strokes.seg.nrrd", "--model", "m.chm", *SMALL)
    stackseg("predict", "--model", "m.chm", "--image", "image.nrrd", "--labels", "out.seg.nrrd")
    labels, header = read_nrrd("out.seg.nrrd")
    assert np.mean(labels == truth + 1) > 0.97
    assert {key: header[key] for key in segments} == {key: str(value) for key, value in segments.items()}
    assert list(header["space origin"]) == [1, 2, 3]


@pytest.mark.parametrize("scale", [[], ["--resample", "--spacing", "7nm"]])
def test_the_least_memory_that_is_named_does_and_gives_the_same(stackseg, models, scale):
    image = discs((1, 700, 1500))[0]
    nrrd.write("image.nrrd", image, {"encoding": "gzip"}, index_order="C", compression_level=1)
    command = ("predict", "--model", models[2], "--image", "image.nrrd", "--probability", "p.nrrd", *scale)
    least = re.search(r"needs --memory (\w+)", stackseg.fails(*command, "--memory", "10M"))[1]
    assert names(".") == ["image.nrrd"]
    unlimited = predict(stackseg, models[2], "image.nrrd", *scale)
    assert_same(predict(stackseg, models[2], "image.nrrd", *scale, "--memory", least), unlimited)


def test_labels_drawn_in_slicer_on_a_cut_out_tiff_keep_their_place(stackseg):
    image, truth = discs((2, 90, 100))
    save("image.tif", image)
    stackseg("convert", "image.tif", "crop.tif", "--region", "6:86,8:88,:")
    matrix = "-1;0;0;0;0;-1;0;0;0;0;1;0;0;0;0;1"
    header = {
        "space": "left-posterior-superior",
        "space directions": np.eye(3),
        "space origin": [0, 0, 0],
        "Segment0_Name": "discs",
        "Segment0_ID": "discs",
        "Segment0_LabelValue": "1",
        "Segment0_Layer": "0",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
        "Segmentation_ConversionParameters": f"Reference image geometry|{matrix};0;79;0;79;0;1;|&",
    }
    nrrd.write("crop.seg.nrrd", truth[:, 8:88, 6:86], header, index_order="C")
    stackseg("train", "--image", "crop.tif", "--labels", "crop.seg.nrrd", "--foreground", 1, "--model", "m.chm", *SMALL)
    stackseg("predict", "--model", "m.chm", "--image", "image.tif", "--labels", "out.tif")
    assert np.mean((tifffile.imread("out.tif") > 0) == truth) > 0.95


def test_reading_and_writing_beside_the_computing_changes_nothing_and_hides_no_error(stackseg):
    model = Path(__file__).parent / "models/standard-v2.chm"
    image = np.tile(tifffile.imread(model.with_name("image.tif")), (20, 16, 16))[:60, :500, :700]
    tifffile.imwrite("i.tif", image, photometric="minisblack", compression="zlib")
    tifffile.imwrite("m.tif", np.uint8(image > 60), photometric="minisblack")
    command = ("predict", "--model", model, "--image", "i.tif", "--mask", "m.tif", "--compress")
    for threads in (1, 2):
        stackseg(*command, "--probability", f"p{threads}.tif", "--labels", f"l{threads}.nrrd", "--threads", threads)
    assert len(image) > 32 and tifffile.imread("p1.tif").std() > 20
    assert Path("p1.tif").read_bytes() == Path("p2.tif").read_bytes()
    assert Path("l1.nrrd").read_bytes() == Path("l2.nrrd").read_bytes()

    with tifffile.TiffFile("i.tif") as tiff:
        last = tiff.pages[-1].dataoffsets[0]
    with open("i.tif", "r+b") as file:
        file.seek(last)
        file.write(bytes(64))
    assert "i.tif" in stackseg.fails(*command, "--probability", "p.tif", "--threads", 2)
    assert not Path("p.tif").exists()
