"""Blocks equal the whole, however the array and the result are cut."""

import dask.array as da
import numpy as np
import pytest
import stackseg
import stackseg.dask
from conftest import MODELS, SMALL


def assert_blocks_equal_whole(model, image, chunks, block, output, **options):
    options["dtype"] = "float32"
    lazy = stackseg.dask.predict(model, da.from_array(image, chunks), output, block=block, **options)
    np.testing.assert_array_equal(lazy.compute(), stackseg.predict(model, image, output, **options), strict=True)
    assert block is None or lazy.npartitions > 1


@pytest.mark.parametrize("seed", range(3))
def test_any_cut_of_a_stack(wide, model, classes_model, fit, seed):
    random = np.random.default_rng(seed)
    for each, output in ((model, "probability"), (classes_model, "probability"), (fit, fit.outputs[seed + 2])):
        chunks, block = (tuple(random.integers((1, 90, 90), (4, 300, 300)).tolist()) for _ in range(2))
        assert_blocks_equal_whole(each, wide[:3], chunks, block, output)


def test_default_blocks_and_other_axes(wide, classes_model):
    assert_blocks_equal_whole(classes_model, wide[0], 100, None, "labels")
    assert_blocks_equal_whole(classes_model, wide[None, :2].astype(">u2"), 200, (300, 300), None, axes="czyx")


def test_a_section_so_tall_that_rows_are_sampled(wide, classes_model):
    tall = np.tile(wide[0, :, 100:124], (40, 1)) * np.linspace(0.3, 1, 20000, dtype=np.float32)[:, None]
    assert_blocks_equal_whole(classes_model, tall, (3000, 24), (7000, 24), None)


@pytest.mark.parametrize("dimensions", [3, "sections"])
def test_models_with_depth(stack, wide, dimensions):
    image, labels = (np.repeat(each[:, :32, :32], 6, axis=0) for each in (stack.image, stack.classes))
    model = stackseg.train(image, labels, foreground=2, dimensions=dimensions, **SMALL | {"levels": 2})
    volume = np.repeat(wide[:, :60, 20:150], 14, axis=0)
    assert_blocks_equal_whole(model, volume, (16, 32, 64), (29, 60, 70), None)


def test_clusters_in_3d(wide):
    volume = np.repeat(wide[:, :40, 40:80], 30, axis=0)
    fit = stackseg.fit_clusters(volume, 2, dimensions=3, superpixel_size=4, features="mean,variance", starts=2)
    assert_blocks_equal_whole(fit, volume, 32, (37, 40, 25), "membership")


@pytest.mark.parametrize("shape, block", [((1, 300, 420), (1, 130, 150)), ((24, 1100, 1000), (8, 800, 600))])
def test_phases_with_shading_and_padding(shape, block):
    z, y, x = np.ogrid[: shape[0], : shape[1], : shape[2]]
    truth = np.sin(x / 9 + z) * np.sin(y / 11) > 0.2
    image = np.random.default_rng(0).integers(0, 40, shape, np.uint8)
    image += ((80 + 50 * truth) * (0.8 + 0.4 * x / shape[2]).astype(np.float32)).astype(np.uint8)
    fit = stackseg.fit_clusters(image[0], 2)
    image[:, :, -50:] = 0
    with pytest.warns(stackseg.ResultWarning, match="as padding"):
        whole = stackseg.predict(fit, image)
        lazy = stackseg.dask.predict(fit, da.from_array(image, (4, 500, 400)), block=block).compute(scheduler="sync")
    np.testing.assert_array_equal(lazy, whole)
    assert not whole[:, :, -50:].any() and (whole == 1 + truth)[:, :, :-52].mean() > 0.98


def test_only_what_is_asked_for_is_read(wide, model):
    read = []

    def watch(chunk, block_id=None):
        read.append(block_id[0])
        return chunk

    watched = da.from_array(wide, (1, 250, 250)).map_blocks(watch, meta=wide[:0, :0, :0])
    lazy = stackseg.dask.predict(model, watched, block=(1, 250, 250))
    assert not read
    lazy[4, :10, :10].compute()
    assert set(read) == {4}


@pytest.fixture(scope="module")
def disc(wide):
    y, x = np.ogrid[: wide.shape[1], : wide.shape[2]]
    return np.stack([np.hypot(y - 250, x - 300) < 150 + 20 * z for z in range(len(wide))])


def test_a_mask_with_chunks_of_its_own(wide, disc, model, fit):
    released = stackseg.load(MODELS / "2d-v1.chm")
    for each in (model, fit, released):
        options = {"mask": da.from_array(disc[:2], (2, 77, 500)), "ignore_spacing": True}
        lazy = stackseg.dask.predict(each, da.from_array(wide[:2], 190), block=(1, 170, 200), **options).compute()
        np.testing.assert_array_equal(lazy, stackseg.predict(each, wide[:2], **options | {"mask": disc[:2]}))
        assert lazy[disc[:2]].any() and not lazy[~disc[:2]].any()
    with pytest.raises(stackseg.Error, match="the mask has the shape"):
        stackseg.dask.predict(model, da.from_array(wide), mask=disc[:2])


@pytest.mark.parametrize("spacing", ["2.5nm", "6.3nm"])
def test_resampling(wide, disc, model, spacing):
    options = {"resample": True, "spacing": spacing, "mask": disc[:2]}
    assert_blocks_equal_whole(model, wide[:2], 128, (1, 130, 200), "probability", **options)


@pytest.mark.parametrize("intensity", ["local", "stack"])
def test_resampling_across_sections(stack, wide, intensity):
    image, labels = (np.repeat(each[:, :32, :32], 6, axis=0) for each in (stack.image, stack.classes))
    options = SMALL | {"levels": 1, "stages": 0, "intensity": intensity}
    model = stackseg.train(image, labels, foreground=2, dimensions=3, spacing=(4, 4, 4), **options)
    volume = np.repeat(wide[:, :400, 50:90], 4, axis=0)
    assert_blocks_equal_whole(model, volume, (5, 64, 64), (9, 50, 40), None, resample=True, spacing=(7, 7, 6))
