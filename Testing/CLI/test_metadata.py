"""What files say of their values, voxel size and axes is read as its writers mean it, and outputs keep it."""

import struct
from pathlib import Path

import imagecodecs
import mrcfile
import nrrd
import numpy as np
import pytest
import tifffile
from imagefiles import assert_same, names, noise, pixels, read_nrrd

GREY = {"photometric": "minisblack"}


def voxel_size(stackseg, path):
    return stackseg.json("info", path)["voxel_size_nm"]


def write_mrc(data, imod_flags=None, **header):
    with mrcfile.new("a.mrc", overwrite=True) as mrc:
        mrc.set_data(data)
        for field, value in header.items():
            mrc.header[field] = value
    if imod_flags is not None:
        with open("a.mrc", "r+b") as file:
            file.seek(152)
            file.write(b"IMOD" + struct.pack("<i", imod_flags))


@pytest.mark.parametrize(
    "header, dtype",
    [
        ({}, np.int8),
        ({"dmin": 3, "dmax": 250}, np.uint8),
        ({"dmin": 0, "dmax": 0, "nversion": 0}, np.uint8),
        ({"dmin": 0, "dmax": -1}, np.int8),
        ({"imod_flags": 0}, np.uint8),
        ({"imod_flags": 1, "dmin": 3, "dmax": 250}, np.int8),
    ],
)
def test_mrc_bytes_are_signed_as_imod_decides(stackseg, header, dtype):
    data = noise((3, 6, 7), np.int8)
    write_mrc(data, **header)
    assert_same(pixels(stackseg, "a.mrc"), data.view(dtype))


def test_labels_from_imod_count_from_minus_128_even_after_converting(stackseg):
    labels = noise((3, 6, 7)) % 3
    write_mrc((labels + 128).view(np.int8), imod_flags=1)
    stackseg("convert", "a.mrc", "a.tif")
    for name in ("a.mrc", "a.tif"):
        assert_same(pixels(stackseg, name, "--as-labels"), labels)
    write_mrc(labels.view(np.int8), imod_flags=1)
    assert_same(pixels(stackseg, "a.mrc", "--as-labels"), labels.view(np.int8))
    write_mrc(labels.view(np.int8) - 1)
    assert_same(pixels(stackseg, "a.mrc", "--as-labels"), labels.view(np.int8) - 1)


@pytest.mark.parametrize("flags, version, sign", [(None, 0, 1), (1, 0, -1), (5, 0, 1), (1, 20140, 1)])
def test_old_imod_gave_the_origin_the_other_sign(stackseg, flags, version, sign):
    write_mrc(noise((3, 6, 7), np.int16), flags, nversion=version, origin=(100, 0, 0))
    assert stackseg.json("info", "a.mrc")["origin_mm"] == pytest.approx([sign * 1e-5, 0, 0])


def test_an_mrc_image_stack_has_no_z_step(stackseg):
    write_mrc(noise((3, 6, 7), np.int16), ispg=0, mz=1, cella=(280, 240, 40))
    assert voxel_size(stackseg, "a.mrc") == [4, 4, None]
    write_mrc(noise((3, 6, 7), np.int16), imod_flags=1, ispg=0, cella=(280, 240, 120))
    assert voxel_size(stackseg, "a.mrc") == [4, 4, 4]


@pytest.mark.parametrize("shown", [{"photometric": "miniswhite"}, {"colormap": noise((3, 256), np.uint16)}])
def test_imagej_uses_a_lookup_table_only_for_display(stackseg, shown):
    data = noise((6, 7))
    tifffile.imwrite("a.tif", data, description="ImageJ=1.54f\n", metadata=None, **shown)
    assert_same(pixels(stackseg, "a.tif"), data)


@pytest.mark.parametrize("name", ["b.nrrd", "b.tif", "b.h5"])
def test_min_is_white_labels_keep_their_values_through_convert(stackseg, name):
    data = noise((6, 7))
    tifffile.imwrite("a.tif", data, photometric="miniswhite")
    stackseg("convert", "a.tif", name)
    assert_same(pixels(stackseg, name), 255 - data)
    assert_same(pixels(stackseg, name, "--as-labels"), data)


