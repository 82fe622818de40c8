"""Installs the build tree that STACKSEG_BUILD names, by default build/, and moves the prefix before using it."""

import os
import subprocess

import pytest
from consumer import ROOT, check_consumer, run

BUILD = os.environ.get("STACKSEG_BUILD", ROOT / "build")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved elsewhere")


def test_the_program_starts_with_nothing_activated(prefix):
    assert "predict" in run(prefix / "bin/stackseg", "--help", env={}, capture_output=True, text=True).stdout


def test_the_package_refers_to_neither_the_sources_nor_the_build_tree(prefix):
    files = list(prefix.glob("lib*/**/cmake/StackSeg/*.cmake"))
    assert files
    for file in files:
        assert f"{ROOT}/Modules" not in file.read_text() and f"{BUILD}/" not in file.read_text(), file


def test_a_project_trains_and_predicts_through_find_package(prefix, tmp_path):
    check_consumer(tmp_path, "-DFROM=prefix", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_a_project_with_another_version_of_itk_is_told_so(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.21)
        project(Lab NONE)
        set(ITK_FOUND TRUE)
        set(ITK_VERSION_MAJOR 4)
        set(ITK_VERSION_MINOR 13)
        find_package(StackSeg REQUIRED)"""
    )
    command = ["cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0 and "uses the ITK 4.13" in " ".join(result.stderr.split())
