"""Judge a model of CGFR against four controls, so that what words add can be told from what training adds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.datasets.captions import CONSTANT_CAPTION, read_captions
from lineament.datasets.training_sets import Labelled
from lineament.degradations.degrade import generator_for, preset
from lineament.errors import LineamentError, PhotoError
from lineament.evaluation.metrics import Roc, Searched
from lineament.evaluation.outcome import Figure
from lineament.evaluation.resampling import Resampled, resampled_eer
from lineament.faces.choose import OneFace
from lineament.jobs.parallel import map_photos
from lineament.media.files import file_sha256
from lineament.media.photos import Photo
from lineament.models.fuser import CaptionEncoder, Heard
from lineament.pipeline.embedding import Pipeline

ROWS = ("fused", "frozen_encoder", "constant_caption", "shuffled_captions", "captions_alone")
PHOTOS_PER_PERSON = 4  # or the few people with many photos would make most of the true pairs
MOST_PHOTOS = 10_000  # every pair is scored


@dataclass(frozen=True)
class CaptionedPhoto:
    photo: Labelled
    own: tuple[str, str]  # drawn apart, so one time in ten they are the same sentence
    shuffled: tuple[str, str]  # each of some other person


@dataclass(frozen=True)
class CaptionTrial:
    """Embeds captioned photos. With `same_photo`, a true pair is two degraded copies of one, as in the paper."""

    pipeline: Pipeline
    model: CaptionEncoder
    control: CaptionEncoder | None  # trained with the constant caption; without it, `model` is given that caption
    face: OneFace = "central"
    aligned: bool = False
    degrade: str | None = None
    probes_only: bool = False
    same_photo: bool = False
    seed: int = 0

    def each(self, photos: list[CaptionedPhoto]) -> Iterator[tuple[CaptionedPhoto, dict[str, Floats] | PhotoError]]:
        """Embed each photo for each of `ROWS`, both as it is enrolled and as a probe."""
        constant = (self.control or self.model).hear(CONSTANT_CAPTION)
        return map_photos(lambda entry: self._embed(entry, constant), photos, self.pipeline.workers)

    def _embed(self, entry: CaptionedPhoto, constant: Heard) -> dict[str, Floats]:
        (crop,) = self.pipeline.crops(Photo(entry.photo.path), self.face, aligned=self.aligned)
        random, sides = generator_for(file_sha256(entry.photo.path), self.seed), []
        for side in range(2 if self.same_photo or self.probes_only else 1):
            version = crop
            if self.degrade and (side or not self.probes_only):
                version = crop.degraded(preset(self.degrade), random)
            seen = self.model.see(version.pixels)
            fused, caption = self.model.fuse(seen, self.model.hear(entry.own[side]))
            seen_by_control = self.control.see(version.pixels) if self.control else seen
            sides.append(
                (
                    fused,
                    seen.embedding / np.linalg.norm(seen.embedding).clip(min=1e-12),
                    (self.control or self.model).fuse(seen_by_control, constant).embedding,
                    self.model.fuse(seen, self.model.hear(entry.shuffled[side])).embedding,
                    caption,
                )
            )
        return {row: np.array(pair) for row, *pair in zip(ROWS, sides[0], sides[-1], strict=True)}


def draw_captions(photos: list[Labelled], seed: int) -> list[CaptionedPhoto]:
    counts: Counter[str] = Counter()
    kept = []
    for photo in photos:
        counts[photo.person] += 1
        kept += [photo] * (counts[photo.person] <= PHOTOS_PER_PERSON)
    if len(counts) < 2 or len(kept) > MOST_PHOTOS:
        raise LineamentError(
            f"captions are judged on 2 people or more and {MOST_PHOTOS:,} photos at most, "
            f"not {len(kept):,} of {len(counts):,}; choose the test people in splits.csv"
        )
    random, captions = Random(seed), [read_captions(photo) for photo in kept]

    def of_a_stranger(person: str) -> str:
        while kept[other := random.randrange(len(kept))].person == person:
            pass
        return random.choice(captions[other])

    return [
        CaptionedPhoto(
            photo, (random.choice(own), random.choice(own)), (of_a_stranger(photo.person), of_a_stranger(photo.person))
        )
        for photo, own in zip(kept, captions, strict=True)
    ]


def judge_captions(embeddings: Floats, people: Integers, *, same_photo: bool) -> list[Figure]:
    """The figures of photo x (enrolled, probe) x dimension. Each person's first photo is enrolled, or else all."""
    scores, same, counted = _pairs(embeddings, people, same_photo)
    classes = np.arange(len(people)) if same_photo else people
    roc = Roc(scores[same & counted], scores[~same & counted])

    enrolled = np.unique(classes, return_index=True)[1]
    probes = enrolled if same_photo else np.setdiff1d(np.arange(len(people)), enrolled)
    table = scores[np.ix_(probes, enrolled)]
    mates = table[same[np.ix_(probes, enrolled)]]
    searched = Searched((table >= mates[:, np.newaxis]).sum(axis=1), mates, np.empty(0))
    return [
        Figure("auc", None, roc.auc()),
        Figure("eer", None, roc.eer()),
        *(Figure("tar_at_far", far, roc.tar(far)) for far in (1e-4, 1e-3)),
        *(Figure("rank", top, searched.rank(top)) for top in (1, 10)),
    ]


def resampled_caption_eer(embeddings: Floats, people: Integers, *, same_photo: bool) -> Resampled:
    """Bootstrap the EER of the pairs that `judge_captions` counts."""
    scores, same, counted = _pairs(embeddings, people, same_photo)
    return resampled_eer(scores, same & counted, ~same & counted, people)


def _pairs(embeddings: Floats, people: Integers, same_photo: bool) -> tuple[Floats, Flags, Flags]:
    """Three tables of probe x enrolled: the scores, which pairs are of one class, and which count."""
    same = np.eye(len(people), dtype=bool) if same_photo else people[:, np.newaxis] == people
    counted = np.ones_like(same) if same_photo else np.tri(len(people), k=-1, dtype=bool)
    if not (same & counted).any():
        raise LineamentError("nobody has two usable photos, so there is no true pair")
    return embeddings[:, 1] @ embeddings[:, 0].T, same, counted
