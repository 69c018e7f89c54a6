"""Where else does this face appear? One pass over every face of a gallery, named or not."""

import math
from dataclasses import replace

import numpy as np

from lineament.arrays import Floats
from lineament.calibration.crowding import NEIGHBOURS, crowding
from lineament.calibration.decisions import Judge
from lineament.calibration.profiles import Observed, Profiles
from lineament.calibration.thresholds import row_by_row
from lineament.clustering.grouping import one_of_each
from lineament.clustering.scenes import shared_scenes
from lineament.results import Face, Sighting
from lineament.storage.database import Database
from lineament.storage.index.exact import leaders
from lineament.storage.index.pgvector import nearest_faces
from lineament.storage.queries.embeddings import IS_A_FACE, among_faces, read_embeddings, read_observed
from lineament.storage.queries.sightings import Selection, sightings

_LOOKED_AT = 300  # faces


def find_face(database: Database, judge: Judge, probe: Face, top: int, fpir: float) -> list[Sighting]:
    """List the faces most like `probe`, best first. A stranger gets a `match` at the rate `fpir`."""
    judge.require_thresholds()
    ids, searched, scorer, seeking = np.zeros(0, np.int64), 0, judge.calibration.scorer, judge.profiles_of([probe])
    embeddings: Floats = np.zeros((0, len(probe.embedding)), np.float32)
    with database.reading() as connection:
        near, total = (
            nearest_faces(connection, probe.embedding, max(top, _LOOKED_AT), scorer)
            if database.is_remote
            else (None, 0)
        )
        which = IS_A_FACE if near is None else among_faces(near)
        for more_ids, more in read_embeddings(connection, len(probe.embedding), which):
            searched += len(more_ids)
            ids, embeddings = np.concatenate([ids, more_ids]), np.concatenate([embeddings, more])
            likeness = judge.calibration.scored(embeddings) @ seeking.scored[0]
            best = leaders(likeness, max(top, _LOOKED_AT)) if searched else []
            ids, embeddings = ids[best], embeddings[best]
        if not searched:
            return []
        searched, nearest = total or searched, read_observed(connection, ids, embeddings)
        found = {face.face_id: face for face in sightings(connection, Selection(face_ids=tuple(ids.tolist())))}
    faces = [found[face_id] for face_id in ids.tolist()]
    raised = _crowding(judge, seeking, nearest[:_LOOKED_AT], faces[:_LOOKED_AT], searched)
    decided = judge.decide(seeking, judge.profile(nearest[:top]), fpir, searched, raised)
    results = zip(faces, decided.score[0].tolist(), decided.match[0].tolist(), strict=False)
    return [replace(face, score=score, match=match) for face, score, match in results]


def _crowding(judge: Judge, probe: Profiles, nearest: Observed, faces: list[Sighting], searched: int) -> float:
    """How far to raise the threshold, taking the nearest people after the first for strangers."""
    pictures = [(face.photo or face.face_id, face.page) for face in faces]
    scenes = shared_scenes(pictures, [(face.start, face.end) for face in faces])
    rows = one_of_each(nearest, scenes, judge, np.array([face.person_id or 0 for face in faces]))
    people = judge.profile(nearest[rows[: 1 + NEIGHBOURS]])
    pairs = judge.thresholds.pairs(probe.terms, people.terms[:1], row_by_row)
    among = math.sqrt(len(rows) / len(faces)) * searched  # as in naming: between the people and their faces
    return float(crowding(probe.scored @ people.scored.T, among, pairs)[0])
