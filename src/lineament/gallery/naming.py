"""Give names to the faces of one photo."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lineament.matching import wording
from lineament.matching.crowding import crowding
from lineament.matching.decisions import Judge, best_column
from lineament.matching.scenes import shared_scenes
from lineament.matching.thresholds import row_by_row
from lineament.results import Candidate, Face, Identification, Reason
from lineament.storage.index import Index

_WORTH_SAYING = 0.03


def name_faces(
    photo: str,
    ranked: Iterable[tuple[Face, tuple[Candidate, ...]]],
    index: Index,
    judge: Judge,
    top: int,
    fpir: float,
) -> list[Identification]:
    """Only the first candidate can be named. Those after it are strangers to learn from, and `top` are listed."""
    searched = [(face, candidates, _weigh(face, candidates, index, judge, fpir)) for face, candidates in ranked]
    scenes = shared_scenes([face.page for face, *_ in searched], [(face.start, face.end) for face, *_ in searched])
    times_named = Counter(
        (candidates[0].person_id, scene)
        for (_, candidates, leader), its in zip(searched, scenes, strict=True)
        if leader.named
        for scene in its
    )
    results = []
    for (face, candidates, leader), its in zip(searched, scenes, strict=True):
        duplicate = leader.named and any(times_named[candidates[0].person_id, scene] > 1 for scene in its)
        meaning = wording.identified(leader.named, face.reasons, leader.reasons, fpir, duplicate)
        if judge.calibration.measured:
            meaning += wording.CROWDED * leader.crowded + wording.EXTRAPOLATED * leader.extrapolated
        else:
            meaning = wording.uncalibrated("Named" if leader.named else "Not named")
        results.append(
            Identification(
                photo=photo,
                box=face.box,
                person=candidates[0].person if leader.named else None,
                person_id=candidates[0].person_id if leader.named else None,
                external_id=candidates[0].external_id if leader.named else None,
                candidates=candidates[:top],
                threshold=leader.threshold,
                fpir=fpir,
                extrapolated=leader.extrapolated,
                calibrated=judge.calibration.measured,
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
        )
    return results


class _Leader(NamedTuple):
    named: bool = False
    threshold: float = 1.0
    extrapolated: bool = False
    crowded: bool = False
    reasons: tuple[Reason, ...] = ()  # of their enrolled face


def _weigh(face: Face, candidates: tuple[Candidate, ...], index: Index, judge: Judge, fpir: float) -> _Leader:
    """Every enrolled face counts as one more chance of a false match."""
    if not candidates:
        return _Leader()
    probe, theirs = judge.profiles_of([face]), judge.profile(index.observe(index.rows_of(candidates[0].person_id)))
    nearest = theirs.terms[(theirs.scored @ face.embedding).argmax(axis=0, keepdims=True)]
    # A person's best face is more than one try, and less than as many as they have faces.
    among = math.sqrt((len(index.person_ids) - 1) * (len(index.face_ids) - len(theirs)))
    others = np.array([[candidate.score for candidate in candidates[1:]]])
    raised = float(crowding(others, among, judge.thresholds.pairs(probe.terms, nearest, row_by_row))[0])
    found = judge.decide(probe, theirs, fpir, len(index.face_ids), raised)
    best = best_column(found)
    return _Leader(
        named=bool(found.match[0, best]),
        threshold=float(found.threshold[0, best]),
        extrapolated=bool(found.extrapolated[0, best]),
        crowded=raised >= _WORTH_SAYING,
        reasons=theirs[best : best + 1].appraised()[0][1],
    )
