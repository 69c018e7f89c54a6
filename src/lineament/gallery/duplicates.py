"""Find the people who may be one, such as a user with several accounts."""

from collections import defaultdict
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from lineament.calibration.crowding import NEIGHBOURS
from lineament.calibration.decisions import Judge
from lineament.gallery.verdicts import judge_hits
from lineament.jobs.job import Job
from lineament.results import Duplicates
from lineament.storage.index.exact import Index
from lineament.storage.index.live import LiveIndex
from lineament.storage.index.ranking import Ranking, rank_people

_PROBES_A_PERSON, _PROBES_AT_ONCE = 4, 256
# The latest answer, with its rate. It goes with its index, which any change to a person or their faces replaces.
_answers = WeakKeyDictionary[Index, tuple[float, list[Duplicates]]]()


def find_duplicates(live: LiveIndex, dimensions: int, judge: Judge, fpir: float, job: Job) -> list[Duplicates]:
    """Search for a few faces of each person, and join those who pass. A person's faces share the rate `fpir`."""
    judge.require_thresholds()
    if not len((index := live.current(dimensions)).face_ids):
        return []
    if (answer := _answers.get(index)) is None or answer[0] != fpir:
        answer = _answers[index] = fpir, _joined(_passing(index, judge, fpir, job), index)
    return [*answer[1]]


def _passing(index: Index, judge: Judge, fpir: float, job: Job) -> Iterator[tuple[int, int]]:
    """Yield each person with those whom one of their faces passes as, themselves included."""
    everyone, counts = judge.profile(index.observed()), np.diff(index.starts)
    for probes in range(1, _PROBES_A_PERSON + 1):
        chosen = np.minimum(counts, _PROBES_A_PERSON) == probes
        rows = (index.starts[:-1][chosen] + np.outer(np.arange(probes), counts[chosen]) // probes).ravel()
        starts = range(0, len(rows), _PROBES_AT_ONCE)
        for start in job.progress(starts, len(starts), "Comparing") if len(rows) else ():
            faces = everyone[some := rows[start : start + _PROBES_AT_ONCE]]
            hits = rank_people([index], faces.raw, 1 + NEIGHBOURS, judge.calibration.scorer)
            ranking = Ranking(hits, [index], *index.size())
            passing = hits.at(judge_hits(faces, ranking, judge, 1 + NEIGHBOURS, fpir / probes, everyone.__getitem__)[0])
            yield from zip(index.owners[some[passing.probes]].tolist(), passing.people.tolist(), strict=True)


def _joined(pairs: Iterator[tuple[int, int]], index: Index) -> list[Duplicates]:
    """The sets of several people that the pairs link."""
    links, found = defaultdict[int, set[int]](set), []
    for one, other in pairs:
        links[one].add(other)
        links[other].add(one)
    for first in sorted(links):
        members, waiting = set[int](), {first}
        while waiting:
            members.add(person := waiting.pop())
            waiting |= links.pop(person, set()) - members
        if len(ids := tuple(sorted(members))) > 1:
            names, external_ids = (tuple(map(table.get, ids)) for table in (index.names, index.external_ids))
            found.append(Duplicates(people=tuple(map(str, names)), person_ids=ids, external_ids=external_ids))
    return found
