"""How many faces are found in real crowds, beside OpenCV's loop, and how many are lost by being turned.

DATA holds `crowds`, `lfw`, `cfp`, `mm-celeba-hq` and `utkface`. The crowds' boxes are WIDER FACE's (Yang et al. 2016).
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from lineament import Face, Recognizer
from lineament.arrays import Floats
from lineament.media.boxes import overlaps
from lineament.models.cards import YUNET
from lineament.models.files import obtain

PARTS = ("crowds", "portraits", "pages")
SMALLEST = 12  # the side of a square of the box's area
OVERLAPS = (0.3, 0.5)
SAME_FACE = 0.5  # a cosine that a face aligned the wrong way up does not reach with itself


def crowds(folder: Path) -> Iterator[tuple[Image.Image, Floats]]:
    """Each photo in its true shape, with its boxes."""
    boxes = defaultdict(list)
    with (folder / "boxes.csv").open() as file:
        for row in csv.DictReader(file):
            photo = row["photo"], int(row["width"]), int(row["height"])
            boxes[photo].append([float(row[name]) for name in ("x1", "y1", "x2", "y2")])
    for name, width, height in sorted(boxes):
        image = Image.open(folder / name).convert("RGB").resize((width, height), Image.Resampling.BICUBIC)
        yield image, np.array(boxes[name, width, height])


def counted(truth: Floats) -> Floats:
    return np.prod(truth[:, 2:] - truth[:, :2], axis=1) >= SMALLEST**2


def found_and_false(finds: Floats, truth: Floats, least_overlap: float) -> tuple[int, int]:
    """A find claims one box at most, and is false only if it lies on no box of any size."""
    claimed, false = np.zeros(len(truth), bool), 0
    for find in finds:
        shares = overlaps(find, truth)[0]
        false += shares.max() < least_overlap
        shares[claimed] = 0
        claimed[shares.argmax()] |= shares.max() >= least_overlap
    return int((claimed & counted(truth)).sum()), int(false)


def opencv_loop() -> Callable[[Image.Image], Floats]:
    detector = cv2.FaceDetectorYN.create(str(obtain([YUNET.file])[0]), "", (320, 320), 0.6)

    def boxes(image: Image.Image) -> Floats:
        detector.setInputSize(image.size)
        _, faces = detector.detect(cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR))
        return np.zeros((0, 4)) if faces is None else np.hstack([faces[:, :2], faces[:, :2] + faces[:, 2:4]])

    return boxes


def report_crowds(recognizer: Recognizer, data: Path) -> None:
    finders = {
        "Lineament": lambda image: np.array([face.box for face in recognizer.faces(image)]),
        "OpenCV at 0.6": opencv_loop(),
    }
    faces, counts = np.zeros(2, int), np.zeros((2, len(finders), len(OVERLAPS), 2), int)
    for number, (image, truth) in enumerate(crowds(data / "crowds")):
        faces[number % 2] += counted(truth).sum()
        for row, finder in enumerate(finders.values()):
            finds = finder(image)
            counts[number % 2, row] += [found_and_false(finds, truth, least) for least in OVERLAPS]
    for half, title in enumerate(["Crowds that the settings were chosen on", "The other crowds"]):
        print(f"{title}: {faces[half]} faces of {SMALLEST} px and up")
        for name, row in zip(finders, counts[half], strict=True):
            cells = (
                f"IoU {least}: {found} found ({found / faces[half]:.1%}), {false} false"
                for least, (found, false) in zip(OVERLAPS, row, strict=True)
            )
            print(f"  {name:14}", "; ".join(cells), flush=True)


def spread(photos: list[Path], count: int) -> list[Path]:
    return photos[:: max(1, len(photos) // count)][:count]


def celeba_test_photos(folder: Path) -> list[Path]:
    with (folder / "splits.csv").open() as file:
        people = {row["person"] for row in csv.DictReader(file) if row["split"] == "test"}
    person = dict(line.split() for line in (folder / "identity_CelebA.txt").read_text().splitlines())
    rows = (line.split() for line in (folder / "CelebA-HQ-to-CelebA-mapping.txt").read_text().splitlines()[1:])
    photos = (folder / f"image/{index}.jpg" for index, _, original in rows if person.get(original) in people)
    return [photo for photo in photos if photo.exists()]


def nearest(faces: list[Face], point: Floats) -> Face | None:
    return min(faces, key=lambda face: np.linalg.norm(np.reshape(face.box, (2, 2)).mean(axis=0) - point), default=None)


def subject(recognizer: Recognizer, image: Image.Image) -> Face | None:
    return nearest(recognizer.faces(image), np.array(image.size) / 2)


def is_upright(face: Face) -> bool:
    points = np.array(face.landmarks)
    across, down = points[3:].mean(axis=0) - points[:2].mean(axis=0)
    return bool(down > abs(across))


def matches(face: Face | None, original: Face) -> bool:
    return face is not None and float(face.embedding @ original.embedding) >= SAME_FACE


def report_portraits(recognizer: Recognizer, data: Path, count: int) -> None:
    children = [photo for photo in sorted(data.glob("utkface/test/*")) if int(photo.name.split("_")[0]) < 13]
    sets = {
        "LFW": sorted(data.glob("lfw/lfw/*/*.jpg")),
        "CelebA-HQ, test people": celeba_test_photos(data / "mm-celeba-hq"),
        "UTKFace, test children": children,
        "CFP profiles": sorted(data.glob("cfp/Data/Images/[1-5]*/profile/*.jpg")),  # the first 99 chose the settings
    }
    for name, photos in sets.items():
        photos, lost = spread(photos, count), [0] * 5
        for number, photo in enumerate(photos):
            image = Image.open(photo).convert("RGB")
            original = subject(recognizer, image)
            if original is None or not is_upright(original):
                lost[0] += 1
                continue
            for way, degrees in enumerate((90, 180, 270, 45 + 90 * number), 1):
                turned = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
                lost[way] += not matches(subject(recognizer, turned), original)
        print(
            f"{name}, {len(photos)} portraits: {lost[0]} upright ones missed or turned; "
            f"of the rest, lost at 90, 180 and 270 degrees: {lost[1]}, {lost[2]}, {lost[3]}; at a diagonal: {lost[4]}",
            flush=True,
        )


def report_pages(recognizer: Recognizer, data: Path, count: int) -> None:
    """An upright print, with a turned one of half to one and a half times its size touching it."""
    photos = spread(sorted(data.glob("lfw/lfw/*/*.jpg"))[7:], 2 * count)
    for page_size, side in (((500, 300), 190), ((1200, 900), 300), ((4000, 3000), 500)):
        lost = [0, 0]
        for number in range(count):
            page, left, prints = Image.new("RGB", page_size, (200, 195, 185)), 10, []
            turned = (1 + number % 3, (0.5, 0.75, 1, 1.5)[number % 4])
            for photo, (turns, share) in zip(photos[2 * number :], [(0, 1), turned], strict=False):
                width = round(side * share)
                picture = Image.open(photo).resize((width, width), Image.Resampling.BICUBIC)
                page.paste(picture.rotate(90 * turns), (left, 10))
                prints.append((subject(recognizer, Image.open(photo)), np.array([left, 10]) + width / 2))
                left += width
            faces = recognizer.faces(page)
            for which, (original, centre) in enumerate(prints):
                lost[which] += original is None or not matches(nearest(faces, centre), original)
        print(f"{count} pages of {page_size[0]} x {page_size[1]}: {lost[0]} upright and {lost[1]} turned prints lost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--model", metavar="NAME", default="sface")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--portraits", type=int, default=200, help="from each set")
    parser.add_argument("--pages", type=int, default=36, help="of each size")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    recognizer = Recognizer(options.model, threads=1)
    if options.only in (None, "crowds"):
        report_crowds(recognizer, options.data)
    if options.only in (None, "portraits"):
        report_portraits(recognizer, options.data, options.portraits)
    if options.only in (None, "pages"):
        report_pages(recognizer, options.data, options.pages)


if __name__ == "__main__":
    main()
