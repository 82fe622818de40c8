"""Builds the last commit in each of the other supported ways, on Debian without conda: ./run test-install

Builds go in a temporary folder. STACKSEG_ROUTES=FOLDER keeps them, so a second run rebuilds only what changed.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from consumer import ROOT, check_consumer, run

pytestmark = pytest.mark.skipif(not Path("/etc/debian_version").exists(), reason="needs Debian's packages")

CORES = os.cpu_count()
COMMIT = run("git", "-C", ROOT, "rev-parse", "HEAD", capture_output=True, text=True).stdout.strip()
CONDA_VARIABLES = r"(CONDA|MAMBA).*|CC|CXX|CPP|.*FLAGS|CMAKE_(PREFIX_PATH|ARGS)|VIRTUAL_ENV"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where to work, with conda out of sight."""
    folder = Path(os.environ.get("STACKSEG_ROUTES") or tmp_path_factory.mktemp("routes")).resolve()
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if re.fullmatch(CONDA_VARIABLES, name)]:
            patch.delenv(name)
        patch.setenv("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
        patch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", str(CORES))
        if shutil.which("ccache"):  # The two builds with ITK's sources then share their objects.
            patch.setenv("CMAKE_CXX_COMPILER_LAUNCHER", "ccache")
            patch.setenv("CCACHE_IGNOREOPTIONS", "-W*")
        yield folder


@pytest.fixture(scope="module")
def itk(folder):
    """Debian's ITK sources, fetched without root or a change to the system's list of sources."""
    source = folder / "ITK"
    if not source.exists():
        (folder / "apt/lists/partial").mkdir(parents=True, exist_ok=True)
        query = ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)"]
        lines = run(*query, "Identifier: Packages", "Origin: Debian", capture_output=True, text=True).stdout
        (folder / "apt/sources.list").write_text(lines)
        settings = [
            f"Etc::SourceList={folder}/apt/sources.list",
            "Etc::SourceParts=-",
            f"State::Lists={folder}/apt/lists",
        ]
        apt = ["apt-get", *(f"-oDir::{setting}" for setting in [*settings, f"Cache={folder}/apt"])]
        run(*apt, "update")
        run(*apt, "source", "--download-only", "insighttoolkit5", cwd=folder / "apt")
        run("dpkg-source", "--no-copy", "--extract", next(folder.glob("apt/*.dsc")), source)
    shutil.copy2(ROOT / "CMake/StackSeg.remote.cmake", source / "Modules/Remote")
    # ITK is built unoptimised, to save time. StackSeg's tests would then be too slow.
    (folder / "optimise.cmake").write_text('set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")')
    return source


def build(source, tree, **definitions):
    definitions |= {
        "CMAKE_PROJECT_StackSeg_INCLUDE": tree.parent / "optimise.cmake",
        "Python3_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
    }
    run("cmake", "-S", source, "-B", tree, "-G", "Ninja", *(f"-D{name}={value}" for name, value in definitions.items()))
    run("cmake", "--build", tree)


def build_itk(source, with_stackseg):
    """Only the modules that StackSeg needs."""
    tree = source.parent / "itk-build"
    build(
        source,
        tree,
        CMAKE_C_FLAGS_RELEASE="-O0 -DNDEBUG",
        CMAKE_CXX_FLAGS_RELEASE="-O0 -DNDEBUG",
        CMAKE_INSTALL_PREFIX=source.parent / "itk-prefix",  # ITK 5.2's Eigen ignores a prefix that is given later.
        BUILD_EXAMPLES="OFF",
        ITK_BUILD_DEFAULT_MODULES="OFF",
        ITKGroup_Core="OFF",
        **{
            f"Module_{name}": "ON"
            for name in re.findall(r"^ +(ITK\w+)$", (ROOT / "itk-module.cmake").read_text(), re.M)
        },
        Module_StackSeg=with_stackseg,
        Module_StackSeg_GIT_REPOSITORY=ROOT.as_uri(),
        Module_StackSeg_GIT_TAG=COMMIT,
        StackSeg_BUILD_PROGRAMS="ON",
        StackSeg_BUILD_TESTS="ON",
    )
    return tree


def check_out(clone):
    run("git", "init", "--quiet", clone)
    run("git", "-C", clone, "fetch", "--quiet", ROOT, COMMIT)
    run("git", "-C", clone, "checkout", "--quiet", COMMIT)
    return clone


def pass_tests(tree):
    run("ctest", "--test-dir", tree, "--output-on-failure", "--no-tests=error", "-j", CORES)


def test_run_builds_and_passes_on_debians_packages(folder):
    clone = check_out(folder / "debian")
    run(clone / "run", "test")
    assert "ITK_DIR:PATH=/usr/" in (clone / "build/CMakeCache.txt").read_text()


def test_fetch_content_builds_only_the_library(folder):
    project = folder / "fetching-project"
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("CLI11", "GTest", "VTK", "Python3")]
    check_consumer(project, "-DFROM=git", f"-DREPOSITORY={ROOT.as_uri()}", f"-DTAG={COMMIT}", *absent)
    assert not (project / "build/_deps/stackseg-build/bin").exists()


def test_inside_itk(folder, itk):
    tree = build_itk(itk, "ON")
    pass_tests(tree / "Modules/Remote/StackSeg")
    run("cmake", "--install", tree)
    check_consumer(folder / "itk-prefix-project", "-DFROM=itk", f"-DCMAKE_PREFIX_PATH={folder}/itk-prefix")


def test_against_an_itk_build_tree(folder, itk):
    tree = build_itk(itk, "OFF")
    build(check_out(itk / "Modules/Remote/StackSeg"), folder / "external-build", ITK_DIR=tree)
    pass_tests(folder / "external-build")
    check_consumer(folder / "itk-tree-project", "-DFROM=itk", f"-DITK_DIR={tree}")
