"""Labels in memory get the treatment of labels in files."""

import numpy as np
import pytest
import SimpleITK as sitk
import stackseg
import tifffile

LABELS = np.random.default_rng(0).integers(1, 4, (5, 4, 6), np.uint8).repeat(4, 1).repeat(4, 2)


def accuracy(truth, labels, **options):
    return stackseg.evaluate(truth, labels=labels, kind="classes", **options)["accuracy"]


def test_colours_and_stray_values_in_arrays():
    colours = np.uint8([(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255)])[LABELS]
    assert accuracy(colours, np.uint8([0, 76, 150, 29])[LABELS]) == 1
    stray = LABELS * 64
    stray[LABELS == 2] += np.arange(np.count_nonzero(LABELS == 2)) == 0
    assert accuracy(stray, LABELS * 64) == 1 > accuracy(stray, LABELS * 64, as_stored=True)


def test_images_of_a_toolkit_meet_in_physical_space():
    image = sitk.GetImageFromArray(LABELS)
    image.SetSpacing([0.004, 0.005, 0.05])
    image.SetOrigin([1, 2, 3])
    assert accuracy(sitk.PermuteAxes(image[3:, ::-1, :], [1, 0, 2]), image) == 1
    assert accuracy(sitk.GetImageFromArray(LABELS), image) == 1
    elsewhere = sitk.Image(image)
    elsewhere.SetOrigin([9, 2, 3])
    with pytest.raises(stackseg.Error, match="wholly outside"):
        accuracy(elsewhere, image)


def test_slices_of_images_without_a_position_meet_by_index():
    size = (4, 4, 50)
    upside_down = stackseg.Image(np.pad(LABELS, ((2, 0), (0, 0), (0, 0)))[:, ::-1], voxel_size=size)
    assert accuracy(upside_down[3:, ::-1], stackseg.Image(LABELS, voxel_size=size)[1:]) == 1


def test_what_a_file_says_survives_reading_and_writing(tmp_path):
    tags = [(274, "H", 1, 4, True)]
    tifffile.imwrite(tmp_path / "a.tif", LABELS, imagej=True, metadata={"axes": "TYX", "finterval": 3}, extratags=tags)
    image = stackseg.read(tmp_path / "a.tif")
    stackseg.write(tmp_path / "b.tif", image[:, 2:])
    with tifffile.TiffFile(tmp_path / "b.tif") as tiff:
        assert (tiff.imagej_metadata["finterval"], tiff.pages[0].tags["Orientation"].value) == (3, 4)
    stackseg.write(tmp_path / "c.h5/volumes/raw", image)
    np.testing.assert_array_equal(stackseg.read(tmp_path / "c.h5/volumes/raw"), LABELS)
