"""Any layout and any kind of image gives the same pixels."""

import tracemalloc

import itk
import numpy as np
import pytest
import SimpleITK as sitk
import stackseg
import zarr
from conftest import SMALL


def misaligned(image):
    copy = np.empty(2 * image.size + 1, np.uint8)[1:].view(np.uint16).reshape(image.shape)
    copy[:] = image
    return copy


LAYOUTS = {
    "fortran": np.asfortranarray,
    "backwards": lambda image: image[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "gaps": lambda image: np.repeat(image, 2, axis=2)[:, :, ::2],
    "read-only": lambda image: np.broadcast_to(image, image.shape),
    "big-endian": lambda image: image.astype(">u2"),
    "misaligned": misaligned,
    "float16": lambda image: image.astype(np.float16),
    "int64": lambda image: image.astype(np.int64),
    "zarr": lambda image: zarr.array(image, chunks=(1, 40, 40)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(stack, model, fit, layout):
    image = LAYOUTS[layout](stack.image)
    np.testing.assert_array_equal(stackseg.predict(model, image), stackseg.predict(model, stack.image))
    np.testing.assert_array_equal(stackseg.predict(fit, image), stackseg.predict(fit, stack.image))


def test_results_follow_the_named_axes(stack, classes_model):
    expected = stackseg.predict(classes_model, stack.image)
    assert expected.shape == (*stack.image.shape, len(np.unique(stack.classes)))
    turned = stackseg.predict(classes_model, stack.image.T, axes="xyz")
    np.testing.assert_array_equal(turned, expected.transpose(2, 1, 0, 3))
    first = stackseg.predict(classes_model, stack.image[None], axes="czyx")
    np.testing.assert_array_equal(first, np.moveaxis(expected, 3, 0))


def test_colours_are_not_taken_for_sections(stack):
    colour = np.stack([stack.image[0], 255 - stack.image[0], stack.image[0] // 2], axis=-1)
    options = SMALL | {"stages": 0, "foreground": 2}
    model = stackseg.train(colour, stack.classes[0], **options)
    assert model.channels == 3 and stackseg.predict(model, colour).shape == (96, 96)
    assert model == stackseg.train([np.moveaxis(colour, 2, 0)], [stack.classes[0]], axes="cyx", **options)


def test_a_region_has_the_values_of_the_whole(wide, model, fit):
    region = np.s_[1:2, -90:, 301:333]
    for each in (model, fit):
        np.testing.assert_array_equal(stackseg.predict(each, wide, region=region), stackseg.predict(each, wide)[region])


def test_a_dense_input_is_not_copied(wide, model, fit):
    image = wide[:2].astype(np.float64)
    for each in (model, fit):
        tracemalloc.start()
        result = stackseg.predict(each, image)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert result.nbytes <= peak < 1.2 * result.nbytes


DIRECTION = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])


def in_itk(array):
    image = itk.image_from_array(array)
    image.SetDirection(DIRECTION)
    return image, itk.array_from_image, lambda each: itk.array_from_matrix(each.GetDirection())


def in_simpleitk(array):
    image = sitk.GetImageFromArray(array)
    image.SetDirection(DIRECTION.ravel())
    return image, sitk.GetArrayFromImage, lambda each: np.reshape(each.GetDirection(), (3, 3))


@pytest.mark.parametrize("convert", [in_itk, in_simpleitk])
def test_toolkit_images_come_back_with_their_geometry(stack, model, classes_model, fit, convert):
    image, to_array, direction_of = convert(stack.image)
    image.SetSpacing([4e-6, 4e-6, 5e-5])
    image.SetOrigin([1, 2, 3])
    for each in (model, classes_model, fit):
        for output in each.outputs:
            for dtype in ("uint8", "uint16", "float32") if output in ("probability", "membership") else ["uint8"]:
                options = {"region": np.s_[1:, 10:, 20:], "dtype": dtype}
                result = stackseg.predict(each, image, output, **options)
                np.testing.assert_array_equal(to_array(result), stackseg.predict(each, stack.image, output, **options))
    assert type(stackseg.predict(model, image)) is type(image)
    assert tuple(result.GetSpacing()) == tuple(image.GetSpacing())
    assert tuple(result.GetOrigin()) == pytest.approx((1 - 4e-5, 2 + 8e-5, 3 + 5e-5), abs=1e-12)
    np.testing.assert_array_equal(direction_of(result), DIRECTION)
    assert to_array(stackseg.cells(stackseg.predict(model, image))).max() > 3

    image.SetSpacing([8e-6, 8e-6, 5e-5])
    with pytest.raises(stackseg.Error, match="8×8×50 nm.*resample=True"):
        stackseg.predict(model, image)


def test_a_given_spacing_places_the_result(stack, classes_model, command):
    stackseg.write("a.tif", stack.image, axes="zyx")
    options = {"spacing": "4x4x50nm", "region": np.s_[1:3, 64:, 50:]}
    command(
        "predict", model=saved(classes_model), image="a.tif", labels="l.nrrd", spacing="4x4x50nm", region="50:,64:,1:3"
    )
    expected = stackseg.read("l.nrrd").geometry
    for image in (sitk.GetImageFromArray(stack.image), itk.image_from_array(stack.image)):
        result = stackseg.predict(classes_model, image, "labels", **options)
        np.testing.assert_allclose([[*result.GetOrigin()], [*result.GetSpacing()]], [expected.origin, expected.spacing])
    for image in (stackseg.read("a.tif"), stackseg.Image(stack.image, "zyx")):
        geometry = stackseg.predict(classes_model, image, "labels", **options).geometry
        np.testing.assert_allclose([geometry.origin, geometry.spacing], [expected.origin, expected.spacing])


def saved(model):
    model.save("m.chm")
    return "m.chm"


def test_a_last_axis_that_may_be_classes_must_be_named():
    probability = np.zeros((40, 50, 5), np.uint8)
    with pytest.raises(stackseg.Error, match='axes="yxc"'):
        stackseg.write("p.tif", probability)
    with pytest.raises(stackseg.Error, match='axes="yxc"'):
        stackseg.cells(probability, foreground=1)
    stackseg.write("p.tif", probability, axes="yxc")
    assert stackseg.read("p.tif").axes == "yxc"


def test_results_with_channels_first_can_be_given_back(stack, classes_model):
    first, last = stack.image[:1], stack.image[0]
    scores = stackseg.evaluate(
        stack.classes[0], probability=stackseg.predict(classes_model, first, axes="cyx"), axes="cyx"
    )
    assert scores == stackseg.evaluate(stack.classes[0], probability=stackseg.predict(classes_model, last))
    features = stackseg.texture_features(first, axes="cyx", features="gabor")
    np.testing.assert_array_equal(
        stackseg.cluster(first, 2, axes="cyx", feature_image=features),
        stackseg.cluster(last, 2, feature_image=np.moveaxis(features, 0, -1)),
    )


def test_segments_pass_from_labels_to_the_model_and_its_labels(stack, command):
    segments = [stackseg.Segment(int(value), f'a<{value} & "é"', [0.25, 0.5, 1]) for value in np.unique(stack.classes)]
    stackseg.write("a.nrrd", stack.image)
    stackseg.write("l.seg.nrrd", stackseg.Image(stack.classes, segments=segments))
    model = stackseg.train(stackseg.read("a.nrrd"), stackseg.read_labels("l.seg.nrrd", "a.nrrd"), stages=0)
    command("train", image="a.nrrd", labels="l.seg.nrrd", model="m.chm", stages=0)
    assert model == stackseg.load("m.chm")
    stackseg.write("out.seg.nrrd", stackseg.predict(model, stackseg.read("a.nrrd"), "labels"))
    assert stackseg.read("out.seg.nrrd").segments == segments


def test_select_takes_an_itk_image_of_doubles(textures):
    features = stackseg.texture_features(textures[0], features="variance,gabor").astype(np.float64)
    chosen = stackseg.select(itk.image_from_array(features, ttype=itk.VectorImage[itk.D, 2]), 3)
    np.testing.assert_array_equal(itk.array_from_image(chosen.features), features[..., chosen.components])


@pytest.mark.parametrize("spacing", [(4, 4, 50), [0.004, 0.004, 0.05, "um"], np.array([4.0, 4, 50])])
def test_spacing_may_be_numbers(stack, model, spacing):
    result = model.predict(stackseg.Image(stack.image), spacing=spacing)
    assert result.voxel_size == pytest.approx((4, 4, 50))
    np.testing.assert_array_equal(result, stackseg.predict(model, stack.image))


@pytest.mark.parametrize("index", [np.s_[1], np.s_[1:, 10:50:2], np.s_[..., ::-3], np.s_[-1, :, 5:]])
def test_a_slice_of_an_image_stays_in_its_place(index):
    geometry = stackseg.Geometry([2, 3, 5], [10, 20, 30], DIRECTION.T.tolist(), 1)

    def positions(image):
        voxels = np.stack(np.indices((1, *image.shape)[-3:])[::-1], axis=-1)
        return (image.geometry.origin + voxels * image.geometry.spacing @ np.array(image.geometry.direction)).squeeze()

    whole = stackseg.Image(np.arange(3 * 60 * 40).reshape(3, 60, 40), "zyx", (2, 3, 5), geometry)
    part = whole[index]
    assert (part.shape, part.dtype, part.axes) == (whole.array[index].shape, whole.dtype, "zyx"[-part.ndim :])
    np.testing.assert_allclose(positions(part), np.stack([positions(whole)[..., axis][index] for axis in range(3)], -1))
    assert list(part.voxel_size) == list(part.geometry.spacing)
    assert whole[1, 2, 3] == whole.array[1, 2, 3] and whole[whole.array > 7000].ndim == 1


def test_an_itk_filter_or_its_output_is_updated_first(stack, model):
    itk.imwrite(itk.image_from_array(stack.image), "a.nrrd")
    readers = [itk.ImageFileReader.New(FileName="a.nrrd") for _ in range(2)]
    for image in (readers[0], readers[1].GetOutput()):
        np.testing.assert_array_equal(itk.array_from_image(model.predict(image)), model.predict(stack.image))
