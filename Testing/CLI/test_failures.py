"""Damaged inputs get one line, and a failed run leaves nothing behind and harms nothing."""

import contextlib
import gzip
import os
import resource
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import imagecodecs
import nrrd
import numpy as np
import pytest
import tifffile
from imagefiles import names, noise, write_png

OUTPUTS = ["a.tif", "a.nrrd", "a.nhdr", "a.mrc", "a.mha", "a.nii", "a.nii.gz", "a.png"]


def limit(kind, value):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}


def under_1_gb():
    # AddressSanitizer reserves terabytes of address space.
    return {} if "ASAN_OPTIONS" in os.environ else limit(resource.RLIMIT_AS, 2**30)


def cut(path, share):
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[: int(len(data) * share)])


@pytest.mark.parametrize("share", [0, 0.002, 0.5, 0.99])
def test_truncated_files_are_never_filled_in(stackseg, share):
    data = noise((5, 60, 70), np.uint16)
    tifffile.imwrite("source.tif", data)
    tifffile.imwrite("lzw.tif", data, compression="lzw")
    tifffile.imwrite("tiled.tif", data[0], tile=(16, 16))
    tifffile.imwrite("single.tif", data, imagej=True, truncate=True, metadata={"axes": "ZYX"})
    encodings = ["raw", "gzip", "bzip2", "ascii"]
    for encoding in encodings:
        nrrd.write(f"{encoding}.nrrd", data, {"encoding": encoding})
    Path("a.png").write_bytes(imagecodecs.png_encode(data[0]))
    Path("a.jpg").write_bytes(imagecodecs.jpeg8_encode(noise((60, 70))))
    for name in ["a.mrc", "a.mha", "a.nii", "a.nii.gz"]:
        stackseg("convert", "source.tif", name)
    inputs = names(".")
    for name in inputs:
        cut(name, share)
        assert name in stackseg.fails("convert", name, "out.tif")
    assert names(".") == inputs


@pytest.mark.parametrize("name", ["zlib.tif", "gzip.nrrd", "bzip2.nrrd", "a.png"])
def test_a_changed_byte_in_compressed_pixels_is_noticed(stackseg, name):
    data = noise((60, 70)) % 16
    tifffile.imwrite("zlib.tif", data, compression="zlib")
    nrrd.write("gzip.nrrd", data, {"encoding": "gzip"})
    nrrd.write("bzip2.nrrd", data, {"encoding": "bzip2"})
    Path("a.png").write_bytes(imagecodecs.png_encode(data))
    stored = bytearray(Path(name).read_bytes())
    stored[-1000] ^= 0x10
    Path(name).write_bytes(stored)
    assert "damaged" in stackseg.fails("convert", name, "out.tif")


def test_a_missing_tile_is_reported(stackseg):
    tiles = iter([noise((16, 16)), None, noise((16, 16)), noise((16, 16))])
    tifffile.imwrite("a.tif", tiles, shape=(32, 32), dtype=np.uint8, tile=(16, 16), compression="zlib")
    assert "missing" in stackseg.fails("convert", "a.tif", "out.tif")


@pytest.mark.parametrize(
    "fields, cause",
    [
        ("sizes: 100000 100000 100000\nencoding: raw", "TB"),
        ("sizes: 10000 10000 100\nencoding: raw", "calls for"),
        ("sizes: 10000 10000 100\nencoding: gzip", "too short"),
        ("sizes: 99999999999999999999 1 1\nencoding: raw", "sizes"),
        ("sizes: -4 4 4\nencoding: raw", "sizes"),
        ("sizes: 4 4\nencoding: raw", "sizes"),
        ("sizes: 2 2 2\nencoding: raw", "more data"),
        ("sizes: 4 4 4", "encoding"),
        ("sizes: 4 4 4\nencoding: raw\nspacing: 1 1 1", "line 6"),
        ("sizes: 4 4 4\nencoding: raw\nspacings: 0,5 0,5 2", "spacings"),
        ("sizes: 4 4 4\nencoding: raw\ndata file: %d.raw 0 2000000000 1", "data file"),
    ],
)
def test_a_garbled_nrrd_header_is_refused(stackseg, fields, cause):
    Path("a.nrrd").write_bytes(f"NRRD0004\ntype: uint8\ndimension: 3\n{fields}\n\n".encode() + bytes(64))
    assert cause in stackseg.fails("info", "a.nrrd", **under_1_gb())


