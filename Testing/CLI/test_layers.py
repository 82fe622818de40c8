"""Rules of the source's layout that the compiler can't check."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PARTS = re.search(r"StackSeg_PARTS ([\w ]+)", (ROOT / "CMakeLists.txt").read_text())[1].split()


def sources(*folders):
    return [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cxx")]


def test_a_part_includes_only_earlier_parts_and_an_interface_no_private_header():
    owners = {}
    for part in PARTS:
        for path in sources(f"Modules/{part}"):
            public = "include" in path.parts
            owners[path.relative_to(ROOT / "Modules" / part / ("include" if public else "src")).as_posix()] = (
                part,
                public,
            )
    users = {f"Modules/{part}": PARTS[:i] for i, part in enumerate(PARTS)} | {"Modules/IO": ["Core"]}
    for folder, allowed in (users | dict.fromkeys(("Modules/CLI", "Wrapping"), PARTS)).items():
        for path in sources(folder):
            for name in re.findall(r'#include "(.*)"', path.read_text()):
                if name in owners and not (path.parent / name).exists():
                    part, public = owners[name]
                    assert folder == f"Modules/{part}" or part in allowed, f"{path} includes {name}"
                    assert public or allowed is not PARTS, f"{path} includes the private {name}"


def test_no_message_spells_a_flag_and_each_names_a_real_option(stackseg):
    commands = re.findall(r"^  (\w+) ", stackseg("--help").stdout, re.M)
    known = set(re.findall(r" --?([a-z][a-z-]*)", "".join(stackseg(command, "--help").stdout for command in commands)))
    for path in sources(*(f"Modules/{part}" for part in PARTS), "Wrapping", "Examples/Viewer"):
        code = re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(), flags=re.S)
        for text in re.findall(r'"((?:[^"\\\n]|\\.)*)"', code):
            assert not re.search(r"(?:^|[ (])--[a-z]", text), f"{path}: {text}"
        if "Viewer" not in path.parts:
            assert set(re.findall(r'\b(?:Option|Switch)\("([^"]*)"', code)) <= known, path
