"""The stackseg-zarr command, on real clusters of two worker processes on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import stackseg
import stackseg.dask
import zarr
from distributed import Client, LocalCluster
from ome_zarr_models import open_ome_zarr
from stackseg import ome_zarr

COMMAND = [sys.executable, "-m", "stackseg._zarr_command", "--model", "m.chm", "--image", "in.zarr", "--json"]
BLOCK = (1, 250, 320)


def write_image(array, axes="zyx", zarr_format=3, nanometres=4, chunks=None, **options):
    kinds = {"t": {"type": "time"}, "c": {"type": "channel"}}
    scale = [{"z": 0.05, "y": nanometres / 1000, "x": nanometres / 1000}.get(axis, 1) for axis in axes]
    transforms = [{"type": "scale", "scale": scale}, {"type": "translation", "translation": list(range(len(axes)))}]
    multiscale = {
        "axes": [{"name": axis} | kinds.get(axis, {"type": "space", "unit": "micrometer"}) for axis in axes],
        "datasets": [{"path": "0", "coordinateTransformations": transforms}],
    }
    metadata = {"version": "0.5", "multiscales": [multiscale]}
    attributes = {"ome": metadata} if zarr_format == 3 else {"multiscales": [multiscale | {"version": "0.4"}]}
    group = zarr.open_group("in.zarr", mode="w", zarr_format=zarr_format, attributes=attributes)
    group.create_array("0", data=array, chunks=chunks or (1,) * (len(axes) - 2) + (125, 160), **options)


def result():
    return zarr.open_array("out.zarr/0", mode="r")[:]


def finished_blocks():
    return len(list(Path("out.zarr/finished_blocks/c").glob("*/0")))


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def stop_midway(model, client):
    with pytest.raises(ZeroDivisionError):
        ome_zarr.predict(model, "in.zarr", "out.zarr", scheduler=client, block=BLOCK, progress=lambda _: 1 / 0)


def test_a_killed_worker_changes_nothing(wide, model, client):
    write_image(wide)
    killed = []

    def kill_once(done):
        if not killed and done > 0.2:
            killed.append(min(client.run(os.getpid).values()))
            os.kill(killed[0], signal.SIGKILL)
            assert finished_blocks() < 24

    summary = ome_zarr.predict(
        model, "in.zarr", "out.zarr", scheduler=client, dtype="float32", block=BLOCK, progress=kill_once
    )
    assert killed and summary == (wide.size, 24, 0)
    np.testing.assert_array_equal(result(), stackseg.predict(model, wide, dtype="float32"), strict=True)


def test_the_command_resumes_after_it_is_killed(wide, model, client):
    image = np.tile(wide, (2, 1, 1))
    write_image(image)
    model.save("m.chm")
    command = [*COMMAND, "--probability", "out.zarr", "--type", "float32", "--block", "320x250x1"]
    with subprocess.Popen([*command, "--workers", "2"], start_new_session=True) as first:
        while finished_blocks() < 3 and first.poll() is None:
            time.sleep(0.005)
        os.killpg(first.pid, signal.SIGKILL)
    done = finished_blocks()
    assert 3 <= done < 48 and "ome" not in zarr.open_group("out.zarr", mode="r").attrs
    before = {file: file.stat().st_mtime_ns for file in Path("out.zarr/0/c").glob("*/*/[0-9]")}

    summary = json.loads(subprocess.check_output([*command, "--scheduler", client.scheduler.address]))
    assert summary == {"voxels": image.size, "blocks": 48, "resumed_blocks": done}
    assert sum(file.stat().st_mtime_ns == written for file, written in before.items()) >= done
    np.testing.assert_array_equal(result(), stackseg.predict(model, image, dtype="float32"), strict=True)
    assert sorted(os.listdir("out.zarr")) == ["0", "zarr.json"]

    again = subprocess.run([*command, "--scheduler", client.scheduler.address], capture_output=True, text=True)
    assert again.returncode == 1 and again.stderr.count("\n") == 1 and "--overwrite" in again.stderr


@pytest.mark.parametrize("layout", [{}, {"chunks": (1, 50, 64), "shards": (1, 250, 320)}])
def test_lost_and_damaged_chunks_are_made_again(wide, model, client, layout):
    def stop_at_the_end(done):
        assert done < 1

    write_image(wide[:2], **layout)
    run = partial(ome_zarr.predict, model, "in.zarr", "out.zarr", scheduler=client, block=BLOCK)
    with pytest.raises(AssertionError):
        run(progress=stop_at_the_end)
    first, *_, last = sorted(Path("out.zarr/0/c").glob("*/*/*"))
    first.unlink()
    last.write_bytes(last.read_bytes()[:20])
    assert run().resumed_blocks == 6
    np.testing.assert_array_equal(result(), stackseg.predict(model, wide[:2]))


def test_an_input_that_changes_during_the_run_gives_no_image(wide, model, client):
    write_image(wide[:1])
    source = zarr.open_array("in.zarr/0")
    with pytest.raises(stackseg.Error, match="changed while"):
        ome_zarr.predict(model, "in.zarr", "out.zarr", scheduler=client, progress=lambda _: source.__setitem__(0, 7))
    assert "ome" not in zarr.open_group("out.zarr", mode="r").attrs


def test_upper_case_axes_and_a_given_spacing_reach_a_valid_result(wide, model, client):
    write_image(wide[:1], "ZYX", dimension_names=list("ZYX"))
    ome_zarr.predict(model, "in.zarr", "out.zarr", scheduler=client, spacing="4.2nm")
    (multiscale,) = open_ome_zarr(zarr.open_group("out.zarr", mode="r")).ome_attributes.multiscales
    assert multiscale.datasets[0].coordinateTransformations[0].scale == pytest.approx([1, 0.0042, 0.0042])


def test_another_model_or_input_is_not_resumed(wide, model, classes_model, client):
    write_image(wide)
    stop_midway(model, client)
    options = {"scheduler": client, "block": BLOCK}
    with pytest.raises(stackseg.Error, match="another model.*overwrite=True"):
        ome_zarr.predict(classes_model, "in.zarr", "out.zarr", **options)
    with pytest.raises(stackseg.Error, match="another type.*uint8"):
        ome_zarr.predict(model, "in.zarr", "out.zarr", dtype="uint16", **options)
    changed = wide.copy()
    changed[:, 250, 320] ^= 1  # In every block or its halo.
    zarr.open_array("in.zarr/0")[:] = changed
    with pytest.raises(stackseg.Error, match="another input"):
        ome_zarr.predict(model, "in.zarr", "out.zarr", **options)
    assert ome_zarr.predict(model, "in.zarr", "out.zarr", overwrite=True, **options).resumed_blocks == 0
    np.testing.assert_array_equal(result(), stackseg.predict(model, changed))


@pytest.mark.parametrize(("axes", "zarr_format", "expected_axes"), [("tczyx", 2, "tczyx"), ("yx", 3, "cyx")])
def test_the_result_is_valid_and_in_the_inputs_place(wide, fit, client, axes, zarr_format, expected_axes):
    image = wide[0].reshape((1,) * (len(axes) - 2) + wide.shape[1:])
    write_image(image, axes, zarr_format)
    ome_zarr.predict(fit, "in.zarr", "out.zarr", "membership", scheduler=client, block=(211, 333))
    np.testing.assert_array_equal(result().squeeze(), np.moveaxis(stackseg.predict(fit, wide[0], "membership"), 2, 0))
    (multiscale,) = open_ome_zarr(zarr.open_group("out.zarr", mode="r")).ome_attributes.multiscales
    assert "".join(axis.name for axis in multiscale.axes) == expected_axes and multiscale.axes[-1].unit == "micrometer"
    scale, translation = multiscale.datasets[0].coordinateTransformations
    assert scale.scale[-2:] == [0.004, 0.004] and translation.translation[-1] == len(axes) - 1


def test_wrong_stores_are_refused_and_left_alone(wide, model, client):
    write_image(wide[:1], nanometres=8)
    Path("notes").mkdir()
    Path("notes/today.txt").write_text("keep")
    zarr.open_group("labels.zarr", mode="w")
    for image, target, options, words in [
        ("in.zarr", "out.zarr", {"ignore_spacing": False}, "8×8×50 nm.*resample=True"),
        ("in.zarr", "out.zarr", {"level": 1}, "no level 1"),
        ("in.zarr/0", "out.zarr", {}, "no OME-Zarr image"),
        ("absent.zarr", "out.zarr", {}, "no OME-Zarr image"),
        ("labels.zarr", "out.zarr", {}, "no multiscales"),
        ("in.zarr", "in.zarr/", {}, "holds the input"),
        ("in.zarr", ".", {}, "holds the input"),
        *(("in.zarr", each, {}, "no result of") for each in ("in.zarr/0", "notes", "notes/today.txt", "labels.zarr")),
    ]:
        with pytest.raises(stackseg.Error, match=words):
            ome_zarr.predict(
                model, image, target, scheduler=client, overwrite=True, **{"ignore_spacing": True} | options
            )
    assert Path("notes/today.txt").read_text() == "keep" and not Path("out.zarr").exists()
    np.testing.assert_array_equal(zarr.open_array("in.zarr/0")[:], wide[:1])


def test_a_lazy_array_on_the_cluster(wide, model, client):
    image = client.persist(da.from_array(wide[:2], (1, 200, 200)))
    lazy = stackseg.dask.predict(model, image, block=BLOCK)
    np.testing.assert_array_equal(client.compute(lazy).result(), stackseg.predict(model, wide[:2]))


def test_overwriting_loses_nothing_by_mistake(wide, model, client):
    write_image(wide[:2])
    run = partial(ome_zarr.predict, model, target="out.zarr", scheduler=client, overwrite=True)
    run("in.zarr")
    earlier = result()
    for memory in ("2GiG", "1K"):
        with pytest.raises(stackseg.Error):
            run("in.zarr", memory=memory)
    with pytest.raises(stackseg.Error, match="is or holds the input"):
        run(Path("out.zarr").resolve().as_uri())
    Path("out.zarr/labels").mkdir()
    with pytest.raises(stackseg.Error, match="holds labels"):
        run("in.zarr")
    Path("out.zarr/labels").rename("out.zarr/1")  # A level that the user has added.
    with pytest.raises(stackseg.Error, match="holds 1"):
        run("in.zarr")
    assert earlier.any() and (result() == earlier).all()


def test_a_sharded_input_gives_a_shard_for_each_block(wide, model, client):
    write_image(wide[:2], chunks=(1, 50, 64), shards=(2, 250, 320))
    ome_zarr.predict(model, "in.zarr", "out.zarr", scheduler=client, block=BLOCK)
    assert len(list(Path("out.zarr/0/c").glob("*/*/*"))) == 8
    np.testing.assert_array_equal(result(), stackseg.predict(model, wide[:2]))


def write_mask(mask):
    os.rename("in.zarr", "kept.zarr")
    write_image(mask.astype(np.uint8), chunks=(1, 99, 99))
    os.rename("in.zarr", "mask.zarr")
    os.rename("kept.zarr", "in.zarr")


def test_a_mask_and_resampling(wide, model, fit, client):
    mask = np.indices(wide[:2].shape).sum(0) % 400 < 300
    write_image(wide[:2], nanometres=6)
    write_mask(mask)
    for each, options in ((model, {"resample": True}), (fit, {})):
        run = partial(ome_zarr.predict, each, "in.zarr", "out.zarr", scheduler=client, block=BLOCK, overwrite=True)
        run(mask="mask.zarr", **options)
        np.testing.assert_array_equal(result(), stackseg.predict(each, wide[:2], mask=mask, spacing="6nm", **options))
    with pytest.raises(stackseg.Error, match="is or holds the input"):
        run(mask="out.zarr")
    write_image(wide[:1])
    with pytest.raises(stackseg.Error, match="mask.zarr has no level of the image's size"):
        run(mask="mask.zarr")


def test_a_large_result_gets_coarser_levels_in_the_same_place(wide, classes_model, client):
    write_image(np.tile(wide[:1, :101], 4), chunks=(1, 64, 200))
    ome_zarr.predict(classes_model, "in.zarr", "out.zarr", scheduler=client)
    group = zarr.open_group("out.zarr", mode="r")
    fine = np.pad(group["0"][:], ((0, 0), (0, 0), (0, 1), (0, 0)), "edge")
    assert np.abs(group["1"][:] - fine.reshape(-1, 1, 51, 2, 1222, 2).mean((3, 5))).max() <= 0.5
    (multiscale,) = open_ome_zarr(group).ome_attributes.multiscales
    scale, translation = multiscale.datasets[2].coordinateTransformations
    assert len(multiscale.datasets) == 3 and group["2"].shape[-2:] == (26, 611)
    assert scale.scale == pytest.approx([1, 0.05, 0.016, 0.016])
    assert translation.translation == pytest.approx([0, 0, 1.006, 2.006])
    assert [each["window"]["end"] for each in group.attrs["ome"]["omero"]["channels"]] == [255] * len(fine)
    assert ome_zarr.predict(classes_model, "in.zarr", "out.zarr", scheduler=client, overwrite=True).blocks > 0


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_labels_join_their_image_with_its_levels(wide, classes_model, client, zarr_format):
    names = {"dimension_names": list("zyx")} if zarr_format == 3 else {}
    write_image(wide[:2], zarr_format=zarr_format, **names)
    image = zarr.open_group("in.zarr")
    image.create_array("1", data=wide[:2, ::3, ::3], **names)
    attributes = image.attrs.asdict()
    coarse = {"path": "1", "coordinateTransformations": [{"type": "scale", "scale": [0.05, 0.012, 0.012]}]}
    attributes.get("ome", attributes)["multiscales"][0]["datasets"].append(coarse)
    image.update_attributes(attributes)
    for name in ("first", "second"):
        ome_zarr.predict(classes_model, "in.zarr", f"in.zarr/labels/{name}", "labels", scheduler=client)
    listed = open_ome_zarr(zarr.open_group("in.zarr", mode="r")).labels.ome_attributes.labels
    assert listed == ["first", "second"]
    labels = zarr.open_group("in.zarr/labels/second", mode="r")
    assert len(open_ome_zarr(labels).ome_attributes.multiscales[0].datasets) == 2
    np.testing.assert_array_equal(labels["1"][:], labels["0"][:, 1::3, 1::3])
    metadata = labels.attrs.get("ome", labels.attrs)["image-label"]
    assert {each["label-value"] for each in metadata["colors"]} >= set(np.unique(labels["0"][:])) - {0}
    assert metadata["source"] == {"image": "../../"}
    with pytest.raises(stackseg.Error, match="among the image's labels"):
        ome_zarr.predict(classes_model, "in.zarr", "in.zarr/labels/p", scheduler=client)
