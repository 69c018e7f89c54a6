"""Give names to faces, from what a search of the gallery found for them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lineament.calibration.crowding import NEIGHBOURS
from lineament.calibration.decisions import Judge
from lineament.clustering.scenes import shared_scenes
from lineament.gallery.describing import Describing
from lineament.gallery.verdicts import Leader, judge_hits
from lineament.matching import wording
from lineament.results import Candidate, Face, Identification
from lineament.storage.index.live import LiveIndex
from lineament.storage.index.ranking import Ranking


class Identifier:
    """Identifies faces that have been found already."""

    def __init__(self, index: LiveIndex, dimensions: int, judge: Judge, describing: Describing) -> None:
        self._index, self._dimensions, self._judge, self._describing = index, dimensions, judge, describing

    def __call__(
        self, photos: list[tuple[str, list[Face], str | None]], top: int, fpir: float
    ) -> list[list[Identification]]:
        """Identify each photo's faces, given with its name and any description, in one pass over the gallery."""
        probes = np.array([face.embedding for _, faces, _ in photos for face in faces])
        scorer, deep, results = self._judge.calibration.scorer, max(top, 1 + NEIGHBOURS), []
        ranking = self._index.rank(self._dimensions, probes, deep, scorer)
        # A second person who passes is always spoken of, and words may bring any who pass to the front.
        listed = max(top, 2) if all(text is None for *_, text in photos) else deep
        found = _name_faces([(photo, faces) for photo, faces, _ in photos], ranking, self._judge, listed, fpir)
        for (_, faces, text), named in zip(photos, found, strict=True):
            if text is not None:
                reading, index = self._describing.read(text), self._index.current(self._dimensions)
                named = [
                    self._describing.reorder(*pair, reading, index, scorer, top)
                    for pair in zip(named, faces, strict=True)
                ]
            elif listed > top:
                named = [replace(one, candidates=one.candidates[:top]) for one in named]
            if notes := getattr(faces, "notes", ()):
                named = [replace(one, note="; ".join(filter(None, [*notes, one.note]))) for one in named]
            results.append(named)
        return results


def _name_faces(
    photos: Sequence[tuple[str, Sequence[Face]]], ranking: Ranking, judge: Judge, top: int, fpir: float
) -> Iterator[list[Identification]]:
    """Name each face's first candidate if they pass, and list the `top`. Those behind show how crowded it is."""
    found = iter(_candidates([face for _, theirs in photos for face in theirs], ranking, judge, top, fpir))
    for photo, theirs in photos:
        searched = [(face, *next(found)) for face in theirs]
        yield [
            _identification(photo, *one, twice, fpir)
            for one, twice in zip(searched, _named_twice(searched), strict=True)
        ]


def _candidates(
    faces: list[Face], ranking: Ranking, judge: Judge, top: int, fpir: float
) -> list[tuple[tuple[Candidate, ...], Leader]]:
    if not faces:
        return []
    probes = judge.profiles_of(faces)
    passing, leaders = judge_hits(probes, ranking, judge, top, fpir)
    candidates = ranking.candidates(probes.raw, top, passing)
    return list(zip(candidates, leaders, strict=True))


def _named_twice(searched: list[tuple[Face, tuple[Candidate, ...], Leader]]) -> list[bool]:
    if len(searched) < 2:
        return [False] * len(searched)
    scenes = shared_scenes([face.page for face, *_ in searched], [(face.start, face.end) for face, *_ in searched])
    claims = [
        [(candidates[0].person_id, scene) for scene in its if leader.named]
        for (_, candidates, leader), its in zip(searched, scenes, strict=True)
    ]
    times = Counter(claim for its in claims for claim in its)
    return [any(times[claim] > 1 for claim in its) for its in claims]


def _identification(
    photo: str,
    face: Face,
    candidates: tuple[Candidate, ...],
    leader: Leader,
    duplicate: bool,
    fpir: float,
) -> Identification:
    meaning = wording.identified(leader.named, face.reasons, leader.reasons, fpir, duplicate)
    meaning += wording.also_passing(_told_apart([one for one in candidates if one.match])[1:])
    meaning += wording.CROWDED * leader.crowded + wording.EXTRAPOLATED * leader.extrapolated
    return Identification(
        photo=photo,
        box=face.box,
        person=candidates[0].person if leader.named else None,
        person_id=candidates[0].person_id if leader.named else None,
        external_id=candidates[0].external_id if leader.named else None,
        candidates=candidates,
        threshold=candidates[0].score - leader.margin if candidates else 1.0,
        fpir=fpir,
        extrapolated=leader.extrapolated,
        calibrated=True,
        quality=face.quality,
        reasons=face.reasons,
        duplicate=duplicate,
        meaning=meaning,
        crowded=leader.crowded,
        enrolled_reasons=leader.reasons,
        page=face.page,
        start=face.start,
        end=face.end,
    )


def _told_apart(people: list[Candidate]) -> list[str]:
    """Their names, with an id for each namesake."""
    times = Counter(one.person for one in people)
    return [one.person + f" (id:{one.person_id})" * (times[one.person] > 1) for one in people]
