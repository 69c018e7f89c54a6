"""Find the people who may be one, such as a user with several accounts."""

from collections import defaultdict

import numpy as np

from lineament.calibration.crowding import NEIGHBOURS
from lineament.calibration.decisions import Judge
from lineament.gallery.identification import judge_hits
from lineament.jobs.job import Job
from lineament.results import Duplicates
from lineament.storage.index.live import LiveIndex

_PROBES_A_PERSON, _PROBES_AT_ONCE = 4, 256


def find_duplicates(live: LiveIndex, dimensions: int, judge: Judge, fpir: float, job: Job) -> list[Duplicates]:
    """Search for a few faces of each person, and join those who pass. A person's faces share the rate `fpir`."""
    judge.require_thresholds()
    index, links = live.current(dimensions), defaultdict[int, set[int]](set)
    counts = np.diff(index.starts)
    for probes in range(1, _PROBES_A_PERSON + 1):
        chosen = np.minimum(counts, _PROBES_A_PERSON) == probes
        rows = (index.starts[:-1][chosen] + np.outer(np.arange(probes), counts[chosen]) // probes).ravel()
        starts = range(0, len(rows), _PROBES_AT_ONCE)
        for start in job.progress(starts, len(starts), "Comparing") if len(rows) else ():
            faces = judge.profile(index.observed(some := rows[start : start + _PROBES_AT_ONCE]))
            ranking = live.rank(dimensions, faces.raw, 1 + NEIGHBOURS, judge.calibration.scorer, in_memory=True)
            passing = ranking.hits.at(judge_hits(faces, ranking, judge, 1 + NEIGHBOURS, fpir / probes)[0])
            for one, other in zip(index.owners[some[passing.probes]].tolist(), passing.people.tolist(), strict=True):
                links[one].add(other)
                links[other].add(one)
    found = []
    for first in sorted(links):
        members, waiting = set[int](), {first}
        while waiting:
            members.add(person := waiting.pop())
            waiting |= links.pop(person, set()) - members
        if len(ids := tuple(sorted(members & index.names.keys()))) > 1:
            names, external_ids = (tuple(map(table.get, ids)) for table in (index.names, index.external_ids))
            found.append(Duplicates(people=tuple(map(str, names)), person_ids=ids, external_ids=external_ids))
    return found