@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_is_dropped_if_it_is_opaque(stackseg, channels):
    data = noise((2, 6, 7, channels), np.uint16)
    options = {"photometric": "rgb" if channels == 4 else "minisblack", "extrasamples": ["unassalpha"]}
    tifffile.imwrite("data.tif", data, **options)
    assert_same(pixels(stackseg, "data.tif"), data)
    data[..., -1] = 65535
    tifffile.imwrite("opaque.tif", data, **options)
    assert_same(pixels(stackseg, "opaque.tif"), data[..., :-1].squeeze())
    assert "alpha channel" in stackseg("convert", "opaque.tif", "without.tif").stderr


@pytest.mark.parametrize("count", [3, 4])
def test_the_planes_of_a_colour_page_are_what_tifffile_was_given(stackseg, count):
    data = noise((count, 6, 7))
    options = {"photometric": "rgb", "planarconfig": "separate", "compression": "zlib"}
    tifffile.imwrite("sections.tif", data, **options)
    tifffile.imwrite("colours.tif", data, metadata={"axes": "SYX"}, **options)
    assert_same(pixels(stackseg, "sections.tif"), data)
    assert_same(pixels(stackseg, "colours.tif"), np.moveaxis(data, 0, -1))


def test_a_nifti_slope_of_zero_scales_nothing(stackseg):
    data = noise((3, 6, 7), np.int32)
    tifffile.imwrite("a.tif", data, **GREY)
    stackseg("convert", "a.tif", "a.nii")
    with open("a.nii", "r+b") as file:
        file.seek(112)
        file.write(np.array([0, 5], np.float32).tobytes())
    assert_same(pixels(stackseg, "a.nii"), data)


def text_tag(code, text):
    return (code, "s", 0, text.replace("\n", "\r\n").encode("latin-1"), True)


FEI = (
    "[Scan]\nPixelWidth=5e-09\nPixelHeight=6e-09\n[IScan]\nPixelWidth=1e-06\n[Image]\nResolutionX={}\nResolutionY=40\n"
)


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"extratags": [text_tag(34682, FEI.format(64))]}, [5, 6, None]),
        ({"extratags": [text_tag(34682, FEI.format(128))]}, [None] * 3),
        ({"extratags": [text_tag(34118, "Pixel Size = 9 nm\nImage Pixel Size = 2.5 µm\n")]}, [2500, 2500, None]),
        ({"extratags": [text_tag(34118, "Pixel Size = 500 pm\n")]}, [8, 8, None]),
        ({"extratags": [(65009, "d", 1, 0.25, True), text_tag(65012, "micrometer")]}, [250, None, None]),
        ({"extratags": [(65009, "d", 1, 0.25, True), text_tag(65012, "1/nanometer")]}, [None] * 3),
        ({"description": "BoundingBox 1 1.315 0 0.215 0 0.025 \t|MIB: crop"}, [5, 5, 25]),
        ({"resolution": (25.4 / 0.7,) * 2, "software": "InsightToolkit"}, [7e5, 7e5, None]),
        ({"resolution": (25.4, 25.4), "software": "InsightToolkit"}, [None] * 3),
    ],
)
@pytest.mark.parametrize("layout", [{}, {"bigtiff": True, "byteorder": ">"}])
def test_the_tags_of_microscopes_and_their_programs(stackseg, options, expected, layout):
    tifffile.imwrite("a.tif", noise((2, 44, 64)), metadata=None, **GREY, **options, **layout)
    assert voxel_size(stackseg, "a.tif") == pytest.approx(expected)


