"""Print the tables of docs/error-rates.md, and draw its chart, from people whom no calibration has seen.

usage: python benchmarks/measure_error_rates.py DATA WORK [MODEL] [PART...]

The parts are damage, kinds, ages, years, groups, search, templates, grouping and discard; by default, all of them.
The model cgfr has one part, described.
WORK keeps the embeddings and gets the chart. Delete it after any change to the pipeline.
"""

import csv
import sys
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from discard_curve import draw_discard_curves
from markdown_tables import print_table
from measure_lowres import poor
from sizes import sized
from sklearn.metrics import pair_confusion_matrix
from unseen_people import aligned

from lineament import Recognizer
from lineament.calibration.crowding import NEIGHBOURS
from lineament.calibration.fitting.samples import Photos, plan_groups
from lineament.calibration.profiles import Observed, Profiles
from lineament.calibration.templates import pooled
from lineament.clustering.grouping import cluster
from lineament.datasets.captions import read_attributes
from lineament.datasets.training_sets import Labelled, read_training_set, read_unlabelled
from lineament.degradations import covers, damage, degrade
from lineament.degradations.kinds import KINDS, NOT_FACES
from lineament.evaluation.damaged_copies import alike_in_attributes, embed_described
from lineament.evaluation.realised import realised_rates
from lineament.gallery.verdicts import judge_hits
from lineament.jobs.parallel import Workers
from lineament.storage.index.exact import Index
from lineament.storage.index.ranking import Ranking, rank_people

RATE, FPIR, SURELY_ONE = 1e-4, 0.01, 1e-6
DAMAGED, OF_A_KIND, ENROLLED = sized((700, 200, 250), (8, 3, 3))  # faces
POOLED = sized(3, 1)  # the most photos a side
AGES = {"0 to 5": (0, 6), "6 to 12": (6, 13), "13 to 19": (13, 20), "20 to 54": (20, 55), "55 and over": (55, 200)}
DAMAGE = {
    "28 px": degrade.preset("small-28"),
    "20 px": degrade.preset("small-20"),
    "Blur, sigma 3": degrade.preset("blur-3"),
    "Noise, sigma 25": degrade.preset("noise-25"),
    "Shaken sideways, 16 px": partial(damage.shaken, length=16, angle=0),
    "Sunglasses": lambda crop, random: covers.sunglasses(crop, random).over(crop),
    "Mask": lambda crop, random: covers.mask(crop, random).over(crop),
}
RATE_HEAD = ["Stated 100", "Stated 10", "Stated 1 (95% interval)"]


def as_a_print(crop, random):
    return KINDS["print"](random)(crop, random)


