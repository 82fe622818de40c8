"""Draws stacks that look like serial-section electron microscopy of neuropil, with their exact labels."""

from dataclasses import dataclass

import numpy as np

CYTOPLASM, MEMBRANE, MITOCHONDRION, VESICLE = 1, 2, 3, 4
VOXEL_NM = (4, 4, 50)

PIXELS_PER_CELL = 2000
TILE = 64
NEAREST_CELLS = 32


@dataclass
class Stack:
    """Arrays of (sections, height, width)."""

    image: np.ndarray
    classes: np.ndarray
    cells: np.ndarray  # Ids from 1, and 0 on the membranes.


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian that wraps around the edges."""
    y, x = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    return np.fft.irfft2(np.fft.rfft2(image) * np.exp(-2 * (np.pi * sigma) ** 2 * (x * x + y * y)), image.shape)


def smooth_noise(random: np.random.Generator, shape: tuple[int, ...], sigma: float) -> np.ndarray:
    """Has a spread of about one."""
    return blur(random.standard_normal(shape), sigma) * 2 * np.sqrt(np.pi) * sigma


def ramp(value: np.ndarray) -> np.ndarray:
    """A step from 0 to 1 at zero, one unit wide."""
    return np.clip(value + 0.5, 0, 1)


class Neurites:
    """Tubes of unequal girth that wander through the stack. A pixel belongs to the tube whose wall is nearest."""

    def __init__(self, random: np.random.Generator, size: int) -> None:
        centres, radii = np.empty((0, 2)), np.empty(0)
        wanted = np.sort(np.clip(random.lognormal(2.65, 0.6, 12 * size * size // PIXELS_PER_CELL + 12), 9, 64))[::-1]
        for rank, radius in enumerate(wanted):
            if radius > 18 and rank % 4:  # Leaves room for the thin ones.
                continue
            centre = random.uniform(-20, size + 20, 2)
            if np.all(np.hypot(*(centres - centre).T) > 0.95 * (radii + radius)):
                centres, radii = np.vstack([centres, centre]), np.append(radii, radius)
        count = len(radii)
        self.centres, self.radii = centres, radii
        self.drift = random.normal(0, 1.2, (count, 2))
        self.angles = random.uniform(0, np.pi, count)
        self.stretch = np.exp(np.abs(random.normal(0, 0.3, count)))
        self.tone = np.where(random.random(count) < 0.07, 0.52, random.normal(0.66, 0.025, count))
        self.has_mitochondrion = (radii > 22) & (random.random(count) < 0.4)
        self.vesicle_share = np.where(random.random(count) < 0.4, 0.9, 0.2)

    def offsets(self, cell: np.ndarray, y: np.ndarray, x: np.ndarray, z: int) -> tuple[np.ndarray, np.ndarray]:
        """From a tube's axis, in a frame where its profile is round."""
        centre = self.centres[cell] + z * self.drift[cell]
        dy, dx = y - centre[..., 0], x - centre[..., 1]
        cos, sin, stretch = np.cos(self.angles[cell]), np.sin(self.angles[cell]), self.stretch[cell]
        return (dx * cos + dy * sin) / stretch, (dy * cos - dx * sin) * stretch

    def section(self, y: np.ndarray, x: np.ndarray, z: int) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's tube, and about how far it is from the tube's wall."""
        cell, depth = np.empty(y.shape, int), np.empty(y.shape)
        everyone = np.arange(len(self.radii))
        for top in range(0, y.shape[0], TILE):
            for left in range(0, y.shape[1], TILE):
                tile = np.s_[top : top + TILE, left : left + TILE]
                reach = np.hypot(*self.offsets(everyone, y[tile].mean(), x[tile].mean(), z)) - self.radii
                near = np.argsort(reach)[:NEAREST_CELLS]
                gaps = np.hypot(*self.offsets(near, y[tile][..., None], x[tile][..., None], z)) - self.radii[near]
                cell[tile] = near[gaps.argmin(-1)]
                gaps = np.sort(gaps, -1)
                # A soft minimum over the neighbours rounds the corners, and leaves clefts where three cells meet.
                depth[tile] = -1.3 * np.log(np.exp((gaps[..., :1] - gaps[..., 1:5]) / 2.6).sum(-1))
        return cell, depth


def draw_vesicles(random: np.random.Generator, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rings, and a few with dense cores, that don't overlap. Returns their stain and their mask."""
    stain, mask = np.zeros(chance.shape), np.zeros(chance.shape, bool)
    distance = np.hypot(*np.mgrid[-7:8, -7:8])
    for y, x in random.integers(7, np.array(chance.shape) - 7, (chance.size // 70, 2)):
        radius, patch = random.uniform(2.8, 4.4), np.s_[y - 7 : y + 8, x - 7 : x + 8]
        if random.random() < chance[y, x] and not mask[patch][distance < radius + 1].any():
            dense = random.random() < 0.06
            ring = ramp(radius - distance) * 1.4 if dense else np.exp(-(((distance - radius) / 1.3) ** 2))
            stain[patch] += random.uniform(0.17, 0.32) * ring
            mask[patch] |= distance < radius + 1
    return stain, mask


def draw_section(random: np.random.Generator, tubes: Neurites, warp: np.ndarray, z: int) -> Stack:
    shape = warp.shape[1:]

    def noise(sigma: float) -> np.ndarray:
        return smooth_noise(random, shape, sigma)

    y, x = (axis + 0.5 * noise(3) + 1.2 * noise(6) + 2.2 * noise(14) for axis in warp)
    cell, depth = tubes.section(y, x, z)
    half_width = np.clip(2.2 + 0.45 * noise(12), 1.3, None)
    slant = np.clip(noise(14) - 0.7, 0, 1.2)  # A membrane that is cut at a slant is wide and faint.
    membrane = np.exp(-((np.maximum(depth, 0) / (half_width * (1 + 1.6 * slant))) ** 2.5)) * (1 - 0.45 * slant)

    along, across = tubes.offsets(cell, y, x, z)
    girth = np.minimum(0.55 * tubes.radii[cell], 22)
    inside = np.minimum(girth - np.hypot(1.1 * along + 0.3 * tubes.radii[cell], 0.95 * across), depth - 5)
    inside = np.where(tubes.has_mitochondrion[cell], inside, -99)
    cristae = np.sin(0.95 * along + 0.3 * across + 1.3 * noise(5))
    mitochondrion = 0.37 + 0.085 * cristae - 0.16 * np.exp(-(((inside - 1) / 1.6) ** 2))

    room = (depth > half_width + 4) & (inside < -6)
    vesicle_stain, vesicles = draw_vesicles(random, room * tubes.vesicle_share[cell] * ramp(noise(16) / 2 + 0.2))
    granules = np.maximum(noise(1.8) + 0.5 * noise(9) - 0.1, 0)
    light = tubes.tone[cell] + 0.022 * noise(4) - 0.09 * granules - vesicle_stain
    light += ramp(inside) * (mitochondrion - light)
    light += membrane * (0.26 + 0.055 * noise(2) + 0.04 * noise(10) - light)
    light -= 0.16 * np.clip(noise(9) - 1.9, 0, 1.5)  # Clots of stain.

    light = blur(light, random.uniform(0.5, 0.8)) * (1 + 0.035 * noise(45)) + 0.045 * noise(0.65)
    image = 255 * (0.5 + random.uniform(0.9, 1.15) * (light - 0.5) + random.normal(0, 0.025))
    walls = depth < half_width
    classes = np.select([walls, inside > 0, vesicles], [MEMBRANE, MITOCHONDRION, VESICLE], CYTOPLASM)
    return Stack(image.clip(0, 255).astype(np.uint8), classes.astype(np.uint8), (~walls * (cell + 1)).astype(np.uint16))


def make_stack(sections: int = 8, size: int = 512, seed: int = 0) -> Stack:
    """Square sections of at least 32 pixels. The same arguments give the same stack."""
    random = np.random.default_rng(seed)
    tubes = Neurites(random, size)
    warp = np.mgrid[:size, :size] + [6 * smooth_noise(random, (size, size), 26) for _ in "yx"]
    drawn = [draw_section(random, tubes, warp, z) for z in range(sections)]
    return Stack(*(np.stack([getattr(section, name) for section in drawn]) for name in ("image", "classes", "cells")))
