"""Each feature through its ITK filter, beside the fastest of ITK, VIGRA, scikit-image and OpenCV that has it."""

from functools import partial
from math import prod

from harness import ROOT, Bench
from large_stacks import cached_tiff

SHAPE = (1, 2003, 3001)
NAMES = """gaussian mean variance lacunarity shape sobel log differential structure gabor hog lbp contrast correlation
energy homogeneity haar sift canny radon rays"""


def feature(name: str, bench: Bench) -> None:
    image = cached_tiff(bench, SHAPE, False)
    ours = float(bench.run(ROOT / "build/bin/FilterBenchmark", bench.threads, "feature", 1, image, "", name).output)
    theirs = sorted(
        (seconds, library) for library, seconds in bench.peer("feature_libraries.py", image, name).json().items()
    )
    beside = "; ".join(f"{seconds / ours:.1f} × {library}" for seconds, library in theirs)
    bench.report(f"`{name}`", f"{prod(SHAPE) / ours / 1e6:.0f} Mpixel/s", beside or "no peer has it")


ROWS = {name: partial(feature, name) for name in NAMES.split()}
