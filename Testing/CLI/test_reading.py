"""What other libraries write is read as they meant it."""

import bz2
import gzip
import zlib
from pathlib import Path

import imagecodecs
import mrcfile
import nrrd
import numpy as np
import pytest
import tifffile
from imagefiles import assert_same, noise, pixels, write_png

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"]
GREY = {"photometric": "minisblack"}


def voxel_size(stackseg, path):
    return stackseg.json("info", path)["voxel_size_nm"]


def test_tiff_layouts_in_random_combinations(stackseg):
    random = np.random.default_rng(0)
    for seed in range(80):
        samples = random.choice([1, 1, 3, 5])
        data = noise((*random.integers([1, 2, 2], [4, 70, 70]), samples), random.choice(TYPES), seed)
        planar = samples > 1 and random.random() < 0.5
        options = {
            "compression": random.choice([None, None, "lzw", "zlib", "packbits", "zstd", "lzma"]),
            "byteorder": random.choice(["<", ">"]),
            "bigtiff": random.random() < 0.3,
            "planarconfig": "separate" if planar else "contig" if samples > 1 else None,
            **[{"tile": (16, 32)}, {"rowsperstrip": 7}, {}][random.integers(3)],
        }
        options["predictor"] = options["compression"] in ("lzw", "zlib") and data.itemsize < 8
        data = data[..., 0] if samples == 1 else data
        print(data.shape, data.dtype, options)
        tifffile.imwrite("a.tif", np.moveaxis(data, -1, 1) if planar else data, **GREY, **options)
        assert_same(pixels(stackseg, "a.tif"), data)
        assert_same(pixels(stackseg, "a.tif", "--region", "1:,1:"), data[:, 1:, 1:])


@pytest.mark.parametrize("bits", [1, 2, 4, 7, 12, 14, 24])
def test_tiff_of_odd_depth_is_widened(stackseg, bits):
    dtype = np.uint8 if bits < 8 else np.uint16 if bits < 16 else np.uint32
    values = noise((9, 13), dtype) % dtype(2**bits)
    digits = (values[..., None] >> np.arange(bits - 1, -1, -1) & 1).astype(np.uint8)
    rows = np.packbits(digits.reshape(9, -1), axis=1)
    tifffile.imwrite("a.tif", rows, byteorder=">", metadata=None)
    with tifffile.TiffFile("a.tif", mode="r+") as tiff:
        tiff.pages[0].tags["ImageWidth"].overwrite(13)
        tiff.pages[0].tags["BitsPerSample"].overwrite(bits)
    assert_same(pixels(stackseg, "a.tif"), values)


def test_half_precision_is_widened(stackseg):
    data = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(256, 256)
    tifffile.imwrite("a.tif", data)
    with mrcfile.new("a.mrc") as mrc:
        mrc.set_data(np.nan_to_num(data).clip(-1, 1))
    assert_same(pixels(stackseg, "a.tif"), data.astype(np.float32))
    assert_same(pixels(stackseg, "a.mrc"), np.nan_to_num(data).clip(-1, 1).astype(np.float32))


def test_jpeg_in_tiff_and_alone(stackseg):
    data = noise((40, 56, 3))
    tifffile.imwrite("a.tif", data, compression="jpeg", tile=(16, 16))
    assert_same(pixels(stackseg, "a.tif"), tifffile.imread("a.tif"))
    Path("a.JPG").write_bytes(imagecodecs.jpeg8_encode(data))
    assert_same(pixels(stackseg, "a.JPG"), imagecodecs.jpeg8_decode(Path("a.JPG").read_bytes()))


def test_one_huge_compressed_strip(stackseg):
    data = np.tile(noise((31, 3000), np.uint16), (60, 1))
    tifffile.imwrite("a.tif", data, compression="zlib", compressionargs={"level": 1}, predictor=True, rowsperstrip=2000)
    assert_same(pixels(stackseg, "a.tif", "--region", "y=700:"), data[700:])


def test_min_is_white_is_inverted_but_not_as_labels(stackseg):
    data = noise((6, 7), np.uint16)
    tifffile.imwrite("a.tif", data, photometric="miniswhite")
    assert_same(pixels(stackseg, "a.tif"), 65535 - data)
    assert_same(pixels(stackseg, "a.tif", "--as-labels"), data)


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
@pytest.mark.parametrize("grey", [False, True])
def test_a_palette_gives_colours_or_indices(stackseg, name, grey):
    indices = noise((6, 7))
    colours = noise((256, 1), seed=1).repeat(3, 1) if grey else noise((256, 3), seed=1)
    tifffile.imwrite("a.tif", indices, colormap=colours.T.astype(np.uint16) * 257)
    write_png("a.png", indices, 7, 8, 3, [(b"PLTE", colours.tobytes()), (b"tRNS", b"\0")])
    assert_same(pixels(stackseg, name), colours[indices, 0] if grey else colours[indices])
    assert_same(pixels(stackseg, name, "--as-labels"), indices)


