"""HDF5 against h5py."""

import json
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import measure
import numpy as np
import pytest
import tifffile
from imagefiles import assert_same, names, noise, pixels


def save(data, path="data", attributes=None, name="a.h5", mode="w", **options):
    with h5py.File(name, mode) as file:
        file.create_dataset(path, data=data, **options).attrs.update(attributes or {})


def axistags(axes):
    return {"axistags": json.dumps({"axes": [{"key": axis} for axis in axes]})}


def test_any_order_of_axes_with_any_chunks(stackseg):
    random = np.random.default_rng(0)
    for seed in range(40):
        data = noise(random.integers(2, [9, 30, 30, 4]), random.choice(["u1", "i2", "u8", "f4", "f8"]), seed)
        order = random.permutation(4)
        stored = data.transpose(order).astype(data.dtype.newbyteorder(random.choice(["<", ">"])))
        chunks = {"chunks": tuple(random.integers(1, stored.shape)), "compression": "gzip", "shuffle": True}
        save(stored, attributes=axistags("zyxc"[axis] for axis in order), **chunks if seed % 3 else {})
        assert_same(pixels(stackseg, "a.h5"), data)
        assert_same(pixels(stackseg, "a.h5", "--region", "1:,1:,1:"), data[1:, 1:, 1:])


@pytest.mark.parametrize(
    "shape, size, channels",
    [
        ((6, 7), [7, 6, 1], 1),
        ((3, 6, 7), [7, 6, 3], 1),
        ((6, 7, 3), [7, 6, 1], 3),
        ((5, 6, 7, 2), [7, 6, 5], 2),
        ((3, 5, 6, 7), [7, 6, 5], 3),
        ((1, 5, 6, 7, 1), [7, 6, 5], 1),
    ],
)
def test_unnamed_axes_are_guessed_and_said_to_be(stackseg, shape, size, channels):
    save(noise(shape))
    info = stackseg.json("info", "a.h5")
    assert (info["size"], info["channels"]) == (size, channels) and "assumed" in info["format"]


def test_the_advice_on_wrongly_guessed_axes_works(stackseg):
    save(noise((6, 7, 3)))
    assert 'attribute "axes"' in stackseg("info", "a.h5").stderr
    save(noise((6, 7, 3)), attributes={"axes": "zyx"})
    assert stackseg.json("info", "a.h5")["size"] == [3, 7, 6]


def test_booleans_and_halves(stackseg):
    data = noise((5, 6, 7))
    save(data > 99)
    np.testing.assert_array_equal(pixels(stackseg, "a.h5"), data > 99)
    save(data.astype(np.float16))
    assert_same(pixels(stackseg, "a.h5"), data.astype(np.float32))


@pytest.mark.parametrize(
    "attributes, expected",
    [
        ({"element_size_um": np.float32([0.05, 0.005, 0.004])}, [4, 5, 50]),
        ({"resolution": [50, 5, 4]}, [4, 5, 50]),
        ({"resolution": [4, 5, 50], **axistags("xyz")}, [4, 5, 50]),
        ({"resolution": [1, 1, 1]}, [None] * 3),
        ({"resolution": "fine"}, [None] * 3),
    ],
)
def test_voxel_size(stackseg, attributes, expected):
    save(noise((5, 6, 7)), attributes=attributes)
    assert stackseg.json("info", "a.h5")["voxel_size_nm"] == pytest.approx(expected)


def test_one_of_several_datasets_is_named_after_the_file_and_placed_by_its_offset(stackseg):
    labels = noise((5, 6, 7)) % 2 + 1
    save(labels, "volumes/all", {"resolution": [40, 4, 4]})
    save(labels[1:, 2:5, 3:], "volumes/labels/part", {"resolution": [40, 4, 4], "offset": [40, 8, 12]}, mode="a")
    advice = re.search(r'as in "(.*)"', stackseg.fails("info", "a.h5"))[1]
    assert_same(pixels(stackseg, advice), labels)
    assert "volumes/labels/part" in stackseg.fails("info", "a.h5/raw")
    scores = stackseg.json("evaluate", "--truth", "a.h5/volumes/labels", "--labels", "a.h5/volumes/all")
    assert (scores["accuracy"], scores["pixels"]) == (1, 48)


