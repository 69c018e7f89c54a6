"""Rebuild a shipped model's calibration from the training and validation people of CelebA and UTKFace.

usage: python scripts/rebuild_calibration.py DATA WORK MODEL [--leave-out [KIND...]]

WORK keeps the embeddings, so that a second run only fits. Delete it after any change to the pipeline.
With --leave-out nothing is saved. It fits without each kind of damage in turn, and prints what that kind then gets.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from rich.progress import track
from unseen_people import aligned

from lineament import Recognizer
from lineament.datasets.captions import read_attributes
from lineament.datasets.training_sets import read_training_set, read_unlabelled
from lineament.evaluation.calibrating import fit_calibration
from lineament.evaluation.degradations import KINDS
from lineament.evaluation.described_strangers import alike_in_attributes, embed_described
from lineament.evaluation.samples import Photos, Samples, embed_groups, plan_groups
from lineament.faces.splitting import AVERAGED, average_regions
from lineament.matching.decisions import Judge
from lineament.models.calibration import BUILT_IN_FOLDER, STAND_IN, stand_in
from lineament.models.cards import SFACE, CaptionCard
from lineament.models.registry import encoder_card

PHOTOS, COPIES = 16_500, 38_000
DESCRIBED_COPIES = 4500
AGES = (3, 7, 13, 20, 55)  # where each band but the first begins
WHO = "unrelated people in the public photo sets CelebA and UTKFace"
WHO_DESCRIBED = "unrelated celebrities in the public photo set CelebA"


def choose(data: Path) -> list[tuple]:
    """(photo, whether it is held out, population). Children are scarce, so all are kept, and half of the adults."""
    portraits = read_training_set("celeba", data / "mm-celeba-hq").photos
    totals, seen, chosen = Counter(photo.person for photo in portraits), Counter(), []
    for photo in portraits:
        seen[photo.person] += 1
        sampled = photo.split == "train" and seen[photo.person] <= 3 <= totals[photo.person] and int(photo.person) % 3
        chosen += [(photo, photo.split == "validation", 0)] * bool(sampled or photo.split == "validation")
    for split in ("train", "validation"):
        for number, photo in enumerate(read_unlabelled(data / "utkface" / split).photos):
            if (age := int(Path(photo.path).name.split("_")[0])) < 20 or number % 2:
                chosen.append((photo, split == "validation", 2 + int(np.digitize(age, AGES))))
    for photo in read_training_set("folder", data / "celeba-64/train").photos:
        seen[photo.person] += 1
        chosen += [(photo, False, 1)] * (photo.person not in totals and seen[photo.person] <= 2)
    return chosen[:PHOTOS]


def embed(data: Path, recognizer: Recognizer) -> tuple[Samples, np.ndarray | None]:
    """The samples, and the average face's regions."""
    described, facts = isinstance(recognizer._card, CaptionCard), {photo: rest for photo, *rest in choose(data)}
    store, listed, ids = aligned(
        [photo for photo, (held, population) in facts.items() if not described or (held and not population)]
    )
    photos = Photos.of(photo.person for photo in listed)
    if described:
        from measure_descriptions import describe

        attributes = read_attributes(data / "mm-celeba-hq", listed)
        photos, texts = (
            alike_in_attributes(photos, attributes),
            [each.text for each in describe(attributes, unseen=False)],
        )
        groups = plan_groups(photos, DESCRIBED_COPIES)
        parts = embed_described(
            recognizer._pipeline, recognizer._fuser, photos, groups, lambda rows: store.read(ids[rows]), texts
        )
        return Samples.joined(list(track(parts, total=len(groups)))), None
    photos = Photos(photos.people, *map(np.array, zip(*map(facts.get, listed), strict=True)))
    groups = plan_groups(photos, COPIES)
    parts = embed_groups(recognizer._pipeline, groups, lambda rows: store.read(ids[rows]))
    crops = [crop.pixels for crop in store.read(ids[:: len(ids) // AVERAGED])]
    return Samples.gathered(photos, track(parts, total=len(groups))), average_regions(recognizer._card, crops)


def leave_out(card, samples: Samples, kinds: list[str]) -> None:
    """Among the faces of that kind that share a setting, at a stated 1 in 10,000."""
    for kind in kinds:
        judge = Judge(fit_calibration(card, samples[samples.kinds != kind], ""))
        faces, matches, pairs = samples[samples.kinds == kind], 0, 0
        profiles = judge.profile(faces, faces.scored)
        for rows in (faces.groups == group for group in np.unique(faces.groups)):
            strangers = np.triu(faces.people[rows, np.newaxis] != faces.people[rows])
            matches += judge.decide(profiles[rows], profiles[rows], 1e-4).match[strangers].sum()
            pairs += strangers.sum()
        print(
            f"| {kind} | {1e4 * matches / pairs:.1f} ({matches} of {pairs:,}) | {1 - profiles.usable.mean():.0%} |",
            flush=True,
        )


def main(data: Path, work: Path, model: str, *leaving_out: str) -> None:
    card, kept = encoder_card(model), work / f"{model}-samples.npz"
    if not kept.exists():
        samples, regions = embed(data, Recognizer(model))
        work.mkdir(parents=True, exist_ok=True)
        np.savez(kept, **vars(samples), **({} if regions is None else {"regions": regions}))
    arrays = dict(np.load(kept))
    regions, samples = arrays.pop("regions", None), Samples(**arrays)
    if leaving_out:
        return leave_out(card, samples, [*leaving_out[1:]] or [*KINDS])
    who = WHO_DESCRIBED if isinstance(card, CaptionCard) else WHO
    calibration = fit_calibration(card, samples, card.calibration_source, who).model_copy(
        update={"average_regions": regions}
    )
    ((card.folder or BUILT_IN_FOLDER) / card.calibration).write_bytes(calibration.to_bytes())
    if card == SFACE:  # what uncalibrated models borrow
        blank = stand_in(card.model_copy(update={"name": "", "embedding_space": "", "dimensions": 0}))
        (BUILT_IN_FOLDER / STAND_IN).write_bytes(blank.model_copy(update={"evidence": calibration.evidence}).to_bytes())
    return print(f"{calibration.photos:,} photos of {calibration.people:,} people, and {len(samples):,} faces in all")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
