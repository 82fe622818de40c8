"""stackseg objects and measure: ids, tables, meshes and the report."""

import base64
import csv
import re
from html.parser import HTMLParser
from pathlib import Path

import imagecodecs
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from imagefiles import names
from scipy import ndimage
from skimage import measure
from synthetic_em import make_stack

OUTPUTS = ("--labels", "ids.tif", "--table", "t.csv", "--mesh", "m.ply", "--report", "r.html")


def save(name, pixels):
    tifffile.imwrite(name, pixels, photometric="minisblack")
    return name


def table(path="t.csv"):
    with open(path, encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    columns = {name: np.array([row[i] for row in rows]) for i, name in enumerate(header)}
    return {name: values if name in ("name", "image") else values.astype(float) for name, values in columns.items()}


def balls():
    """Two that touch, one alone, and a speck."""
    z, y, x = np.ogrid[:40, :50, :100]
    inside = [(x - at) ** 2 + (y - 25) ** 2 + (z - 20) ** 2 < r**2 for at, r in ((18, 12), (39, 12), (72, 10), (92, 2))]
    return np.uint8(255 * np.any(inside, 0))


def blobs(shape, seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2)
    return noise > 1.2 * noise.std()


def test_the_four_outputs_agree_and_depend_on_neither_threads_nor_memory(stackseg):
    command = ("objects", "--probability", save("p.tif", balls()), "--spacing", "100x100x100nm", *OUTPUTS)
    result = stackseg.json(*command)
    ids, rows = tifffile.imread("ids.tif"), table()
    assert (result["objects"], result["specks"], list(rows)[:3]) == (3, 1, ["id", "voxels", "volume_um3"])
    assert np.array_equal(rows["voxels"], np.bincount(ids.ravel())[1:])
    assert rows["volume_um3"][2] == pytest.approx(4 / 3 * np.pi, rel=0.05)
    assert result["fraction"] == pytest.approx(np.mean(ids > 0))
    first = [Path(name).read_bytes() for name in ("ids.tif", "t.csv", "m.ply")]
    stackseg(*command, "--overwrite", "--threads", 1, "--memory", "80M")
    assert first == [Path(name).read_bytes() for name in ("ids.tif", "t.csv", "m.ply")]


@pytest.mark.parametrize(("size", "count"), [("0", 4), ("5000", 2), ("5um3", 2), ("5 µm³", 2), ("2e9nm^3", 3)])
def test_sizes_are_typed_in_voxels_or_units(stackseg, size, count):
    command = ("objects", "--probability", save("p.tif", balls()), "--spacing", "100x100x100nm")
    assert stackseg.json(*command, "--min-size", size)["objects"] == count


def test_a_size_that_cannot_be_meant_is_refused_and_nothing_is_left(stackseg):
    command = ("objects", "--probability", save("p.tif", balls()), *OUTPUTS)
    assert "--spacing" in stackseg.fails(*command, "--min-size", "5um3")
    assert "a volume" in stackseg.fails(*command, "--min-size", "5um2", "--spacing", "1x1x1um", code=2)
    assert "0.01um3" in stackseg.fails(*command, "--min-size", "1,5um3", code=2)
    assert ".ply, .stl or .obj" in stackseg.fails("objects", "--probability", "p.tif", "--mesh", "m.vtk", code=2)
    assert names(".") == ["p.tif"]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float32"])
def test_a_mask_of_0_and_1_serves_as_a_probability(stackseg, dtype):
    command = ("objects", "--probability", save("p.tif", (balls() > 0).astype(dtype)), "--dimensions", 3)
    assert stackseg.json(*command)["objects"] == 3
    assert stackseg.json(*command, "--split", "no")["objects"] == 2


def test_a_mask_bounds_the_objects_and_the_fraction(stackseg):
    mask = np.zeros_like(balls())
    mask[..., 55:] = 1
    for job, source in (("objects", "--probability"), ("measure", "--labels")):
        result = stackseg.json(job, source, save("p.tif", balls()), "--mask", save("m.tif", mask))
        assert result["fraction"] == pytest.approx(np.mean(balls()[..., 55:] > 0), rel=0.05)


@pytest.mark.parametrize("level", [0, 255])
def test_an_empty_or_full_image_of_unknown_voxel_size_gives_a_sound_table_without_units(stackseg, level):
    result = stackseg.json("objects", "--probability", save("p.tif", np.full((5, 6, 7), level, np.uint8)), *OUTPUTS)
    rows = table()
    assert list(rows["voxels"]) == [210] * (level > 0) and result["fraction"] == level / 255
    assert not any("um" in name.split("_")[-1] for name in (*rows, *result)) and "--spacing" in result["notes"][0]
    assert not re.search(r"µm|\bnan\b|\binf\b", re.sub("base64,[^']*", "", Path("r.html").read_text()))
    assert b"in voxels" in Path("m.ply").read_bytes()


def test_measurements_agree_with_scikit_image_and_itk_on_anisotropic_voxels(stackseg):
    mask, spacing = blobs((20, 60, 70)), (0.3, 0.1, 0.2)
    image = np.random.default_rng(1).normal(100, 20, mask.shape).astype(np.float32)
    files = ("--labels", save("l.tif", np.uint8(mask)), "--image", save("i.tif", image), "--table", "t.csv")
    stackseg("measure", *files, "--spacing", "0.2x0.1x0.3um")
    ids = ndimage.label(mask)[0]
    regions, rows = measure.regionprops(ids, image, spacing=spacing), table()
    expected = {
        "volume_um3": lambda region: region.area,
        "centre_x_um": lambda region: region.centroid[2],
        "centre_z_um": lambda region: region.centroid[0],
        "first_y_px": lambda region: region.bbox[1],
        "last_x_px": lambda region: region.bbox[5] - 1,
        "major_axis_um": lambda region: region.axis_major_length,
        "intensity_mean": lambda region: region.intensity_mean,
        "intensity_max": lambda region: region.intensity_max,
    }
    for name, value in expected.items():
        assert rows[name] == pytest.approx([value(region) for region in regions], rel=1e-5, abs=1e-6), name

    stackseg("measure", *files, "--spacing", "1x1x1um", "--overwrite")
    shapes = sitk.LabelShapeStatisticsImageFilter()
    shapes.Execute(sitk.GetImageFromArray(np.uint32(ids)))
    assert table()["surface_um2"] == pytest.approx([shapes.GetPerimeter(i) for i in shapes.GetLabels()], rel=0.002)
    assert list(table()["touches_edge"]) == [shapes.GetNumberOfPixelsOnBorder(i) > 0 for i in shapes.GetLabels()]


def test_classes_get_counts_fractions_and_a_profile_and_few_ids_stay_ids(stackseg):
    classes = np.uint8(np.where(blobs((12, 60, 70)), 3, 7 * blobs((12, 60, 70), 1)))
    result = stackseg.json("measure", "--labels", save("l.tif", classes), "--profile", "z.csv")
    for entry in result["classes"]:
        assert entry["objects"] == ndimage.label(classes == entry["value"])[1]
        assert entry["fraction"] == pytest.approx(np.mean(classes == entry["value"]))
    profile = table("z.csv")
    assert profile["fraction"][profile["class"] == 7] == pytest.approx(np.mean(classes == 7, (1, 2)))
    assert stackseg.json("measure", "--labels", "l.tif", "--kind", "ids")["objects"] == 2
    stackseg("measure", "--labels", save("few.tif", np.uint16([[0, 900, 5, 5], [0, 900, 0, 5]])), "--table", "t.csv")
    assert list(table()["id"]) == [5, 900]


def test_separate_images_share_one_table(stackseg):
    Path("p").mkdir()
    save("p/001.tif", balls()[20])
    save("p/002.tif", balls()[20, :, :60])
    outputs = ("--labels", "ids", "--table", "t.csv", "--report", "r.html")
    stackseg("objects", "--probability", "p", "--spacing", "0.5um", "--min-size", "10um2", *outputs)
    assert list(table()["image"]) == ["001.tif"] * 3 + ["002.tif"] * 2 and list(table())[2] == "area_um2"
    assert names("ids") == ["001.tif", "002.tif"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_the_table_and_the_report(stackseg):
    awkward = '=SUM(1,2) <script>"µ"&'
    header = {"Segment0_LabelValue": "255", "Segment0_Name": "NAME", "Segment0_Layer": "0", "Segment0_ID": "a"}
    nrrd.write("<b>.seg.nrrd", balls().T, header)
    Path("<b>.seg.nrrd").write_bytes(Path("<b>.seg.nrrd").read_bytes().replace(b"NAME", awkward.encode(), 1))
    stackseg("measure", "--labels", "<b>.seg.nrrd", "--table", "t.csv", "--report", "r.html")
    assert set(table()["name"]) == {"'" + awkward} and Path("t.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    page = Page("r.html")
    assert not {"script", "b"} & page.tags and awkward in page.text
    assert "stackseg measure --labels '<b>.seg.nrrd'" in page.text
    assert len(page.sources) == 4 + 2 * 3
    for source in page.sources:
        assert imagecodecs.png_decode(base64.b64decode(source.removeprefix("data:image/png;base64,"))).shape[2] == 3


def triangles_of(path):
    """As (triangle, corner, axis), with each triangle's id."""
    content = Path(path).read_bytes()
    if path.endswith(".stl"):
        rows = np.frombuffer(content, [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("id", "<u2")], offset=84)
        assert len(rows) == int.from_bytes(content[80:84], "little")
        return rows["corners"], rows["id"]
    if path.endswith(".obj"):
        lines = [line.split() for line in content.decode().splitlines()]
        vertices = np.float32([line[1:] for line in lines if line[0] == "v"])
        groups = np.cumsum([line[0] == "o" for line in lines])[[line[0] == "f" for line in lines]]
        return vertices[np.int64([line[1:] for line in lines if line[0] == "f"]) - 1], groups
    header, body = content.split(b"end_header\n")
    counts = [int(count) for count in re.findall(rb"element \w+ (\d+)", header)]
    vertices = np.frombuffer(body, [("at", "<f4", 3), ("id", "<u4"), ("colour", "u1", 3)], counts[0])
    faces = np.frombuffer(body, [("count", "u1"), ("corners", "<i4", 3)], offset=vertices.nbytes)["corners"]
    assert len(faces) == counts[1]
    return vertices["at"][faces], vertices["id"][faces[:, 0]]


def test_the_three_mesh_formats_hold_the_same_surfaces_with_the_tables_volumes(stackseg):
    command = ("objects", "--probability", save("p.tif", balls()), "--spacing", "100x100x200nm", "--overwrite")
    for name in ("m.ply", "m.stl", "m.obj"):
        stackseg(*command, "--mesh", name, "--table", "t.csv")
        corners, ids = triangles_of(name)
        assert np.array_equal(corners, triangles_of("m.ply")[0])
        volumes = np.bincount(ids, np.linalg.det(1000 * np.float64(corners)) / 6)[1:]  # From millimetres.
        assert volumes == pytest.approx(table()["volume_um3"], rel=0.02)


def test_a_slicer_segmentation_gets_a_segment_for_each_object(stackseg):
    stackseg("objects", "--probability", save("p.tif", balls()), "--dimensions", 3, "--labels", "ids.seg.nrrd")
    stackseg("measure", "--labels", "ids.seg.nrrd", "--table", "t.csv")
    assert list(table()["name"]) == ["Object 1", "Object 2", "Object 3"]


def discs(seed):
    """Bright discs in touching pairs, with a dark seam between the two; and their ids."""
    random, (y, x) = np.random.default_rng(seed), np.mgrid[:192, :192]
    cells = np.mgrid[24:192:48, 24:192:48].reshape(2, -1).T
    angles = random.uniform(0, np.pi, len(cells))
    steps = 6 * np.c_[np.sin(angles), np.cos(angles)]
    distances = np.hypot(*np.moveaxis(np.dstack([y, x])[..., None, :] - np.r_[cells + steps, cells - steps], -1, 0))
    nearest, second = np.moveaxis(np.sort(distances)[..., :2], -1, 0)
    ids = np.where(nearest < 12, distances.argmin(-1) + 1, 0)
    image = np.where(ids > 0, np.where(second - nearest < 2, 120, 190), 50) + random.normal(0, 8, ids.shape)
    return np.uint8(image), np.uint16(ids)


@pytest.mark.parametrize(("options", "borders"), [((), "contacts"), (("--borders", "outlines"), "outlines")])
def test_borders_that_were_learnt_from_ids_part_objects_without_further_options(stackseg, options, borders):
    (image, ids), (other, truth) = discs(0), discs(1)
    files = ("--image", save("i.tif", image), "--labels", save("l.tif", ids), "--model", "m.chm")
    stackseg("train", *files, "--foreground", "objects", "--preset", "fast", *options)
    assert stackseg.json("info", "m.chm")["borders"] == borders
    stackseg("predict", "--model", "m.chm", "--image", save("o.tif", other), "--probability", "p.nrrd")
    stackseg("convert", "p.nrrd", "p.tif")
    result = stackseg.json("objects", "--probability", "p.tif", "--labels", "ids.tif")
    assert result["min_size"] == pytest.approx(np.bincount(ids.ravel()).min() / 3, rel=0.1)
    scores = stackseg.json("evaluate", "--kind", "objects", "--truth", save("t.tif", truth), "--labels", "ids.tif")
    assert scores["object_f"] > 0.95
    assert "to objects" in stackseg("cells", "--probability", "p.tif", "--labels", "c.tif").stderr

    nrrd.write("bare.nrrd", nrrd.read("p.nrrd")[0], {"kinds": ["vector", "domain", "domain"]})
    assert "--model" in stackseg.fails("objects", "--probability", "bare.nrrd", "--json", code=2)
    assert stackseg.json("objects", "--probability", "bare.nrrd", "--model", "m.chm") == result


def test_serial_sections_of_ids_teach_borders_between_sections_and_cells_follow_them(stackseg):
    stack = make_stack(8, 128)
    nearest = [ndimage.distance_transform_edt(each == 0, return_indices=True)[1] for each in stack.cells]
    ids = np.uint16([each[tuple(at)] for each, at in zip(stack.cells, nearest, strict=True)])
    image = ("--image", save("i.tif", stack.image), "--spacing", "4x4x20nm", "--model", "m.chm")
    stackseg("train", *image, "--labels", save("l.tif", ids), "--foreground", "objects", "--preset", "fast")
    stackseg("predict", *image, "--probability", "p.tif")
    assert stackseg.json("info", "p.tif")["channel_values"] == [1, 2, 3]
    assert stackseg.json("cells", "--probability", "p.tif", "--labels", "c.tif")["dimensions"] == 3
    assert (
        stackseg.json("evaluate", "--truth", "l.tif", "--labels", "c.tif", "--kind", "cells", "--unlabelled", 0)[
            "rand_f"
        ]
        > 0.8
    )


def test_images_that_seem_to_differ_in_kind_need_it_stated(stackseg):
    Path("l").mkdir()
    save("l/a.tif", np.uint8([[1] * 5 + [2] * 5] * 2))
    save("l/b.tif", np.uint8([[1, 2] * 5] * 2))
    command = ("measure", "--labels", "l", "--folder", "images")
    assert "--kind" in stackseg.fails(*command)
    assert stackseg.json(*command, "--kind", "classes")["objects"] == 12


def test_clusters_in_few_pieces_are_classes(stackseg):
    header = {}
    for i in range(2):
        fields = {"LabelValue": str(i + 1), "Name": f"Cluster {i + 1}", "Layer": "0", "ID": f"c{i}"}
        header |= {f"Segment{i}_{key}": value for key, value in fields.items()}
    nrrd.write("c.seg.nrrd", np.tile(np.uint8([1, 1, 2, 2, 1, 1]), (5, 5, 1)).T, header)
    assert stackseg.json("measure", "--labels", "c.seg.nrrd")["objects"] == 3


def test_in_two_dimensions_an_id_has_a_row_for_each_section(stackseg):
    ids = np.tile(np.arange(36, 0, -1, dtype=np.uint8), (6, 5, 1))
    stackseg("measure", "--labels", save("l.tif", ids), "--dimensions", 2, "--table", "t.csv")
    rows = table()
    assert np.array_equal(rows["id"], np.repeat(np.arange(1, 37), 6))
    assert list(rows["first_z_px"]) == list(range(6)) * 36 and set(rows["voxels"]) == {5}


def test_images_whose_columns_differ_share_no_table(stackseg):
    Path("l").mkdir()
    save("l/a.tif", balls()[20])
    save("l/b.tif", balls())
    command = ("measure", "--labels", "l", "--folder", "images", "--dimensions", 2, "--table", "t.csv")
    assert "one table" in stackseg.fails(*command) and not Path("t.csv").exists()


def test_labels_that_are_given_as_a_probability_draw_a_warning(stackseg):
    assert (
        "use measure"
        in stackseg("objects", "--probability", save("p.tif", balls() // 255 * 2), "--table", "t.csv").stderr
    )