def test_a_data_bar_is_left_out_and_labels_may_lack_it(stackseg):
    labels = np.kron(noise((5, 8)) > 127, np.full((8, 8), 255, np.uint8))
    image = np.vstack([labels // 2 + noise(labels.shape) // 8, np.full((4, 64), 140, np.uint8)])
    tifffile.imwrite("sem.tif", image, metadata=None, extratags=[text_tag(34682, FEI.format(64))])
    tifffile.imwrite("labels.tif", labels)
    stackseg("convert", "sem.tif", "sem.nrrd")
    assert_same(read_nrrd("sem.nrrd")[0], image)
    assert "Rows 40 to 43" in stackseg("info", "sem.nrrd").stderr
    stackseg("train", "--image", "sem.tif", "--labels", "labels.tif", "--model", "m.chm", "--preset", "fast")
    stackseg("predict", "--image", "sem.tif", "--labels", "out.tif", "--model", "m.chm")
    found = tifffile.imread("out.tif")
    assert found.shape == image.shape and not found[40:].any() and (found[:40] == labels).mean() > 0.98


def test_fiji_leaves_out_a_z_step_of_one_and_outputs_keep_its_unit(stackseg):
    tifffile.imwrite(
        "a.tif", noise((5, 6, 7)), imagej=True, resolution=(20, 20), metadata={"axes": "ZYX", "unit": "um"}
    )
    stackseg("convert", "a.tif", "b.tif")
    assert voxel_size(stackseg, "a.tif") == voxel_size(stackseg, "b.tif") == [50, 50, 1000]
    with tifffile.TiffFile("b.tif") as tiff:
        assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["spacing"]) == ("micron", 1)
        assert tiff.pages[0].resolution == (20, 20)


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"imagej": True, "metadata": {"axes": "ZYX", "unit": "um", "spacing": 0.05}, "resolutionunit": 3}, [4, 4, 50]),
        ({"resolutionunit": 3}, [4, 4, None]),
        ({"resolution": (72, 72), "resolutionunit": 2}, [None] * 3),
    ],
)
def test_itk_finds_the_same_resolution_in_an_output_as_in_its_input(stackseg, options, expected):
    tifffile.imwrite("a.tif", noise((5, 6, 7)), **{"resolution": (2.5e6, 2.5e6)} | options)
    stackseg("convert", "a.tif", "b.tif")
    assert voxel_size(stackseg, "a.tif") == voxel_size(stackseg, "b.tif") == expected
    with tifffile.TiffFile("a.tif") as before, tifffile.TiffFile("b.tif") as after:
        assert after.pages[0].resolutionunit == before.pages[0].resolutionunit
        assert after.pages[0].resolution == pytest.approx(before.pages[0].resolution, rel=1e-6)


@pytest.mark.parametrize(
    "options, spacing",
    [
        ({"imagej": True, "resolution": (250, 250), "metadata": {"axes": "ZYX", "unit": "um", "spacing": 0.05}}, 1),
        ({"resolution": (2.5e6, 2.5e6), "resolutionunit": 3}, 4e-6),
        ({"resolution": (254, 254), "resolutionunit": 2}, 0.1),
    ],
)
def test_a_segmentation_lies_where_slicer_puts_its_tiff(stackseg, options, spacing):
    tifffile.imwrite("a.tif", noise((5, 6, 7)) % 3, **options)
    stackseg("convert", "a.tif", "a.seg.nrrd", "--region", "2:,:,1:")
    header = nrrd.read_header("a.seg.nrrd")
    np.testing.assert_allclose(header["space directions"], np.diag([spacing, spacing, 1]))
    np.testing.assert_allclose(header["space origin"], [2 * spacing, 0, 1])
    assert voxel_size(stackseg, "a.seg.nrrd") == voxel_size(stackseg, "a.tif")


@pytest.mark.parametrize(
    "spacings, expected",
    [
        ([0.7, 0.7, 1], [7e5, 7e5, 1e6]),
        ([4e-6, 4e-6, 1], [4, 4, None]),
        ([1, 1, 1], [None] * 3),
        ([4, 4, 50], [4e6, 4e6, 5e7]),
    ],
)
def test_spacing_without_a_unit(stackseg, spacings, expected):
    nrrd.write("a.nrrd", noise((5, 6, 7)), {"spacings": spacings})
    for name in ("b.nrrd", "b.mha", "b.nii"):
        stackseg("convert", "a.nrrd", name)
        assert voxel_size(stackseg, name) == pytest.approx(expected)
    header = nrrd.read_header("b.nrrd")
    assert "space units" not in header and list(np.diag(header["space directions"])) == spacings


