"""Python gives what the command line gives, bit for bit, and the examples what their C++ twins give."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import stackseg
from conftest import PROGRAMS, SMALL
from synthetic_em import MEMBRANE


def assert_same(array, file):
    np.testing.assert_array_equal(array, stackseg.read(file).array, strict=True)


def test_training_gives_the_same_file(command, stack, model):
    options = {"foreground": MEMBRANE, "spacing": "4nm", **SMALL}
    report = command("train", image=stack.image, labels=stack.classes, model="m.chm", **options)
    assert Path("m.chm").read_bytes() == bytes(model)
    assert report["classifiers"] == model.report["classifiers"]


@pytest.mark.parametrize(
    ("which", "dtype", "options"),
    [
        ("model", "uint8", {}),
        ("classes_model", "float32", {}),
        ("model", "uint16", {"spacing": "6nm", "resample": True}),
        ("model", "float32", {"spacing": "6nm", "ignore_spacing": True}),
    ],
)
def test_prediction(command, wide, which, dtype, options, request):
    model = request.getfixturevalue(which)
    model.save("m.chm")
    image = wide[:2]
    mask = np.broadcast_to(np.arange(500)[:, None] > 70, image.shape).astype(np.uint8)
    files = {name: f"{name}.nrrd" for name in model.outputs}
    command("predict", model="m.chm", image=image, mask=mask, type=dtype, **files, **options)
    results = stackseg.predict(model, image, model.outputs, mask=mask, dtype=dtype, **options)
    for result, file in zip(results, files.values(), strict=True):
        assert result.any()
        assert_same(result, file)


@pytest.mark.parametrize("options", [{}, {"method": "pfcm", "select": "xb", "features": "mean,variance", "m": 2}])
def test_clustering(command, textures, options):
    image, _ = textures
    files = {name: f"{name}.nrrd" for name in stackseg.ClusterModel.outputs}
    report = command("cluster", image=image, clusters=3, type="float32", save_model="c.fit", **files, **options)
    fit = stackseg.fit_clusters(image, 3, **options)
    # A fit alone has the sample's shares, and each interface spells the options in its notes.
    assert fit.report.pop("shares") == pytest.approx(report.pop("shares"), abs=0.05)
    assert len(fit.report.pop("notes")) == len(report.pop("notes"))
    assert fit == stackseg.load("c.fit") and fit.report == report
    at_once = stackseg.cluster(image, 3, fit.outputs, dtype="float32", **options)
    applied = stackseg.predict(fit, image, fit.outputs, dtype="float32")
    for one, other, file in zip(at_once, applied, files.values(), strict=True):
        assert_same(one, file)
        assert_same(other, file)


def test_given_features_alone_and_beside_an_image(command, textures):
    image, truth = textures
    features = stackseg.texture_features(image, features="variance,gabor:3")
    stackseg.write("features.nrrd", stackseg.Image(features, "yxc"))
    command("cluster", feature_image="features.nrrd", clusters=3, labels="alone.tif")
    assert_same(stackseg.predict(stackseg.fit_clusters(None, 3, feature_image=features), features), "alone.tif")
    command("cluster", image=image, feature_image="features.nrrd", features="mean", clusters=3, labels="both.tif")
    fit = stackseg.fit_clusters(image, 3, feature_image=features, features="mean")
    labels = stackseg.predict(fit, image, feature_image=features)
    assert_same(labels, "both.tif")
    assert stackseg.evaluate(truth, labels=labels, kind="clusters", unlabelled="none")["accuracy"] > 0.9


def test_selection_drops_noise(textures):
    _, truth = textures
    noise = np.random.default_rng(1).normal(size=(*truth.shape, 5))
    features = noise + truth[..., None] * [0, 3, 0, 0, 0]
    selection = stackseg.select(features, 3)
    assert 1 in selection.components and len(selection.components) < 5
    np.testing.assert_array_equal(np.atleast_3d(selection.features), features[..., selection.components])


def test_evaluation_and_cells(command, stack, model):
    probability = stackseg.predict(model, stack.image)
    scores = stackseg.evaluate(stack.classes, probability=probability, foreground=MEMBRANE)
    assert scores == command("evaluate", truth=stack.classes, probability=probability, foreground=MEMBRANE)
    assert scores["f"] > 0.7
    assert stackseg.evaluate(list(stack.classes), probability=list(probability), foreground=MEMBRANE) == scores

    cells = stackseg.cells(probability, threshold=0.4, min_size=5)
    assert command("cells", probability=probability, labels="c.tif", threshold=0.4, min_size=5)["cells"] == cells.max()
    assert_same(cells, "c.tif")
    truth = stack.cells.astype(np.uint16)
    options = {"kind": "cells", "unlabelled": 0}
    assert stackseg.evaluate(truth, labels=cells, **options) == command(
        "evaluate", truth=truth, labels=cells, **options
    )


def test_files_keep_geometry_and_classes(command, stack, classes_model):
    classes_model.save("m.chm")
    direction = [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]
    geometry = stackseg.Geometry([0.5, 0.5, 2], [10, 20, 30], direction, 1e6)
    stackseg.write("in.nrrd", stackseg.Image(stack.image, geometry=geometry))
    command("predict", model="m.chm", image="in.nrrd", probability="theirs.nrrd", region="8:50,4:60,1:3")
    ours = stackseg.predict(classes_model, stackseg.read("in.nrrd"), region=np.s_[1:, 4:60, 8:50])
    stackseg.write("ours.nrrd", ours)
    theirs = stackseg.read("theirs.nrrd")
    assert_same(theirs.array, "ours.nrrd")
    assert stackseg.read("ours.nrrd").geometry == theirs.geometry and theirs.geometry.origin == [8, 24, 32]
    assert stackseg.read("ours.nrrd").classes == theirs.classes == np.unique(stack.classes).tolist()


def run_twins(program, script, *arguments):
    examples = Path(__file__).resolve().parents[2] / "Examples"
    theirs = subprocess.check_output([PROGRAMS / program, *arguments, "theirs.tif"])
    assert subprocess.check_output([sys.executable, examples / script, *arguments, "ours.tif"]) == theirs
    assert_same(stackseg.read("theirs.tif").array, "ours.tif")


def test_the_clustering_example_equals_its_twin(textures):
    stackseg.write("image.tif", textures[0])
    run_twins("ClusterTextures", "cluster_textures.py", "image.tif", "3")


def test_the_membrane_example_equals_its_twin(stack):
    stackseg.write("image.tif", stack.image[:2, :48, :48])
    stackseg.write("labels.tif", stack.classes[:2, :48, :48] != MEMBRANE)
    run_twins("SegmentMembranes", "segment_membranes.py", "image.tif", "labels.tif", "image.tif")
