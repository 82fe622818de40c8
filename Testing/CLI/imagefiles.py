"""Helpers that the tests of file formats share. Arrays are (z, y, x), with channels last if there are several."""

import struct
import zlib
from pathlib import Path

import nrrd
import numpy as np


def noise(shape, dtype=np.uint8, seed=0):
    random = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.floating):
        return random.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def read_nrrd(path):
    return nrrd.read(str(path), index_order="C")


def pixels(stackseg, path, *options):
    """What stackseg reads from a file, as pynrrd reads it from the converted one."""
    stackseg("convert", path, "read.nrrd", "--overwrite", *options)
    return read_nrrd(stackseg.folder / "read.nrrd")[0]


def assert_same(actual, expected):
    """Equal in type and values, and in shape apart from a leading axis of length 1."""
    assert actual.dtype.newbyteorder("=") == expected.dtype.newbyteorder("=")
    actual, expected = (array[0] if len(array) == 1 else array for array in (actual, expected))
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(actual, expected)


def write_png(path, rows, width, depth, colour_type, chunks=(), interlace=0):
    """`rows` are the packed bytes of each row."""
    header = struct.pack(">IIBBBBB", width, len(rows), depth, colour_type, 0, 0, interlace)
    data = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    Path(path).write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + b"".join(
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
            for name, body in [(b"IHDR", header), *chunks, (b"IDAT", data), (b"IEND", b"")]
        )
    )


def names(folder):
    """Everything in a folder, hidden files too."""
    return sorted(path.name for path in Path(folder).iterdir())
