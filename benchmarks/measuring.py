"""Run what is measured in a process of its own."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lineament import Job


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


@contextmanager
def serving(gallery: Path) -> Iterator[int]:
    """The port of `lineament serve`."""
    line = [sys.executable, "-m", "lineament", "serve", gallery, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r":(\d+)/", server.stdout.readline())[1])
        finally:
            server.terminate()


class Printing(Job):
    """Shows each note as it comes."""

    def note(self, text: str) -> None:
        print(text, file=sys.stderr)
