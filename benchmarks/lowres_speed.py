"""`sface-lowres` as a share of `sface`'s speed, on whole photos and on crops of several sizes.

usage: python benchmarks/lowres_speed.py LFW_PHOTOS
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
from sizes import sized

from lineament import Recognizer
from lineament.degradations.degrade import small

PHOTOS, ROUNDS = sized((400, 7), (2, 1))


def seconds(recognizer: Recognizer, photos: list, aligned: bool) -> float:
    start = time.perf_counter()
    for _ in recognizer.faces_of_each(photos, aligned=aligned):
        pass
    return time.perf_counter() - start


def main(root: Path) -> None:
    sface, lowres, random = Recognizer("sface"), Recognizer("sface-lowres"), np.random.default_rng(0)
    photos = [min(person.iterdir()) for person in sorted(root.iterdir())[:PHOTOS]]
    crops = [faces[0].crop for _, faces in sface.faces_of_each(photos, face="central")]
    cases = {"Photos of 250 px": photos, "Clean crops": crops}
    cases |= {f"Crops of {side} px": [small(crop, random, side=side) for crop in crops] for side in (56, 40, 28, 20)}
    for name, some in cases.items():
        aligned = some is not photos
        shares = [seconds(sface, some, aligned) / seconds(lowres, some, aligned) for _ in range(ROUNDS)]
        print(f"{name}: {statistics.median(shares):.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
