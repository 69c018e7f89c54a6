"""Is someone else's photo noticed among one person's, and how often are a person's own photos doubted?

usage: python benchmarks/odd_ones.py DATA [choose]

Each trial draws five photos of one person and two of another. With `choose`, the people are those on whom the
constants of `matching/pools.py` were chosen, none of whom is reported on otherwise.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from markdown_tables import print_table
from sizes import sized

from lineament import Face, Recognizer
from lineament.datasets.training_sets import read_training_set
from lineament.matching.pools import unlike

TRIALS, PHOTOS_EACH, MOST_PHOTOS = sized((2000, 5, 8), (4, 4, 4))


def photos_by_person(data: Path, *, choose: bool) -> dict[str, list[list[Path]]]:
    def folders(root: Path) -> list[list[Path]]:
        return [sorted(person.iterdir()) for person in sorted(root.iterdir())]

    family = folders(data / "family")
    if not choose:
        return {
            "LFW": [theirs[:MOST_PHOTOS] for theirs in folders(data / "lfw/lfw")],
            "Family prints": sized(family[1::2], family),
        }
    celebrities = defaultdict(list)
    for photo in read_training_set("celeba", data / "mm-celeba-hq").photos:
        if photo.split == "validation":
            celebrities[photo.person].append(Path(photo.path))
    return {"CelebA": [theirs[:MOST_PHOTOS] for theirs in celebrities.values()], "Family prints": family[::2]}


def faces_by_person(recognizer: Recognizer, people: list[list[Path]]) -> list[list[Face]]:
    searched = (recognizer.faces_of_each(theirs, face="central") for theirs in people if len(theirs) >= PHOTOS_EACH)
    faces = ([found[0] for _, found in theirs if isinstance(found, list)] for theirs in searched)
    return [theirs for theirs in faces if len(theirs) >= PHOTOS_EACH]


def trial(recognizer: Recognizer, own: list[Face], stranger: Face, again: Face) -> dict[str, tuple[bool, bool]]:
    """What each check says with the person's last photo, and with the stranger's in its place."""
    *rest, last = own

    def is_odd(held: list[Face], new: Face) -> bool:
        odd = [at for at, _ in recognizer.odd_ones([*held, new])]
        return bool(odd) if new is last else len(held) in odd

    def is_unlike(held: list[Face], new: Face) -> bool:
        judge = recognizer.engine.judge
        return bool(unlike(judge, judge.profiles_of([new]), judge.profiles_of(held)))

    def matches(held: list[Face]) -> tuple[bool, bool]:
        return recognizer.verify([*held, last], rest[-1]).match, recognizer.verify([*held, stranger], again).match

    return {
        "`odd_ones` of two photos: warns": (is_odd(rest[:1], last), is_odd(rest[:1], stranger)),
        "`odd_ones` of five photos: warns": (is_odd(rest, last), is_odd(rest, stranger)),
        "`unlike`, with one enrolled: warns": (is_unlike(rest[:1], last), is_unlike(rest[:1], stranger)),
        "`unlike`, with four enrolled: warns": (is_unlike(rest, last), is_unlike(rest, stranger)),
        "`verify` of a pool of two: matches": matches(rest[:1]),
        "`verify` of a pool of four: matches": matches(rest[:-1]),
    }


def rates(recognizer: Recognizer, people: list[list[Face]]) -> dict[str, np.ndarray]:
    draw, trials = random.Random(0), []
    for _ in range(TRIALS):
        own, other = draw.sample(people, 2)
        trials.append(trial(recognizer, draw.sample(own, PHOTOS_EACH), *draw.sample(other, 2)))
    return {check: np.mean([one[check] for one in trials], axis=0) for check in trials[0]}


def main(data: Path, *, choose: bool) -> None:
    recognizer, head, columns = Recognizer(), ["Check"], []
    for name, photos in photos_by_person(data, choose=choose).items():
        people = faces_by_person(recognizer, photos)
        head += [f"{name} ({len(people)} people): own photos", "With a stranger's"]
        columns.append(rates(recognizer, people))
    print_table(head, ([check, *(f"{rate:.1%}" for its in columns for rate in its[check])] for check in columns[0]))


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["choose"]):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), choose=bool(sys.argv[2:]))
