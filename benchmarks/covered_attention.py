"""Does pair attention leave a covered part of a face? It also draws that, on a public-domain portrait.

usage: python benchmarks/covered_attention.py DATA OUT.png
"""

import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from markdown_tables import print_table
from matplotlib.figure import Figure
from sizes import sized
from unseen_people import crops_by_person

from lineament import Recognizer
from lineament.degradations import covers
from lineament.drawing.demo_scene import portraits

GRID, FACES = 7, sized(300, 2)
COVERS = {
    "Mask": covers.mask,
    "Sunglasses": covers.sunglasses,
    "Hand": covers.hand,
    "A fifth": lambda crop, random: covers.patch(crop, random, share=0.2),
}


def of_blocks(model: Recognizer, crop: np.ndarray) -> np.ndarray:
    pairs = model.engine.splitter(crop).attention
    return ((pairs.sum(axis=0) + pairs.sum(axis=1)) / (2 * pairs.sum())).reshape(GRID, GRID)


def share_moved(model: Recognizer, crops: list[np.ndarray], cover) -> str:
    random, shares = np.random.default_rng(0), []
    for crop in crops:
        hidden = cover(crop, random)
        covered = cv2.resize(hidden.opacity, (GRID, GRID), interpolation=cv2.INTER_AREA)
        shares.append([(of_blocks(model, each) * covered).sum() for each in (crop, hidden.over(crop))])
    return "{:.1%} to {:.1%}".format(*np.mean(shares, axis=0))


def draw(model: Recognizer, output: str) -> None:
    crop = model.faces(portraits()["Eileen Collins"])[0].crop
    shown = {"Uncovered": crop} | {
        name: cover(crop, np.random.default_rng(1)).over(crop) for name, cover in COVERS.items()
    }
    figure, bare = Figure((10, 3.7), layout="constrained"), of_blocks(model, crop)
    axes = figure.subplots(2, len(shown))
    for (above, below), (name, face) in zip(axes.T, shown.items(), strict=True):
        above.imshow(face), above.set_title(name), above.axis("off"), below.axis("off")
        if face is crop:
            figure.colorbar(below.imshow(100 * bare, cmap="magma"), ax=below, label="% of attention", location="left")
        else:
            change = below.imshow(100 * (of_blocks(model, face) - bare), cmap="RdBu", vmin=-1.5, vmax=1.5)
    figure.colorbar(change, ax=axes[1, -1], label="Change, in points", extend="both")
    figure.savefig(output, dpi=90)


def main(data: Path, output: str) -> None:
    crops, rows = [faces[0][1].pixels for faces in crops_by_person(data, {"test"})[:FACES]], []
    for name in ("afrn", "builtin"):
        model = Recognizer(name)
        kept = [model.engine.splitter(crop).attention > 0 for crop in crops]
        shared = np.mean([(one & other).sum() / one.sum() for one, other in pairwise(kept)])
        rows.append([f"`{name}`", *(share_moved(model, crops, cover) for cover in COVERS.values()), f"{shared:.0%}"])
    print_table(["Attention on the part, bare and covered", *COVERS, "Pairs that strangers share"], rows)
    draw(model, output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