@pytest.mark.parametrize("between", ["b.tif", "b.ome.tif", "b.nrrd"])
def test_time_stays_time(stackseg, between):
    tifffile.imwrite("a.tif", noise((5, 6, 7)), imagej=True, metadata={"axes": "TYX", "finterval": 3, "tunit": "min"})
    stackseg("convert", "a.tif", between)
    stackseg("convert", between, "c.tif")
    with tifffile.TiffFile("c.tif") as tiff:
        assert (tiff.series[0].axes, tiff.imagej_metadata["finterval"]) == ("TYX", 180)


def test_outputs_keep_the_orientation_tag_and_the_stored_order(stackseg):
    data = noise((8, 16))
    tifffile.imwrite("a.tif", data, extratags=[(274, "H", 1, 6, True)])
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 274, 3, 1, 6, 0, 0)
    jpeg = imagecodecs.jpeg8_encode(data)
    Path("a.jpg").write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    for name in ("a.tif", "a.jpg"):
        stackseg("convert", name, "b.tif", "--overwrite")
        with tifffile.TiffFile("b.tif") as tiff:
            assert tiff.pages[0].tags["Orientation"].value == 6 and tiff.pages[0].shape == data.shape
    stackseg("convert", "a.jpg", "b.png")
    assert b"eXIf" + exif[6:] in Path("b.png").read_bytes()


def test_double_precision_is_written_as_imagej_can_open_it_unless_that_loses_the_image(stackseg):
    data = noise((6, 7), np.float64)
    nrrd.write("a.nrrd", data, index_order="C")
    assert "float32" in stackseg("convert", "a.nrrd", "a.tif").stderr
    assert_same(tifffile.imread("a.tif"), data.astype(np.float32))
    nrrd.write("far.nrrd", data + 1e12, index_order="C")
    assert "Use .ome.tif" in stackseg.fails("convert", "far.nrrd", "far.tif")
    stackseg("convert", "far.nrrd", "far.ome.tif")
    assert_same(tifffile.imread("far.ome.tif"), data + 1e12)
    assert "far.tif" not in names(".")


def test_an_ome_series_with_a_companion_file(stackseg):
    data = noise((3, 6, 7, 2))
    Path("series").mkdir()
    planes = ""
    for z, c in np.ndindex(3, 2):
        name = f"c{1 - c}_z{z}.ome.tif"
        description = '<OME xmlns="x"><BinaryOnly MetadataFile="s.companion.ome"/></OME>'
        tifffile.imwrite(f"series/{name}", data[z, ..., c], description=description, metadata=None)
        planes += f'<TiffData FirstZ="{z}" FirstC="{c}" IFD="0"><UUID FileName="{name}"/></TiffData>'
    sizes = 'SizeX="7" SizeY="6" SizeZ="3" SizeC="2" PhysicalSizeX="0.004" PhysicalSizeY="0.004" PhysicalSizeZ="0.05"'
    Path("series/s.companion.ome").write_text(
        f'<OME xmlns="x"><Image><Pixels DimensionOrder="XYCZT" {sizes}>{planes}</Pixels></Image></OME>'
    )
    for path in ("series", "series/s.companion.ome", "series/c1_z2.ome.tif"):
        assert_same(pixels(stackseg, path), data)
        assert voxel_size(stackseg, path) == [4, 4, 50]
    Path("series/c0_z1.ome.tif").unlink()
    assert "c0_z1.ome.tif" in stackseg.fails("info", "series")


@pytest.mark.parametrize("name, kind", [("a.dm3", "DM3"), ("a.DM4", "DM4"), ("a.am", "Amira"), ("a.czi", "CZI")])
def test_a_known_format_that_is_not_read_is_named_with_a_way_out(stackseg, name, kind):
    Path("in").mkdir()
    Path("in", name).write_text("x")
    for path in (f"in/{name}", "in"):
        message = stackseg.fails("info", path)
        assert kind in message and "as TIFF" in message
    tifffile.imwrite("in/b.tif", noise((6, 7)))
    assert name in stackseg("info", "in").stderr
