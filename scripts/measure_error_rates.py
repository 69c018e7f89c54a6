"""Print the tables of docs/error-rates.md, and draw its chart, from CelebA-HQ people that no calibration has seen.

usage: python scripts/measure_error_rates.py DATA WORK [SPLIT]

SPLIT is `test` by default; make choices on `validation` alone. WORK keeps the embeddings and gets the chart.
"""

import sys
from pathlib import Path

import celeba
import numpy as np
from discard_curve import draw_discard_curves
from markdown_tables import print_table
from PIL import Image

from lineament.evaluation.calibrating import LabelledFaces
from lineament.evaluation.hardships import HARDSHIPS
from lineament.evaluation.realised import realised_rates, share_by_person
from lineament.faces import degrade
from lineament.faces.pipeline import Pipeline
from lineament.gallery.index import Index
from lineament.gallery.naming import name_faces
from lineament.matching.decisions import Judge
from lineament.models.calibration import Calibration, load_calibration
from lineament.models.cards import SFACE
from lineament.results import Face, Measures

RATES = (1e-2, 1e-3, 1e-4, 1e-5)
ENROLLED, FPIR, GALLERIES = 500, 0.01, 6


def enlarged(crop, random):
    return np.asarray(Image.fromarray(degrade.small(crop, random, side=20)).resize((224, 224)))


CONDITIONS = {
    "28 px": degrade.preset("small-28"),
    "20 px": degrade.preset("small-20"),
    "14 px": degrade.preset("small-14"),
    "20 px, enlarged to 224": enlarged,
    "Blurred, sigma 3": degrade.preset("blur-3"),
    "Noisy, sigma 25": degrade.preset("noise-25"),
    "`cgfr` preset": degrade.cgfr,
}
VERSIONS = ["Clean", *CONDITIONS, *HARDSHIPS]


def rate_cells(calibration: Calibration, faces: LabelledFaces, version: str, chosen: np.ndarray) -> list[str]:
    index = VERSIONS.index(version)
    people = np.unique(faces.people[chosen], return_inverse=True)[1]
    rows = realised_rates(calibration, people, faces.embeddings[index, chosen], faces.measures[index, chosen], RATES)
    default = rows[RATES.index(1e-4)]
    cells = [f"{row.fmr.value:.1e}" if row.false_matches else "0" for row in rows]
    cells[RATES.index(1e-4)] += f" ({default.fmr.low:.1e} to {default.fmr.high:.1e})"
    return [cell.replace("e-0", "e-").replace("0.0e+00", "0") for cell in cells] + [
        f"{default.true_match_rate.value:.1%}"
    ]


def groups(data: Path, portraits: list[celeba.Portrait]) -> dict[str, np.ndarray]:
    _, names, *lines = map(str.split, (data / "mm-celeba-hq/list_attr_celeba.txt").read_text().splitlines())
    labels = {line[0]: line[1:] for line in lines}
    male, young = (
        np.array([labels[p.original][names.index(name)] == "1" for p in portraits]) for name in ("Male", "Young")
    )
    return {
        "Younger women": ~male & young,
        "Older women": ~male & ~young,
        "Younger men": male & young,
        "Older men": male & ~young,
    }


def search_cells(judge: Judge, faces: LabelledFaces, gallery: str, probe: str) -> list[str]:
    """Galleries of one photo a person. Everyone takes a turn as a stranger."""
    enrolled_version, probe_version = VERSIONS.index(gallery), VERSIONS.index(probe)
    probes = []
    for embedding, values in zip(faces.embeddings[probe_version], faces.measures[probe_version], strict=True):
        measures = Measures(*values)
        quality, reasons = judge.quality(measures, embedding)
        unused = {"box": (0, 0, 0, 0), "landmarks": (), "confidence": 1, "crop": None}
        probes.append(Face(quality=quality, reasons=reasons, measures=measures, embedding=embedding, **unused))

    everyone, first_photos = np.unique(faces.people, return_index=True)
    order = np.random.default_rng(0).permutation(everyone)
    size = min(ENROLLED, len(everyone) * 5 // 6)
    named, searched = np.zeros((2, 2, len(everyone)), int)  # strangers, then mates
    for turn in range(GALLERIES):
        people = np.sort(np.roll(order, turn * (len(everyone) - size))[:size])
        rows = first_photos[people]
        embeddings, measures = faces.embeddings[enrolled_version, rows], faces.measures[enrolled_version].__getitem__
        index = Index(rows, embeddings, measures, people, np.arange(size + 1), dict.fromkeys(people.tolist(), ""))
        for row in np.setdiff1d(np.arange(len(probes)), rows):
            person = faces.people[row]
            (candidates,) = index.candidates(probes[row].embedding[np.newaxis], 1)
            (found,) = name_faces("", [(probes[row], candidates)], index, judge, FPIR)
            mated = int(person in people)
            searched[mated, person] += 1
            named[mated, person] += found.person_id == person if mated else found.person_id is not None
    shares = (share_by_person(*counts, people_in_a_pair=1) for counts in zip(named, searched, strict=True))
    return [f"{share.value:.1%} ({share.low:.1%} to {share.high:.1%})" for share in shares]


def main(data: Path, work: Path, split: str = "test") -> None:
    calibration = load_calibration(SFACE)
    pipeline = Pipeline.load(SFACE, threads=None, precision="auto")
    listed = celeba.hq_portraits(data, split)
    portraits, faces = celeba.embed(pipeline, listed, CONDITIONS | HARDSHIPS, work / f"sface-{split}.npz")
    print(f"{len(portraits):,} faces in {len(listed):,} photos of {len(set(faces.people)):,} people\n")

    head = [*(f"Stated {rate:.0e}".replace("e-0", "e-") for rate in RATES), "True matches at 1e-4"]
    everyone, quality = np.ones(len(portraits), bool), faces.qualities(calibration.quality)
    rows = [
        [name, f"{np.median(quality[index]):.2f}", *rate_cells(calibration, faces, name, everyone)]
        for index, name in enumerate(["Clean", *CONDITIONS])
    ]
    print_table(["Both faces", "Median quality", *head], rows)
    rows = [
        [f"{name} ({len(set(faces.people[chosen]))})", version, *rate_cells(calibration, faces, version, chosen)]
        for version in ("Clean", "28 px")
        for name, chosen in groups(data, portraits).items()
    ]
    print_table(["Group (people)", "Both faces", *head], rows)
    cases = [("Clean", "Clean"), ("Clean", "28 px"), ("Clean", "20 px"), ("28 px", "28 px"), ("20 px", "20 px")]
    rows = [[*case, *search_cells(Judge(calibration), faces, *case)] for case in cases]
    print_table(["Gallery", "Probes", "Strangers given a name", "Enrolled people named"], rows)

    mixed = np.random.default_rng(0).choice([VERSIONS.index(name) for name in ("Clean", *HARDSHIPS)], len(portraits))
    pools = {"Photos as they are": np.zeros_like(mixed), "Four in five degraded at random": mixed}
    draw_discard_curves(faces, quality, pools, work / "error-versus-discard.png")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
