"""ilastik's pixel classification projects, as images and as labels."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile


def tags(axes):
    return json.dumps({"axes": [{"key": key, "typeFlags": 2, "resolution": 0, "description": ""} for key in axes]})


def stored(volume, axes):
    """A z, y, x array with ilastik's axes. Time stands for z if there is none."""
    own = "zyx" if "z" in axes or "t" not in axes else "tyx"
    extra = "".join(axis for axis in axes if axis not in own)
    dropped = tuple(slice(None) if axis in axes else 0 for axis in own)
    kept = "".join(axis for axis in own if axis in axes) + extra
    return volume[dropped].reshape(*volume[dropped].shape, *[1] * len(extra)).transpose([kept.index(a) for a in axes])


def sample(seed, depth):
    """An image whose right half is bright, and two blocks of strokes on it, as slices and labels."""
    random = np.random.default_rng(seed)
    shape = (depth, 70 + seed, 90)
    bright = np.broadcast_to(np.arange(90) >= 45, shape)
    strokes, blocks = np.zeros(shape, np.uint8), [np.s_[depth - 1 : depth, 5:60, 3:40], np.s_[0:depth, 11:52, 50:87]]
    for value, block in enumerate(blocks, 1):
        strokes[block] = value * (random.random(strokes[block].shape) < 0.3)
    return random.normal(80 + 90 * bright, 12).astype(np.uint8), strokes, blocks


def write_project(name, samples, axes, file_paths=None, old=False, block_axes=None):
    """An `old` project states no shapes, and no axes on its blocks."""
    block_axes = block_axes or axes
    with h5py.File(name, "w") as project:
        project["PixelClassification/LabelNames"] = np.array([b"Resin", "Zellk\u00f6rper".encode()])
        project["PixelClassification/LabelColors"] = [[255, 0, 0], [0, 51, 255]]
        for lane, (image, strokes, blocks) in enumerate(samples):
            info = project.create_group(f"Input Data/infos/lane{lane:04}/Raw Data")
            info["axistags"], info["datasetId"] = tags(axes), f"id{lane}"
            info["location"] = "FileSystem" if file_paths else "ProjectInternal"
            info["filePath"] = file_paths[lane] if file_paths else "long-gone.tif"
            if not file_paths:
                project[f"Input Data/local_data/id{lane}"] = stored(image, axes)
            if not old:
                info["shape"] = stored(image, axes).shape
            group = project.create_group(f"PixelClassification/LabelSets/labels{lane:03}")
            for number, block in enumerate(blocks):
                spans = dict(zip("zyx" if "z" in block_axes else "tyx", block, strict=True))
                dataset = group.create_dataset(f"block{number:04}", data=stored(strokes[block], block_axes))
                places = (spans.get(axis, slice(0, 1)) for axis in block_axes)
                dataset.attrs["blockSlice"] = "[" + ",".join(f"{span.start}:{span.stop}" for span in places) + "]"
                if not old:
                    dataset.attrs["axistags"] = tags(block_axes)
    return name


def trained(stackseg, *files):
    stackseg("train", *files, "--preset", "fast", "--stages", 0, "--dimensions", 2, "--model", "m.chm", "--overwrite")
    return Path("m.chm").read_bytes()


def as_plain_files(samples):
    """The options for the same images and strokes."""
    options = []
    for lane, (image, strokes, _) in enumerate(samples):
        tifffile.imwrite(f"image{lane}.tif", image, photometric="minisblack")
        tifffile.imwrite(f"strokes{lane}.tif", strokes, photometric="minisblack")
        options += ["--image", f"image{lane}.tif", "--labels", f"strokes{lane}.tif"]
    return [*options, "--unlabelled", 0]


def answer(stackseg, *files):
    """What a model that is trained on the files makes of a new image."""
    trained(stackseg, *files)
    tifffile.imwrite("new.tif", sample(9, 1)[0][0])
    stackseg("predict", "--model", "m.chm", "--image", "new.tif", "--probability", "p.tif", "--overwrite")
    return tifffile.imread("p.tif")


@pytest.mark.parametrize(
    ("axes", "depth", "old", "block_axes"),
    [
        ("yxc", 1, False, None),
        ("xyc", 1, True, None),
        ("zyxc", 3, False, None),
        ("czxy", 3, False, "zyxc"),
        ("tyxc", 3, True, None),
        ("zyxc", 3, True, "txyzc"),
    ],
)
def test_a_project_trains_as_its_images_and_strokes_do(stackseg, axes, depth, old, block_axes):
    samples = [sample(0, depth), sample(1, depth)]
    expected = answer(stackseg, *as_plain_files(samples))
    project = write_project("project.ilp", samples, axes, old=old, block_axes=block_axes)
    assert np.array_equal(answer(stackseg, "--image", project, "--labels", project), expected)
    stackseg("convert", "project.ilp/2", "second.tif")
    assert np.array_equal(tifffile.imread("second.tif"), np.squeeze(samples[1][0]))