def test_absurd_sizes_are_refused_without_allocating(stackseg):
    for name, options in {"plain": {}, "lzw": {"compression": "lzw"}, "tiled": {"tile": (16, 16)}}.items():
        for size in (10**6, 2**31):
            tifffile.imwrite(f"{name}{size}.tif", noise((16, 16)), metadata=None, **options)
            with tifffile.TiffFile(f"{name}{size}.tif", mode="r+") as tiff:
                tiff.pages[0].tags["ImageWidth"].overwrite(size)
                tiff.pages[0].tags["ImageLength"].overwrite(size)
    tifffile.imwrite("imagej.tif", noise((16, 16)), description="ImageJ=1.5\nimages=900000\n", metadata=None)
    ome = '<OME><Image><Pixels DimensionOrder="XYZCT" SizeZ="9000000" SizeC="9000000"/></Image></OME>'
    tifffile.imwrite("ome.tif", noise((16, 16)), description=ome, metadata=None)
    Path("a.mrc").write_bytes(struct.pack("<4i", 10**5, 10**5, 10**3, 2).ljust(2048, b"\0"))
    Path("a.mha").write_text("NDims = 3\nDimSize = 90000 90000 900\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n")
    write_png("a.png", [b""] * 10**5, 10**7, 8, 0)
    for name in names("."):
        assert name in stackseg.fails("info", name, **under_1_gb())


def test_an_existing_output_is_replaced_only_on_request(stackseg):
    tifffile.imwrite("in.tif", noise((6, 7)))
    Path("out.tif").write_text("a week of annotation")
    assert "--overwrite" in stackseg.fails("convert", "in.tif", "out.tif")
    assert Path("out.tif").read_text() == "a week of annotation"
    stackseg("convert", "in.tif", "out.tif", "--overwrite")
    assert tifffile.imread("out.tif").shape == (6, 7) and names(".") == ["in.tif", "out.tif"]


def test_an_output_that_is_an_input_is_refused(stackseg):
    Path("in").mkdir()
    tifffile.imwrite("in/a.tif", noise((6, 7)))
    Path("link.tif").symlink_to("in/a.tif")
    for paths in [("in/a.tif", "./in/../in/a.tif"), ("in/a.tif", "link.tif"), ("in", "in/"), ("in", "in/all.tif")]:
        assert "input" in stackseg.fails("convert", *paths, "--overwrite", code=2)
    # These would write over the input under a name that was not typed.
    stackseg("convert", "in/a.tif", "a.nhdr")
    for paths in [("in/a.tif", "in"), ("a.nhdr", "a.mhd")]:
        assert "input" in stackseg.fails("convert", *paths, "--overwrite", code=2)


def test_a_missing_folder_is_named(stackseg):
    tifffile.imwrite("in.tif", noise((6, 7)))
    for output in ["absent/out.tif", "absent/out/"]:
        assert "there is no folder" in stackseg.fails("convert", "in.tif", output)


@pytest.mark.parametrize("name", [*OUTPUTS, "folder/"])
@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_a_full_disk_leaves_nothing_and_harms_nothing(stackseg, name, options):
    tifffile.imwrite("in.tif", noise((600, 700)))
    for existing in OUTPUTS:
        Path(existing).write_text("old")
    before = names(".")
    full = limit(resource.RLIMIT_FSIZE, 10**5)
    assert "cannot write" in stackseg.fails("convert", "in.tif", name, "--overwrite", *options, **full)
    assert names(".") == before and all(Path(existing).read_text() == "old" for existing in OUTPUTS)


def is_writing(process, folder):
    with contextlib.suppress(FileNotFoundError):  # Descriptors come and go.
        for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
            if descriptor.readlink().parent == folder and descriptor.stat().st_size > 0:
                return True
    return False


def start_long_conversion(stackseg, output, open_files=100, stderr=subprocess.PIPE):
    """Returns once pixels are being written."""

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell has its background jobs ignore it.
        resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))

    header = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 1000 1000 1000\nencoding: gzip\n\n"
    Path("in.nrrd").write_bytes(header + gzip.compress(bytes(10**7)) * 100)
    Path("out").mkdir()
    command = stackseg.command("convert", "in.nrrd", output, "--compress")
    process = subprocess.Popen(command, stderr=stderr, text=True, preexec_fn=prepare)
    while process.poll() is None and not is_writing(process, Path("out").resolve()):
        time.sleep(0.002)
    return process


