"""Trains and predicts on arrays, through the command."""

import tifffile


def save(path, pixels, **options):
    tifffile.imwrite(path, pixels, **{"photometric": "minisblack"} | options)
    return path


def f_value(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def train(program, image, labels, *options):
    save(program.folder / "i.tif", image)
    save(program.folder / "l.tif", labels)
    result = program("train", "--image", "i.tif", "--labels", "l.tif", "--model", "m.chm", "--overwrite", *options)
    return program.folder / "m.chm", result.stderr


def predict(program, model, image, *options, output="--probability"):
    save(program.folder / "t.tif", image)
    program("predict", "--model", model, "--image", "t.tif", output, "o.tif", "--overwrite", *options)
    return tifffile.imread(program.folder / "o.tif")
