"""What descriptions add to `identify` and `search`, through the product's own gallery, on people and wording unseen.

usage: python benchmarks/measure_descriptions.py DATA WORK

The first photo of each test and validation person is enrolled, and up to three others of each test person are probes.
"""

import sys
from pathlib import Path
from random import Random

import numpy as np
from described_faces import SIZES, DescribedFaces, load
from sizes import sized

from lineament import Face, Gallery, Measures, Recognizer
from lineament.calibration.profiles import NO_CUES, Observed
from lineament.datasets.wording.lexicon import Lexicon
from lineament.datasets.wording.traits import TRAITS, traits_of
from lineament.datasets.wording.writer import Writer, Written, choose_senses, senses_of
from lineament.evaluation.metrics import proportion

PROBES_EACH, READ, SEARCHED = sized((3, 500, 400), (1, 4, 4))


def describe(attributes: list[frozenset[str]], *, unseen: bool, seed: int = 0) -> list[Written]:
    """Sex, age and five true traits."""
    random = Random(seed)
    writer = Writer(Lexicon(unseen=unseen), random)
    return [writer.write(choose_senses(held, random, count=5), senses_of(held)) for held in map(traits_of, attributes)]


def places(described: DescribedFaces) -> np.ndarray:
    """Each photo's place among its person's, from 0."""
    people = described.faces.people
    return np.array([(people[:row] == person).sum() for row, person in enumerate(people)])


def enrolled(path: Path, recognizer: Recognizer, sets: list[DescribedFaces], *, stored: bool) -> Gallery:
    gallery = Gallery(path, recognizer)
    for described in sets if not gallery.people() else ():
        rows = np.flatnonzero(places(described) == 0)
        texts = describe([described.attributes[row] for row in rows], unseen=True, seed=1)
        names = (described.photos[row].person for row in rows)
        entries = zip(names, described.crops(rows), (text.text if stored else None for text in texts), strict=True)
        list(gallery.enroll_each(entries, aligned=True))
    return gallery


def face_of(recognizer: Recognizer, described: DescribedFaces, version: int, row: int) -> Face:
    embedding, measures = described.faces.embeddings[version, row], Measures(*described.faces.measures[version, row])
    observed = Observed(embedding[np.newaxis], np.array([measures]), NO_CUES[np.newaxis])
    ((quality, reasons),) = recognizer.engine.judge.profile(observed).appraised()
    unplaced = {"box": (0, 0, 0, 0), "landmarks": (), "confidence": 1, "crop": None}
    return Face(quality=quality, reasons=reasons, measures=measures, embedding=embedding, **unplaced)


def share(hits: list[bool]) -> str:
    estimate = proportion(sum(hits), len(hits))
    return f"{estimate.value:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"


def measure_reading(gallery: Gallery, attributes: list[frozenset[str]]) -> None:
    for unseen in (False, True):
        written, found, true = describe(attributes[:READ], unseen=unseen, seed=2), [], []
        for each in written:
            found.append(gallery.parts.describing.read(each.text).senses > 0)
            true.append([each.stated.get(trait) == held for held in (True, False) for trait in TRAITS])
        both = np.logical_and(found, true).sum()
        print(
            f"{'unseen' if unseen else 'seen'} wording: {both / np.sum(true):.1%} of stated traits are read, ", end=""
        )
        print(f"and {both / np.sum(found):.1%} of those read were stated")


def measure_identify(plain: Gallery, stored: Gallery, recognizer: Recognizer, test: DescribedFaces) -> None:
    rows = np.flatnonzero((places(test) > 0) & (places(test) <= PROBES_EACH))
    written = describe([test.attributes[row] for row in rows], unseen=True)
    readings = [plain.parts.describing.read(each.text) for each in written]
    half = len(readings) // 2
    trials = {
        "no description": (plain, None),
        "a true one": (plain, readings),
        "a true one, and one stored": (stored, readings),
        "a stranger's": (plain, readings[half:] + readings[:half]),
    }
    print(f"rank-1 / rank-10 of {len(rows):,} probes among {len(plain.people()):,}, at {SIZES} px")
    for name, (gallery, given) in trials.items():
        cells, index, scorer = [], gallery.parts.current_index(), gallery.parts.judge.calibration.scorer
        for version in range(len(SIZES)):
            ranks = []
            for number, row in enumerate(rows):
                face = face_of(recognizer, test, version, row)
                ((found,),) = gallery.parts.identify([("", [face], None)], 10, 0.01)
                if given:
                    found = gallery.parts.describing.reorder(found, face, given[number], index, scorer, 10)
                ranks.append(
                    [*(one.person for one in found.candidates), test.photos[row].person].index(test.photos[row].person)
                )
            cells.append(" / ".join(f"{100 * np.less(ranks, top).mean():.1f}" for top in (1, 10)))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def measure_search(recognizer: Recognizer, data: Path, work: Path) -> None:
    people = Random(0).sample(sorted((data / "lfw" / "lfw").iterdir()), SEARCHED)
    lines = Path(__file__).with_name("free_descriptions.txt").read_text().splitlines()[1:][:SEARCHED]
    for crops in (True, False):
        with Gallery(work / f"lfw-{crops}.db", recognizer) as gallery:
            if not gallery.people():
                entries = [(folder.name, min(folder.glob("*.jpg"))) for folder in people]
                list(gallery.enroll_each(entries, face="central", crops=crops))
            found = ([one.person for one in gallery.search(line).candidates] for line in lines)
            hits = [folder.name in names for folder, names in zip(people, found, strict=False)]
        print(
            f"search, {'with' if crops else 'without'} crops: {share(hits)} of {len(hits)} in the top 10 of {SEARCHED}"
        )


def main(data: Path, work: Path) -> None:
    recognizer, sets = Recognizer(), [load(data, split, work) for split in ("test", "validation")]
    plain, stored = (enrolled(work / f"celeba-{kept}.db", recognizer, sets, stored=kept) for kept in (False, True))
    measure_reading(plain, sets[0].attributes)
    measure_search(recognizer, data, work)
    measure_identify(plain, stored, recognizer, sets[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
