"""Huge files within a memory budget, and convert beside tifffile and pynrrd. Needs 20 GB of scratch space."""

import filecmp
import gzip
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median

from harness import Bench, Run
from large_stacks import LONG, Shape, model, tissue, write_tiff

MEDIUM: Shape = (256, 1024, 1024)
WIDE: Shape = (1, 20_000, 20_000)
BUDGET = ("--memory", "512M")


def write_nrrd(bench: Bench, shape: Shape, encoding: str) -> Path:
    path = bench.path(".nrrd")
    sizes = " ".join(map(str, shape[::-1]))
    path.write_text(f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: {sizes}\nencoding: {encoding}\n\n")
    with gzip.open(path, "ab", compresslevel=1) if encoding == "gzip" else open(path, "ab") as file:
        for section in tissue(bench, shape):
            file.write(section.tobytes())
    return path


def predict(bench: Bench, image: Path, *options: str) -> tuple[Run, Path]:
    output = bench.path(".nrrd")
    return bench.stackseg(
        "predict", "--model", model(bench), "--image", image, "--probability", output, *options
    ), output


def rate(run: Run) -> float:
    return run.json()["pixels"] / run.seconds / 1e6


def small_rate(bench: Bench) -> float:
    image = write_tiff(bench, (40, 1024, 1024))
    return median(rate(predict(bench, image)[0]) for _ in range(3))


def bounded(bench: Bench, title: str, writers: dict[str, Callable[[], Path]]) -> None:
    """The first file's unlimited run gives the output that every bounded one must equal."""
    unlimited = None
    for name, write in writers.items():
        image = write()
        unlimited = unlimited or predict(bench, image, "--memory", "16G")[1]
        run, output = predict(bench, image, *BUDGET)
        same = "identical" if filecmp.cmp(output, unlimited, shallow=False) else "DIFFERENT"
        bench.report(
            f"{title}, {name}, `--memory 512M`",
            f"{run.megabytes:.0f} MB, {rate(run):.1f} Mpixel/s, {same} output",
            f"{rate(run) / small_rate(bench):.2f} × the rate on 40 sections",
        )
        image.unlink()
        output.unlink()
    assert unlimited
    unlimited.unlink()


LIGHT_DEFLATE = {"compression": "zlib", "compressionargs": {"level": 1}}


def large_stack(bench: Bench) -> None:
    bounded(bench, "5 GB stack", {"TIFF": lambda: write_tiff(bench, LONG)})


def stack_formats(bench: Bench) -> None:
    plain = write_tiff(bench, LONG)

    def converted(suffix: str, *options: str) -> Path:
        path = bench.path(suffix)
        run = bench.stackseg("convert", plain, path, *options, *BUDGET)
        bench.report(f"`convert` of 5 GB to {' '.join([suffix, *options])}", f"{run.megabytes:.0f} MB")
        return path

    writers = {
        "NRRD": lambda: converted(".nrrd"),
        "gzip NRRD": lambda: converted(".nrrd", "--compress"),
        "deflate TIFF": lambda: converted(".tif", "--compress"),
    }
    bounded(bench, "5 GB stack", writers)
    plain.unlink()


def large_section(bench: Bench) -> None:
    bounded(bench, "20,000² section", {"TIFF": lambda: write_tiff(bench, WIDE)})


def section_formats(bench: Bench) -> None:
    writers = {
        "TIFF of one LZW strip": lambda: write_tiff(bench, WIDE, compression="lzw", rowsperstrip=WIDE[1]),
        "tiled deflate TIFF": lambda: write_tiff(bench, WIDE, False, tile=(512, 512), **LIGHT_DEFLATE),
        "gzip NRRD": lambda: write_nrrd(bench, WIDE, "gzip"),
    }
    bounded(bench, "20,000² section", writers)


# The peers get the same threads and their quickest compression. Their clock leaves out Python's start and the imports.
PEER = """
import sys, time, imagecodecs, nrrd, tifffile
source, target, compress, threads = sys.argv[1], sys.argv[2], sys.argv[3] == "True", int(sys.argv[4])
start = time.perf_counter()
data = tifffile.imread(source, maxworkers=threads) if source.endswith(".tif") else nrrd.read(source, index_order="C")[0]
if target.endswith(".tif"):
    options = {"compression": "zlib", "compressionargs": {"level": 1}} if compress else {}
    tifffile.imwrite(target, data, imagej=True, metadata={"axes": "ZYX"}, maxworkers=threads, **options)
else:
    nrrd.write(target, data, {"encoding": "gzip" if compress else "raw"}, index_order="C", compression_level=1)
print(time.perf_counter() - start)
"""


def conversion(name: str, write: Callable[[Bench], Path], suffix: str, compress: bool) -> Callable[[Bench], None]:
    def row(bench: Bench) -> None:
        source, target = write(bench), bench.path(suffix)
        ours, theirs = [], []
        for _ in range(3):
            ours.append(bench.stackseg("convert", source, target, *["--compress"] * compress))
            our_size = target.stat().st_size
            target.unlink()
            theirs.append(bench.run(sys.executable, "-c", PEER, source, target, compress, bench.threads))
            size = our_size / target.stat().st_size
            target.unlink()
        source.unlink()
        seconds, peer = min(run.seconds for run in ours), min(float(run.output) for run in theirs)
        bench.report(
            f"`convert` of 256 MB, {name}, best of three",
            f"{seconds:.2f} s, {ours[0].megabytes:.0f} MB",
            f"{peer / seconds:.1f} × as fast as the peers' {peer:.2f} s, {theirs[0].megabytes:.0f} MB; "
            f"{size:.2f} × their file",
        )

    return row


ROWS = {
    "tiff_nrrd": conversion("TIFF to NRRD", lambda bench: write_tiff(bench, MEDIUM), ".nrrd", False),
    "nrrd_tiff": conversion("NRRD to TIFF", lambda bench: write_nrrd(bench, MEDIUM, "raw"), ".tif", False),
    "tiff_tiff": conversion("TIFF to TIFF", lambda bench: write_tiff(bench, MEDIUM), ".tif", False),
    "to_gzip": conversion("TIFF to gzip NRRD", lambda bench: write_tiff(bench, MEDIUM), ".nrrd", True),
    "to_deflate": conversion("NRRD to deflate TIFF", lambda bench: write_nrrd(bench, MEDIUM, "raw"), ".tif", True),
    "from_gzip": conversion("gzip NRRD to TIFF", lambda bench: write_nrrd(bench, MEDIUM, "gzip"), ".tif", False),
    "from_deflate": conversion(
        "deflate TIFF to NRRD", lambda bench: write_tiff(bench, MEDIUM, False, **LIGHT_DEFLATE), ".nrrd", False
    ),
    "from_lzw": conversion(
        "LZW TIFF to NRRD", lambda bench: write_tiff(bench, MEDIUM, compression="lzw"), ".nrrd", False
    ),
    "large_section": large_section,
    "section_formats": section_formats,
    "large_stack": large_stack,
    "stack_formats": stack_formats,
}
