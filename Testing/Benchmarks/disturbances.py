"""What real acquisitions do to a stack, and images whose values are calibrated."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

Disturbed = tuple[np.ndarray, np.ndarray]  # The image, and where it still shows the tissue.
Disturbance = Callable[[np.ndarray, np.random.Generator], Disturbed]


def as_bytes(image: np.ndarray) -> np.ndarray:
    return image.round().clip(0, 255).astype(np.uint8)


def narrow(image: np.ndarray) -> np.ndarray:
    """A 16-bit detector's range: far from zero, and small."""
    return image.astype(np.uint16) * 8 + 20000


def everywhere(image: np.ndarray) -> Disturbed:
    return image, np.ones(image.shape, bool)


def covered(share: float, percentile: float | None, noise: float) -> Disturbance:
    """The right part of each section holds bright resin, or a dark grid bar if there is no percentile."""

    def disturb(image: np.ndarray, random: np.random.Generator) -> Disturbed:
        tissue = np.broadcast_to(np.arange(image.shape[2]) < (1 - share) * image.shape[2], image.shape)
        level = 12 if percentile is None else np.percentile(image, percentile)
        return np.where(tissue, image, as_bytes(random.normal(level, noise, image.shape))), tissue

    return disturb


def fold(image: np.ndarray, random: np.random.Generator) -> Disturbed:
    y, x = np.indices(image.shape[1:])
    tissue = np.broadcast_to(abs(y - 0.6 * x - 0.2 * len(y)) > 0.025 * len(y), image.shape)
    return as_bytes(np.where(tissue, 170 + (image - image.mean()) / 4, random.normal(15, 3, image.shape))), tissue


def ramp(image: np.ndarray, _: np.random.Generator) -> Disturbed:
    return everywhere((image * np.linspace(0.7, 1.3, image.shape[2])).astype(np.float32))


def montage(image: np.ndarray, _: np.random.Generator) -> Disturbed:
    y, x = np.indices(image.shape[1:]) * 2 // image.shape[1]
    return everywhere((image + 40.0 * (-1) ** (x + y)).astype(np.float32))


def gamma(power: float) -> Disturbance:
    return lambda image, _: everywhere(as_bytes(255 * (image / 255) ** power))


def noisy(image: np.ndarray, random: np.random.Generator) -> Disturbed:
    return everywhere((image + random.normal(0, 0.7 * image.std(), image.shape)).astype(np.float32))


def missing_tile(image: np.ndarray, _: np.random.Generator) -> Disturbed:
    tissue, third = np.ones(image.shape, bool), image.shape[1] // 3
    tissue[:, third : 2 * third, third : 2 * third] = False
    return narrow(image) * tissue, tissue


def aligned(image: np.ndarray, random: np.random.Generator) -> Disturbed:
    """Zero fill of a few pixels on two sides, with the blended rim that interpolation leaves."""
    weight = np.stack(
        [ndimage.shift(np.ones(s.shape), random.normal(0, 4, 2), order=1, mode="grid-constant") for s in image]
    )
    return (narrow(image) * weight).astype(np.uint16), weight > 0.999


def two_paddings(image: np.ndarray, _: np.random.Generator) -> Disturbed:
    tissue, sixth, result = np.zeros(image.shape, bool), image.shape[1] // 6, np.zeros_like(image)
    tissue[:, sixth:-sixth, sixth:-sixth] = True
    result[:, : sixth // 2] = result[:, -sixth // 2 :] = 255
    return np.where(tissue, image, result), tissue


def flicker(image: np.ndarray, random: np.random.Generator) -> Disturbed:
    gain, offset = np.exp(random.normal(0, 0.25, (len(image), 1, 1))), random.normal(0, 30, (len(image), 1, 1))
    return everywhere((image * gain + offset).astype(np.float32))


DISTURBANCES: dict[str, Disturbance] = {
    "resin 50 %": covered(0.5, 95, 6),
    "resin 80 %": covered(0.8, 95, 6),
    "grid bar 25 %": covered(0.25, None, 3),
    "grid bar 50 %": covered(0.5, None, 3),
    "fold": fold,
    "ramp": ramp,
    "montage": montage,
    "flicker": flicker,
    "missing tile, 16-bit": missing_tile,
    "aligned, 16-bit": aligned,
    "two paddings": two_paddings,
    "gamma 0.7": gamma(0.7),
    "gamma 1.4": gamma(1.4),
    "noise": noisy,
}


def spots(count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Fluorescent spots of one brightness, and their mask."""
    light = np.zeros((6, 512, 512), np.float32)
    for section in light:
        section[random.integers(512, size=count), random.integers(512, size=count)] = 1
    light = ndimage.gaussian_filter(light, (0, 3, 3)) * 18 * np.pi
    return (random.poisson(400 * light + 20) + 100).astype(np.uint16), light > 0.5


def body(radius: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """CT in Hounsfield units: soft tissue in air, and the mask of its dense inclusions."""
    inside = np.hypot(*(np.indices((384, 384)) - 192)) < radius
    dense = (ndimage.gaussian_filter(random.normal(size=(6, 384, 384)), (0, 8, 8)) > 0.035) & inside
    image = ndimage.gaussian_filter(np.where(inside, 40 + 120.0 * dense, -1000), (0, 1, 1))
    return (image + random.normal(0, 15, image.shape)).astype(np.int16), dense
