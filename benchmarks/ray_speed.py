"""A scan on two Ray workers against one on two threads.

usage: python benchmarks/ray_speed.py LFW_PHOTOS

The pace is taken after the first tenth of the photos, and the start is given apart.
"""

import sys
import tempfile
import time
from pathlib import Path

from embed_speed import composed, linked
from sizes import sized

from lineament import Config, Gallery

SMALL, LARGE = sized((1000, 60), (2, 2))  # photos
BATCH = sized(0.05, -1)  # seconds within which results come together


def timed(folder: Path, ray: str | None) -> tuple[float, float]:
    """Photos a second, and seconds in all."""
    with tempfile.TemporaryDirectory() as work, Gallery(Path(work, "a.db"), Config(threads=2)) as gallery:
        start = time.perf_counter()
        times = [time.perf_counter() for _ in gallery.scan_each(folder, ray=ray)]
    steady = [each for each in times if each > times[len(times) // 10] + BATCH]
    return len(steady) / (times[-1] - times[len(times) // 10]), times[-1] - start


def main(lfw: Path, work: Path) -> None:
    photos = sorted(lfw.glob("*/*.jpg"))
    cases = {
        f"{SMALL:,} photos of 250 px": linked(work / "small", photos[::6][:SMALL]),
        f"{LARGE} photos of 12 MP": composed(photos[::30], LARGE, 3, 2, 1000, work / "large"),
    }
    for title, folder in [*cases.items()][: sized(2, 1)]:
        (threads, plain), (workers, whole) = timed(folder, None), timed(folder, "local")
        print(
            f"{title}: {workers:.1f} a second against {threads:.1f}, or {workers / threads:.0%}; "
            f"{whole:.0f} s in all against {plain:.0f}",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name))
