"""Files that are read only where they are used, and the places worth labelling."""

import numpy as np
import pytest
import stackseg
from scipy import ndimage


@pytest.mark.parametrize("axes", ["yx", "zyx", "yxc", "zyxc"])
def test_an_opened_file_slices_as_its_pixels_do(axes):
    random = np.random.default_rng(0)
    pixels = random.integers(0, 999, [{"z": 5, "y": 23, "x": 31, "c": 3}[axis] for axis in axes], np.uint16)
    stackseg.write("a.nrrd", pixels, axes=axes)
    image = stackseg.open("a.nrrd")
    assert (image.axes, image.shape, image.dtype) == (axes, pixels.shape, pixels.dtype)
    for _ in range(100):
        index = tuple(
            int(random.integers(-length, length))
            if random.random() < 0.3
            else slice(*random.integers(-length - 2, length + 2, 2).tolist(), int(random.choice([1, 1, 2, -3])))
            for length in pixels.shape[: random.integers(len(axes) + 1)]
        )
        np.testing.assert_array_equal(image.array[index], pixels[index])
    np.testing.assert_array_equal(image.array[..., 1], pixels[..., 1])
    np.testing.assert_array_equal(np.asarray(image), pixels)
    with pytest.raises(IndexError):
        image.array[99]


def test_jobs_take_an_opened_file_and_suggestions_follow_the_arrays_axes(stack, model):
    stackseg.write("a.tif", stack.image)
    np.testing.assert_array_equal(model.predict(stackseg.open("a.tif")), model.predict(stack.image))
    places = stackseg.suggest(model, stackseg.open("a.tif"), count=3, size=32)
    uncertainty = ndimage.minimum_filter(model.predict(stack.image, "uncertainty"), (1, 5, 5), mode="nearest")
    assert [each.uncertainty for each in places] == pytest.approx(
        [uncertainty[each.region].mean() / 255 for each in places]
    )
    turned = stackseg.suggest(model, stack.image.T, axes="xyz", count=3, size=32)
    assert len(places) == 3 and [each.region[::-1] for each in turned] == [each.region for each in places]
