"""Other libraries read back what is written, and parts join into the whole."""

import json
import sys
from pathlib import Path

import imagecodecs
import mrcfile
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from imagefiles import assert_same, names, noise, pixels, read_nrrd

DIRECTIONS = np.array([[0, 4e-6, 0], [-4.6e-6, 0, 0], [0, 0, 5e-5]])
ORIGIN = [0.001, 0.002, -0.003]


def write_source(data):
    vector = data.ndim == 4
    header = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([[np.nan] * 3] * vector + [DIRECTIONS]),
        "space origin": ORIGIN,
        "kinds": ["vector"] * vector + ["domain"] * 3,
        "encoding": "raw",
    }
    nrrd.write("source.nrrd", data, header, index_order="C")
    return data


@pytest.mark.parametrize("options", [[], ["--compress"]])
@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif"])
@pytest.mark.parametrize(
    "shape, dtype",
    [((5, 6, 7), "uint8"), ((1, 6, 7), "int32"), ((2, 6, 7, 3), "uint8"), ((2, 600, 301, 2), "float32")],
)
def test_tifffile_reads_pixels_and_voxel_size(stackseg, options, name, shape, dtype):
    data = write_source(noise(shape, dtype))
    stackseg("convert", "source.nrrd", name, *options)
    with tifffile.TiffFile(name) as tiff:
        series = tiff.series[0]
        read = series.asarray()
        assert_same(np.moveaxis(read, 1, -1) if series.axes == "ZCYX" else read, data)
        if tiff.is_ome:
            described = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
            assert [described[f"PhysicalSize{axis}"] for axis in "XYZ"] == pytest.approx([0.004, 0.0046, 0.05])
        else:
            assert tiff.pages[0].resolution == pytest.approx((1 / 4, 1 / 4.6), rel=1e-9)
            assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["spacing"]) == ("nm", pytest.approx(50))
        # ImageJ reads only the first directory of an uncompressed stack, and takes the planes to follow one another.
        assert options or series.dataoffset is not None


@pytest.mark.parametrize("options", [[], ["--compress"]])
@pytest.mark.parametrize("name", ["a.nrrd", "a.nhdr"])
def test_pynrrd_reads_pixels_and_geometry(stackseg, options, name):
    data = write_source(noise((3, 700, 601, 2), np.int16))
    stackseg("convert", "source.nrrd", name, *options)
    read, header = read_nrrd(name)
    assert_same(read, data)
    np.testing.assert_allclose(header["space directions"][1:], DIRECTIONS)
    np.testing.assert_allclose(header["space origin"], ORIGIN)


def test_a_nrrd_keeps_its_unit(stackseg):
    header = {"space dimension": 3, "space directions": np.diag([4, 4, 50]), "space units": ["nm"] * 3}
    nrrd.write("a.nrrd", noise((2, 3, 4)), header)
    stackseg("convert", "a.nrrd", "b.nrrd")
    written = nrrd.read_header("b.nrrd")
    assert (written["space directions"] == np.diag([4, 4, 50])).all() and written["space units"] == ["nm"] * 3


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint16", "float32"])
def test_mrcfile_reads_pixels_and_voxel_size(stackseg, dtype):
    data = noise((5, 6, 7), dtype)
    tifffile.imwrite("a.tif", data)
    stackseg("convert", "a.tif", "a.mrc", "--spacing", "4x4.6x50nm")
    assert mrcfile.validate("a.mrc", print_file=sys.stdout)
    with mrcfile.open("a.mrc") as mrc:
        assert_same(mrc.data, data.astype(np.uint16) if dtype == "uint8" else data)
        assert mrc.voxel_size.item() == pytest.approx((40, 46, 500))


def test_png_is_readable(stackseg):
    data = write_source(noise((1, 6, 7, 3), np.uint16))
    stackseg("convert", "source.nrrd", "a.png")
    assert_same(imagecodecs.png_decode(Path("a.png").read_bytes()), data)


@pytest.mark.parametrize("name", ["a.tif", "a.nrrd", "a.nhdr", "a.mha", "a.mhd", "a.nii", "a.nii.gz", "a.mrc"])
@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_simpleitk_reads_pixels_and_geometry(stackseg, name, options):
    data = write_source(noise((5, 6, 7), np.int16))
    stackseg("convert", "source.nrrd", name, *options)
    image = sitk.ReadImage(name)
    assert_same(sitk.GetArrayFromImage(image), data)
    if name not in ("a.tif", "a.mrc"):  # ITK knows neither ImageJ's description nor MRC's unit.
        assert image.GetSpacing() == pytest.approx([4e-6, 4.6e-6, 5e-5])
        assert image.GetOrigin() == pytest.approx(ORIGIN)
        assert image.GetDirection() == pytest.approx([0, -1, 0, 1, 0, 0, 0, 0, 1], abs=1e-6)


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif", "a.nhdr", "a.mha", "a.mhd", "a.nii", "a.nii.gz", "a.h5"])
@pytest.mark.parametrize("shape", [(5, 6, 7), (1, 6, 7), (5, 6, 7, 2), (5, 6, 7, 3)])
def test_pixels_and_geometry_survive_a_round_trip(stackseg, name, shape):
    data = write_source(noise(shape))
    stackseg("convert", "source.nrrd", name)
    assert_same(pixels(stackseg, name), data)
    header = nrrd.read_header("read.nrrd")
    np.testing.assert_allclose(header["space directions"][-3:], DIRECTIONS, atol=1e-11)
    np.testing.assert_allclose(header["space origin"], ORIGIN, rtol=1e-6)


