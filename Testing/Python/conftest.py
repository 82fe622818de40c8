"""Fixtures for the tests of the Python package; ./run test-python runs them."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import stackseg
import synthetic_em
import tifffile

PROGRAMS = Path(__file__).resolve().parents[2] / "build/bin"
MODELS = Path(__file__).resolve().parents[1] / "CLI/models"
SMALL = {"stages": 1, "levels": 3, "groups": 2, "group_size": 2, "min_gain": -1}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def stack():
    return synthetic_em.make_stack(sections=3, size=96)


@pytest.fixture(scope="session")
def wide():
    """Wider than any model's halo here, with padding and with grey levels that drift along every axis."""
    tiles = np.tile(synthetic_em.make_stack(sections=6, size=128, seed=1).image, (1, 4, 5))[:, :500, :611]
    image = (tiles * np.linspace(0.6, 1, 611) * np.linspace(1, 0.7, 6)[:, None, None]).astype(np.uint8)
    image[:, :, :40] = 0
    return image


@pytest.fixture(scope="session")
def model(stack):
    return stackseg.train(stack.image, stack.classes, foreground=synthetic_em.MEMBRANE, spacing="4nm", **SMALL)


@pytest.fixture(scope="session")
def classes_model(stack):
    return stackseg.train(stack.image, stack.classes, **SMALL | {"stages": 0})


@pytest.fixture(scope="session")
def textures():
    """Smooth, striped and noisy thirds, and their truth."""
    random = np.random.default_rng(0)
    truth = np.broadcast_to(np.arange(300) // 100, (200, 300))
    stripes = 40 * np.sin(np.arange(200) * 1.2)[:, None]
    image = 120 + (truth == 1) * stripes + random.normal(0, np.where(truth == 2, 30, 4))
    return image.clip(0, 255).astype(np.uint8), truth


@pytest.fixture(scope="session")
def fit(wide):
    with pytest.warns(UserWarning, match="as padding.*padding=."):
        return stackseg.fit_clusters(wide[0], 3, superpixel_size=6, features="mean,variance,gabor:3", starts=2)


@pytest.fixture
def command():
    """Runs the command line with keyword arguments as options. An array is saved and given as its file."""

    def run(name, **options):
        words = [PROGRAMS / "stackseg", name, "--json", "--overwrite"]
        for option, value in options.items():
            if isinstance(value, np.ndarray):
                tifffile.imwrite(f"given-{option}.tif", value, photometric="minisblack")
                value = f"given-{option}.tif"
            words += [("-" if len(option) == 1 else "--") + option.replace("_", "-"), str(value)][: 2 - (value is True)]
        result = subprocess.run(words, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run
