"""Real faces that need no download, and pictures composed from them."""

import io
import subprocess
import sys
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
import skimage
from PIL import Image, ImageEnhance, ImageOps

SHARED = Path(__file__).parents[2] / "shared"
SAMPLES = Path(skimage.__file__).parent / "data"
HOPPER = Path(matplotlib.get_data_path(), "sample_data/grace_hopper.jpg")
COLLINS = SAMPLES / "astronaut.png"
STRANGER = SAMPLES / "camera.png"

# Squares in which the face is about 0.4 of the side.
_HEADS = {HOPPER: (10, 0, 510, 500), COLLINS: (105, 0, 345, 240), STRANGER: (150, 70, 300, 220)}


def head(photo, side=250):
    """A copy, since Pillow leaves a PDF's options on each picture that was appended to it."""
    return _head(photo, side).copy()


@cache
def _head(photo, side):
    return Image.open(photo).convert("RGB").crop(_HEADS[photo]).resize((side, side), Image.Resampling.LANCZOS)


def retaken(photo, take=1):
    """The same face in other pixels: mirrored, tilted and lit otherwise."""
    turned = ImageOps.mirror(head(photo)).rotate(2 * take, Image.Resampling.BICUBIC)
    return ImageEnhance.Brightness(turned).enhance(1 - 0.04 * take)


def page(size, *placed):
    """(picture, top-left corner) pairs on plain card."""
    card = Image.new("RGB", size, (200, 195, 185))
    for picture, corner in placed:
        card.paste(picture, corner)
    return card


def couple():
    return page((560, 260), (head(HOPPER, 260), (0, 0)), (head(COLLINS, 230), (300, 0)))


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def saved(image, path, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
    return path


def command(*arguments):
    return [sys.executable, "-m", "lineament", *map(str, arguments)]


def in_new_process(*arguments, prelude="", **options):
    """Run a command in a fresh interpreter, after the Python statements in `prelude`."""
    program = f"{prelude}\nfrom lineament.cli import main\nmain()"
    line = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=120, **options)


def album(root):
    """Three photos each of two people, one of which they share, and one of nobody."""
    for take in (1, 2):
        saved(retaken(HOPPER, take), root / "navy" / f"a{take}.jpg", quality=95)
        saved(retaken(COLLINS, take), root / "space" / f"b{take}.jpg", quality=95)
    saved(couple(), root / "both.jpg", quality=95)
    saved(page((200, 150)), root / "wall.png")
    return root


def face_in(gallery, file, number=0):
    """A photo's faces are counted from the left."""
    faces = [face for face in gallery.sightings() if Path(face.photo).name == file and not face.missing]
    return sorted(faces, key=lambda face: face.box[0])[number]
