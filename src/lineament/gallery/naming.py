"""Give names to faces, from what a search of the gallery found for them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lineament.matching import wording
from lineament.matching.crowding import NEIGHBOURS, crowding
from lineament.matching.decisions import Judge
from lineament.matching.scenes import shared_scenes
from lineament.matching.thresholds import row_by_row
from lineament.results import Candidate, Face, Identification, Reason
from lineament.storage.index import Ranking

_WORTH_SAYING = 0.03
_PAIRS_AT_ONCE = 8192


class _Leader(NamedTuple):
    named: bool = False
    threshold: float = 1.0
    extrapolated: bool = False
    crowded: bool = False
    reasons: tuple[Reason, ...] = ()  # of their enrolled face


def name_faces(
    photos: Sequence[tuple[str, Sequence[Face]]], ranking: Ranking, judge: Judge, top: int, fpir: float
) -> Iterator[list[Identification]]:
    """Only the first candidate can be named. Those after it are strangers to learn from, and `top` are listed."""
    faces = [face for _, theirs in photos for face in theirs]
    found = zip(ranking.candidates(len(faces), top), _weigh(faces, ranking, judge, fpir), strict=True)
    for photo, theirs in photos:
        searched = [(face, *next(found)) for face in theirs]
        yield [
            _told(photo, *one, twice, judge, fpir) for one, twice in zip(searched, _named_twice(searched), strict=True)
        ]


def _named_twice(searched: list[tuple[Face, tuple[Candidate, ...], _Leader]]) -> list[bool]:
    if len(searched) < 2:
        return [False] * len(searched)
    scenes = shared_scenes([face.page for face, *_ in searched], [(face.start, face.end) for face, *_ in searched])
    claims = [
        [(candidates[0].person_id, scene) for scene in its if leader.named]
        for (_, candidates, leader), its in zip(searched, scenes, strict=True)
    ]
    times = Counter(claim for its in claims for claim in its)
    return [any(times[claim] > 1 for claim in its) for its in claims]


def _told(
    photo: str,
    face: Face,
    candidates: tuple[Candidate, ...],
    leader: _Leader,
    duplicate: bool,
    judge: Judge,
    fpir: float,
) -> Identification:
    meaning = wording.identified(leader.named, face.reasons, leader.reasons, fpir, duplicate)
    if judge.calibration.measured:
        meaning += wording.CROWDED * leader.crowded + wording.EXTRAPOLATED * leader.extrapolated
    else:
        meaning = wording.uncalibrated("Named" if leader.named else "Not named")
    return Identification(
        photo=photo,
        box=face.box,
        person=candidates[0].person if leader.named else None,
        person_id=candidates[0].person_id if leader.named else None,
        external_id=candidates[0].external_id if leader.named else None,
        candidates=candidates,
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


def _weigh(faces: list[Face], ranking: Ranking, judge: Judge, fpir: float) -> list[_Leader]:
    """Every enrolled face counts as one more chance of a false match."""
    hits, leaders = ranking.hits, [_Leader()] * len(faces)
    if not len(hits.probes):
        return leaders
    ranks, (owners, observed) = hits.ranks(), ranking.of_leaders()
    probes, theirs = judge.profiles_of(faces), judge.profile(observed)
    others = np.full((len(faces), min(ranks.max(), NEIGHBOURS)), -1, np.float32)
    rest = (ranks > 0) & (ranks <= NEIGHBOURS)
    others[hits.probes[rest], ranks[rest] - 1] = np.minimum(hits.scores[rest], 1)

    rows, first = hits.probes[ranks == 0], hits.people[ranks == 0]
    starts, ends = np.searchsorted(owners, first), np.searchsorted(owners, first + 1)
    parts = np.cumsum(ends - starts) // _PAIRS_AT_ONCE
    for part in (np.flatnonzero((parts == each) & (ends > starts)) for each in np.unique(parts)):
        if not len(part):
            continue
        counts = (ends - starts)[part]
        probe, edges = np.repeat(np.arange(len(part)), counts), np.cumsum(counts) - counts
        a, b = probes[rows[part][probe]], theirs[(starts[part] - edges)[probe] + np.arange(len(probe))]
        nearest = np.lexsort((-row_by_row(a.scored, b.scored), probe))[edges]
        # A person's best face is more than one try, and less than as many as they have faces.
        among = np.sqrt((ranking.people - 1.0) * (ranking.faces - counts))
        raised = crowding(
            others[rows[part]], among, judge.thresholds.pairs(a.terms[nearest], b.terms[nearest], row_by_row)
        )
        score, threshold, usable, extrapolated = judge.weigh_rows(a, b, fpir, ranking.faces, raised[probe])
        match = usable & (score >= threshold)
        best = np.lexsort((score, usable, match, probe))[edges + counts - 1]  # the best that passes, or else the best
        columns = match[best], threshold[best], extrapolated[best], raised >= _WORTH_SAYING
        for row, named, bar, is_extrapolated, crowded, (_, reasons) in zip(
            rows[part].tolist(), *(each.tolist() for each in columns), b[best].appraised(), strict=True
        ):
            leaders[row] = _Leader(named, bar, is_extrapolated, crowded, reasons)
    return leaders
