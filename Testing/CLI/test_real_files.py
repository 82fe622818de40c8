"""Files from microscopes, Fiji, Bio-Formats and Slicer give what tifffile, pynrrd and mrcfile give."""

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
from imagefiles import assert_same, pixels, read_nrrd

# All that tifffile finds of a voxel size, apart from resolutions for print or of a bare 1, in nanometres.
TIFF_VOXEL_SIZES = {
    "FEI-Helios-Ebeam-16bits.tif": [3372.4, 3372.4, None],
    "FEI-Helios-Ebeam-8bits.tif": [3372.4, 3372.4, None],
    "test_tiff_Zeiss_SEM_1k.tif": [2615, 2615, None],
    "test_loading_image_saved_with_DM.tif": [168.674692, 168.674692, None],
    "test_loading_image_saved_with_DM_stack.tif": [168.674007, 1686.74004, None],
    "P1_T0.tif": [1e7 / 1911.899, 1e7 / 1911.899, None],
    "test_loading_image_saved_with_imageJ.tif": [1e3 / 5.928571, 1e3 / 5.928571, None],
    "test_loading_image_saved_with_imageJ_stack.tif": [1e3 / 5.928571, 1e3 / 5.928571, 2500],
}


def files(shared, *patterns):
    found = sorted(path for pattern in patterns for path in (shared / "data/formats").glob(f"*/{pattern}"))
    assert found
    return found


def by_tifffile(path):
    with tifffile.TiffFile(path) as tiff:
        series, page = tiff.series[0], tiff.pages[0]
        data = series.asarray()
        data = data.astype(np.uint8) if data.dtype == bool else data
        if series.axes[0] in "CS":
            data = np.moveaxis(data, 0, -1)
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            data = (2**page.bitspersample - 1) - data
        if page.photometric != tifffile.PHOTOMETRIC.PALETTE:
            return data, None
        colours = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
        return (colours[data, 0] if (colours == colours[:, :1]).all() else colours[data]), data


def test_tiff(stackseg, shared):
    for path in files(shared, "*.tif", "*.tiff"):
        print(path)
        # Any file of a series stands for all of it, which tifffile knows of the first only.
        image, indices = by_tifffile(path.with_name("multifile-Z1.ome.tiff") if "multifile" in path.name else path)
        assert_same(pixels(stackseg, path), image)
        if indices is not None:
            assert_same(pixels(stackseg, path, "--as-labels"), indices)
        assert stackseg.json("info", path)["voxel_size_nm"] == pytest.approx(
            TIFF_VOXEL_SIZES.get(path.name, [None] * 3)
        )


def test_an_ome_series_is_read_from_its_folder(stackseg, shared, tmp_path):
    series = files(shared, "multifile*")
    (tmp_path / "series").mkdir()
    for path in series:
        (tmp_path / "series" / path.name).symlink_to(path)
    assert_same(pixels(stackseg, "series"), tifffile.imread(series[0]))


def test_nrrd(stackseg, shared):
    for path in files(shared, "*.nrrd", "*.nhdr"):
        print(path)
        data, header = read_nrrd(path)
        assert_same(pixels(stackseg, path), data)
        if "spacings" in header:
            spacing = list(header["spacings"])
        else:
            spacing = list(np.linalg.norm(header["space directions"][-3:], axis=1))
        unit = header.get("space units", [""])[0]
        factor = {"": 1e6, "mm": 1e6, "microns": 1e3, "pixel": None}[unit]
        expected = [step * factor if factor and (unit or step != 1) else None for step in spacing] + [None]
        info = stackseg.json("info", path)
        assert info["voxel_size_nm"] == pytest.approx(expected[:3])
        assert info["origin_mm"] == pytest.approx(header.get("space origin", [0, 0, 0]))


def test_mrc(stackseg, shared):
    for path in files(shared, "*.mrc", "*.map"):
        print(path)
        with mrcfile.open(path, permissive=True) as mrc:
            assert_same(pixels(stackseg, path), mrc.data)
            angstroms = [
                mrc.voxel_size.item()[axis - 1] for axis in (mrc.header.mapc, mrc.header.mapr, mrc.header.maps)
            ]
        expected = [size / 10 if size > 0 else None for size in angstroms]
        assert stackseg.json("info", path)["voxel_size_nm"] == pytest.approx(expected)


def test_hdf5_from_ilastik(stackseg, shared):
    folder = shared / "data/formats/ilastik"
    for name in ["2d3c.h5", "3d.h5", "3d2c_Probabilities.h5", "mitocheck_2d+t/mitocheck_small_2D+t.h5"]:
        with h5py.File(folder / name) as file:
            data = next(iter(file.values()))[()]
        assert_same(pixels(stackseg, folder / name), data[..., 0, 0].swapaxes(1, 2) if data.ndim == 5 else data)


def test_slicer_segmentations(stackseg, shared):
    path = shared / "data/formats/slicer/Segmentation.seg.nrrd"
    assert_same(pixels(stackseg, path, "--as-labels"), read_nrrd(path)[0])
    overlapping = path.with_name("SegmentationOverlapping.seg.nrrd")
    segments = stackseg.json("info", overlapping)["segments"]
    assert [segment["value"] for segment in segments] == list(range(1, 9))
    assert segments[0] == {"value": 1, "name": "ribs", "colour": [0.992157, 0.909804, 0.619608]}
    assert '"overlapping sphere" overlap' in stackseg.fails("convert", overlapping, "out.tif", "--as-labels")
