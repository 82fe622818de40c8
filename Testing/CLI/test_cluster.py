import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import nrrd
import numpy as np
import pytest
import tifffile

MEASURE = Path(__file__).resolve().parents[1] / "Benchmarks/measure.py"


def stripes(shape, seed=0):
    """Three textures side by side, each brighter than the last, and each pixel's cluster."""
    noise = np.random.default_rng(seed).normal(size=shape)
    x = np.arange(shape[-1])
    truth = np.broadcast_to(1 + 3 * x // shape[-1], shape)
    image = np.choose(truth - 1, [100 + 20 * noise, 110 + 25 * np.sin(x) + 8 * noise, 120 + 6 * noise])
    return image.clip(0, 255).astype(np.uint8), truth


def phases(shape, shading=0.2, seed=0):
    """Three grey levels under noise and uneven lighting, and each pixel's cluster."""
    z, y, x = np.ogrid[: (1, *shape)[-3], : shape[-2], : shape[-1]]
    truth = 1 + np.argmax([np.sin(x / 7 + z / 9 + k) * np.sin(y / 8 + 2 * k + seed) for k in range(3)], 0).reshape(
        shape
    )
    lit = (40 + 45 * truth) * np.linspace(1 - shading, 1 + shading, shape[-1])
    return (lit + np.random.default_rng(seed).normal(0, 12, shape)).clip(0, 255).astype(np.uint8), truth


@pytest.fixture
def truth(stackseg):
    image, labels = stripes((200, 300))
    tifffile.imwrite("image.tif", image)
    return labels


def cluster(stackseg, *options, image="image.tif"):
    stackseg("cluster", "--image", image, "--labels", "labels.tif", "--overwrite", *options)
    return tifffile.imread("labels.tif")


def test_writes_labels_maps_and_a_report(stackseg, truth):
    maps = ("--membership", "u.nrrd", "--typicality", "t.nrrd", "--product", "p.nrrd", "--type", "float32")
    labels = cluster(stackseg, "--clusters", "auto", "--report", "report.json", "--superpixels", "cells.tif", *maps)
    assert (labels == truth).mean() > 0.97
    u, t, product = (nrrd.read(f"{name}.nrrd", index_order="C")[0].reshape(200, 300, 3) for name in "utp")
    np.testing.assert_allclose(u.sum(-1), 1, atol=1e-5)
    np.testing.assert_array_equal(u.argmax(-1) + 1, labels)
    np.testing.assert_array_equal(u * t, product)
    assert 200 < len(np.unique(tifffile.imread("cells.tif"))) <= 13 * 19
    report = json.loads(Path("report.json").read_text())
    assert report["converged"] and "variance:3" in report["chosen_features"]
    assert np.shape(report["centres"]) == (3, len(report["components"]))


@pytest.mark.parametrize("method", ["pflicm", "flicm", "pfcm", "fcm", "kmeans"])
def test_every_method_separates_plain_textures(stackseg, truth, method):
    assert (cluster(stackseg, "--clusters", 3, "--method", method) == truth).mean() > 0.96


@pytest.mark.parametrize("index", ["xb", "vxb"])
def test_the_papers_selection_keeps_the_features_up_to_the_lowest_index(stackseg, truth, index):
    options = ("--clusters", 3, "--features", "sobel,gabor,variance,mean", "--select", index, "--tune", index)
    report = stackseg.json("cluster", "--image", "image.tif", *options)
    steps = report["progression"]
    kept = steps[: 1 + np.argmin([step["index"] for step in steps])]
    assert len(steps) == 4 and {step["feature"] for step in kept} == set(report["chosen_features"])
    assert report["parameters"] == min(report["grid_search"], key=lambda trial: trial["index"])["parameters"]


def test_a_saved_fit_and_saved_features_give_the_same_labels(stackseg, truth):
    labels = cluster(stackseg, "--clusters", 3, "--save-model", "fit.pflicm", "--save-features", "features.tif")
    np.testing.assert_array_equal(cluster(stackseg, "--model", "fit.pflicm"), labels)
    np.testing.assert_array_equal(cluster(stackseg, "--clusters", 3, "--features", "features.tif"), labels)
    stackseg("cluster", "--feature-image", "features.tif", "--clusters", 3, "--labels", "own.tif")
    np.testing.assert_array_equal(tifffile.imread("own.tif"), labels)
    assert stackseg.json("info", "fit.pflicm")["clusters"] == 3


def test_a_fit_refuses_images_that_it_would_misread(stackseg, truth):
    cluster(stackseg, "--clusters", 3, "--save-model", "fit.pflicm", "--spacing", "5nm")
    image = tifffile.imread("image.tif")
    tifffile.imwrite("deep.tif", image.astype(np.uint16) * 257)
    tifffile.imwrite("colour.tif", np.dstack([image, image // 2, image // 3]))
    apply = ("cluster", "--model", "fit.pflicm", "--labels", "out.tif", "--image")
    assert "Rescale" in stackseg.fails(*apply, "deep.tif")
    assert "same channels" in stackseg.fails(*apply, "colour.tif")
    assert "Resample" in stackseg.fails(*apply, "image.tif", "--spacing", "10nm")
    assert not Path("out.tif").exists()


def test_pixel_type_and_colour_do_not_matter(stackseg, truth):
    image = tifffile.imread("image.tif")
    for pixels in (
        image.astype(np.uint16) * 257,
        image.astype(np.float32) / 255 - 3,
        np.dstack([image * 0, image, image // 2]),
    ):
        tifffile.imwrite("other.tif", pixels)
        assert (cluster(stackseg, "--clusters", 3, image="other.tif") == truth).mean() > 0.97


def test_the_images_of_a_folder_share_one_fit(stackseg):
    Path("survey").mkdir()
    image, truth = stripes((200, 600))
    parts = {"a": np.s_[:, :400], "b": np.s_[:150, 250:]}
    for name, part in parts.items():
        tifffile.imwrite(f"survey/{name}.tif", image[part])
    command = ("cluster", "--image", "survey", "--clusters", 3, "--labels", "out")
    assert "--folder" in stackseg.run(*command).stderr
    stackseg(*command, "--folder", "images")
    for name, part in parts.items():
        assert (tifffile.imread(f"out/{name}.tif") == truth[part]).mean() > 0.97


def test_only_a_stated_near_isotropic_stack_is_a_volume(stackseg):
    tifffile.imwrite("stack.tif", stripes((20, 60, 120))[0])
    for spacing, dimensions in (((), 2), (("--spacing", "4x4x50nm"), 2), (("--spacing", "4x4x8nm"), 3)):
        assert stackseg.json("cluster", "--image", "stack.tif", "--clusters", 3, *spacing)["dimensions"] == dimensions


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is measured as Linux counts it")
@pytest.mark.parametrize("draw", [stripes, phases])
@pytest.mark.parametrize("shape, options", [((1500, 3000), ()), ((80, 200, 330), ("--dimensions", 3))])
def test_the_least_memory_that_it_asks_for_holds_and_changes_nothing(stackseg, draw, shape, options):
    tifffile.imwrite("big.tif", draw(shape)[0])
    command = ("cluster", "--image", "big.tif", "--clusters", 3, "--type", "float32", *options)
    stackseg(*command, "--membership", "ample.nrrd", "--threads", 1)
    megabytes = 20
    for _ in range(5):
        tight = stackseg.command(*command, "--membership", "tight.nrrd", "--memory", f"{megabytes}M", "--threads", 4)
        result = subprocess.run([sys.executable, "-S", MEASURE, "usage", *tight], capture_output=True, text=True)
        if not Path("tight.nrrd").exists():
            megabytes = int(re.search(r"--memory (?:to )?(\d+)M", result.stderr)[1])
            continue
        break
    assert Path("tight.nrrd").read_bytes() == Path("ample.nrrd").read_bytes()
    sanitized = b"__asan_init" in stackseg.path.read_bytes() or b"__tsan_init" in stackseg.path.read_bytes()
    assert megabytes < 128 and (sanitized or int(Path("usage").read_text().split()[1]) <= megabytes << 20)


@pytest.mark.parametrize(
    "options, cause",
    [
        (("--clusters", 1), "from 2 to 64"),
        (("--clusters", "many"), "auto"),
        ((), "--clusters"),
        (("--clusters", 3, "-m", 1), "above 1"),
        (("--clusters", 3, "-q", "nan"), "above 1"),
        (("--clusters", 3, "--features", "wavelets"), "no feature called"),
        (("--clusters", 3, "--look-for", "textures", "--smoothing", 2), "for phases"),
        (("--clusters", 3, "--model", "fit.pflicm"), "excludes"),
    ],
)
def test_wrong_usage_is_explained(stackseg, truth, options, cause):
    assert cause in stackseg.fails("cluster", "--image", "image.tif", "--labels", "out.tif", *options, code=2)


def test_a_constant_image_is_one_cluster_and_says_so(stackseg):
    tifffile.imwrite("flat.tif", np.full((64, 64), 7, np.uint8))
    assert (
        "only 1 of the 3" in stackseg("cluster", "--image", "flat.tif", "--clusters", 3, "--labels", "out.tif").stderr
    )
    assert (tifffile.imread("out.tif") == 1).all()


def test_the_example_pipeline_agrees_with_the_command(stackseg, truth):
    subprocess.run([stackseg.path.with_stem("ClusterTextures"), "image.tif", "3", "example.tif"], check=True)
    labels = cluster(stackseg, "--clusters", 3)
    pairs = np.unique(10 * labels + tifffile.imread("example.tif"), return_counts=True)[1]
    assert np.sort(pairs)[-3:].sum() > 0.99 * labels.size


def test_padding_takes_no_cluster_unless_asked_to(stackseg, truth):
    margins = ((0, 90), (60, 0))
    tifffile.imwrite("padded.tif", np.pad(tifffile.imread("image.tif"), margins))
    tifffile.imwrite("mask.tif", np.pad(np.ones(truth.shape, np.uint8), margins))
    assert "--padding none" in stackseg("cluster", "--image", "padded.tif", "--clusters", 3, "--labels", "o.tif").stderr
    for options in ((), ("--mask", "mask.tif"), ("--mask", "mask.tif", "--padding", "none")):
        labels = cluster(stackseg, "--clusters", 3, *options, image="padded.tif")
        assert (labels == np.pad(truth, margins)).mean() > 0.98
    assert cluster(stackseg, "--clusters", 3, "--padding", "none", image="padded.tif").all()


def test_it_says_what_it_looks_for_how_well_that_went_and_each_share(stackseg, truth):
    image, real = phases((200, 300))
    tifffile.imwrite("phases.tif", image)
    for name, kind, expected in (("phases.tif", "phases", real), ("image.tif", "textures", truth)):
        run = stackseg("cluster", "--image", name, "--clusters", 3, "--labels", f"{kind}-out.tif", "--report", kind)
        labels, report = tifffile.imread(f"{kind}-out.tif"), json.loads(Path(kind).read_text())
        assert (labels == expected).mean() > 0.96
        assert f"Looking for {kind}" in run.stderr and report["look_for"] == kind
        assert "well separated" in report["verdict"] and report["verdict"] in run.stdout
        shares = np.bincount(labels.ravel())[1:] / labels.size
        np.testing.assert_allclose(report["shares"], shares)
        assert re.findall(r"cluster \d +([\d.]+) %", run.stdout) == [f"{100 * share:.2f}" for share in shares]
    forced = stackseg.json("cluster", "--image", "phases.tif", "--clusters", 3, "--look-for", "textures")
    assert forced["look_for"] == "textures" and "--look-for phases" in forced["verdict"]


def test_measure_takes_the_clusters(stackseg):
    tifffile.imwrite("image.tif", phases((150, 160))[0])
    labels = cluster(stackseg, "--clusters", 3)
    stackseg("measure", "--labels", "labels.tif", "--image", "image.tif", "--table", "phases.csv")
    rows = csv.DictReader(Path("phases.csv").read_text(encoding="utf-8-sig").splitlines())
    classes, voxels = np.array([(int(row["class"]), int(row["voxels"])) for row in rows]).T
    np.testing.assert_array_equal(np.bincount(classes, voxels), np.bincount(labels.ravel()))


def test_a_saved_fit_of_phases_serves_a_folder_whose_images_are_lit_differently(stackseg):
    Path("sample").mkdir()
    truths = {}
    for seed, shading in enumerate((0.2, -0.2, 0)):
        image, truths[seed] = phases((150, 160 + seed), shading, seed)
        tifffile.imwrite(f"sample/{seed}.tif", image)
    command = ("cluster", "--image", "sample", "--folder", "images")
    stackseg(*command, "--clusters", 3, "--labels", "fitted", "--save-model", "fit.pflicm")
    assert len(stackseg.json(*command, "--model", "fit.pflicm", "--labels", "applied")["shares"]) == 3
    assert stackseg.json("info", "fit.pflicm")["look_for"] == "phases"
    for seed, truth in truths.items():
        labels = tifffile.imread(f"fitted/{seed}.tif")
        np.testing.assert_array_equal(tifffile.imread(f"applied/{seed}.tif"), labels)
        assert (labels == truth).mean() > 0.96


def test_predict_applies_a_fit_under_the_rule_for_voxel_size_that_all_models_have(stackseg):
    random = np.random.default_rng(0)
    tifffile.imwrite("two.tif", random.normal(120, np.repeat([4, 30], 64), (96, 128)).clip(0, 255).astype(np.uint8))
    image = ("--image", "two.tif", "--overwrite")
    stackseg("cluster", *image, "--spacing", "10nm", "--clusters", 2, "--save-model", "f", "--membership", "whole.nrrd")
    stackseg("predict", *image, "--model", "f", "--region", "50:90,10:", "--membership", "part.nrrd")
    assert np.array_equal(nrrd.read("part.nrrd")[0].squeeze(), nrrd.read("whole.nrrd")[0].squeeze()[:, 50:90, 10:])
    assert "no probability" in stackseg.fails("predict", *image, "--model", "f", "--probability", "p.tif", code=2)
    for command in ("predict", "cluster"):
        apply = (command, *image, "--model", "f", "--labels", "l.tif", "--spacing")
        stackseg(*apply, "12nm")
        assert "--ignore-spacing" in stackseg.fails(*apply, "12.2nm")
        stackseg(*apply, "12.2nm", "--ignore-spacing")
