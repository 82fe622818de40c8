"""Segments a generated sonar image of a seafloor without labels, and finds the objects that lie on it."""

import numpy as np
import tifffile
from demo_tools import Demo, as_rgb, label_colours, tinted

SIZE = 768
TARGETS = ((150, 600), (420, 130), (640, 480))
RED = np.array([255, 30, 30])


def smooth_noise(random: np.random.Generator, sigma: float) -> np.ndarray:
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(SIZE), np.fft.fftfreq(SIZE)))
    spectrum = np.fft.fft2(random.normal(size=(SIZE, SIZE))) * np.exp(-2 * (np.pi * sigma * frequency) ** 2)
    field = np.fft.ifft2(spectrum).real
    return field / field.std()


def make_seafloor(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Speckled amplitudes of mud, flat sand, ripples and rock with bright objects, and each pixel's bottom type."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:SIZE, :SIZE]
    kinds = np.argmax([smooth_noise(random, 90) for _ in range(4)], axis=0)
    ripples = 1 + 0.7 * np.sin(0.55 * x + 0.25 * y + 2 * smooth_noise(random, 25))
    rock = np.exp(0.55 * smooth_noise(random, 2))
    echo = np.choose(kinds, [np.full_like(rock, 0.5), np.ones_like(rock), ripples, rock])
    for row, column in TARGETS:
        echo[np.hypot(y - row, x - column) < 7] = 8
    speckle = np.sqrt(random.gamma(2, 1 / 2, echo.shape))
    return np.clip(70 * echo * speckle, 0, 255).astype(np.uint8), kinds.astype(np.uint8)


def run(demo: Demo) -> None:
    print(f"Drawing a synthetic seafloor in {demo.folder}", flush=True)
    image, kinds = make_seafloor(seed=0)
    tifffile.imwrite(demo.folder / "seafloor.tif", image)
    tifffile.imwrite(demo.folder / "truth.tif", kinds)

    demo.stackseg("cluster --image seafloor.tif --clusters auto --labels clusters.tif --typicality typicality.tif")
    demo.stackseg("evaluate --truth truth.tif --unlabelled none --labels clusters.tif --kind clusters")

    with tifffile.TiffFile(demo.folder / "typicality.tif") as file:
        maps = file.series[0]
        typicality = maps.asarray().max(axis=next(i for i, axis in enumerate(maps.axes) if axis in "CS")) / 255
    demo.save_picture(
        [
            as_rgb(image),
            tinted(image, label_colours(tifffile.imread(demo.folder / "clusters.tif")), 0.35),
            tinted(image, RED, np.clip(1.5 - 6 * typicality, 0, 0.8)),
        ],
        "the seafloor, its clusters, and in red what is typical of no cluster",
    )