@pytest.mark.skipif(sys.platform != "linux", reason="watches the process through /proc")
@pytest.mark.parametrize(
    "output, number",
    [
        ("out/a.tif", signal.SIGINT),
        ("out/a.tif", signal.SIGKILL),
        ("out/folder/", signal.SIGKILL),
        ("out/a.nhdr", signal.SIGTERM),
    ],
)
def test_a_killed_run_leaves_nothing(stackseg, output, number):
    process = start_long_conversion(stackseg, output)
    process.send_signal(number)
    message = process.communicate()[1]
    assert process.returncode == -number and names("out") == []
    assert number == signal.SIGKILL or "interrupted" in message


@pytest.mark.skipif(sys.platform != "linux", reason="watches the process through /proc")
def test_ctrl_c_removes_an_unfinished_file_that_has_a_name(stackseg):
    process = start_long_conversion(stackseg, "out/a.tif", open_files=7)  # Too few to keep files without a name.
    assert names("out")[0].startswith(".partial-")
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert names("out") == []


@pytest.mark.skipif(sys.platform != "linux", reason="watches the process through /proc")
def test_a_file_that_appears_during_the_run_is_not_replaced(stackseg):
    process = start_long_conversion(stackseg, "out/a.tif")
    Path("out/a.tif").write_text("from another job")
    assert "already exists" in process.communicate()[1]
    assert Path("out/a.tif").read_text() == "from another job" and names("out") == ["a.tif"]


@pytest.mark.skipif(sys.platform != "linux", reason="watches the process through /proc")
def test_an_input_that_is_rewritten_during_the_run_gives_no_result(stackseg):
    process = start_long_conversion(stackseg, "out/a.tif")
    with open("in.nrrd", "r+b") as file:
        file.write(b"NRRD0005")
    assert "in.nrrd changed while" in process.communicate()[1]
    assert process.returncode == 1 and names("out") == []


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_more_threads_than_fit_in_the_address_space_give_the_same_result(stackseg):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))

    if "asan" in subprocess.run(["ldd", stackseg.path], capture_output=True, text=True).stdout:
        pytest.skip("AddressSanitizer reserves terabytes")
    tifffile.imwrite("in.tif", noise((70, 128, 128), np.uint8), photometric="minisblack")
    command = ("predict", "--model", Path(__file__).parent / "models/2d-v1.chm", "--image", "in.tif", "--probability")
    assert "leaves room for only" in stackseg(*command, "a.tif", "--threads", 64, preexec_fn=limit).stderr
    stackseg(*command, "b.tif")
    assert Path("a.tif").read_bytes() == Path("b.tif").read_bytes()


def test_too_little_memory_is_refused_with_the_amount_that_would_do(stackseg):
    fields = "type: uint8\ndimension: 3\nsizes: 3 10000 10000\nkinds: list domain domain\nencoding: raw"
    Path("in.nrrd").write_text(f"NRRD0004\n{fields}\n\n")
    os.truncate("in.nrrd", Path("in.nrrd").stat().st_size + 3 * 10**8)
    assert "--memory 3" in stackseg.fails("convert", "in.nrrd", "out.nii", "--memory", "200M")
    assert names(".") == ["in.nrrd"]


def test_libraries_add_no_lines_of_their_own(stackseg):
    tifffile.imwrite("in.tif", noise((6, 7)))
    for name, sound, garbled in [
        ("a.mha", b"DimSize", b"DimSiz?"),
        ("a.mhd", b"a.raw", b"b.raw"),
        ("a.nii", b"\3\0\7\0", b"\3\0\0\0"),
    ]:
        stackseg("convert", "in.tif", name)
        Path(name).write_bytes(Path(name).read_bytes().replace(sound, garbled, 1))
        assert name in stackseg.fails("info", name)


@pytest.mark.skipif(sys.platform != "linux", reason="watches the process through /proc")
def test_a_terminal_shows_progress_with_the_time_left(stackseg):
    terminal, device = os.openpty()
    process = start_long_conversion(stackseg, "out/a.tif", stderr=device)
    os.close(device)
    for pause in (signal.SIGSTOP, signal.SIGCONT):  # The time left shows only after half a second.
        process.send_signal(pause)
        time.sleep(0.6 * (pause == signal.SIGSTOP))
    shown = b""
    while b" left" not in shown:
        shown += os.read(terminal, 1000)
    process.kill()
    process.wait()
    os.close(terminal)
    assert b"\rConverting [" in shown and b" %, " in shown