def test_png_of_any_depth_loses_only_alpha(stackseg):
    for data in [noise((6, 7), np.uint16), noise((6, 7, 3)), noise((6, 7, 4), np.uint16)]:
        Path("a.png").write_bytes(imagecodecs.png_encode(data))
        assert_same(pixels(stackseg, "a.png"), data[..., :3] if data.ndim == 3 else data)
    bits = noise((6, 11)) % 2
    write_png("a.png", np.packbits(bits, axis=1), 11, 1, 0)
    assert_same(pixels(stackseg, "a.png"), bits)
    # In a single column, interlacing only reorders the rows.
    column = noise((8, 1))
    write_png("a.png", column[[0, 4, 2, 6, 1, 3, 5, 7]], 1, 8, 0, interlace=1)
    assert_same(pixels(stackseg, "a.png"), column)


@pytest.mark.parametrize("marked", [0, 1])
@pytest.mark.parametrize("first", [False, True])
def test_thumbnails_are_skipped(stackseg, marked, first):
    data = noise((3, 40, 60), np.uint16)
    pages = [(section, 0) for section in data]
    pages.insert(0 if first else 3, (noise((10, 15, 3)), marked))
    with tifffile.TiffWriter("a.tif") as tiff:
        for page, kind in pages:
            tiff.write(page, subfiletype=kind, metadata=None)
    assert_same(pixels(stackseg, "a.tif"), data)


def test_unequal_pages_are_refused(stackseg):
    with tifffile.TiffWriter("a.tif") as tiff:
        for height in (40, 40, 39):
            tiff.write(noise((height, 60)), metadata=None)
    assert "page 3 is 60×39" in stackseg.fails("info", "a.tif")


@pytest.mark.parametrize("single_directory", [False, True])
def test_imagej_hyperstack(stackseg, single_directory):
    data = noise((4, 2, 6, 7), np.uint16)
    metadata = {"axes": "ZCYX", "unit": "\\u00B5m", "spacing": 50, "zunit": "nm"}
    options = {"resolution": (1 / 0.0046, 1 / 0.005), "byteorder": ">", "truncate": single_directory}
    tifffile.imwrite("a.tif", data, imagej=True, metadata=metadata, **options)
    assert_same(pixels(stackseg, "a.tif"), np.moveaxis(data, 1, -1))
    assert voxel_size(stackseg, "a.tif") == [4.6, 5, 50]


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif"])
@pytest.mark.parametrize("axes", ["ZCYX", "CZYX", "TCYX"])
def test_channels_are_never_taken_for_sections(stackseg, name, axes):
    data = noise((2, 5, 6, 7))
    tifffile.imwrite(name, data, metadata={"axes": axes}, **GREY)
    assert_same(pixels(stackseg, name), np.moveaxis(data, axes.index("C"), -1))


def test_ome_voxel_size(stackseg):
    sizes = {"PhysicalSizeX": 4, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.005, "PhysicalSizeZ": 1}
    tifffile.imwrite("a.ome.tif", noise((5, 6, 7)), metadata={"axes": "ZYX", **sizes})
    assert voxel_size(stackseg, "a.ome.tif") == [4, 5, 1000]


def test_ambiguous_axes_are_refused_with_a_way_out(stackseg):
    data = noise((2, 5, 6, 7))
    tifffile.imwrite("imagej.tif", data, imagej=True, metadata={"axes": "TZYX"})
    tifffile.imwrite("a.ome.tif", data, metadata={"axes": "TZYX"})
    tifffile.imwrite("unnamed.tif", data)
    nrrd.write("a.nrrd", data)
    for name in ["imagej.tif", "a.ome.tif", "unnamed.tif", "a.nrrd"]:
        assert "time point" in stackseg.fails("info", name)
    with tifffile.TiffWriter("two.ome.tif") as tiff:
        tiff.write(data[0])
        tiff.write(data[1])
    assert "2 separate images" in stackseg.fails("info", "two.ome.tif")
    with tifffile.TiffWriter("overview.ome.tif") as tiff:
        tiff.write(noise((12, 14)))
        tiff.write(data[0])
    assert "2 separate images" in stackseg.fails("info", "overview.ome.tif")
    tifffile.imwrite("last.tif", noise((20, 30, 2)), **GREY, metadata={"axes": "YXC"})
    assert "axes" in stackseg.fails("info", "last.tif")


