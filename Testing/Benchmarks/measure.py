"""Runs a command and writes its seconds and peak bytes to a file: measure.py FILE COMMAND ...

A child's peak memory starts at its parent's, so this is a small process of its own.
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
    with open(sys.argv[1], "w") as file:
        print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
