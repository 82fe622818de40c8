import dask.array as da
import itk
import numpy as np
import pytest
import stackseg
import stackseg.dask

SPACING = "100x100x100nm"


@pytest.fixture(scope="module")
def probability():
    """Two balls that touch, and one alone."""
    z, y, x = np.ogrid[:40, :50, :100]
    inside = [(x - at) ** 2 + (y - 25) ** 2 + (z - 20) ** 2 < r**2 for at, r in ((18, 12), (39, 12), (72, 10))]
    return np.uint8(255 * np.any(inside, 0))


def test_objects_become_a_table_of_columns_and_files(probability, tmp_path):
    ids = stackseg.objects(probability, spacing=SPACING)
    assert ids.dtype == np.uint16 and ids.max() == 3
    assert stackseg.objects(probability, spacing=SPACING, split=False, min_size="5um3").max() == 1
    files = {"mesh": tmp_path / "m.ply", "report": tmp_path / "r.html"}
    table = stackseg.measure(ids, probability, spacing=SPACING, **files)
    assert list(table)[:3] == ["id", "voxels", "volume_um3"] and table["voxels"].dtype == np.int64
    assert np.array_equal(table["voxels"], np.bincount(ids.ravel())[1:]) and table["intensity_max"][0] == 255
    assert table.summary["objects"] == 3 and np.array_equal(table.profile["voxels"], (ids > 0).sum((1, 2)))
    assert files["mesh"].read_bytes().startswith(b"ply") and "µm³" in files["report"].read_text()
    with pytest.raises(FileExistsError):
        stackseg.measure(ids, **files)
    assert list(stackseg.measure(np.zeros((9, 9, 3), int))["first_z_px"]) == []


def test_ids_for_itk_are_of_a_type_that_its_label_maps_take(probability):
    image = itk.image_from_array(probability)
    image.SetSpacing(1e-4)
    with pytest.warns(stackseg.ResultWarning, match="objects"):
        assert itk.template(stackseg.cells(image))[1][0] == itk.US
    ids = stackseg.objects(image)
    assert itk.template(ids)[1][0] == itk.US
    ids.SetOrigin([1, 0, 0])
    assert stackseg.measure(ids)["centre_x_um"][2] == pytest.approx(1007.2)


def test_dask_gives_the_same_ids_and_table(probability):
    lazy = da.from_array(probability, (16, 32, 32))
    ids = stackseg.dask.objects(lazy, spacing=SPACING)
    assert np.array_equal(ids.compute(), stackseg.objects(probability, spacing=SPACING))
    assert np.array_equal(stackseg.measure(ids, lazy)["voxels"], stackseg.measure(ids.compute())["voxels"])
    walls = np.float32(np.indices((3, 60, 60))[1:].min(0) % 30 == 20)
    assert np.array_equal(stackseg.dask.cells(da.from_array(walls, 25)).compute(), stackseg.cells(walls))
