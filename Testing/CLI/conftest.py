"""Fixtures for the tests of the command line. STACKSEG names the program; the default is build/bin/stackseg."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from desktop import virtual_display
from viewing import SIZE, Viewer

ROOT = Path(__file__).resolve().parents[2]


class Program:
    """Runs stackseg in a folder. Arguments may be paths or numbers."""

    def __init__(self, folder):
        self.path = Path(os.environ.get("STACKSEG", ROOT / "build/bin/stackseg")).resolve()
        self.folder = folder

    def command(self, *arguments):
        return [str(part) for part in (self.path, *arguments)]

    def run(self, *arguments, **options):
        return subprocess.run(
            self.command(*arguments), cwd=self.folder, capture_output=True, text=True, errors="replace", **options
        )

    def __call__(self, *arguments, **options):
        """Asserts success."""
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def fails(self, *arguments, code=1, **options):
        """Asserts the exit code and a message of one line, and returns that."""
        result = self.run(*arguments, "--quiet", **options)
        assert result.returncode == code, result.stderr
        assert result.stderr.startswith("stackseg: ") and result.stderr.count("\n") == 1, result.stderr
        return result.stderr


@pytest.fixture
def stackseg(tmp_path, monkeypatch):
    """The program. Both it and the test work in an empty folder, so plain file names do."""
    program = Program(tmp_path)
    monkeypatch.chdir(tmp_path)
    return program


@pytest.fixture(scope="module")
def module_stackseg(tmp_path_factory):
    """The program, for fixtures that make something once for a whole file of tests, in its `folder`."""
    return Program(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the data sets in ../shared/data, which may not be redistributed")
    return folder


@pytest.fixture(scope="session")
def display():
    if not shutil.which("Xvfb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs Xvfb; on Debian, the packages xvfb and libgl1-mesa-dri"
        )
    with virtual_display() as name:
        yield name


@pytest.fixture
def view(stackseg, display, monkeypatch):
    """Opens the viewer's window, in the test's folder. Use the result in a `with`."""
    # Mesa's cache has threads of the lowest priority, which on a busy machine keep a process from ending.
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
    return lambda *arguments: Viewer(display, stackseg.path.with_name("stackseg-view"), *arguments, "--size", SIZE)
