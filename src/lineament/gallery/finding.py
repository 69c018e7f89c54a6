"""Where else does this face appear? One pass over every face of a gallery, named or not."""

from dataclasses import replace

import numpy as np

from lineament.arrays import Floats
from lineament.gallery.database import Database
from lineament.gallery.face_rows import read_embeddings, read_measures
from lineament.gallery.index import leaders
from lineament.gallery.sightings import IS_A_FACE, Selection, sightings
from lineament.matching.decisions import Judge
from lineament.matching.quality import UNUSABLE, qualities
from lineament.matching.thresholds import rate_for_each
from lineament.results import Face, Sighting


def find_face(database: Database, judge: Judge, probe: Face, top: int, fpir: float) -> list[Sighting]:
    """The best first. Any of a stranger's results is a `match` at the rate `fpir`."""
    ids, searched = np.zeros(0, np.int64), 0
    embeddings: Floats = np.zeros((0, len(probe.embedding)), np.float32)
    with database.reading() as connection:
        for more_ids, more in read_embeddings(connection, len(probe.embedding), IS_A_FACE):
            searched += len(more_ids)
            ids, embeddings = np.concatenate([ids, more_ids]), np.concatenate([embeddings, more])
            best = leaders(embeddings @ probe.embedding, top)
            ids, embeddings = ids[best], embeddings[best]
        if not searched:
            return []
        quality = qualities(judge.calibration.quality, read_measures(connection, ids), embeddings)
        found = {face.face_id: face for face in sightings(connection, Selection(face_ids=tuple(ids.tolist())))}
    scores = np.minimum(embeddings @ probe.embedding, 1)
    passed = scores >= judge.thresholds.matrix(np.array([probe.quality]), quality, rate_for_each(fpir, searched))[0]
    passed &= np.minimum(quality, probe.quality) >= UNUSABLE
    results = zip(ids.tolist(), scores.tolist(), passed.tolist(), strict=True)
    return [replace(found[face_id], score=score, match=match) for face_id, score, match in results]
