"""Runs the libFuzzer targets on generated seeds: ./run fuzz [TARGET ...] [--seconds N]

Corpora and findings stay in build-fuzz/TARGET/, so a later run goes on from there.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

import mrcfile
import nrrd
import numpy as np
import tifffile

ROOT = Path(__file__).resolve().parents[2]
DATA = np.random.default_rng(0).integers(0, 3, (2, 2, 5, 6), np.uint8)


def stackseg(*arguments: str) -> None:
    subprocess.run([ROOT / "build/bin/stackseg", *arguments, "--overwrite", "--quiet"], check=True, capture_output=True)


def tiff() -> None:
    tifffile.imwrite("imagej", DATA, imagej=True, resolution=(2, 2), metadata={"unit": "nm", "spacing": 3})
    tifffile.imwrite("single", DATA[0], imagej=True, truncate=True, byteorder=">")
    tifffile.imwrite("ome", DATA, ome=True, bigtiff=True, metadata={"axes": "CZYX", "PhysicalSizeX": 2})
    tifffile.imwrite("shaped", DATA, metadata={"axes": "CZYX"}, compression="packbits")
    tifffile.imwrite("planar", DATA.astype(np.float16), planarconfig="separate", compression="lzw", rowsperstrip=2)
    tifffile.imwrite("tiled", DATA[0].astype(np.int16), tile=(16, 16), compression="zlib", predictor=True)
    tifffile.imwrite("bits", DATA[0, 0] > 0)
    tifffile.imwrite("palette", DATA[0, 0], colormap=np.zeros((3, 256), np.uint16))
    tifffile.imwrite("jpeg", DATA.reshape(8, 5, 3), compression="jpeg")
    fei = "[Scan]\nPixelWidth=5e-9\n[Image]\nResolutionX=6\nResolutionY=4\n[PrivateFei]\nDatabarHeight=1"
    tags = [(34682, "s", 0, fei), (34118, "s", 0, "Image Pixel Size = 2 nm"), (65012, "s", 0, "um"), (65009, "d", 1, 2)]
    for first in range(3):
        tifffile.imwrite(f"microscope{first}", DATA[0, 0], extratags=tags[first:], resolution=(2, 2), resolutionunit=5)
    tifffile.imwrite("mib", DATA[0], description="BoundingBox 0 1 0 1 0 1", metadata=None)
    tifffile.imwrite("colours", DATA.reshape(5, 6, 4) * 120, photometric="rgb")
    tifffile.imwrite("soft", np.linspace(-1, 2, 30).clip(0, 1).reshape(1, 30).repeat(4, 0))
    stackseg("convert", str(Path("imagej").replace("whole.tif")), "part.tif", "--region", "1:,2:")


def nrrd_files() -> None:
    space = {"space": "RAS", "space directions": np.eye(3), "space origin": [1, 2, 3], "space units": ["nm"] * 3}
    for encoding in ("raw", "gzip", "bzip2", "ascii"):
        nrrd.write(f"{encoding}.nrrd", DATA[0].astype(np.int16), {"encoding": encoding, **space})
    stackseg("convert", "raw.nrrd", "part.seg.nrrd", "--region", "1:,2:")
    layers = {
        "encoding": "raw",
        "kinds": ["domain", "list", "domain", "domain"],
        "Segment0_Name": "a",
        "Segment1_Name": "b",
        "Segmentation_ReferenceImageExtentOffset": "1 0 0",
        "Segmentation_ConversionParameters": f"Reference image geometry|{'0;' * 16}0;2;0;4;0;5;|",
    }
    nrrd.write("layers.nrrd", DATA, layers)
    start = "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nspacings: 2 nan\n"
    Path("hex").write_text(start + "encoding: hex\nline skip: 1\n\n\n00ff 12\n34")
    Path("list").write_text(start + "encoding: raw\nbyte skip: -1\ndata file: LIST\na.nrrd\na.nrrd\n")
    Path("format").write_text(start + "encoding: raw\ndata file: %02d 1 2 1\n")


def mrc() -> None:
    for number, dtype in enumerate(("i1", ">i2", "f2", "f4")):
        mrcfile.write(str(number), DATA[0].astype(dtype), overwrite=True, voxel_size=2)


def hdf5() -> None:
    tags = json.dumps({"axes": [{"key": axis} for axis in "xzyc"]})
    lengths = np.float64([4, 4, 50]).tobytes()
    Path("tagged").write_bytes(f"2342\n{tags}\n\nstackseg_data_bar=1 4\n".encode() + lengths)
    Path("placed").write_bytes(b"234\n\ntyx\n\n\n" + lengths + b"\n" + lengths)


def ilastik() -> None:
    tags = json.dumps({"axes": [{"key": axis} for axis in "zyxc"]})
    lane = f"3451\n{tags}\nzyxc\nProjectInternal\nid\na.tif\n".encode() + np.float64([3, 4, 5, 1]).tobytes()
    block = f"\n2231\n[0:2,1:3,2:5,0:1]\n{tags}\nResin\n".encode() + np.float64([255, 0, 0]).tobytes()
    Path("project").write_bytes(lane + block)


def companion() -> None:
    planes = "".join(f'<TiffData FirstC="{c}" IFD="{c}"><UUID FileName="p.tif"/></TiffData>' for c in range(2))
    pixels = f'<Pixels DimensionOrder="XYCZT" SizeC="2" SizeZ="1" SizeT="1" PhysicalSizeX="2">{planes}</Pixels>'
    Path("channels").write_text(f"<OME><Image>{pixels}</Image></OME>")


def labkit() -> None:
    labels = {"a": [[0, 0, 0], [1, 2, 1]], "b": [[1, 2, 1]]}
    interval = {"min": [0, 0, 0], "max": [3, 3, 1]}
    Path("strokes").write_text(json.dumps({"interval": interval, "labels": labels, "colors": {"a": "#FF0000"}}))


def model() -> None:
    image = np.random.default_rng(0).integers(0, 255, (40, 40, 40), np.uint8).cumsum(2, np.float32)
    tifffile.imwrite("image.tif", image)
    tifffile.imwrite("labels.tif", (image > 2000).astype(np.uint8))
    small = ("--stages=1", "--min-gain=-1", "--levels=2", "--groups=1", "--group-size=1", "--features=gaussian")
    for dimensions in ("2", "sections", "3"):
        stackseg(
            "train",
            "--image=image.tif",
            "--labels=labels.tif",
            f"--model={dimensions}",
            "--dimensions",
            dimensions,
            *small,
        )
    stackseg("train", "--image=image.tif", "--labels=labels.tif", "--model=learned", "--levels=1", "--cell-size=2")
    stackseg("cluster", "--image=image.tif", "--clusters=2", "--look-for=phases", "--save-model=phases")
    stackseg("cluster", "--image=image.tif", "--clusters=2", "--features=mean", "--save-model=fit")
    for name in ("image.tif", "labels.tif"):
        os.remove(name)
    cascade = json.loads(Path("2").read_bytes().split(b"\n")[1])
    network = {"classes": cascade["classes"], "network": cascade["classifiers"][0]["network"] | {"inputs": 1}}
    for count in range(2, 8):
        Path(f"ldnn{count}").write_bytes(f"StackSeg ldnn 1 0\n{json.dumps(network)}\n".encode() + bytes(4 * count))


def options() -> None:
    for number, text in enumerate(("1.5 GiB", "4×4x50 nm", "1,2,3um", "0:5,:,2:", "z=1:3")):
        Path(str(number)).write_text(text)


SEEDS = {
    "tiff": tiff,
    "nrrd": nrrd_files,
    "mrc": mrc,
    "hdf5": hdf5,
    "ilastik": ilastik,
    "companion": companion,
    "labkit": labkit,
    "model": model,
    "options": options,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run fuzz", description="Fuzzes the parsers under ASan and UBSan.")
    parser.add_argument("targets", nargs="*", choices=SEEDS, help="default: all, one after another")
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: 600)")
    arguments = parser.parse_args()
    for target in arguments.targets or SEEDS:
        folder = ROOT / "build-fuzz" / target
        (folder / "corpus").mkdir(parents=True, exist_ok=True)
        os.chdir(folder / "corpus")
        SEEDS[target]()
        limits = [f"-max_total_time={arguments.seconds}", "-timeout=20", "-malloc_limit_mb=1024"]
        limits.append(f"-max_len={2**18 if target == 'model' else 2**14}")  # A learned cascade has many weights.
        command = [
            str(ROOT / "build-fuzz/bin/stackseg-fuzz"),
            "corpus",
            *limits,
            "-verbosity=0",
            "-print_funcs=0",
            "-print_final_stats=1",
        ]
        print(f"Fuzzing {target}", flush=True)
        if subprocess.run(command, cwd=folder, env=os.environ | {"STACKSEG_FUZZ_TARGET": target}).returncode != 0:
            raise SystemExit(f"{target} has a finding; its input is in {folder}.")


if __name__ == "__main__":
    main()
