"""How many faces get the right name from a faulty catalogue: 120 people in photos of four.

usage: python benchmarks/catalogue.py DATA SPLIT [SEEDS]

SPLIT is validation or test, for CelebA-HQ's people, or lfw, whose portraits have bystanders.
"""

import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from markdown_tables import print_table
from sizes import sized

from lineament import Gallery, Recognizer
from lineament.datasets.training_sets import read_training_set

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from made_archives import make_archive, whose

PEOPLE, MOST_PHOTOS = sized((120, 6), (6, 3))
# The least number of photos of a person, and what else is wrong.
ARCHIVES = {
    "Everyone appears 3 to 6 times": (3, {}),
    "1 to 6 times": (1, {}),
    "1 to 6 times; a fifth of faces at 20 px; a hidden person in a tenth of rows": (1, {"small": 0.2, "hidden": 0.1}),
}


def portraits(data: Path, split: str) -> dict[str, list[Path]]:
    found = defaultdict(list)
    if split == "lfw":
        return {folder.name: sorted(folder.iterdir()) for folder in sorted((data / "lfw/lfw").iterdir())}
    for photo in read_training_set("celeba", data / "mm-celeba-hq").photos:
        found[f"Person {photo.person}"] += [photo.path] * (photo.split == split)
    return found


def vote(faces: list, root: Path) -> dict[int, str]:
    """The baseline: each group takes the name that most of its photos list."""
    listed = dict(line.split(",") for line in (root / "catalogue.csv").read_text().splitlines())
    votes = defaultdict(Counter)
    for face in faces:
        votes[face.group].update(filter(None, listed[Path(face.photo).name].split("; ")))
    leaders = {group: [*each.most_common(2), ("", 0), ("", 0)] for group, each in votes.items() if group}
    return {face.face_id: top[0][0] for face in faces if (top := leaders.get(face.group)) and top[0][1] > top[1][1]}


def measure(people: dict[str, list[Path]], seed: int, faults: dict[str, float], recognizer: Recognizer) -> Counter:
    with tempfile.TemporaryDirectory() as folder, Gallery(":memory:", recognizer) as gallery:
        truth = make_archive(people, folder, seed, **faults)
        gallery.scan(folder, crops=False), gallery.group()
        voted, tally = vote(gallery.sightings(), Path(folder)), Counter(faces=len(truth))
        gallery.catalogue(Path(folder, "catalogue.csv"))
        for face in gallery.sightings():
            eliminated = face.suggested if (face.reason or "").startswith("by elimination") else None
            for method, name in (
                ("ours", face.suggested),
                ("elimination", eliminated),
                ("vote", voted.get(face.face_id)),
            ):
                tally[method, name == whose(face, truth)] += bool(name)
    return tally


def main(data: Path, split: str, seeds: int = 1) -> None:
    everyone, recognizer, rows = portraits(data, split), Recognizer(), []
    for title, (least, faults) in ARCHIVES.items():
        tally = Counter()
        for seed in range(seeds):
            chosen = random.Random(seed).sample(
                [name for name, photos in everyone.items() if len(photos) >= least], PEOPLE
            )
            tally += measure({name: everyone[name][:MOST_PHOTOS] for name in chosen}, seed, faults, recognizer)
        shares = [
            " / ".join(f"{100 * tally[method, right] / tally['faces']:.1f}" for right in (True, False))
            for method in ("ours", "elimination", "vote")
        ]
        rows.append([title, f"{tally['faces']:,}", *shares])
    print_table(["Archive", "Faces", "Right / wrong, %", "Of that, by elimination", "A vote in each group"], rows)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:]))
