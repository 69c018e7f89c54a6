"""What is lost between a whole photo and the crop of a small face: faces not found, and misplaced landmarks.

usage: python benchmarks/small_faces_in_photos.py DATA [SPLIT [MODEL]]

Each probe's portrait is shrunk until its crop has the given side, given noise and JPEG as in `small-N`, and shown
either alone or on a page of 640 x 480. Its true landmarks are those found in the portrait at full size.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from markdown_tables import print_table
from sizes import sized
from unseen_people import Trial, load_trial

from lineament import Recognizer
from lineament.degradations import degrade
from lineament.faces.align import FIVE_POINT
from lineament.faces.detection import Detection
from lineament.jobs.parallel import map_photos
from lineament.media.photos import Photo
from lineament.pipeline.crops import Crop

SIDES = (28, 20, 14)
PAGE, PROBES = (480, 640, 3), sized(500, 3)


def shrunk(path: str, crop: Crop, side: int, on_page: bool, seed: int) -> tuple[Photo, Detection]:
    random, photo = np.random.default_rng(seed), Photo(path)
    width = round(photo.width * side / crop.size)
    pixels = cv2.resize(photo.resized(photo.width, photo.height), (width, width), interpolation=cv2.INTER_AREA)
    scale, corner = width / photo.width, np.zeros(2, int)
    if on_page:
        page, corner = np.full(PAGE, pixels.mean(axis=(0, 1)), np.uint8), random.integers(0, PAGE[0] - width, 2)
        page[corner[1] : corner[1] + width, corner[0] : corner[0] + width] = pixels
        pixels = page
    pixels = degrade.compressed(degrade.noisy(pixels, random, sigma=4), quality=75)
    return Photo(pixels), crop.detection.moved(np.column_stack([np.eye(2) * scale, corner + (scale - 1) / 2]))


def measure(trial: Trial, recognizers: list[Recognizer], side: int, on_page: bool) -> list[str]:
    pipeline = recognizers[0].engine.pipeline

    def work(number: int) -> tuple[Crop, Crop | None]:
        photo, truth = shrunk(trial.probe_photos[number].path, trial.probes[number], side, on_page, number)
        near = (face for face in pipeline.finder(photo) if np.linalg.norm(face.centre - truth.centre) < side / 2)
        found = next(near, None)
        return Crop.of(photo, truth, FIVE_POINT), found and Crop.of(photo, found, FIVE_POINT)

    pairs = [pair for _, pair in map_photos(work, range(PROBES), pipeline.workers)]
    seen = np.array([found is not None for _, found in pairs])
    slips = [
        np.hypot(*(found.detection.landmarks - true.detection.landmarks).T).mean() for true, found in pairs if found
    ]
    cells = [f"{side} px, {'on a page' if on_page else 'alone'}", f"{seen.mean():.1%}", f"{np.median(slips):.2f} px"]
    for recognizer in recognizers:
        detected, placed = (
            trial.ranks(recognizer.engine.pipeline.embed(crops)) == 0
            for crops in ([found or true for true, found in pairs], [true for true, _ in pairs])
        )
        cells.append(f"{(detected & seen).mean():.1%} ({placed.mean():.1%})")
    return cells


def main(data: Path, split: str = "test", model: str = "sface-lowres") -> None:
    recognizers = [Recognizer(name) for name in dict.fromkeys(("sface", model))]
    trial = load_trial(data, split)
    head = ["Face", "Found", "Landmarks off by", *(f"Rank-1, `{each.model}` (true landmarks)" for each in recognizers)]
    print_table(head, (measure(trial, recognizers, side, on_page) for side in SIDES for on_page in (False, True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
