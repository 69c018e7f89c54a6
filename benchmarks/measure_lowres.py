"""Print the tables of docs/poor-faces.md, and draw its chart, from CelebA-HQ people that no model was trained on.

usage: python benchmarks/measure_lowres.py DATA WORK [sizes] [kinds]

Without the last words, both parts run. WORK gets a gallery and the chart.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from markdown_tables import print_table
from matplotlib.figure import Figure
from measure_descriptions import describe
from sizes import sized
from unseen_damage import KEPT_OUT, TRAINED_ON
from unseen_people import Trial, load_trial

from lineament import Face, Gallery, Recognizer
from lineament.datasets.captions import read_attributes
from lineament.degradations.degrade import Degradation, generator_for, preset
from lineament.pipeline.crops import Crop

SIDES = sized((14, 20, 28, 40, 56, 112), (20, 112))  # the last is the crop as it is
LOWRES, IDENTIFIED, DESCRIBED = "sface-lowres", "sface-lowres in identify", "sface-lowres with a description"


def poor(crops: list[Crop], degradation: Degradation | None) -> list[Crop]:
    if degradation is None:
        return crops
    return [crop.degraded(degradation, generator_for(crop.pixels.tobytes(), 0)) for crop in crops]


def first_candidates(gallery: Gallery, faces: list[Face], texts: list) -> list[int]:
    found = gallery.parts.identify([("", [face], text) for face, text in zip(faces, texts, strict=True)], 1, 0.01)
    return [int(one.candidates[0].person) for (one,) in found]


def by_size(trial: Trial, data: Path, work: Path, models: dict[str, Recognizer]) -> None:
    afrn, cgfr = Recognizer("afrn"), Recognizer("cgfr").engine.fuser
    stored, told = (
        [each.text for each in describe(read_attributes(data / "mm-celeba-hq", photos), unseen=True, seed=seed)]
        for seed, photos in enumerate((trial.enrolled_photos, trial.probe_photos))
    )
    heard = [cgfr.hear(text) for text in told]
    fused = [
        cgfr.fuse(cgfr.see(crop.pixels), cgfr.hear(text)) for crop, text in zip(trial.enrolled, stored, strict=True)
    ]
    galleries = {"cgfr": fused, "afrn": afrn.engine.pipeline.embed(trial.enrolled)}
    galleries = {name: np.array([embedding for embedding, _ in rows]) for name, rows in galleries.items()}

    path = work / "enrolled-with-sface.db"
    with Gallery(path, models["sface"]) as gallery:
        list(gallery.enroll_each(((str(row), crop.pixels) for row, crop in enumerate(trial.enrolled)), aligned=True))
    hits: dict[str, list[float]] = defaultdict(list)
    with Gallery(path, models[LOWRES]) as gallery:
        for side in SIDES:
            probes = poor(trial.probes, preset(f"small-{side}") if side < 112 else None)
            faces = models[LOWRES].engine.embed(probes)
            with_words = [cgfr.fuse(cgfr.see(crop.pixels), text) for crop, text in zip(probes, heard, strict=True)]
            ranks = {
                "sface": trial.ranks(models["sface"].engine.pipeline.embed(probes)),
                LOWRES: trial.ranks([(face.embedding, None) for face in faces]),
                IDENTIFIED: first_candidates(gallery, faces, [None] * len(faces)) != trial.mates,
                DESCRIBED: first_candidates(gallery, faces, told) != trial.mates,
                "afrn": trial.ranks(afrn.engine.pipeline.embed(probes), galleries["afrn"]),
                "cgfr": trial.ranks(with_words, galleries["cgfr"]),
            }
            for name, theirs in ranks.items():
                hits[name].append(100 * (theirs == 0).mean())
    labels = [f"{side} px" for side in SIDES[:-1]] + ["Clean"]
    print_table(["Rank-1, %", *labels], ([name, *(f"{one:.1f}" for one in shares)] for name, shares in hits.items()))

    del hits[IDENTIFIED]  # its line would hide that of the cosine
    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    axes = figure.subplots()
    styles = (("#4a5160", "o-"), ("#0b63b6", "o-"), ("#0b63b6", "^--"), ("#c2570c", "x:"), ("#0b7a3e", "D-"))
    for (name, shares), (colour, style) in zip(hits.items(), styles, strict=True):
        axes.plot(
            SIDES, shares, style, color=colour, label=name + " with descriptions" * (name == "cgfr"), markersize=5
        )
    axes.set(xscale="log", ylim=(0, 100), xlabel="Side of the probe's crop (simulated degradation)")
    axes.set(ylabel="Right person first, %", title=f"Rank-1 among {len(trial.enrolled):,} unseen people")
    axes.set_xticks(SIDES, labels)
    axes.minorticks_off()
    axes.grid(color="#e3e3e3")
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(work / "accuracy-by-size.png", dpi=110)


def by_kind(trial: Trial, models: dict[str, Recognizer]) -> None:
    def cells(name: str, degradation: Degradation) -> list[str]:
        probes = poor(trial.probes, degradation)
        shares = (100 * (trial.ranks(model.engine.pipeline.embed(probes)) == 0).mean() for model in models.values())
        return [name, "yes" if name in TRAINED_ON else "no", *(f"{share:.1f}" for share in shares)]

    print_table(["Probes", "Trained on", *models], (cells(*kind) for kind in (TRAINED_ON | KEPT_OUT).items()))


def main(data: Path, work: Path, *parts: str) -> None:
    work.mkdir(parents=True, exist_ok=True)
    trial, models = load_trial(data, "test"), {name: Recognizer(name) for name in ("sface", LOWRES)}
    print(f"{len(trial.probes):,} probes among {len(trial.enrolled):,} people\n")
    steps = {
        "sizes": lambda: by_size(trial, data, work, models),
        "kinds": lambda: by_kind(trial, models),
    }
    for part in parts or steps:
        steps[part]()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
