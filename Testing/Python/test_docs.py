"""Runs the code and the commands of docs/python.md and docs/dask.md."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import stackseg
import zarr
from synthetic_em import MEMBRANE
from test_ome_zarr import write_image

DOCS = Path(__file__).resolve().parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_python_page(stack, capsys):
    stackseg.write("stack.tif", stack.image[:2, :80, :80])
    stackseg.write("labels.tif", stack.classes[:2, :80, :80] != MEMBRANE)
    exec("\n".join(blocks("python.md", "python")), {})
    printed = capsys.readouterr().out.splitlines()
    assert float(printed[0]) > 0.7 and printed[1].endswith("(2, 80, 80, 3)") and float(printed[-1]) > 0.9
    assert stackseg.read("cells.tif").array.max() > 2


@pytest.fixture
def expected(stack, model):
    write_image(stack.image)
    Path("in.zarr").rename("em.ome.zarr")
    model.save("membranes.chm")
    return stackseg.predict(model, stack.image)


def test_the_dask_pages_code(expected, capsys):
    exec("\n".join(blocks("dask.md", "python")), {})
    assert float(capsys.readouterr().out) == (expected > 127).mean()


@pytest.mark.parametrize("script", blocks("dask.md", "sh"), ids=["local", "slurm"])
def test_the_dask_pages_commands(expected, script):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    stand_ins = f"""
        hostname() {{ echo 127.0.0.1; }}
        srun() {{ "$@" --host 127.0.0.1; }}
        dask() {{ "{sys.executable}" -m dask "$@" --dashboard-address 127.0.0.1:0; }}
        stackseg-zarr() {{ "{sys.executable}" -m stackseg._zarr_command "$@"; }}
    """
    script = stand_ins + script.replace("8786", str(port)) + "echo $?; sleep 600"
    with subprocess.Popen(["bash", "-c", script], stdout=subprocess.PIPE, text=True, start_new_session=True) as job:
        try:
            status = next(line for line in job.stdout if line.strip().isdigit())
        finally:
            os.killpg(job.pid, signal.SIGKILL)  # As SLURM ends what a script leaves running.
    assert status == "0\n"
    np.testing.assert_array_equal(zarr.open_array("membranes.ome.zarr/0")[:], expected)
