"""Starts the wheel's stackseg program. It lies outside the package, whose import would cost more than most commands."""

import os
import signal
import subprocess
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "stackseg", "bin", "stackseg")
    if os.name == "nt":  # Windows has no exec that keeps the process.
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(program, ["stackseg", *sys.argv[1:]])
