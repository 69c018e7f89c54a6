"""Photos of four people each, made from portraits, with a catalogue that has mistakes. The benchmarks use it too."""

import csv
import random
from collections import Counter
from pathlib import Path

from PIL import Image

SIDE, ACROSS = 250, 4


def make_archive(people, root, seed, small=0.0, hidden=0.0):
    """Gives who is where. The share `small` of faces are 20 px, and `hidden` of rows list someone absent."""
    chance, truth, rows = random.Random(seed), {}, []
    left = [(name, photo) for name, photos in people.items() for photo in photos]
    chance.shuffle(left)
    while left:
        file, sheet, names = f"{len(rows):04}.jpg", Image.new("RGB", (SIDE * ACROSS, SIDE)), []
        for name, photo in list(left):
            if name not in names and len(names) < ACROSS:
                portrait = Image.open(photo).convert("RGB").resize((SIDE, SIDE))
                if chance.random() < small:
                    portrait = portrait.resize((40, 40)).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
                sheet.paste(portrait, (SIDE * len(names), 0))
                truth[file, len(names)] = name
                names.append(name)
                left.remove((name, photo))
        sheet.save(Path(root, file), quality=92)
        absent = [name for name in people if name not in names]
        listed = [name for name in names if chance.random() >= 0.05]
        if listed and chance.random() < 0.1:
            listed[chance.randrange(len(listed))] = chance.choice(absent)
        listed += [chance.choice(absent)] * (chance.random() < hidden)
        chance.shuffle(listed)
        rows.append((file, "; ".join(listed)))
    with Path(root, "catalogue.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("photo", "people"), *rows])
    return truth


def whose(face, truth):
    """None for a bystander in a portrait's background."""
    place, x = divmod((face.box[0] + face.box[2]) / 2, SIDE)
    is_central = max(abs(x - SIDE / 2), abs((face.box[1] + face.box[3] - SIDE) / 2)) < SIDE / 7
    return truth.get((Path(face.photo).name, int(place))) if is_central else None


def score(faces, truth):
    return Counter("right" if face.suggested == whose(face, truth) else "wrong" for face in faces if face.suggested)