class Study:
    def __init__(self, data: Path, work: Path, model: str) -> None:
        self.data, self.work, self.recognizer = data, work, Recognizer(model)
        self.judge = self.recognizer.engine.judge
        work.mkdir(parents=True, exist_ok=True)

    def observe(self, name: str, photos: list[Labelled], degradation=None) -> Observed:
        kept = self.work / f"{self.recognizer.model} {name} {len(photos)}.npz".replace(":", "")
        if not kept.exists():
            store, _, ids = aligned(photos)

            def work(some):
                return Observed(*self.recognizer.engine.pipeline.observe(poor(store.read(some), degradation)))

            with Workers(self.recognizer.engine.pipeline.workers) as workers:
                parts = workers.map(work, np.array_split(ids, -(-len(ids) // 16)))
                np.savez(kept, **vars(Observed.joined([part for _, part in parts])))
        return Observed(**np.load(kept))

    @cached_property
    def portraits(self) -> list[Labelled]:
        """CelebA-HQ's test people, each one's first two photos before any others."""
        listed = [
            each for each in read_training_set("celeba", self.data / "mm-celeba-hq").photos if each.split == "test"
        ]
        listed = sorted(aligned(listed)[1], key=lambda photo: photo.person)
        places = [
            sum(other.person == photo.person for other in listed[max(0, row - 2) : row])
            for row, photo in enumerate(listed)
        ]
        return [
            photo
            for later in (False, True)
            for photo, place in zip(listed, places, strict=True)
            if (place == 2) == later
        ]

    @cached_property
    def people(self) -> np.ndarray:
        return np.unique([photo.person for photo in self.portraits], return_inverse=True)[1]

    def celebrities(self, name: str, count: int | None = None) -> Observed:
        """With the damage of that name."""
        if name == "Clean" and self.recognizer.model == "sface":  # its other parts need them all
            return self.observe(name, self.portraits)[:count]
        return self.observe(name, self.portraits[: count or (None if name == "Clean" else DAMAGED)], DAMAGE.get(name))

    def rate_cells(self, people: np.ndarray, faces: Profiles) -> list[str]:
        """In 10,000, and then the true matches at the default rate."""
        *looser, usual = realised_rates(
            self.judge, np.unique(people, return_inverse=True)[1], faces, (1e-2, 1e-3, RATE)
        )
        default = f"{usual.fmr.value / RATE:.1f} ({usual.fmr.low / RATE:.1f} to {usual.fmr.high / RATE:.1f})"
        true = f"{usual.true_match_rate.value:.0%}" if usual.true_match_rate else "-"
        return [*(f"{row.fmr.value / RATE:.0f}" for row in looser), default, true]

    def damage(self) -> None:
        rates, evidence, people = [], [], self.people[:DAMAGED]
        clean = self.judge.profile(self.celebrities("Clean", DAMAGED))
        mates = people[:, np.newaxis] == people
        for name in ("Clean", *DAMAGE):
            faces = self.judge.profile(self.celebrities(name, DAMAGED))
            rates.append([name, f"{np.median(faces.quality):.2f}", *self.rate_cells(people, faces)])
            found, true = self.judge.decide(clean, faces, RATE), mates & ~np.eye(len(people), dtype=bool)
            ratios = found.likelihood_ratio
            cost = (np.log2(1 + 1 / ratios[true]).mean() + np.log2(1 + ratios[~mates]).mean()) / 2
            shares = (found.match[true].mean(), found.different[true].mean(), found.different[~mates].mean())
            evidence.append(
                [name, f"{found.match[~mates].mean() / RATE:.1f}", *(f"{each:.1%}" for each in shares), f"{cost:.2f}"]
            )
        print_table(["Both faces", "Median quality", *RATE_HEAD, "True matches"], rates)
        print_table(
            [
                "Against a clean face",
                "Stated 1",
                "True matches",
                "True pairs `different`",
                "Strangers `different`",
                "Cllr",
            ],
            evidence,
        )

    def kinds(self) -> None:
        """One setting of each, which the calibration did not draw."""
        rows = []
        for number, (name, kind) in enumerate((KINDS | NOT_FACES).items()):
            count = OF_A_KIND if name in KINDS else max(OF_A_KIND // 3, 3)
            faces = self.judge.profile(
                self.observe(name, self.portraits[:count], kind(np.random.default_rng([1, number])))
            )
            rows.append([name, f"{1 - faces.usable.mean():.0%}", *self.rate_cells(self.people[:count], faces)[1:]])
        print_table(["Both faces", "Unusable", *RATE_HEAD[1:], "True matches"], rows)

    @cached_property
    def all_ages(self) -> tuple[list[Labelled], np.ndarray, np.ndarray]:
        """UTKFace has no identities, so two photos count as strangers if their labels of age, sex or race differ."""
        photos = aligned(read_unlabelled(self.data / "utkface/test").photos)[1]
        labels = [Path(photo.path).name.split("_")[:3] for photo in photos]
        return photos, np.array(["_".join(each) for each in labels]), np.array([int(each[0]) for each in labels])

    def ages(self) -> None:
        """Many of the pairs that match show one person at two ages, so a second encoder is asked about each."""
        (photos, labels, ages), rows = self.all_ages, []
        referee = Study(self.data, self.work, "sface" if self.recognizer.model == "buffalo-s" else "buffalo-s")
        seen = referee.judge.profile(referee.observe("ages As they are", photos))
        doubted = referee.judge.score_pairs(seen, seen, SURELY_ONE).match
        for name, degradation in (("As they are", None), ("As prints", as_a_print)):
            faces = self.judge.profile(self.observe(f"ages {name}", photos, degradation))
            match, strangers = (
                self.judge.score_pairs(faces, faces, RATE).match,
                (labels[:, np.newaxis] != labels) & ~doubted,
            )
            for band, (low, high) in (AGES | {"All": (0, 200)}).items():
                chosen = (ages >= low) & (ages < high)
                rest = f"{match[strangers & np.outer(chosen, chosen)].mean() / RATE:.1f}"
                rows.append(
                    [f"{band} ({chosen.sum():,})", name, *self.rate_cells(labels[chosen], faces[chosen])[:3], rest]
                )
        print_table(["Age (photos)", "Both faces", *RATE_HEAD, "Without likely repeats"], rows)

    def years(self) -> None:
        folder = self.data / "cacd-vs"
        pairs = list(csv.reader((folder / "pairs.csv").read_text().splitlines()))[1:]
        found = set(aligned([Labelled("", str(folder / name)) for pair in pairs for name in pair[:2]])[1])
        pairs = [pair for pair in pairs if {Labelled("", str(folder / name)) for name in pair[:2]} <= found]
        a, b = (
            self.judge.profile(
                self.observe(f"years {side}", [Labelled("", str(folder / pair[side])) for pair in pairs])
            )
            for side in (0, 1)
        )
        same, rows = np.array([pair[2] == "1" for pair in pairs]), []
        for rate in (1e-2, RATE):
            decided = [self.judge.decide(a[row : row + 1], b[row : row + 1], rate) for row in range(len(a))]
            match, different = (
                np.array([getattr(one, name)[0, 0] for one in decided]) for name in ("match", "different")
            )
            shares = (match[same].mean(), different[same].mean(), different[~same].mean())
            rows.append(
                [
                    f"{rate / RATE:.0f}",
                    f"{match[~same].sum()} of {(~same).sum():,}",
                    *(f"{each:.1%}" for each in shares),
                ]
            )
        print_table(
            ["Stated", "False matches", "True matches", "True pairs `different`", "Strangers `different`"], rows
        )

    def groups(self) -> None:
        attributes, faces = (
            read_attributes(self.data / "mm-celeba-hq", self.portraits),
            self.judge.profile(self.celebrities("Clean")),
        )
        male, young = (np.array([name in held for held in attributes]) for name in ("Male", "Young"))
        chosen = {"Everyone": male | ~male, "Younger women": ~male & young, "Older women": ~male & ~young}
        chosen |= {"Younger men": male & young, "Older men": male & ~young}
        rows = (
            [f"{name} ({len(set(self.people[each]))})", *self.rate_cells(self.people[each], faces[each])]
            for name, each in chosen.items()
        )
        print_table(["Group (people)", *RATE_HEAD, "True matches"], rows)

    def search(self) -> None:
        """Each of the people takes a turn as a stranger."""
        people, rows = self.people[:DAMAGED], []
        everyone, firsts = np.unique(people, return_index=True)
        for gallery, probe in [
            ("Clean", "Clean"),
            ("Clean", "28 px"),
            *((name, name) for name in ("28 px", "Sunglasses", "Shaken sideways, 16 px")),
        ]:
            enrolled, seen = (self.celebrities(name, DAMAGED) for name in (gallery, probe))
            strangers, mates = [], []
            for turn in range(0, len(everyone), len(everyone) - ENROLLED):
                held = firsts[np.sort(np.roll(np.arange(len(everyone)), turn)[:ENROLLED])]
                names = dict.fromkeys(people[held].tolist(), "")
                index = Index(
                    held, people[held], enrolled.embeddings[held], lambda ids, _, every=enrolled: every[ids], names
                )
                rows_seen = np.setdiff1d(np.arange(DAMAGED), held)
                hits = rank_people([index], seen.embeddings[rows_seen], 1 + NEIGHBOURS, self.judge.calibration.scorer)
                ranking = Ranking(hits, [index], ENROLLED, ENROLLED)
                passing, _ = judge_hits(self.judge.profile(seen[rows_seen]), ranking, self.judge, 1, FPIR)
                leaders = zip(
                    ranking.candidates(seen.embeddings[rows_seen], 1), passing[hits.ranks() == 0], strict=True
                )
                for row, ((first,), passes) in zip(rows_seen, leaders, strict=True):
                    named = first.person_id if passes else None
                    mates += [named == people[row]] * (people[row] in names)
                    strangers += [named is not None] * (people[row] not in names)
            rows.append([gallery, probe, f"{np.mean(strangers):.1%} of {len(strangers)}", f"{np.mean(mates):.0%}"])
        print_table(["Gallery", "Probes", "Strangers given a name", "Enrolled people named"], rows)

    def templates(self) -> None:
        faces, rows = self.judge.profile(self.celebrities("Clean")), []
        theirs = [
            each
            for person in np.unique(self.people)
            if len(each := np.flatnonzero(self.people == person)) >= 2 * POOLED
        ]
        for size in range(1, POOLED + 1):
            a, b = (
                Profiles.joined([pooled(faces[each[start : start + size]]) for each in theirs]) for start in (0, POOLED)
            )
            matches = [self.judge.decide(a, b, rate).match for rate in (1e-2, 1e-3, RATE)]
            false = (each[~np.eye(len(a), dtype=bool)].mean() / RATE for each in matches)
            rows.append(
                [
                    f"{size} ({len(a)} people)",
                    *(f"{each:.1f}" for each in false),
                    f"{matches[-1].diagonal().mean():.1%}",
                ]
            )
        print_table(["Photos a side", "Stated 100", "Stated 10", "Stated 1", "True matches"], rows)

    def grouping(self) -> None:
        clean, damaged = self.celebrities("Clean"), Observed.joined([self.celebrities(name) for name in DAMAGE])
        rows = np.random.default_rng(0).integers(len(DAMAGE), size=DAMAGED) * DAMAGED + np.arange(DAMAGED)
        cases = {
            "As they are": (clean, self.people),
            f"{DAMAGED} of them damaged": (Observed.joined([damaged[rows], clean[DAMAGED:]]), self.people),
        }
        cases |= {f"{DAMAGED}, all in sunglasses": (self.celebrities("Sunglasses"), self.people[:DAMAGED])}
        table = []
        for name, (faces, people) in cases.items():
            labels = cluster(faces, [range(row, row + 1) for row in range(len(faces))], self.judge)
            (_, wrong), (missed, right) = pair_confusion_matrix(
                people, np.where(labels < 0, -1 - np.arange(len(labels)), labels)
            )
            table.append([name, f"{right / (right + wrong):.3f}", f"{right / (right + missed):.3f}"])
        print_table([f"{len(clean):,} photos of {self.people.max() + 1} people", "Precision", "Recall"], table)

    def described(self) -> None:
        """For cgfr: groups of people who look alike, and are all given one description."""
        from measure_descriptions import describe

        store, listed, ids = aligned(self.portraits[:DAMAGED])
        attributes, rows, recognizer = read_attributes(self.data / "mm-celeba-hq", listed), [], self.recognizer
        people = Photos(self.people[:DAMAGED], np.ones(DAMAGED, bool), np.zeros(DAMAGED, int), np.full(DAMAGED, np.nan))
        photos, texts = (
            alike_in_attributes(people, attributes),
            [each.text for each in describe(attributes, unseen=True)],
        )
        for name in ("Clean", "20 px", "Shaken sideways, 16 px"):

            def read(some, name=name):
                return poor(store.read(ids[some]), DAMAGE.get(name))

            matches = []
            for faces in embed_described(
                recognizer.engine.pipeline, recognizer.engine.fuser, photos, plan_groups(photos, 0), read, texts
            ):
                profiles, apart = (
                    self.judge.profile(faces, faces.scored),
                    np.triu(faces.people[:, np.newaxis] != faces.people),
                )
                matches.append(
                    [self.judge.decide(profiles, profiles, rate).match[apart] for rate in (1e-2, 1e-3, RATE)]
                )
            found = np.hstack(matches)
            rows.append(
                [f"{name} ({found.shape[1]:,} pairs)", *(f"{share / RATE:.1f}" for share in found.mean(axis=1))]
            )
        print_table(["Both faces", "Stated 100", "Stated 10", "Stated 1"], rows)

    def discard(self) -> None:
        versions = Observed.joined([self.celebrities(name, DAMAGED) for name in ("Clean", *DAMAGE)])
        rows = np.random.default_rng(0).integers(1 + len(DAMAGE), size=DAMAGED) * DAMAGED + np.arange(DAMAGED)
        pools = {"Photos as they are": self.celebrities("Clean"), "Seven in eight damaged at random": versions[rows]}
        profiles = {name: self.judge.profile(faces) for name, faces in pools.items()}
        draw_discard_curves(self.people, profiles, self.work / "error-versus-discard.png")


PARTS = ("damage", "kinds", "ages", "years", "groups", "search", "templates", "grouping", "discard")

if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[4:]) <= {*PARTS, "described"}:
        sys.exit(__doc__)
    study = Study(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] if sys.argv[3:] else "sface")
    for part in sys.argv[4:] or PARTS:
        getattr(study, part)()