@pytest.mark.parametrize("name", ["b.tif", "b.ome.tif", "b.nrrd", "b.mha", "b.nii", "b.mrc", "b.h5"])
@pytest.mark.parametrize(
    "spacing, expected",
    [([], [None] * 3), (["--spacing", "1um"], [1e3, 1e3, None]), (["--spacing", "4,4,1 nm"], [4, 4, 1])],
)
def test_what_is_unknown_stays_unknown(stackseg, name, spacing, expected):
    tifffile.imwrite("a.tif", noise((5, 6, 7)))
    stackseg("convert", "a.tif", name, *spacing)
    assert stackseg.json("info", name)["voxel_size_nm"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["tif", "nrrd", "h5"])
def test_compressed_files_do_not_depend_on_threads(stackseg, name):
    write_source(noise((3, 1500, 1001)) % 7)
    for threads in (1, 2):
        stackseg("convert", "source.nrrd", f"{threads}.{name}", "--compress", "--threads", threads)
    assert Path(f"1.{name}").read_bytes() == Path(f"2.{name}").read_bytes()


def test_a_segmentation_keeps_names_and_colours_as_text(stackseg):
    labels = noise((5, 6, 7)) % 3
    nrrd.write("a.nrrd", labels, index_order="C")
    stackseg("convert", "a.nrrd", "a.seg.nrrd")
    assert [segment["value"] for segment in stackseg.json("info", "a.seg.nrrd")["segments"]] == [1, 2]
    name = "Zellkern ü\nencoding: raw\\n := 1"
    escaped = json.dumps(name, ensure_ascii=False)[1:-1]
    Path("b.seg.nrrd").write_bytes(Path("a.seg.nrrd").read_bytes().replace(b"Class 2", escaped.encode()))
    stackseg("convert", "b.seg.nrrd", "c.seg.nrrd")
    assert stackseg.json("info", "c.seg.nrrd")["segments"][1]["name"] == name
    read, header = read_nrrd("c.seg.nrrd")
    assert_same(read, labels)
    assert (header["Segment0_Name"], header["Segment1_LabelValue"]) == ("Class 1", "2")
    assert header["Segment1_Color"] == nrrd.read_header("a.seg.nrrd")["Segment1_Color"]


@pytest.mark.parametrize("extension", ["tif", "ome.tif", "nrrd", "h5"])
def test_parts_join_into_the_whole(stackseg, extension):
    data = write_source(noise((5, 6, 7, 2)))
    parts = [f"{i}.{extension}" for i in range(4)]
    for part, region in zip(parts, ["z=3:99", "0:2,:,:3", "x=2:,y=4:,z=:3", "2:7,0:4,0:3"], strict=True):
        stackseg("convert", "source.nrrd", part, "--region", region)
    assert stackseg.json("info", parts[0])["origin_mm"] == pytest.approx(ORIGIN + 3 * DIRECTIONS[2])
    stackseg("convert", *parts, "whole.nrrd")
    read, header = read_nrrd("whole.nrrd")
    assert_same(read, data)
    np.testing.assert_allclose(header["space origin"], ORIGIN)
    assert "such as (2, 0, 0)" in stackseg.fails("convert", *parts[:3], "bad.tif")
    assert "overlaps" in stackseg.fails("convert", *parts, parts[1], "bad.tif")
    assert "does not record its place" in stackseg.fails("convert", parts[0], "source.nrrd", "bad.tif")


@pytest.mark.parametrize("mode", ["stack", "images"])
def test_a_folder_gets_one_file_for_each_input(stackseg, mode):
    data = noise((2, 6, 7))
    Path("in").mkdir()
    tifffile.imwrite("in/s1.v2.tiff", data[0])
    Path("in/s2.png").write_bytes(imagecodecs.png_encode(data[1]))
    stackseg("convert", "in", "out", "--folder", mode)
    assert names("out") == ["s1.v2.tif", "s2.png"]
    assert_same(pixels(stackseg, "out"), data)
    assert "already exists" in stackseg.fails("convert", "in", "out/", "--folder", mode)


def test_a_format_that_cannot_hold_the_image_is_refused(stackseg):
    write_source(noise((5, 6, 7), np.float64))
    assert "Use .tif or .nrrd" in stackseg.fails("convert", "source.nrrd", "a.png")
    assert "Use .tif or .nrrd" in stackseg.fails("convert", "source.nrrd", "a.mrc")
    assert "changes values" in stackseg.fails("convert", "source.nrrd", "a.jpg", code=2)
    assert "no known extension" in stackseg.fails("convert", "source.nrrd", "a.zarr", code=2)
    assert names(".") == ["source.nrrd"]