@pytest.mark.parametrize("options", [[], ["--compress"]])
@pytest.mark.parametrize("shape, axes", [((3, 600, 301), "zyx"), ((600, 301, 3), "yxc")])
def test_h5py_reads_pixels_axes_and_voxel_size(stackseg, options, shape, axes):
    data = noise(shape, np.uint16)
    tifffile.imwrite("a.tif", data, photometric="rgb" if "c" in axes else "minisblack")
    stackseg("convert", "a.tif", "a.h5/volumes/raw", "--spacing", "4x5x50nm", *options)
    with h5py.File("a.h5") as file:
        dataset = file["volumes/raw"]
        assert_same(dataset[()], data)
        assert "".join(axis["key"] for axis in json.loads(dataset.attrs["axistags"])["axes"]) == axes
        assert dataset.attrs["element_size_um"] == pytest.approx([0.05, 0.005, 0.004])
        assert dataset.compression == ("gzip" if options else None)


def test_an_output_costs_no_other_dataset(stackseg):
    save(noise((5, 6, 7)), "raw")
    tifffile.imwrite("b.tif", noise((5, 6, 7)))
    before = Path("a.h5").read_bytes()
    assert "both an input and an output" in stackseg.fails("convert", "a.h5/raw", "a.h5/copy", "--overwrite", code=2)
    assert "other datasets" in stackseg.fails("convert", "b.tif", "a.h5/copy", "--overwrite")
    assert Path("a.h5").read_bytes() == before
    stackseg("convert", "b.tif", "a.h5/raw", "--overwrite")


def test_what_cannot_be_read_is_refused_with_its_cause(stackseg):
    save(noise((5, 60, 70)) % 4, compression="lzf")
    assert '"lzf"' in stackseg.fails("info", "a.h5")
    save(noise((2, 5, 6, 7)), attributes=axistags("tzyx"))
    assert "time point" in stackseg.fails("info", "a.h5")
    save(np.full((5, 6), b"a"))
    assert "not plain numbers" in stackseg.fails("info", "a.h5")
    save(None, shape=(2**25, 9), dtype="u1", chunks=True)
    assert "an axis may have" in stackseg.fails("info", "a.h5")
    save(noise((5, 60, 70)) % 4, compression="gzip")
    stored = bytearray(Path("a.h5").read_bytes())
    Path("cut.h5").write_bytes(stored[:-100])
    stored[-1000] ^= 0x10
    Path("changed.h5").write_bytes(stored)
    for name in ("cut.h5", "changed.h5"):
        assert "damaged" in stackseg.fails("convert", name, "out.tif")


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_a_full_disk_leaves_nothing(stackseg, options):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    tifffile.imwrite("a.tif", noise((5, 200, 200)))
    assert "cannot write a.h5" in stackseg.fails("convert", "a.tif", "a.h5", *options, preexec_fn=limit)
    assert names(".") == ["a.tif"]


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is measured as Linux counts it")
def test_a_layer_of_chunks_that_is_larger_than_the_memory(stackseg):
    section = noise((1500, 1500)) % 2
    with h5py.File("a.h5", "w") as file:
        dataset = file.create_dataset("data", (64, 1500, 1500), "u1", chunks=(64, 64, 64), compression="gzip")
        dataset[:, :64, :64] = section[:64, :64] + np.arange(64, dtype=np.uint8)[:, None, None]
    command = stackseg.command("convert", "a.h5", "b.h5", "--compress", "--memory", "120M")
    subprocess.run([sys.executable, "-S", measure.__file__, "usage", *command], check=True)
    assert b"__asan_init" in stackseg.path.read_bytes() or int(Path("usage").read_text().split()[1]) <= 120 << 20
    with h5py.File("a.h5") as before, h5py.File("b.h5") as after:
        assert_same(after["data"][:, :80, :80], before["data"][:, :80, :80])


def test_an_output_replaces_no_open_file_and_no_dataset_of_another_name(stackseg):
    save(noise((5, 6, 7)), "raw")
    tifffile.imwrite("b.tif", noise((5, 6, 7)))
    assert "other datasets" in stackseg.fails("convert", "b.tif", "a.h5", "--overwrite")
    with h5py.File("a.h5", "a"):
        assert "other datasets" in stackseg.fails("convert", "b.tif", "a.h5/pred", "--overwrite")
    with h5py.File("a.h5") as file:
        assert list(file) == ["raw"]
