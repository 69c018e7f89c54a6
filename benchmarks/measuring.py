"""Time a whole process, and read its peak memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_python(*arguments: object) -> Cost:
    # A child's peak starts at the size of its parent, so a bare interpreter stands in between.
    waiter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-S", "-c", waiter, sys.executable, *map(str, arguments)])
    unit = 1 if os.uname().sysname == "Darwin" else 1024
    return Cost(time.perf_counter() - start, int(peak) * unit / 1e6)
