"""The wheel, and pip install from git, in clean environments outside the checkout. ./run test-package runs them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import synthetic_em
import tifffile

ROOT = Path(__file__).resolve().parents[2]
PYTHON = os.environ.get("OWN_PYTHON", sys.executable)
BARE = {"PATH": os.defpath}

MAIN_JOB = """
import numpy as np
import stackseg

image = stackseg.read("image.tif")
model = stackseg.train(image, stackseg.read_labels("labels.tif", "image.tif"), foreground=2, stages=1)
assert model == stackseg.load("m.chm")
expected = stackseg.read("p.tif").array
assert np.array_equal(stackseg.predict(model, image), expected)
assert stackseg.evaluate(stackseg.read("labels.tif"), probability=expected, foreground=2)["f"] > 0.7
"""

# Each toolkit runs its own threads, streams and exceptions, before and after StackSeg's.
BESIDE_TOOLKITS = """
import importlib, sys
import numpy as np

def use_stackseg():
    import stackseg
    stackseg.predict(stackseg.load("m.chm"), stackseg.read("image.tif"))
    stackseg.write("p.mha", stackseg.read("p.tif"), overwrite=True)
    try:
        stackseg.load("image.tif")
    except stackseg.Error:
        return
    raise AssertionError

def use_itk():
    import itk
    assert "Spacing" in str(itk.image_from_array(np.ones((9, 9), np.uint8)))

def use_SimpleITK():
    import SimpleITK
    assert "Spacing" in str(SimpleITK.Median(SimpleITK.ReadImage("image.tif")))

for name in 2 * sys.argv[1:]:
    globals()["use_" + name]()

import itk, SimpleITK, stackseg
model, expected = stackseg.load("m.chm"), stackseg.read("p.tif").array
assert np.array_equal(itk.array_from_image(stackseg.predict(model, itk.imread("image.tif"))), expected)
assert np.array_equal(SimpleITK.GetArrayFromImage(stackseg.predict(model, SimpleITK.ReadImage("image.tif"))), expected)
assert np.array_equal(itk.array_from_image(itk.imread("p.mha")), expected)
"""


def install(folder, *requirements):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", *requirements], check=True)


def run(folder, program, *arguments):
    return subprocess.check_output([folder / "venv/bin" / program, *arguments], cwd=folder, env=BARE, text=True)


def run_main_job(folder):
    stack = synthetic_em.make_stack(sections=2, size=96)
    tifffile.imwrite(folder / "image.tif", stack.image, photometric="minisblack")
    tifffile.imwrite(folder / "labels.tif", stack.classes, photometric="minisblack")
    training = "--image image.tif --labels labels.tif --foreground 2 --stages 1 --model m.chm"
    run(folder, "stackseg", "train", *training.split())
    run(folder, "stackseg", "predict", "--model", "m.chm", "--image", "image.tif", "--probability", "p.tif")
    run(folder, "python", "-c", MAIN_JOB)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    wheel = max((ROOT / "dist").glob("stackseg-*.whl"), key=os.path.getmtime)
    install(folder, f"{wheel}[dask]", "itk-io", "SimpleITK")
    moved = (ROOT / "build").rename(ROOT / "build-moved-away")
    try:
        run_main_job(folder)
    finally:
        moved.rename(ROOT / "build")
    return folder


def test_the_wheel_needs_only_the_c_library(installed):
    (package,) = installed.glob("venv/lib/*/site-packages/stackseg")
    for binary in (package / "bin/stackseg", *package.glob("*.so")):
        for line in subprocess.check_output(["ldd", binary], env=BARE, text=True).splitlines():
            name = Path(line.split()[0]).name.split(".")[0]
            assert str(package) in line or name in ("libc", "libm", "libdl", "librt", "libpthread") or "linux" in name


@pytest.mark.parametrize("order", ["stackseg itk SimpleITK", "SimpleITK itk stackseg"])
def test_the_wheel_works_beside_the_toolkits(installed, order):
    run(installed, "python", "-c", BESIDE_TOOLKITS, *order.split())


def test_the_wheel_has_the_zarr_command(installed):
    store = """
import stackseg, zarr
axes = [{"name": axis, "type": "space"} for axis in "zyx"]
datasets = [{"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 1]}]}]
attributes = {"ome": {"version": "0.5", "multiscales": [{"axes": axes, "datasets": datasets}]}}
zarr.create_group("in.zarr", attributes=attributes).create_array("0", data=stackseg.read("image.tif").array)
"""
    run(installed, "python", "-c", store)
    run(installed, "stackseg-zarr", "--model", "m.chm", "--image", "in.zarr", "--probability", "out.zarr")
    same = "import stackseg, zarr; assert (zarr.open_array('out.zarr/0')[:] == stackseg.read('p.tif').array).all()"
    run(installed, "python", "-c", same)


def test_pip_installs_from_git(tmp_path):
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    install(tmp_path, f"git+{ROOT.as_uri()}@{commit}")
    run_main_job(tmp_path)
