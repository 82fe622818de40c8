"""The stackseg-zarr command."""

import argparse
import json
import signal
import sys
import warnings
from typing import Any

from . import CHMModel, ClusterModel, Error, ResultWarning, _core, load, pin_simd
from ._messages import spelled
from ._options import Row

OUTPUTS = dict.fromkeys(CHMModel.outputs + ClusterModel.outputs)
SHARED_OPTIONS = ("mask", "scheduler", "workers", "level", "spacing", "block", "memory", "overwrite")
ENGINE_OPTIONS = [row for row in map(Row._make, _core.block_options()) if row.name not in ("threads", "memory")]


def as_flag(name: str, value: str = "", is_switch: bool = False) -> str:
    return f"--{name} {value}".rstrip()


def _words_of(problem: BaseException | str) -> str:
    message = problem.message if isinstance(problem, Error | ResultWarning) else None
    return " ".join((spelled(message, as_flag) if message else str(problem)).split())


def lengths(text: str) -> list[int]:
    return [int(length) for length in reversed(text.split("x"))]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "stackseg-zarr",
        description="Segments an OME-Zarr image of any size on a Dask cluster. Run it again to resume.",
        epilog="Example: stackseg-zarr --model membranes.chm --image em.ome.zarr --probability membranes.ome.zarr",
    )
    add = parser.add_argument
    add("--model", required=True, metavar="M", help="from stackseg train, or stackseg cluster --save-model")
    add("--image", required=True, metavar="ZARR", help="an OME-Zarr image, version 0.4 or 0.5")
    add("--mask", metavar="ZARR", help="an OME-Zarr image of the same size; work only where it is not 0")
    outputs = parser.add_argument_group("the output (one)").add_mutually_exclusive_group(required=True)
    for name in OUTPUTS:
        makers = [
            command for command, kind in (("predict", CHMModel), ("cluster", ClusterModel)) if name in kind.outputs
        ]
        outputs.add_argument(f"--{name}", metavar="OUT", help=f"as in stackseg {' and '.join(makers)}")
    for row in ENGINE_OPTIONS:
        kind: Any = {"action": "store_true"} if row.role == "switch" else {"choices": row.words or None}
        add(as_flag(row.name), dest=row.keyword, help=row.describe(as_flag).replace("%", "%%"), **kind)
    add("--level", type=int, default=0, metavar="N", help="of the input's pyramid (default: 0, the finest)")
    add("--spacing", metavar="SIZE", help="voxel size in place of the input's, as in 4x4x50nm")
    add("--scheduler", metavar="ADDRESS", help="of a dask.distributed cluster (default: start one on this machine)")
    add("--workers", type=int, metavar="N", help="processes of the local cluster (default: one for each core)")
    add(
        "--block", type=lengths, metavar="XxYxZ", help="voxels in a task, as in 2048x2048x16 (default: from the chunks)"
    )
    add("--memory", metavar="SIZE", help="the engine's working memory in each task, as in 2G")
    add("--simd", metavar="NAME", help="instruction set of all workers, such as AVX2 (default: this machine's best)")
    add("--overwrite", action="store_true", help="start afresh in place of an earlier result")
    add("--json", action="store_true", help="print the result as JSON")
    add("--quiet", action="store_true", help="show no progress")
    return parser


def _run(arguments: dict[str, Any]) -> None:
    try:
        from .ome_zarr import predict
    except ModuleNotFoundError as cause:
        raise Error(f"{cause.name} is missing. Install StackSeg with its extra, as stackseg[dask].") from cause

    shown = -1

    def show(done: float) -> None:
        nonlocal shown
        if int(100 * done) > shown:
            shown = int(100 * done)
            print(f"Segmenting: {shown} %", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)

    pin_simd(arguments["simd"])
    output = next(name for name in OUTPUTS if arguments[name] is not None)
    summary = predict(
        load(arguments["model"]),
        arguments["image"],
        arguments[output],
        output,
        progress=None if arguments["quiet"] else show,
        **{name: arguments[name] for name in SHARED_OPTIONS},
        **{row.keyword: arguments[row.keyword] for row in ENGINE_OPTIONS if arguments[row.keyword] is not None},
    )
    resumed = f", of which {summary.resumed_blocks} were done before" if summary.resumed_blocks else ""
    text = f"Segmented {summary.voxels} voxels in {summary.blocks} block(s){resumed}."
    print(json.dumps(summary._asdict()) if arguments["json"] else text)


def main() -> None:
    arguments = vars(_parser().parse_args())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As a batch system sends at its time limit.
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {_words_of(message)}\n"
    try:
        _run(arguments)
    except KeyboardInterrupt:
        print("\nstackseg-zarr: interrupted; the same command resumes.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:  # Codecs, file systems and Dask each have kinds of their own.
        kind = "" if isinstance(error, Error | OSError) else f"{type(error).__name__}: "
        sys.exit(f"stackseg-zarr: {kind}{_words_of(error)}")


if __name__ == "__main__":
    main()
