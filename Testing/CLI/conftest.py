"""Fixtures for the tests of the command line. STACKSEG names the program; the default is build/bin/stackseg."""

import json
import os
import subprocess
from pathlib import Path

import pytest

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