def test_channels_of_sections_that_were_written_one_by_one(stackseg):
    data = noise((3, 2, 6, 7))
    with tifffile.TiffWriter("a.tif") as tiff:
        for section in data:
            tiff.write(section, **GREY, metadata={"axes": "CYX"})
    assert_same(pixels(stackseg, "a.tif"), np.moveaxis(data, 1, -1))


@pytest.mark.parametrize("sections", [1, 2])
def test_a_copied_description_is_named_as_a_cause(stackseg, sections):
    description = "ImageJ=1.54f\nimages=6\nslices=6\n"
    tifffile.imwrite("a.tif", noise((sections, 60, 70)), **GREY, description=description, metadata=None)
    assert "another file's description" in stackseg.fails("info", "a.tif")


@pytest.mark.parametrize(
    "header",
    [
        {"spacings": [4, 4, 50], "space dimension": 3, "space units": ["nm"] * 3},
        {"space directions": np.diag([4, 4, 50]), "space dimension": 3, "units": ["nm"] * 3},
    ],
)
def test_nrrd_units_in_the_other_field(stackseg, header):
    nrrd.write("a.nrrd", noise((2, 3, 4)), header)
    assert voxel_size(stackseg, "a.nrrd") == pytest.approx([4, 4, 50])


@pytest.mark.parametrize(
    "resolution, unit, expected",
    [
        (2e6, 3, 5),
        (2e6, 2, 12.7),
        (300, 2, None),
        (2400, 2, None),
        (250, 5, 4),
        (2e5, 4, 5),
        (1, 3, None),
        (72 / 2.54, 3, None),
        (144 / 2.54, 3, None),
        (28, 3, None),
        (5, 1, None),
    ],
)
def test_only_a_real_resolution_is_a_pixel_size(stackseg, resolution, unit, expected):
    tifffile.imwrite("a.tif", noise((6, 7)), resolution=(resolution, resolution), resolutionunit=unit)
    assert voxel_size(stackseg, "a.tif") == [expected, expected, None]


@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2", "ascii"])
@pytest.mark.parametrize("name", ["a.nrrd", "a.nhdr"])
def test_nrrd_encodings(stackseg, encoding, name):
    for dtype in TYPES:
        data = noise((3, 6, 7), dtype) // (2**12 if "int64" in dtype else 1)  # pynrrd's text has 17 digits.
        stored = data if encoding == "ascii" else data.astype(data.dtype.newbyteorder(">"))
        nrrd.write(name, stored, {"encoding": encoding}, index_order="C")
        assert_same(pixels(stackseg, name), data)


@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2"])
@pytest.mark.parametrize("position", range(4))
def test_nrrd_channels_on_any_axis(stackseg, encoding, position):
    data = noise((3, 6, 7, 2), np.int16)
    kinds = ["domain"] * 3
    kinds.insert(position, "list")
    nrrd.write("a.nrrd", np.moveaxis(data, 3, 3 - position), {"encoding": encoding, "kinds": kinds}, index_order="C")
    assert_same(pixels(stackseg, "a.nrrd"), data)


def test_nrrd_data_in_several_files_or_streams_or_after_a_preamble(stackseg):
    data = noise((3, 6, 7))
    for z, section in enumerate(data):
        Path(f"s{z + 8:02}.raw").write_bytes(section.tobytes())
    Path("skipped.raw").write_bytes(b"one\ntwo\n123" + data.tobytes())
    Path("all.gz").write_bytes(b"".join(gzip.compress(part) for part in [b"123", *map(bytes, data)]))
    Path("all.bz2").write_bytes(b"".join(bz2.compress(section.tobytes()) for section in data))
    Path("all.hex").write_text(data.tobytes().hex("\n", 35))
    for fields in [
        "encoding: raw\ndata file: s%02d.raw 8 10 1",
        "encoding: raw\ndata file: LIST\ns08.raw\ns09.raw\ns10.raw",
        "encoding: raw\nline skip: 2\nbyte skip: 3\ndata file: skipped.raw",
        "encoding: RAW\nbyteskip: -1\ndatafile: ./skipped.raw",
        "encoding: gz\nbyte skip: 3\ndata file: all.gz",
        "encoding: bz2\ndata file: all.bz2",
        "encoding: hex\ndata file: all.hex",
    ]:
        header = f"NRRD0005\n# by hand\ntype: unsigned char\ndimension: 3\nsizes: 7 6 3\n{fields}"
        Path("a.nhdr").write_text(header, newline="\r\n")
        assert_same(pixels(stackseg, "a.nhdr"), data)


