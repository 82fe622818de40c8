"""The 3D Slicer modules, driven through ctk-cli's reading of their XML, with arguments built as Slicer builds them."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import ctk_cli
import nrrd
import numpy as np
import pytest

MODULES = ("StackSegTrain", "StackSegPredict", "StackSegObjects", "StackSegCells", "StackSegMeasure", "StackSegCluster")
AWKWARD_NAME = 'a<b & "c"'
GRID = {
    "space": "left-posterior-superior",
    "space directions": np.array([[0, -0.5, 0], [0.5, 0, 0], [0, 0, 3.0]]),
    "space origin": np.array([10.0, -20.0, 30.0]),
}


@dataclass
class Outcome:
    status: int
    output: str
    errors: str
    returned: dict


@pytest.fixture
def folder(stackseg):
    return stackseg.path.parents[1] / "slicer"


@pytest.fixture
def apply(folder):
    """Presses Apply on a panel: every value that is set goes under its long flag, defaults included."""

    def run(name, succeeds=True, **chosen):
        module = ctk_cli.CLIModule(str(folder / name))
        _, options, _ = module.classifyParameters()
        command = [module.path, "--returnparameterfile", "return.params"]
        for option in options:
            value = chosen.pop(option.name, option.default)
            if option.typ == "boolean":
                command += [option.longflag] if value else []
            elif value not in (None, ""):
                command += [option.longflag, str(value)]
        assert not chosen
        process = ctk_cli.popenCLIExecutable(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        output, errors = process.communicate()
        if not succeeds:
            assert process.returncode != 0 and errors.count("\n") == 1
            return Outcome(process.returncode, output, errors, {})
        assert (process.returncode, errors) == (0, "")  # Slicer takes any text there for an error.
        lines = [line.split("=", 1) for line in Path("return.params").read_text().splitlines()]
        returned = {key.strip(): value.strip() for key, value in lines}
        assert set(returned) == {p.name for p in module.parameters() if not p.longflag}
        check_progress(output)
        return Outcome(0, output, errors, returned)

    return run


def check_progress(output):
    done = [float(text) for text in re.findall("<filter-progress>([^<]*)</filter-progress>", output)]
    assert len(done) > 1 and done == sorted(done) and done[0] > 0 and done[-1] == 1
    for tag in ("progress", "name", "comment", "time", "start", "end"):  # In the order in which Slicer strips them.
        output, count = re.subn(rf"<filter-{tag}>[^<]*</filter-{tag}>\s*", "", output)
        assert count > 0
    assert "<" not in output


def segments_of(header):
    keys = [key.removesuffix("Name") for key in header if re.fullmatch(r"Segment\d+_Name", key)]
    return {header[f"{k}Name"]: (int(header[f"{k}LabelValue"]), np.float32(header[f"{k}Color"].split())) for k in keys}


def assert_same_grid(header, reference):
    assert np.allclose(header["space directions"][-3:], reference["space directions"])
    assert np.allclose(header["space origin"], reference["space origin"])


@pytest.fixture
def scene(stackseg):
    """A turned volume with a bright half, and strokes in a segmentation that is cropped and named as Slicer does."""
    truth = np.ones((64, 48, 3), np.uint8)
    truth[32:] = 2
    nrrd.write("volume.nrrd", np.random.default_rng(0).normal(truth * 80, 10).astype(np.int16), GRID)
    strokes = np.zeros((48, 30, 1), np.uint8)
    strokes[:6], strokes[-6:] = 1, 2
    header = GRID | {"space origin": GRID["space origin"] + np.array([8, 9, 1]) @ GRID["space directions"]}
    for i, (name, colour) in enumerate([("dark", "0.1 0.2 0.3"), (AWKWARD_NAME, "1 0.5 0")]):
        fields = {"ID": f"Segment_{i}", "Name": name, "Color": colour, "LabelValue": i + 1, "Layer": 0}
        header |= {f"Segment{i}_{key}": str(value) for key, value in fields.items()}
    nrrd.write("segmentation.nrrd", strokes, header)
    return {"image": "volume.nrrd", "labels": "segmentation.nrrd", "model": "m.chm"}, truth


def test_the_folder_holds_only_the_modules(folder):
    assert sorted(Path(path).name for path in ctk_cli.listCLIExecutables(str(folder))) == sorted(MODULES)


@pytest.mark.parametrize("name", MODULES)
def test_xml_is_sound_and_agrees_with_the_program(folder, name, caplog):
    module = ctk_cli.CLIModule(str(folder / name))
    assert all("cannot be passed" in message for message in caplog.messages)  # Said of every return parameter.
    _, options, results = module.classifyParameters()
    assert len(caplog.messages) == len(results) and all(result.channel == "output" for result in results)
    usage = subprocess.run([module.path, "--help"], capture_output=True, text=True).stdout
    accepted = dict(re.findall(r"^ +(--\w+)(?: TEXT)?\s+(.*\S)", usage, re.M))
    del accepted["--xml"], accepted["--returnparameterfile"], accepted["--version"]
    assert accepted == {option.longflag: option.label for option in options}
    assert all(re.fullmatch(r"--[A-Za-z_]\w*", option.longflag) and option.description for option in options)
    assert all(option.default in option.elements for option in options if option.elements)


@pytest.mark.parametrize("name", MODULES)
def test_choices_and_defaults_are_the_jobs_own(folder, name, stackseg):
    usage = " ".join(stackseg(name.removeprefix("StackSeg").lower(), "--help").stdout.split())
    for option in ctk_cli.CLIModule(str(folder / name)).classifyParameters()[1]:
        if option.elements and option.name != "unlabelled":
            words, text = re.search(rf" --{option.name.replace('_', '-')} (\S+\|\S+) (.*?) --", usage).groups()
            assert set(option.elements) - {"default"} == set(words.split("|"))
            assert option.default == "default" or f"(default: {option.default})" in text


def test_an_option_without_a_place_of_its_own_is_offered_too(apply, scene, stackseg):
    files, _ = scene
    assert "in 2D" in apply("StackSegTrain", **files, stages="0", group_size="3").output
    info = stackseg.json("info", "m.chm")
    assert (info["stages"], info["network"][1]) == (0, 3)
    assert '"Group size": "x"' in apply("StackSegTrain", succeeds=False, **files, group_size="x").errors


def test_segments_keep_their_names_colours_and_position(apply, scene):
    files, truth = scene
    assert apply("StackSegTrain", **files).returned["classes"] == f"dark, {AWKWARD_NAME}"
    apply("StackSegPredict", image="volume.nrrd", model="m.chm", labels="out.seg.nrrd", probability="p.nrrd")
    labels, header = nrrd.read("out.seg.nrrd")
    segments = segments_of(header)
    assert list(segments) == ["dark", AWKWARD_NAME]
    assert np.allclose([colour for _, colour in segments.values()], [[0.1, 0.2, 0.3], [1, 0.5, 0]])
    assert np.mean((labels == segments[AWKWARD_NAME][0]) == (truth == 2)) > 0.85
    assert_same_grid(header, GRID)
    assert nrrd.read("p.nrrd")[0].shape == (2, *truth.shape)


def test_modules_give_what_the_command_gives(apply, scene, stackseg):
    files, _ = scene
    apply("StackSegTrain", **files, segment=AWKWARD_NAME, seed=3)
    stackseg(
        "train",
        "--image",
        "volume.nrrd",
        "--labels",
        "segmentation.nrrd",
        "--foreground",
        "2",
        "--seed",
        "3",
        "--model",
        "own.chm",
    )
    assert Path("m.chm").read_bytes() == Path("own.chm").read_bytes()
    returned = apply("StackSegCluster", image="volume.nrrd", clusters=2, labels="c.seg.nrrd").returned
    assert (
        returned["clustersFound"] == "2" and "separated" in returned["verdict"] and returned["shares"].count("%") == 2
    )
    stackseg("cluster", "--image", "volume.nrrd", "--clusters", "2", "--labels", "own.seg.nrrd")
    assert Path("c.seg.nrrd").read_bytes() == Path("own.seg.nrrd").read_bytes()


def test_messages_speak_of_the_panel(apply, scene):
    files, _ = scene
    Path("m.chm").write_text("a week of work")
    assert '"Replace the model file"' in apply("StackSegTrain", succeeds=False, **files).errors
    assert Path("m.chm").read_text() == "a week of work"
    assert f"dark, {AWKWARD_NAME}" in apply("StackSegTrain", succeeds=False, **files, segment="light").errors
    assert '"Volume" is required' in apply("StackSegPredict", succeeds=False, model="m.chm").errors
    assert "choose an output" in apply("StackSegCluster", succeeds=False, image="volume.nrrd").errors


def test_own_libraries_come_before_slicers(folder, tmp_path):
    program = folder / "StackSegPredict"
    needed = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    own = re.findall(r"(libITK\S+) => (?!/lib|/usr/lib)", needed)
    if not own:
        pytest.skip("ITK is static or the system's, so there is no path to put first")
    for library in own:
        (tmp_path / library).write_text("Slicer's own")
    subprocess.run([program, "--xml"], env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}, check=True)


def test_files_that_slicer_wrote(apply, shared):
    files = shared / "data/formats/slicer"
    image = files / "CTChest4.nrrd"
    truth, drawn = nrrd.read(str(files / "Segmentation.seg.nrrd"))
    trained = apply(
        "StackSegTrain",
        image=image,
        labels=files / "Segmentation.seg.nrrd",
        model="m.chm",
        unlabelled="none",
        preset="fast",
    )
    assert 0 < float(trained.returned["heldBackScore"]) <= 1
    apply("StackSegPredict", image=image, model="m.chm", labels="out.seg.nrrd", uncertainty="u.nrrd")
    labels, header = nrrd.read("out.seg.nrrd")
    np.testing.assert_equal(segments_of(header), segments_of(drawn))
    assert_same_grid(header, drawn)
    assert np.mean(labels == truth) > 0.9

    overlapping = {"image": image, "labels": files / "SegmentationOverlapping.seg.nrrd", "model": "one.chm"}
    assert '"Only this segment"' in apply("StackSegTrain", succeeds=False, **overlapping).errors
    assert (
        apply("StackSegTrain", **overlapping, segment="right lung", preset="fast").returned["classes"]
        == "background, right lung"
    )

    apply("StackSegCluster", image=image, labels="c.seg.nrrd", membership="u.nrrd", typicality="t.nrrd")
    clusters, header = nrrd.read("c.seg.nrrd")
    assert list(segments_of(header)) == ["Cluster 1", "Cluster 2", "Cluster 3"] and set(np.unique(clusters)) == {
        1,
        2,
        3,
    }
    assert_same_grid(header, drawn)


def test_objects_come_back_as_a_label_map_a_table_and_a_model_in_the_volumes_place(apply):
    x, y, z = np.ogrid[:40, :30, :8]
    balls = np.minimum(np.hypot(np.hypot(x - 10, y - 15), 6 * z - 18), np.hypot(np.hypot(x - 30, y - 12), 6 * z - 24))
    nrrd.write("p.nrrd", np.uint8(255 * (balls < 8)), GRID)
    outputs = {"labels": "ids.nrrd", "table": "t.csv", "mesh": "m.ply", "report": "r.html"}
    assert apply("StackSegObjects", probability="p.nrrd", **outputs).returned == {"count": "2"}
    assert_same_grid(nrrd.read("ids.nrrd")[1], GRID)
    header, body = Path("m.ply").read_bytes().split(b"end_header\n")
    count = int(re.search(rb"element vertex (\d+)", header)[1])
    vertices = np.frombuffer(body, [("at", "<f4", 3), ("id", "<u4"), ("colour", "u1", 3)], count)
    centre = GRID["space origin"] + np.array([10, 15, 3]) @ GRID["space directions"]
    assert b"SPACE=LPS" in header and np.allclose(vertices["at"][vertices["id"] == 1].mean(0), centre, atol=0.1)
    assert "Replace the report" in apply("StackSegMeasure", succeeds=False, labels="ids.nrrd", report="r.html").errors
    assert apply("StackSegMeasure", labels="ids.nrrd", table="t.csv").returned == {"count": "2"}
    cells = apply("StackSegCells", probability="p.nrrd", labels="ids.nrrd").returned["count"]
    assert int(cells) == nrrd.read("ids.nrrd")[0].max()
