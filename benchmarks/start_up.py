"""How long `verify` takes as a whole process, against another commit's source, taking turns.

usage: python benchmarks/start_up.py OTHER_SRC
"""

import os
import statistics
import sys
from pathlib import Path

from measuring import run_python
from sizes import sized

from lineament.drawing.demo_scene import portraits


def main(other: str) -> None:
    photo, times = next(iter(portraits().values())), [(other, []), (str(Path(__file__).parents[1] / "src"), [])]
    for _ in range(sized(8, 2)):
        for source, its in times:
            os.environ["PYTHONPATH"] = source
            its.append(run_python("-m", "lineament", "verify", photo, photo).seconds)
    theirs, ours = (statistics.median(its[1:]) for _, its in times)
    print(f"verify: {ours:.2f} s against {theirs:.2f}, or {ours / theirs:.2f}x")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