def test_many_gzip_streams_with_names_are_read_from_any_place(stackseg):
    data = noise((500, 60, 70)) % 16
    with open("a.gz", "wb") as file:
        for z, section in enumerate(data):
            with gzip.GzipFile(f"{'section' * 30}{z}", "wb", 1, file) as stream:
                stream.write(section.tobytes())
    Path("a.nhdr").write_text("NRRD0005\ntype: uchar\ndimension: 3\nsizes: 70 60 500\nencoding: gz\ndata file: a.gz")
    assert_same(pixels(stackseg, "a.nhdr"), data)
    assert_same(pixels(stackseg, "a.nhdr", "--region", "z=300:"), data[300:])


def test_nrrd_geometry_in_itk_terms(stackseg):
    header = {
        "space": "right-anterior-superior",
        "space directions": [[0, 4, 0], [5, 0, 0], [0, 0, 0.05]],
        "space origin": [10, 20, 3],
        "space units": ["nm", "nm", "um"],
    }
    nrrd.write("a.nrrd", noise((2, 3, 4)), header)
    info = stackseg.json("info", "a.nrrd")
    assert info["voxel_size_nm"] == pytest.approx([4, 5, 50])
    assert info["origin_mm"] == pytest.approx([-10e-6, -20e-6, 3e-3])
    assert info["direction"] == [[0, -1, 0], [-1, 0, 0], [0, 0, 1]]


def test_mrc_of_either_byte_order_and_any_axis_order(stackseg):
    data = noise((3, 6, 7), np.int16)
    with mrcfile.new("a.mrc") as mrc:
        mrc.set_data(data.astype(">i2"))
        mrc.voxel_size = (10, 20, 30)
        mrc.header.mapc, mrc.header.mapr, mrc.header.maps = 3, 1, 2
    assert_same(pixels(stackseg, "a.mrc"), data)
    info = stackseg.json("info", "a.mrc")
    assert (info["voxel_size_nm"], info["direction"]) == ([3, 1, 2], [[0, 0, 1], [1, 0, 0], [0, 1, 0]])


def test_compressed_metaimage(stackseg):
    data = noise((3, 6, 7), np.uint16)
    header = (
        "ObjectType = Image\nNDims = 3\nBinaryData = True\nBinaryDataByteOrderMSB = True\nCompressedData = True\n"
        "ElementSpacing = 0.5 0.5 2\nDimSize = 7 6 3\nElementType = MET_USHORT\nElementDataFile = LOCAL\n"
    )
    Path("a.mha").write_bytes(header.encode() + zlib.compress(data.astype(">u2").tobytes()))
    assert_same(pixels(stackseg, "a.mha"), data)
    assert voxel_size(stackseg, "a.mha") == [5e5, 5e5, 2e6]


def test_scaled_nifti(stackseg):
    data = noise((3, 6, 7), np.int16)
    tifffile.imwrite("a.tif", data, **GREY)
    stackseg("convert", "a.tif", "a.nii")
    with open("a.nii", "r+b") as file:
        file.seek(112)
        file.write(np.array([2, 5], np.float32).tobytes())
    assert_same(pixels(stackseg, "a.nii"), data * np.float32(2) + 5)


def test_a_folder_is_read_in_natural_order_without_clutter(stackseg):
    data = noise((4, 6, 7))
    Path("stack/old.tif").mkdir(parents=True)
    for name, section in zip(["s1.TIF", "S2.tiff", "s09.tif", "s10.Tif"], data, strict=True):
        tifffile.imwrite(f"stack/{name}", section)
    for name in ["._s1.TIF", ".DS_Store", "Thumbs.db", "notes.txt"]:
        Path("stack", name).write_text("clutter")
    assert_same(pixels(stackseg, "stack"), data)
    tifffile.imwrite("stack/s11.tif", data[0, 1:])
    assert "s11.tif is 7×5 uint8" in stackseg.fails("info", "stack", "--folder", "stack")


def test_imagej_stack_of_over_4_gb_with_one_directory(stackseg):
    section = noise((1000, 1000))
    tifffile.imwrite("a.tif", section, description="ImageJ=1.54f\nimages=5000\nslices=5000\n", metadata=None)
    with open("a.tif", "r+b") as file:  # The file is sparse.
        file.seek(4998 * section.size, 2)
        file.write(section.T.tobytes())
    assert stackseg.json("info", "a.tif")["size"] == [1000, 1000, 5000]
    assert_same(pixels(stackseg, "a.tif", "--region", "z=4999:"), section.T)


def test_deflate_data_that_make_the_decoder_miscount_are_refused(stackseg):
    header = b"NRRD0004\ntype: int16\ndimension: 3\nsizes: 1 3 6\nendian: little\nencoding: gzip\n\n"
    data = "1f8b08000000000000ff626060640061260646300962232048948901ad0000ffff0300c4b5ed9a24000000"
    (stackseg.folder / "a.nrrd").write_bytes(header + bytes.fromhex(data))
    assert "corrupt" in stackseg.fails("convert", "a.nrrd", "b.tif")
