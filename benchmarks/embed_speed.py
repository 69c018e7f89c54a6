"""`lineament embed` against OpenCV's loop, each as a whole process, taking turns.

usage: python benchmarks/embed_speed.py LFW_PHOTOS [small] [large] [crowd] [memory]

ROUNDS in the environment sets how many turns each takes.
"""

import os
import statistics
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import onnx
from measuring import run_python
from PIL import Image
from sizes import sized

from lineament.models.cards import SFACE, YUNET
from lineament.models.files import obtain

ROUNDS = int(os.environ.get("ROUNDS", sized(3, 1)))
SMALL, LARGE, CROWDS, MANY = sized((2000, 60, 10, 13_000), (2, 1, 1, 10))  # photos


def linked(folder: Path, photos: list[Path]) -> Path:
    folder.mkdir()
    for photo in photos:
        (folder / photo.name).symlink_to(photo.resolve())
    return folder


def composed(folder: Path, photos: list[Path], count: int, columns: int, rows: int, side: int) -> Path:
    """12 MP JPEGs of portraits on a grid, with grain that gives them the file size of a camera's."""
    folder.mkdir()
    grain = np.random.default_rng(0).normal(0, 3, (3000, 4000, 1)).astype(np.float32)
    portraits = cycle(photos)
    for number in range(count):
        page = Image.new("RGB", (4000, 3000), (120, 125, 115))
        for row, column in np.ndindex(rows, columns):
            corner = (int((column + 0.5) * 4000 / columns - side / 2), int((row + 0.5) * 3000 / rows - side / 2))
            page.paste(Image.open(next(portraits)).resize((side, side), Image.Resampling.BICUBIC), corner)
        pixels = (np.asarray(page) + grain).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{number:02}.jpg", quality=90)
    return folder


def race(title: str, folder: Path, work: Path) -> None:
    detector, encoder = obtain([YUNET.file, SFACE.file])
    # OpenCV 5 cannot run the file while it lists its stale weight names as inputs.
    model = onnx.load(encoder)
    inputs = [item for item in model.graph.input if item.name == SFACE.input_name]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    onnx.save(model, work / "encoder.onnx")

    peer = (Path(__file__).with_name("opencv_loop.py"), detector, work / "encoder.onnx", folder, work / "peer.npy")
    ours = ("-m", "lineament", "embed", folder, "-o", work / "ours.npz")
    rounds = [(run_python(*peer).seconds, run_python(*ours).seconds) for _ in range(ROUNDS)]
    ratios = sorted(theirs / our for theirs, our in rounds)
    theirs, our = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{title}: {statistics.median(ratios):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f}); "
        f"Lineament {our:.1f} s, {len(np.load(work / 'ours.npz')['paths'])} faces; "
        f"OpenCV {cv2.__version__} {theirs:.1f} s, {len(np.load(work / 'peer.npy'))} faces",
        flush=True,
    )


def main(lfw: Path, parts: list[str]) -> None:
    photos = sorted(lfw.glob("*/*.jpg"))
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        if "small" in parts:
            race(f"{SMALL:,} photos of 250 px", linked(work / "small", photos[::6][:SMALL]), work)
        if "large" in parts:
            race(
                f"{LARGE} photos of 12 MP, six portraits each",
                composed(work / "large", photos[::30], LARGE, 3, 2, 1000),
                work,
            )
        if "crowd" in parts:
            race(
                f"{CROWDS} photos of 12 MP, 48 faces of 60 px each",
                composed(work / "crowd", photos[::20], CROWDS, 8, 6, 160),
                work,
            )
        if "memory" in parts:
            few, many = (
                run_python("-m", "lineament", "embed", linked(work / str(len(some)), some), "-o", work / "ours.npz")
                for some in (photos[:MANY:10], photos[:MANY])
            )
            growth = many.megabytes / few.megabytes - 1
            print(f"Peak memory: {many.megabytes:.0f} MB for {MANY:,} photos, {growth:+.1%} on a tenth as many")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or ["small", "large", "crowd", "memory"])
