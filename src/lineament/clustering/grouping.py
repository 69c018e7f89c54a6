"""Group faces on their margins over the calibrated threshold, which rises where the collection is crowded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.calibration.crowding import NEIGHBOURS, crowding
from lineament.calibration.decisions import Judge
from lineament.calibration.profiles import Observed
from lineament.calibration.thresholds import row_by_row
from lineament.clustering.linkage import ALONE, link
from lineament.clustering.scenes import shared_scenes
from lineament.errors import LineamentError
from lineament.results import Face, GroupedFace

MAX_FACES = 20_000_000
_STRANGERS_A_FACE = 0.75  # that may pass the threshold with it; most are then outvoted by the averaging
_LOOSEST_RATE = 1.5e-4
_STRANGERS_A_GROUP, _LOOSEST_FOR_GROUPS = 3, 7e-3  # chosen on `family` and on CelebA's validation people
_STRICTER = 30  # for the first grouping: a person split in two does less harm there than a crowd taken for one
_FACES_AT_ONCE = 1024
_SAMPLE = 3000  # faces that are grouped first, to learn how alike the collection's strangers are


def check_size(faces: int) -> None:
    if faces > MAX_FACES:
        raise LineamentError(f"at most {MAX_FACES:,} faces can be grouped at once, and there are more")


def group_faces(photos: Iterable[tuple[str, list[Face]]], judge: Judge) -> list[GroupedFace]:
    """Group the faces of photos by person. It keeps no crop, so it may be fed any number."""
    judge.require_thresholds()
    found, observed, pictures, spans = [], [], [], []
    for number, (photo, faces) in enumerate(photos):
        found += [
            GroupedFace(
                photo=photo,
                box=face.box,
                group=None,
                quality=face.quality,
                page=face.page,
                start=face.start,
                end=face.end,
            )
            for face in faces
        ]
        observed += [Observed.of(faces)] if faces else []
        pictures += [(number, face.page) for face in faces]
        spans += [(face.start, face.end) for face in faces]
        check_size(len(found))
    if not found:
        return []
    labels = cluster(Observed.joined(observed), shared_scenes(pictures, spans), judge)
    return [replace(face, group=label + 1 or None) for face, label in zip(found, labels.tolist(), strict=True)]


def cluster(
    faces: Observed,
    scenes: Sequence[range],
    judge: Judge,
    anchors: Integers | None = None,
    cannot_link: Mapping[int, set[int]] | None = None,
    near: dict[int, int] | None = None,
) -> Integers:
    """Number each face's group, from 0 for the largest, or give it `ALONE`."""
    check_size(len(faces))
    anchors = np.zeros(len(faces), np.int64) if anchors is None else anchors
    sample = np.sort(np.random.default_rng(0).permutation(len(faces))[:_SAMPLE])
    people = sample[one_of_each(faces[sample], [scenes[row] for row in sample], judge, anchors[sample])]
    strangers = judge.profile(faces[people])
    # Single faces join at the strict rate, and groups of varied photos at up to the loose one.
    strict, terms = _rate(len(faces)), strangers.terms
    loose, own = (
        min(_LOOSEST_FOR_GROUPS, _STRANGERS_A_GROUP / len(faces)),
        judge.thresholds.pairs(terms, terms, row_by_row),
    )
    lone_penalty = float(np.median(own.threshold(strict) - own.threshold(loose)))
    return link(*_margins(faces, judge, strangers.scored, loose), scenes, anchors, cannot_link, near, lone_penalty)


def one_of_each(faces: Observed, scenes: Sequence[range], judge: Judge, anchors: Integers) -> Integers:
    """The first row of each person, as far as names, shared photos and the calibration alone can tell."""
    labels = link(*_margins(faces, judge, faces.embeddings[:0], _rate(len(faces)) / _STRICTER), scenes, anchors)
    return np.union1d(np.flatnonzero(labels == ALONE), np.unique(labels, return_index=True)[1])


def _rate(faces: int) -> float:
    return min(_LOOSEST_RATE, _STRANGERS_A_FACE / faces)


def _margins(faces: Observed, judge: Judge, strangers: Floats, rate: float) -> tuple[Floats, Floats, Floats]:
    """What `link` takes. `strangers` are the collection's own people, one face each, as the scorer maps them."""
    weights, means = np.empty(len(faces), np.float32), None
    for rows in (slice(start, start + _FACES_AT_ONCE) for start in range(0, len(faces), _FACES_AT_ONCE)):
        profiles = judge.profile(faces[rows])
        scored = profiles.scored * profiles.lengths[:, np.newaxis]  # a track's margin is the mean of its frames'
        scores = -scored @ strangers.T
        if len(strangers) > NEIGHBOURS:
            scores.partition(NEIGHBOURS)
        nearest = -np.sort(scores[:, : NEIGHBOURS + 1])
        own = judge.thresholds.pairs(profiles.terms, profiles.terms, row_by_row)
        terms, table = judge.thresholds.bilinear(profiles.terms, rate, crowding(nearest, len(strangers), own))
        if means is None:
            means = np.empty((len(faces), profiles.scored.shape[1] + len(table)), np.float32)
        means[rows], weights[rows] = np.hstack([scored, terms]), profiles.usable * profiles.base_quality
    assert means is not None
    return means, weights, table.astype(np.float32)