def test_names_and_colours_reach_the_result_and_each_image_gets_a_file(stackseg):
    samples = [sample(0, 1), (*sample(1, 1)[:2], [])]
    write_project("project.ilp", samples, "yxc")
    trained(stackseg, "--image", "project.ilp", "--labels", "project.ilp")
    stackseg("predict", "--model", "m.chm", "--image", "project.ilp/2", "--labels", "out.seg.nrrd")
    header = Path("out.seg.nrrd").read_bytes()
    assert "Segment1_Name:=Zellk\u00f6rper".encode() in header and b"Segment1_Color:=0 0.2 1" in header
    stackseg("predict", "--model", "m.chm", "--image", "project.ilp", "--labels", "out/")
    assert sorted(path.name for path in Path("out").iterdir()) == ["project-1.tif", "project-2.tif"]
    assert "project.ilp/1" in stackseg.fails("convert", "project.ilp/3", "third.tif")


@pytest.mark.parametrize(
    "stated", ["data/image0.tif", "C:\\Users\\Zo\u00eb\\image0.tif", "data/raw.h5/volume", "data/s0.tif:data/s1.tif"]
)
def test_an_image_outside_the_project_is_found_and_protected(stackseg, stated):
    samples = [sample(0, 2)]
    expected = answer(stackseg, *as_plain_files(samples))
    Path("lab/data").mkdir(parents=True)
    shutil.copy("image0.tif", "lab" if "C:" in stated else "lab/data")
    with h5py.File("lab/data/raw.h5", "w") as file:
        file["volume"] = stored(samples[0][0], "zyxc")
    for z in range(2):
        tifffile.imwrite(f"lab/data/s{z}.tif", samples[0][0][z])
    project = write_project("lab/project.ilp", samples, "zyxc", [stated])
    assert np.array_equal(answer(stackseg, "--image", project, "--labels", project), expected)
    own = "lab/image0.tif" if "C:" in stated else "lab/" + stated.split(":")[-1].removesuffix("/volume")
    refusal = stackseg.run("predict", "--model", "m.chm", "--image", project, "--labels", own, "--overwrite")
    assert refusal.returncode != 0 and "input" in refusal.stderr


@pytest.mark.parametrize("old", [False, True])
def test_the_advice_for_a_missing_image_works(stackseg, old):
    samples = [sample(0, 2)]
    expected = answer(stackseg, *as_plain_files(samples))
    project = write_project("project.ilp", samples, "zyxc", ["/elsewhere/raw.tif"], old)
    message = stackseg.fails("train", "--image", project, "--labels", project, "--model", "x.chm")
    assert "/elsewhere/raw.tif" in message and "--image" in message
    assert np.array_equal(answer(stackseg, "--image", "image0.tif", "--labels", project), expected)


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("[0:9999,3:40,0:1]", "outside its image"),
        ("[5:59,3:40,0:1]", "doesn't fit"),
        ("[9:5,3:40,0:1]", "place"),
        ("x", "where"),
    ],
)
def test_misplaced_strokes_are_refused(stackseg, place, cause):
    write_project("project.ilp", [sample(0, 1)], "yxc")
    with h5py.File("project.ilp", "r+") as project:
        project["PixelClassification/LabelSets/labels000/block0000"].attrs["blockSlice"] = place
    assert cause in stackseg.fails("train", "--image", "project.ilp", "--labels", "project.ilp", "--model", "m.chm")


@pytest.mark.parametrize(
    ("name", "size"), [("pc.ilp", (1024, 1344)), ("mitocheckPixelClassification.ilp", (9, 105, 99))]
)
def test_a_model_from_a_real_project_agrees_with_its_strokes(stackseg, shared, name, size):
    project = shared / "data/formats/ilastik" / name
    stackseg("train", "--image", project, "--labels", project, "--preset", "fast", "--model", "m.chm")
    stackseg("predict", "--model", "m.chm", "--image", project, "--labels", "out.tif")
    found = tifffile.imread("out.tif")
    assert found.shape == size
    with h5py.File(project) as file:
        for block in file["PixelClassification/LabelSets/labels000"].values():
            place = tuple(
                slice(*map(int, span.split(":")))
                for span in np.str_(block.attrs["blockSlice"]).strip("b'[]").split(",")
            )
            there, strokes = (
                stored(found.reshape(-1, *size[-2:]), "yxc" if len(size) == 2 else "txyc")[place[:3]],
                block[()],
            )
            assert np.mean(there.ravel()[strokes.ravel() > 0] == strokes[strokes > 0]) > 0.9
