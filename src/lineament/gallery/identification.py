"""Give names to faces, from what a search of the gallery found for them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lineament.arrays import Flags, Integers
from lineament.calibration.crowding import NEIGHBOURS, crowding
from lineament.calibration.decisions import Judge, best_of_each
from lineament.calibration.profiles import Profiles
from lineament.calibration.thresholds import rate_for_each, row_by_row
from lineament.clustering.scenes import shared_scenes
from lineament.gallery.describing import Describing
from lineament.matching import wording
from lineament.results import Candidate, Face, Identification, Reason
from lineament.storage.index.exact import Hits, Ranking
from lineament.storage.index.live import LiveIndex

_WORTH_SAYING = 0.03
_PAIRS_AT_ONCE = 8192
# Gives each hit's face, or all its person's: as pairs of a hit and a row, and then the rows.
Gather = Callable[[Hits, bool], tuple[Integers, Integers, Profiles]]


class _Leader(NamedTuple):
    named: bool = False
    margin: float = 0.0  # over the threshold
    extrapolated: bool = False
    crowded: bool = False
    reasons: tuple[Reason, ...] = ()  # of their enrolled face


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
) -> list[tuple[tuple[Candidate, ...], _Leader]]:
    if not faces:
        return []
    probes, listed = judge.profiles_of(faces), ranking.hits.ranks() < top
    passing, leaders = judge_hits(probes, ranking, judge, top, fpir)
    facts = zip(passing[listed].tolist(), ranking.hits.scores[listed].clip(max=1).tolist(), strict=True)
    candidates = [
        tuple(replace(one, match=match, combined=likeness) for one, (match, likeness) in zip(its, facts, strict=False))
        for its in ranking.candidates(probes.raw, top)
    ]
    return list(zip(candidates, leaders, strict=True))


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


def _identification(
    photo: str,
    face: Face,
    candidates: tuple[Candidate, ...],
    leader: _Leader,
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


def judge_hits(
    probes: Profiles, ranking: Ranking, judge: Judge, top: int, fpir: float, gather: Gather | None = None
) -> tuple[Flags, list[_Leader]]:
    """Whether each hit passes, of the `top`, and what there is to say of each probe's first.

    Every enrolled face counts as one more chance of a false match. Nobody passes behind a likelier person who fails.
    The faces that were found are read and profiled, unless `gather` has them.
    """

    def read(some: Hits, whole: bool) -> tuple[Integers, Integers, Profiles]:
        owners, rows, observed = ranking.faces_of(some, whole=whole)
        return owners, rows, judge.profile(observed)

    hits, leaders, passing = ranking.hits, [_Leader()] * len(probes), np.zeros(len(ranking.hits.probes), bool)
    if not len(hits.probes):
        return passing, leaders
    ranks, each = hits.ranks(), rate_for_each(fpir, ranking.faces)
    nearest = np.full((len(probes), min(ranks.max(), NEIGHBOURS) + 1), -1, np.float32)
    nearest[hits.probes[ranks <= NEIGHBOURS], ranks[ranks <= NEIGHBOURS]] = hits.scores[ranks <= NEIGHBOURS].clip(max=1)
    raised = np.zeros(len(probes), np.float32)

    for places, a, b, edges in _pairs(probes, hits, gather or read, np.flatnonzero(ranks == 0), whole=True):
        rows, counts = hits.probes[places], np.diff(edges, append=len(a))
        hit = np.repeat(np.arange(len(places)), counts)
        likest = np.lexsort((-row_by_row(a.scored, b.scored), hit))[edges]
        # A person's best face is more than one try, and less than as many as they have faces.
        among = np.sqrt(np.maximum((ranking.people - 1.0) * (ranking.faces - counts), 1))
        raised[rows] = crowding(
            nearest[rows], among, judge.thresholds.pairs(a.terms[likest], b.terms[likest], row_by_row)
        )
        found = judge.score_pairs(a, b, each, raised[rows][hit], row_by_row)
        best = best_of_each(found, hit)
        passing[places], margins = found.match[best], (found.score - found.threshold)[best]
        columns = passing[places], margins, each < found.pairs.least_observed[best], raised[rows] >= _WORTH_SAYING
        for row, *facts, (_, reasons) in zip(
            rows.tolist(), *(one.tolist() for one in columns), b[best].appraised(), strict=True
        ):
            leaders[row] = _Leader._make([*facts, reasons])

    behind = (ranks > 0) & (ranks < top) & passing[np.arange(len(ranks)) - ranks]
    for places, a, b, _ in _pairs(probes, hits, gather or read, np.flatnonzero(behind), whole=False):
        passing[places] = judge.score_pairs(a, b, each, raised[hits.probes[places]], row_by_row).match
    return passing, leaders


def _pairs(
    probes: Profiles, hits: Hits, gather: Gather, places: Integers, *, whole: bool
) -> Iterator[tuple[Integers, Profiles, Profiles, Integers]]:
    """Yield blocks of hits: their places, their probes beside the faces found, and where each hit's pairs begin."""
    if not len(places):
        return
    owners, rows, theirs = gather(hits.at(places), whole)
    starts = np.searchsorted(owners, np.arange(len(places) + 1))
    parts = starts[:-1] // _PAIRS_AT_ONCE
    for some in (np.flatnonzero(parts == part) for part in np.unique(parts)):
        pairs = slice(starts[some[0]], starts[some[-1] + 1])
        yield places[some], probes[hits.probes[places[owners[pairs]]]], theirs[rows[pairs]], starts[some] - pairs.start
